"""The board, as far as an image depends on it."""

from collections.abc import Mapping
from dataclasses import dataclass

from ringmaster.analysis.aliases import aliased, register_aliases
from ringmaster.analysis.emulator import IMX_UARTS, emulated_cores
from ringmaster.analysis.gic import gic_cores, gic_distributor
from ringmaster.analysis.memory import page_bitmap_bytes
from ringmaster.analysis.terms import Nic
from ringmaster.base.addresses import AddressRange, pages_of
from ringmaster.base.limits import c_constant
from ringmaster.base.resources import DATA
from ringmaster.base.text import only_if
from ringmaster.model.board import Board
from ringmaster.plan.boot import BootPlan

USUAL_BIT_RATE = c_constant("abi/ringmaster/abi/uart.h", "RM_USUAL_BIT_RATE")
_VIRTIO_SLOTS = range(0x0A000000, 0x0A004000, 0x200)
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
    cores: int
    """With those that the board leaves off."""
    serial_ports: tuple[int, int]
    """Its numbers for Linux's console and the secure one."""
    sd_slot: int | None
    """Where it boots a card from, if it has no flash."""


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
    mpidrs: tuple[int, ...]
    timer_hz: int
    timer_interrupt: int
    gic: GicPlan
    firmware_ram: AddressRange
    secure_ram: AddressRange
    normal_ram: AddressRange
    extra_ram: tuple[AddressRange, ...]
    register_aliases: Mapping[int, int]
    page_bitmap_bytes: int
    staging_size: int | None
    device_tree_size: int
    kernel_address: int
    initramfs_address: int
    secure_console: str | None
    borrowed_console: tuple[str, int] | None
    """Without that: the driver and the address of Linux's, for a panic and a drill's results."""
    linux_console: str
    console_rates: tuple[int, int]
    has_fresh_seed: bool
    vault: AddressRange | None
    tfa_platform: str
    tfa_options: tuple[str, ...]
    tfa_patch: str | None
    yocto_machine: str
    qemu: QemuPlan | None
    is_virtual: bool
    nics: tuple[Nic, ...]
    """Those that the secure world drives."""

    @property
    def linux_ram(self) -> tuple[AddressRange, ...]:
        return (self.normal_ram, *self.extra_ram)

    def mapped(self, address: int) -> int:
        """Where the kernel sees that register."""
        return aliased(self.register_aliases, address)

    def register_pages(self, address: int, size: int) -> tuple[int, int, int]:
        """The pages of registers that the kernel sees there: address, physical address and size."""
        pages = pages_of(AddressRange(address, size))
        origins = {alias: physical for physical, alias in self.register_aliases.items()}
        return pages.start, aliased(origins, pages.start), len(pages)


def virtio_card(nic: Nic, netdev: str) -> tuple[str, ...]:
    """QEMU's options for one in that slot. It sends by the machine's clock, and not the host's."""
    if nic.base not in _VIRTIO_SLOTS:
        return ()
    slot = _VIRTIO_SLOTS.index(nic.base)
    card = f"virtio-net-device,bus=virtio-mmio-bus.{slot},netdev={netdev},tx=timer,x-txtimer=1"
    settings = "virtio-mmio.force-legacy=false", "virtio-mmio.ioeventfd=off"
    return "-device", card, *(word for each in settings for word in ("-global", each))


def console_rates(board: Board) -> tuple[int, int]:
    """The secure console's, and Linux's."""
    console = board.devices.get(board.secure_console or board.linux_uart or "")
    linux = int(board.linux.console.partition(",")[2] or USUAL_BIT_RATE)
    return (console and console.bit_rate) or USUAL_BIT_RATE, linux


def _plan_qemu(board: Board, boot: BootPlan) -> QemuPlan | None:
    if not (qemu := board.qemu):
        return None
    common = qemu.cpu, board.memory.span, qemu.round
    if boot.u_boot:
        names = board.linux_uart, board.secure_console
        linux, secure = (
            IMX_UARTS.index(board.devices[n].base) if n else len(IMX_UARTS) for n in names
        )
        return QemuPlan(qemu.machine, *common, (), board.cores, (linux, secure), boot.u_boot.mmc)
    # With ACPI, the machine lacks the GPIO bank that the bus leaves open.
    settings = f"secure=on,virtualization=on,gic-version={board.gic.version},acpi=off"
    machine = f"{qemu.machine},{settings}{only_if(board.smmu, ',iommu=smmuv3')}"
    more = tuple(w for each in _VIRTIO_BEHIND_SMMU for w in ("-global", each) if board.smmu)
    return QemuPlan(machine, *common, more, emulated_cores(board), (0, 1), None)


def plan_board(board: Board, boot: BootPlan, nics: tuple[Nic, ...] = ()) -> BoardPlan:
    gic, firmware = board.gic, board.firmware
    gic_registers = gic_distributor(board), gic_cores(board)
    ram = [AddressRange(each.base, each.size) for *_, each in board.memory.ranges]
    options = [f"{name}={value}" for name, value in firmware.options.items()]
    options.append("ARM_LINUX_KERNEL_AS_BL33=1")
    if board.isolation == "stage2":
        options.append("RINGMASTER_STAGE2=1")
    if board.affinities[0]:
        options.append(f"RINGMASTER_BOOT_MPIDR={board.affinities[0]:#x}")
    patch = f"secure-os/tf-a/patches/{firmware.platform}.patch"
    borrowed = None if board.secure_console else board.devices.get(board.linux_uart or "")
    return BoardPlan(
        name=board.name,
        cores=board.cores,
        mpidrs=board.affinities,
        timer_hz=board.timer.frequency,
        timer_interrupt=board.timer.interrupt,
        gic=GicPlan(gic.version, *gic_registers, gic.redistributor_size, gic.doorbell),
        firmware_ram=ram[0],
        secure_ram=ram[1],
        normal_ram=ram[2],
        extra_ram=tuple(ram[3:]),
        register_aliases=register_aliases(board) or {},
        page_bitmap_bytes=page_bitmap_bytes(board),
        staging_size=firmware.staging.size if firmware.staging else None,
        device_tree_size=board.linux.device_tree.size,
        kernel_address=board.linux.kernel_address,
        initramfs_address=board.linux.initramfs_address,
        secure_console=board.secure_console,
        borrowed_console=(borrowed.driver, borrowed.base) if borrowed else None,
        linux_console=board.linux.console,
        console_rates=console_rates(board),
        has_fresh_seed=board.has_fresh_seed,
        vault=AddressRange(flash.base, flash.size) if (flash := board.secure_flash) else None,
        tfa_platform=firmware.platform,
        tfa_options=(*options, *boot.tfa_options),
        tfa_patch=patch if (DATA / patch).exists() else None,
        yocto_machine=board.yocto.machine,
        qemu=_plan_qemu(board, boot),
        is_virtual=board.is_virtual,
        nics=nics,
    )
