"""Devices that the secure OS drives from templates, for several clients."""

from typing import Annotated, Literal

from ringmaster.base.units import DURATION
from ringmaster.model.devices import WORD
from ringmaster.model.fields import (
    Duration,
    Name,
    Section,
    Text,
    integer,
    integer_or,
    optional,
    quantity,
    required,
)
from ringmaster.model.periodic import Periodic, Priority

Number = Annotated[int, integer(0, WORD)]
Short = Annotated[int, quantity(DURATION, 1, 10**9)]


class Write(Section):
    """A fixed value for a register."""

    write: Number = required("The register's offset in the device.")
    value: Number = required("What to write.")


class Step(Section):
    """One of `write`, `read`, `wait` and `delay`. Registers have 32 bits."""

    may_have_one_key = True

    write: Number | None = optional(None, "The offset of a register to write.")
    read: Number | None = optional(
        None, "The offset of a register whose `mask` goes into the result."
    )
    wait: Annotated[int | str, integer_or("interrupt", 0, WORD)] | None = optional(
        None,
        "The offset of a register to read until its `mask` has `value`. Or `interrupt`, to wait "
        "until the device raises that.",
    )
    delay: Short | None = optional(None, "A time to let pass.")
    value: Number | None = optional(None, "The bits to write, or to wait for.")
    put: Literal["data", "select"] | None = optional(
        None, "For `write`: which of the client's numbers goes into `mask`."
    )
    mask: Annotated[int, integer(1, WORD)] | None = optional(
        None, "The register's bits that count. By default all."
    )
    bit: Annotated[int, integer(0, 31)] | None = optional(
        None,
        "The bit of that number, or of the result, that goes with the lowest of `mask`. By "
        "default 0.",
    )

    @property
    def awaits_interrupt(self) -> bool:
        return isinstance(self.wait, str)

    @property
    def field(self) -> int:
        return self.mask or WORD

    @property
    def bits_moved(self) -> int:
        """Of the client's number, or of the result."""
        return self.field // (self.field & -self.field) << (self.bit or 0)


class Template(Section):
    """One kind of transfer."""

    limit: Short = required("The time after which it is cut off. Nothing preempts it.")
    steps: tuple[Step, ...] = required("Up to 256, in order.")
    cleanup: tuple[Write, ...] = optional((), "Up to 8 writes that follow, even if it was cut off.")

    def bits_of(self, number: str) -> int:
        """The bits of `data` or `select` that reach the device."""
        bits = 0
        for step in self.steps:
            bits |= step.bits_moved & WORD if step.put == number else 0
        return bits

    def largest(self, number: str) -> int:
        """Up to which every value reaches the device whole."""
        bits = self.bits_of(number)
        return bits & ~(bits + 1)


class Grant(Section):
    """What a client may do with one template."""

    selects: tuple[Number, ...] = optional((0,), "The chip selects it may name.")
    min: Number = optional(0, "The smallest `data`.")
    max: Number | None = optional(
        None, "The largest `data`. By default, all that the template carries."
    )


class LinuxClient(Section):
    """Linux comes after every enclave, and has no deadline."""

    allow: dict[Name, Grant] = optional({}, "The templates that it may use.")


class Client(Section):
    """An enclave that uses a bus."""

    priority: Priority = required("On this bus, larger is served first.")
    deadline: Duration | None = optional(
        None, "How soon a transfer must have ended. By default, before the next job starts."
    )
    allow: dict[Name, Grant] = required("The templates that it may use.")


class Bus(Periodic):
    """A shared device, and its server: a task of the secure OS that makes the transfers."""

    budget: Duration = required("The time for transfers in each period.")
    device: Text = required("One of the board's secure devices. It needs no driver.")
    accept_unavailable: tuple[Text, ...] = optional(
        (), "The device, if its clients can do without it, should Linux stop its clock."
    )
    setup: tuple[Write, ...] = optional((), "Up to 256 writes to make at boot.")
    templates: dict[Name, Template] = required("The transfers, by name.")
    clients: dict[Name, Client] = optional({}, "By enclave.")
    linux: LinuxClient = optional(
        LinuxClient.model_construct(), "What root may ask for through `/dev/ringmaster-bus`."
    )
