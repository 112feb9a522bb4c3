"""A board file. Each field's text is what an editor shows."""

from collections.abc import Collection
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from ringmaster.base.units import DURATION, SIZE
from ringmaster.model.devices import (
    Address,
    Controller,
    Device,
    DeviceName,
    Region,
    SharedInterrupt,
    Smmu,
)
from ringmaster.model.fields import (
    Cost,
    Duration,
    Format,
    Hertz,
    Name,
    Percentage,
    Section,
    Size,
    Word,
    integer,
    matching,
    optional,
    quantity,
    required,
)
from ringmaster.model.linux_side import KernelArgument, Repository
from ringmaster.model.supervision import BoardWatchdog
from ringmaster.model.u_boot import TreeFile, UBoot
from ringmaster.model.vault import BoardVault

MOST_CORES = 8
RAM_KEYS = ("firmware", "secure", "normal")
MPIDR_LIMIT = 1 << 24
_END_OF_QEMUS_FLASH = BoardVault.model_construct(
    driver="cfi-intel", base=0x03F80000, sector_size=256 << 10
)

PrivateInterrupt = Annotated[int, integer(16, 31)]


class NamedRam(NamedTuple):
    place: tuple[str] | tuple[str, int]
    """Under `memory`."""
    name: str
    region: Region


class Memory(Section):
    firmware: Region = required("Secure RAM that TF-A keeps.")
    secure: Region = required(
        "Secure RAM for the secure OS and the enclaves. TF-A loads BL32 at its base. Under "
        "`stage2` it is ordinary RAM, outside `normal`."
    )
    normal: Region = required("Linux's RAM, in which its kernel is loaded.")
    extra: tuple[Region, ...] = optional(
        (),
        "Up to 7 more ranges of Linux's RAM. Under `stage2`, Linux gets them in this order, up to "
        "the first that the boot loader doesn't report whole, so one file serves smaller models.",
    )
    reserved: tuple[Region, ...] = optional(
        (), "RAM that the device tree reserves. Neither the secure OS nor Linux is loaded there."
    )

    @property
    def of_linux(self) -> tuple[Region, ...]:
        """Only these pages can be shared."""
        return (self.normal, *self.extra)

    @property
    def ranges(self) -> list[NamedRam]:
        named = [NamedRam((key,), key, getattr(self, key)) for key in RAM_KEYS]
        return named + [
            NamedRam(("extra", at), "extra", each) for at, each in enumerate(self.extra)
        ]

    @property
    def span(self) -> int:
        """The size of an emulator's RAM, which has `secure` too if that comes after `normal`."""
        return max(each.end for each in (self.secure, *self.of_linux)) - self.normal.base


class Timer(Section):
    frequency: Hertz = required("The rate of the system counter.")
    interrupt: PrivateInterrupt = required("The GIC ID of the secure physical timer.")


class Gic(Section):
    version: Annotated[int, integer(2, 3)] = required("The GIC architecture's version.")
    distributor: Address = required("The distributor's registers.")
    redistributors: Address | None = optional(
        None, "On a GICv3: the first redistributor. The others follow it."
    )
    redistributor_count: Annotated[int, integer(1, 512)] | None = optional(
        None, "On a GICv3: how many there are, if the chip has more cores than `cores`."
    )
    redistributor_size: Annotated[int, quantity(SIZE, 128 << 10, 1 << 20)] = optional(
        128 << 10, "From one redistributor to the next. A GICv4, as `version: 3`, has 256KiB."
    )
    cpu_interface: Address | None = optional(None, "On a GICv2: the CPU interface.")
    doorbell: SharedInterrupt = required(
        "The ID of an interrupt that no device uses, with which enclaves wake Linux."
    )


class SdCard(Section):
    device_tree: TreeFile = required("Its file among those in Debian's kernel package.")
    files: tuple[Word, ...] = required("What to take from Debian's `raspi-firmware`.")
    config: dict[Word, Word] = optional({}, "More settings for config.txt.")


class Firmware(Section):
    platform: Word = required("TF-A's PLAT.")
    options: dict[Word, Word] = Field(
        default_factory=dict, description="More variables for TF-A's make."
    )
    flash_size: Size = Field(
        default_factory=int,
        description="The size of the boot flash, which starts with BL1. Give this, `sd_card` or "
        "`u_boot`.",
    )
    fip_offset: Size = Field(
        default_factory=int, description="Where in the flash BL1 looks for the other images."
    )
    sd_card: SdCard | None = optional(
        None, "For a Raspberry Pi, whose GPU loads BL31 and the rest from one."
    )
    u_boot: UBoot | None = optional(
        None, "For an i.MX 8M, on which U-Boot's SPL loads BL31 and the rest from an SD card."
    )
    staging: Region | None = optional(
        None,
        "Under `stage2`: where the port loads BL32, if not at `memory.secure`. It is moved from "
        "there, and the secure OS with every program must fit.",
    )
    renews_seed: bool = optional(
        False,
        "Whether it writes 32 new random bytes to the device tree's `/secure-chosen/rng-seed` in "
        "every boot, as QEMU does. `rm_random` needs them. The option `RINGMASTER_SEED_NODE` "
        "names another node.",
    )

    @classmethod
    def required_keys(cls, given: Collection[str]) -> list[str]:
        keys = super().required_keys(given)
        return keys if {"sd_card", "u_boot"} & {*given} else [*keys, "flash_size", "fip_offset"]


class LinuxNeeds(Section):
    console: Annotated[
        str, matching(r"[A-Za-z0-9_][A-Za-z0-9_.-]*(,[0-9]+)?", "a name such as `ttyS1,115200`")
    ] = required("Linux's console device, and its speed if it needs one.")
    kernel_args: tuple[KernelArgument, ...] = optional(
        (), "Arguments that Linux needs on this board."
    )
    device_tree: Region = required("The RAM in which the firmware hands over the device tree.")
    kernel_address: Address = required("Where the kernel is loaded: a multiple of 2MiB.")
    initramfs_address: Address = required("Where the initramfs is loaded.")
    minimum_share: Percentage = required(
        "How much of each core Linux needs, to boot and to serve the proxies."
    )
    longest_gap: Duration = required(
        "The longest that Linux can be kept off a core and still work."
    )


class Overheads(Section):
    switch: Cost = required(
        "From when a task is due to stop until the kernel has the core, across worlds if need be."
    )
    interrupt: Cost = required("From then until the next time slice starts.")
    per_task: Cost = required("Half of what doubling a core's tasks adds to a decision under EDF.")
    kernel_call: Cost = required("The longest call from an enclave.")
    linux_call: Cost = required("The most that a call from Linux adds to `switch`.")
    minimum_budget: Duration = required("The smallest budget with which an enclave makes progress.")
    job_end: Cost | None = optional(
        None,
        "From the end of an enclave's budget, amid a call, until the next time slice starts. By "
        "default, the sum of `switch`, `kernel_call` and `interrupt`.",
    )
    preemption: Cost | None = optional(
        None,
        "From a release until its time slice starts, whatever it preempts. By default, the sum of "
        "`switch`, the longer call and two of `interrupt`.",
    )

    @property
    def job_end_ns(self) -> int:
        parts = self.switch + self.kernel_call + self.interrupt
        given = parts if self.job_end is None else self.job_end
        return max(given, self.kernel_call, self.interrupt)

    @property
    def preemption_ns(self) -> int:
        """What is preempted may be a job that is just ending."""
        parts = self.switch + max(self.kernel_call, self.linux_call) + 2 * self.interrupt
        given = parts if self.preemption is None else self.preemption
        return max(given, self.job_end_ns, self.switch + self.linux_call)

    @property
    def in_effect(self) -> dict[str, int]:
        return {key: getattr(self, key) for key in type(self).model_fields} | {
            "job_end": self.job_end_ns,
            "preemption": self.preemption_ns,
        }


class Qemu(Section):
    machine: Literal["virt", "imx8mp-evk"] = required("QEMU's machine.")
    cpu: Literal[
        "cortex-a53", "cortex-a55", "cortex-a57", "cortex-a72", "cortex-a76", "neoverse-n1"
    ] = required("An Armv8.0 or Armv8.2 core: the secure OS doesn't preserve SVE state.")
    round: Annotated[int, quantity(DURATION, 1000, 10**9)] = required(
        "On the instruction clock, the time in which every core has had a turn."
    )


class Yocto(Section):
    machine: Word = required("The MACHINE that kas builds for.")
    repos: dict[Word, Repository] = optional(
        {}, "Repositories with the layers that it needs, by name."
    )
    disk_needs: tuple[DeviceName, ...] = optional(
        (),
        "The controllers without which Linux loses the disk with its root file system. If one is "
        "disabled, that is loaded into RAM.",
    )


class Board(Section):
    """A Ringmaster board."""

    allows_todo = True

    format: Format = required("The version of this file format.")
    name: Name = required("The board's name in messages.")
    isolation: Literal["bus", "stage2"] = optional(
        "bus",
        "What keeps Linux out: the bus, or stage-2 page tables that map only what this file gives "
        "it.",
    )
    tested: Literal["no", "built", "emulated", "hardware"] = optional(
        "no", "How far this file has been tried, for `board list`."
    )
    cores: Annotated[int, integer(1, MOST_CORES)] = required("How many cores are used.")
    mpidrs: tuple[Annotated[int, integer(0, MPIDR_LIMIT - 1)], ...] = optional(
        (),
        "The affinity of each, as in the device tree's `reg`, starting with the one that boots. "
        "By default they count from 0.",
    )
    timer: Timer = required("The generic timer.")
    memory: Memory = required("The RAM of each world.")
    gic: Gic = required("The interrupt controller.")
    devices: dict[DeviceName, Device] = required("The devices that a description can name.")
    controllers: dict[DeviceName, Controller] = optional(
        {},
        "Bus masters, and whatever sets clocks, pins or voltage. Under `stage2`, also the other "
        "devices that Linux may have.",
    )
    smmu: Smmu | None = optional(
        None, "Under `stage2`: an SMMUv3, with which the secure OS keeps DMA in Linux's RAM."
    )
    watchdog: BoardWatchdog | None = optional(
        None, "A watchdog that Linux can be kept from, for a description's `watchdog`."
    )
    vault: BoardVault | None = optional(
        None,
        "Flash that Linux can't reach, for the device's secret and its counters. On QEMU's `virt`, "
        "it is by default the end of the secure flash.",
    )
    secure_console: DeviceName | None = optional(
        None,
        "The secure UART that has the kernel's messages, unless an enclave owns it. Without one, "
        "they go to Linux's log.",
    )
    firmware: Firmware = required("How TF-A is built and stored.")
    linux: LinuxNeeds = required("How Linux boots, and the time that it needs.")
    overheads: Overheads = required("Upper bounds on the kernel's costs.")
    overheads_estimated: bool = optional(False, "Whether `calibrate` has yet to measure those.")
    qemu: Qemu | None = optional(None, "How `ringmaster run` emulates it.")
    yocto: Yocto = required("How Yocto builds for it.")

    @property
    def affinities(self) -> tuple[int, ...]:
        return self.mpidrs or tuple(range(self.cores))

    @property
    def is_virtual(self) -> bool:
        """Whether it is QEMU's own machine, and not hardware that QEMU may also emulate."""
        return bool(self.qemu and self.qemu.machine == "virt")

    @property
    def has_fresh_seed(self) -> bool:
        return self.firmware.renews_seed or self.is_virtual

    @property
    def secure_flash(self) -> BoardVault | None:
        return self.vault or (_END_OF_QEMUS_FLASH if self.is_virtual else None)

    @property
    def linux_uart(self) -> str | None:
        """Linux's console, if the secure OS can write to it."""
        needed = (name for name, each in self.devices.items() if each.linux_needs)
        return next((name for name in needed if self.devices[name].driven_by.kind == "uart"), None)

    def can_secure(self, device: Device) -> bool:
        return device.secure or (self.isolation == "stage2" and not device.linux_needs)
