"""A board file. Each field's text is what an editor shows."""

from collections.abc import Collection
from typing import Annotated, Literal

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

PrivateInterrupt = Annotated[int, integer(16, 31)]


class Memory(Section):
    firmware: Region = required("Secure RAM that TF-A keeps.")
    secure: Region = required(
        "Secure RAM for the secure OS and the enclaves. TF-A loads BL32 at its base. Under "
        "`stage2` it is ordinary RAM, outside `normal`."
    )
    normal: Region = required("Linux's RAM. Only these pages can be shared.")

    @property
    def span(self) -> int:
        """The size of an emulator's RAM, which has `secure` too if that comes after `normal`."""
        return max(self.normal.end, self.secure.end) - self.normal.base


class Timer(Section):
    frequency: Hertz = required("The rate of the system counter.")
    interrupt: PrivateInterrupt = required("The GIC ID of the secure physical timer.")


class Gic(Section):
    version: Annotated[int, integer(2, 3)] = required("The GIC architecture's version.")
    distributor: Address = required("The distributor's registers.")
    redistributors: Address | None = optional(
        None, "On a GICv3: the first core's redistributor. The others follow it in order."
    )
    redistributor_size: Annotated[int, quantity(SIZE, 128 << 10, 1 << 20)] = optional(
        128 << 10, "From one redistributor to the next. A GICv4, as `version: 3`, has 256KiB."
    )
    cpu_interface: Address | None = optional(
        None, "On a GICv2: the CPU interface. Each has its core's number."
    )
    doorbell: SharedInterrupt = required(
        "The ID of an interrupt that no device uses, with which enclaves wake Linux."
    )


class SdCard(Section):
    device_tree: Annotated[
        str, matching(r"[a-z0-9]+/[A-Za-z0-9_.+-]+\.dtb", "a path such as `vendor/board.dtb`")
    ] = required("Its file among those in Debian's kernel package.")
    files: tuple[Word, ...] = required("What to take from Debian's `raspi-firmware`.")
    config: dict[Word, Word] = optional({}, "More settings for config.txt.")


class Firmware(Section):
    platform: Word = required("TF-A's PLAT.")
    options: dict[Word, Word] = Field(
        default_factory=dict, description="More variables for TF-A's make."
    )
    flash_size: Size = Field(
        default_factory=int,
        description="The size of the boot flash, which starts with BL1. Give this or `sd_card`.",
    )
    fip_offset: Size = Field(
        default_factory=int, description="Where in the flash BL1 looks for the other images."
    )
    sd_card: SdCard | None = optional(
        None, "For a Raspberry Pi, whose GPU loads BL31 and the rest from one."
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
        return keys if "sd_card" in given else [*keys, "flash_size", "fip_offset"]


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
    per_task: Cost = required("What each task on the core adds to both of those.")
    kernel_call: Cost = required("The longest call from an enclave.")
    linux_call: Cost = required("The most that a call from Linux adds to `switch`.")
    minimum_budget: Duration = required("The smallest budget with which an enclave makes progress.")


class Qemu(Section):
    machine: Literal["virt"] = required("QEMU's machine.")
    cpu: Literal["cortex-a53", "cortex-a57", "cortex-a72"] = required(
        "An Armv8.0 core: the secure OS doesn't preserve SVE state."
    )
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
    cores: Annotated[int, integer(1, 8)] = required(
        "How many cores there are. They form one cluster, with MPIDRs that count from 0."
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
    secure_console: DeviceName = required(
        "The secure UART that has the kernel's messages, unless an enclave owns it."
    )
    firmware: Firmware = required("How TF-A is built and stored.")
    linux: LinuxNeeds = required("How Linux boots, and the time that it needs.")
    overheads: Overheads = required("Upper bounds on the kernel's costs.")
    overheads_estimated: bool = optional(False, "Whether `calibrate` has yet to measure those.")
    qemu: Qemu | None = optional(None, "How `ringmaster run` emulates it.")
    yocto: Yocto = required("How Yocto builds for it.")

    @property
    def has_fresh_seed(self) -> bool:
        return self.firmware.renews_seed or bool(self.qemu)

    def can_secure(self, device: Device) -> bool:
        return device.secure or (self.isolation == "stage2" and not device.linux_needs)
