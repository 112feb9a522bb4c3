"""A system description. The docstrings are what an editor shows."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ringmaster.model.fields import (
    Duration,
    Format,
    Name,
    PeriodOfRate,
    Section,
    Size,
    Text,
    integer,
    matching,
)
from ringmaster.model.units import BadValue

Core = Annotated[int, *integer(0, 255)]
Priority = Annotated[int, *integer(0, 2**31 - 1)]
Variable = Annotated[str, *matching(r"[^=\x00]+", "a name without `=`")]


class Periodic(Section):
    core: Core = 0
    """The core that it runs on, counting from 0."""
    period: Duration | None = None
    """The time between releases. Give this or `rate`."""
    rate: PeriodOfRate | None = None  # held as the period that it means, rounded down
    """Releases per second, in place of `period`."""
    budget: Duration
    """The processor time that each job gets."""
    deadline: Duration | None = None
    """How soon after its release a job must have had its budget. The default is the period."""
    priority: Priority | None = None
    """For `fp`: larger is more urgent. Chosen for you if nothing on the core has one."""

    @model_validator(mode="after")
    def _has_one_period(self) -> Self:
        if self.period and self.rate:
            message = "`period` and `rate` are both given"
            remedy = "keep one of them; leave a key blank to drop an included file's value"
            raise BadValue("keys-conflict", message, remedy, key="rate")
        if not self.period and not self.rate:
            remedy = "add `period: 10ms`, or `rate: 100Hz`"
            raise BadValue("missing-key", "`period` is missing", remedy)
        return self

    @property
    def period_ns(self) -> int:
        return self.period or self.rate or 0

    @property
    def deadline_ns(self) -> int:
        return self.deadline or self.period_ns


class Reserve(Periodic):
    """Processor time that Linux is guaranteed."""


class Linux(Section):
    reserve: tuple[Reserve, ...] = ()
    """Linux always gets the time that enclaves leave, and this much is guaranteed to it."""


class Enclave(Periodic):
    """A program in the secure world."""

    source: Annotated[str, *matching(r"[^\x00]+", "the path of a folder")]
    """A folder of C files, relative to the file that names it."""
    runtime: Literal["ring", "posix"] = "ring"
    """`ring` programs use libringmaster. `posix` is reserved for unmodified C programs."""
    memory: Size
    """Private memory: code, data and stack together."""
    shared_memory: Size | None = None
    """The most that Linux may map into it, rings included. Without it there is no Linux I/O."""
    devices: tuple[Text, ...] = ()
    """The board's secure devices that it alone may use."""
    start: Literal["boot", "proxy"] = "boot"
    """Whether it starts at boot, or when its launcher in Linux does."""
    args: tuple[Text, ...] = ()
    """The arguments of `main`, after the enclave's name."""
    env: dict[Variable, Text] = Field(default_factory=dict)
    """Variables for `rm_getenv`."""


class System(Section):
    """A Ringmaster system description."""

    format: Format
    """The version of this file format."""
    name: Name
    """Names the image and its Yocto layer."""
    board: Text
    """A built-in board, such as `qemu-virt`, or the path of a board file."""
    include: tuple[Text, ...] = ()
    """Files to merge under this one: maps merge, lists are replaced, and later files win."""
    scheduler: Literal["fp", "edf"] = "fp"
    """Fixed priority, or earliest deadline first. Each core is scheduled apart."""
    linux: Linux = Linux()
    """What Linux is promised."""
    enclaves: dict[Name, Enclave] = Field(default_factory=dict)
    """The enclaves, by name."""
