"""The board, as far as an image depends on it."""

from dataclasses import dataclass

from ringmaster.analysis.gic import gic_cores, gic_distributor
from ringmaster.analysis.memory import page_bitmap_bytes
from ringmaster.base.addresses import AddressRange
from ringmaster.base.limits import c_constant
from ringmaster.base.resources import DATA
from ringmaster.base.text import only_if
from ringmaster.model.board import Board
from ringmaster.plan.boot import BootPlan

USUAL_BIT_RATE = c_constant("abi/ringmaster/abi/uart.h", "RM_USUAL_BIT_RATE")
# Unlike a real card, QEMU's virtio cards go round the SMMU unless they are told not to.
_VIRTIO_BEHIND_SMMU = (
    "virtio-device.iommu_platform=on",
    *(f"virtio-{kind}-pci.disable-legacy=on" for kind in ("blk", "net", "rng", "scsi", "serial")),
)


@dataclass(frozen=True)
class QemuPlan:
    """For `run` and for Yocto's runqemu alike."""

    machine: str
    cpu: str
    ram: int
    round: int
    options: tuple[str, ...]


@dataclass(frozen=True)
class GicPlan:
    version: int
    distributor: AddressRange
    cores: AddressRange
    redistributor_size: int
    doorbell: int


@dataclass(frozen=True)
class BoardPlan:
    name: str
    cores: int
    timer_hz: int
    timer_interrupt: int
    gic: GicPlan
    firmware_ram: AddressRange
    secure_ram: AddressRange
    normal_ram: AddressRange
    page_bitmap_bytes: int
    staging_size: int | None
    device_tree_size: int
    kernel_address: int
    initramfs_address: int
    secure_console: str
    linux_console: str
    console_rates: tuple[int, int]
    has_fresh_seed: bool
    tfa_platform: str
    tfa_options: tuple[str, ...]
    tfa_patch: str | None
    yocto_machine: str
    qemu: QemuPlan | None


def console_rates(board: Board) -> tuple[int, int]:
    """The secure console's, and Linux's."""
    console = board.devices.get(board.secure_console)
    linux = int(board.linux.console.partition(",")[2] or USUAL_BIT_RATE)
    return (console and console.bit_rate) or USUAL_BIT_RATE, linux


def plan_board(board: Board, boot: BootPlan) -> BoardPlan:
    gic, firmware = board.gic, board.firmware
    gic_registers = gic_distributor(board), gic_cores(board)
    ram = {f"{name}_ram": AddressRange(each.base, each.size) for name, each in board.memory}
    options = [f"{name}={value}" for name, value in firmware.options.items()]
    options.append("ARM_LINUX_KERNEL_AS_BL33=1")
    if board.isolation == "stage2":
        options.append("RINGMASTER_STAGE2=1")
    patch, qemu = f"secure-os/tf-a/patches/{firmware.platform}.patch", None
    if board.qemu:
        # With ACPI, the machine lacks the GPIO bank that the bus leaves open.
        settings = f"secure=on,virtualization=on,gic-version={gic.version},acpi=off"
        machine = f"{board.qemu.machine},{settings}{only_if(board.smmu, ',iommu=smmuv3')}"
        more = tuple(w for each in _VIRTIO_BEHIND_SMMU for w in ("-global", each) if board.smmu)
        qemu = QemuPlan(machine, board.qemu.cpu, board.memory.span, board.qemu.round, more)
    return BoardPlan(
        name=board.name,
        cores=board.cores,
        timer_hz=board.timer.frequency,
        timer_interrupt=board.timer.interrupt,
        gic=GicPlan(gic.version, *gic_registers, gic.redistributor_size, gic.doorbell),
        **ram,
        page_bitmap_bytes=page_bitmap_bytes(board),
        staging_size=firmware.staging.size if firmware.staging else None,
        device_tree_size=board.linux.device_tree.size,
        kernel_address=board.linux.kernel_address,
        initramfs_address=board.linux.initramfs_address,
        secure_console=board.secure_console,
        linux_console=board.linux.console,
        console_rates=console_rates(board),
        has_fresh_seed=board.has_fresh_seed,
        tfa_platform=firmware.platform,
        tfa_options=(*options, *boot.tfa_options),
        tfa_patch=patch if (DATA / patch).exists() else None,
        yocto_machine=board.yocto.machine,
        qemu=qemu,
    )
