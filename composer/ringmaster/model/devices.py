"""A board's devices and controllers. Each field's text is what an editor shows."""

from typing import Annotated, Literal

from ringmaster.base.text import listed
from ringmaster.base.units import SIZE
from ringmaster.model.fields import (
    ADDRESS_LIMIT,
    Duration,
    Hertz,
    Section,
    Size,
    Text,
    Word,
    integer,
    integer_or,
    matching,
    optional,
    quantity,
    required,
)
from ringmaster.platform.drivers import DRIVERS, NO_DRIVER, Driver

Address = Annotated[int, integer(0, ADDRESS_LIMIT - 1)]
SharedInterrupt = Annotated[int, integer(32, 1019)]
DeviceName = Annotated[str, matching(r"[a-z][a-z0-9_-]{0,14}", "up to 15 of a-z, 0-9, `_` and `-`")]
Pin = Annotated[int, integer(0, 31)]
Power = Literal["dma", "clocks", "pins", "voltage", "reset", "firmware"]

NO_INTERRUPT = 0
_INTERRUPT_OR_NONE = integer_or("none", 32, 1019, NO_INTERRUPT)
WORD = 2**32 - 1
KERNEL_REACH = 1 << 20
"""How far into a device the kernel maps."""


class Region(Section):
    base: Address = required("Its first physical address.")
    size: Size = required("Its length.")

    @property
    def end(self) -> int:
        return self.base + self.size


class Register(Section):
    """A register of 32 bits, which may be read."""

    may_have_one_key = True

    offset: Annotated[int, integer(0, WORD)] = required("From the device's `base`.")
    write: Annotated[int, integer(0, WORD)] = optional(0, "The bits that may be written.")
    ignores_zeros: bool = optional(
        False,
        "Whether writing 0 to a bit does nothing, as in a register that sets or clears. If not, "
        "the secure OS reads it before each write, to keep the other bits.",
    )

    @property
    def kept_bits(self) -> int:
        return 0 if self.ignores_zeros else WORD & ~self.write


class FrameCosts(Section):
    """The longest that a network's server takes, with its driver."""

    job: Duration = required("For a job with no frame.")
    arrival: Duration = required("To take a frame from the NIC and find its client.")
    copy_frame: Duration = required("To pass a whole frame to a client, or to check and send one.")
    rule: Duration = required("What each address and each entry of `ports` adds to those two.")


class Device(Section):
    driver: Word = required(
        f"Its kind. The secure OS has drivers for {listed(DRIVERS)}. The owner of any other kind "
        "drives it itself. A bus master must be under `controllers` too."
    )
    base: Address = required("The address of its registers.")
    size: Annotated[int, quantity(SIZE, 4, ADDRESS_LIMIT)] = optional(
        4096, "The bytes that its registers take. Devices smaller than a page may share one."
    )
    interrupt: Annotated[int, _INTERRUPT_OR_NONE] = required("Its GIC ID, or `none`.")
    trigger: Literal["level", "edge"] = optional("level", "How it signals that interrupt.")
    secure: bool = required(
        "Whether the bus keeps Linux away from it. Under `stage2`, the others can be owned too."
    )
    linux_needs: bool = optional(
        False, "Under `stage2`: whether it must be left to Linux, as its console must."
    )
    linux_controls: tuple[Literal["clock", "reset", "pins", "power"], ...] = optional(
        (), "What Linux can still take away from it, even if it is secure."
    )
    reserved_pins: tuple[Pin, ...] = optional(
        (), "GPIO pins that act on the whole machine, and so are not the owner's to drive."
    )
    pins: tuple[Pin, ...] = optional(
        (), "The GPIO pins that carry its signals. Two in use can't share one."
    )
    pin_function: Annotated[str, matching(r"a[0-5]", "one of `a0` to `a5`")] | None = optional(
        None, "The function that those pins must have, such as `a4`."
    )
    select_pins: tuple[Pin, ...] = optional(
        (),
        "Those of an SPI master's `pins` that are its chip selects, in order. The secure OS "
        "drives them as GPIOs, since the master's own can glitch.",
    )
    clock: Hertz | None = optional(None, "The rate of the clock that it divides.")
    bit_rate: Annotated[int, integer(1, 10**11)] | None = optional(
        None,
        "Bits a second on its line. Without it, the firmware's setting stays, and `check` takes a "
        "UART's for 115200.",
    )
    fifo: Annotated[int, integer(2, 256)] = optional(
        16, "The bytes that a UART can hold until it is read."
    )
    flow_control: bool = optional(
        False,
        "Whether a UART's RTS line is wired to the sender, which waits while the FIFO is full. "
        "The secure OS then need not poll it.",
    )
    registers: tuple[Register, ...] = optional(
        (),
        "For a device with no kernel driver: all that its owner may reach. The device is then not "
        "mapped, and the secure OS checks each access.",
    )

    frame_costs: FrameCosts | None = optional(
        None, "With this, it is a NIC that a description's `networks` can share."
    )

    @property
    def driven_by(self) -> Driver:
        return DRIVERS.get(self.driver, NO_DRIVER)

    @property
    def has_kernel_driver(self) -> bool:
        return self.driver in DRIVERS


class Controller(Section):
    about: Text = required("What it is, for `check` to say.")
    controls: tuple[Power, ...] = required(
        "What it has that no page table confines. `firmware` means that it can rewrite what the "
        "machine boots. With none, it needs no decision."
    )
    registers: tuple[Region, ...] = optional(
        (), "Where Linux reaches it. With none, it can't be disabled."
    )
    reaches: tuple[Region, ...] | None = optional(
        None, "All that its DMA can address: by default, everything."
    )
    stays_readable: bool = optional(
        False, "Whether Linux can still read it once it is disabled. Its writes do nothing."
    )
    pci_config: Address | None = optional(
        None,
        "For a PCIe host: its root bus's configuration space (ECAM), through which the secure OS "
        "stops every card when it restarts Linux.",
    )


class Smmu(Section):
    base: Address = required("Its registers, which take 128KiB.")
    confines: tuple[DeviceName, ...] = required("The controllers whose DMA all goes through it.")
    stream_bits: Annotated[int, integer(7, 20)] = optional(
        16, "The width of their stream IDs. A device with a larger ID reaches nothing."
    )
    msi_frames: tuple[Region, ...] = optional(
        (), "The registers that they write to raise an interrupt, as in a GICv2m."
    )
