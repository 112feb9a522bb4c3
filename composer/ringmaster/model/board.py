"""A board file. The docstrings are what an editor shows."""

from typing import Annotated, Literal

from pydantic import Field

from ringmaster.model.fields import (
    ADDRESS_LIMIT,
    Duration,
    Format,
    Hertz,
    Name,
    Percentage,
    Section,
    Size,
    integer,
    matching,
    quantity,
)
from ringmaster.model.units import DURATION

Address = Annotated[int, *integer(0, ADDRESS_LIMIT - 1)]
PrivateInterrupt = Annotated[int, *integer(16, 31)]
SharedInterrupt = Annotated[int, *integer(32, 1019)]
DeviceName = Annotated[
    str, *matching(r"[a-z][a-z0-9_-]{0,14}", "up to 15 of a-z, 0-9, `_` and `-`")
]
# These reach make, the shell and BitBake.
Word = Annotated[str, *matching(r"[A-Za-z0-9_][A-Za-z0-9_.-]*", "letters, digits and `_.-`")]


class Region(Section):
    base: Address
    """Its first physical address."""
    size: Size
    """Its length."""

    @property
    def end(self) -> int:
        return self.base + self.size


class Memory(Section):
    firmware: Region
    """Secure RAM that TF-A keeps."""
    secure: Region
    """Secure RAM for the secure OS and the enclaves. TF-A loads BL32 at its base."""
    normal: Region
    """Linux's RAM. Only these pages can be shared."""


class Timer(Section):
    frequency: Hertz
    """The rate of the system counter."""
    interrupt: PrivateInterrupt
    """The GIC ID of the secure physical timer."""


class Gic(Section):
    version: Annotated[int, *integer(3, 3)]
    """The GIC architecture's version."""
    distributor: Address
    """The distributor's registers."""
    redistributors: Address
    """The first core's redistributor. The others follow it in order."""
    doorbell: SharedInterrupt
    """The ID of an interrupt that no device uses, with which enclaves wake Linux."""


class Device(Section):
    driver: Literal["pl011", "pl061"]
    """The secure OS's driver for it."""
    base: Address
    """Its page of registers."""
    interrupt: SharedInterrupt
    """Its GIC ID."""
    secure: bool
    """Whether the bus keeps Linux away from it."""
    reserved_pins: tuple[Annotated[int, *integer(0, 7)], ...] = ()
    """GPIO pins that act on the whole machine, and so are not the owner's to drive."""


class Firmware(Section):
    platform: Word
    """TF-A's PLAT."""
    options: dict[Word, Word] = Field(default_factory=dict)
    """More variables for TF-A's make."""
    flash_size: Size
    """The size of the boot flash, which starts with BL1."""
    fip_offset: Size
    """Where in the flash BL1 looks for the other images."""


class LinuxNeeds(Section):
    console: Word
    """Linux's console device."""
    device_tree: Region
    """The RAM in which the firmware hands over the device tree."""
    kernel_address: Address
    """Where the kernel is loaded: a multiple of 2MiB."""
    initramfs_address: Address
    """Where the initramfs is loaded."""
    minimum_share: Percentage
    """How much of each core Linux needs, to boot and to serve the proxies."""
    longest_gap: Duration
    """The longest that Linux can be kept off a core and still work."""


class Overheads(Section):
    switch: Duration
    """From one task's last instruction to the next one's first, across worlds if need be."""
    interrupt: Duration
    """Taking a timer interrupt and returning to the same enclave."""
    per_task: Duration
    """What each task on the core adds to both of those."""
    kernel_call: Duration
    """The longest call from an enclave."""
    linux_call: Duration
    """The longest call from Linux, there and back."""
    minimum_budget: Duration
    """The smallest budget with which an enclave makes progress."""


class Qemu(Section):
    machine: Literal["virt"]
    """QEMU's machine."""
    cpu: Literal["cortex-a53", "cortex-a57", "cortex-a72"]
    """An Armv8.0 core: the secure OS doesn't preserve SVE state."""
    round: Annotated[int, *quantity(DURATION, 1000, 10**9)]
    """On the instruction clock, the time in which every core has had a turn."""


class Yocto(Section):
    machine: Word
    """The MACHINE that kas builds for."""


class Board(Section):
    """A Ringmaster board."""

    format: Format
    """The version of this file format."""
    name: Name
    """The board's name in messages."""
    cores: Annotated[int, *integer(1, 8)]
    """How many cores there are. They form one cluster, with MPIDRs that count from 0."""
    timer: Timer
    """The generic timer."""
    memory: Memory
    """The RAM of each world."""
    gic: Gic
    """The interrupt controller."""
    devices: dict[DeviceName, Device]
    """The devices that a description can name."""
    secure_console: DeviceName
    """The secure UART that has the kernel's messages, unless an enclave owns it."""
    firmware: Firmware
    """How TF-A is built and stored."""
    linux: LinuxNeeds
    """How Linux boots, and the time that it needs."""
    overheads: Overheads
    """Upper bounds on the kernel's costs."""
    qemu: Qemu | None = None
    """How `ringmaster run` emulates it."""
    yocto: Yocto
    """How Yocto builds for it."""
