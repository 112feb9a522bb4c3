"""A system description. Each field's text is what an editor shows."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ringmaster.model.buses import Bus
from ringmaster.model.channels import Chain, Channel
from ringmaster.model.faults import KEYS_CONFLICT, MISSING_KEY, OUT_OF_RANGE
from ringmaster.model.fields import (
    Duration,
    Format,
    Name,
    Section,
    Size,
    Text,
    integer,
    matching,
    scalar,
    where_known,
)
from ringmaster.model.labels import Labelling, Tags
from ringmaster.model.linux_side import Contents, Proxy, Recipe
from ringmaster.model.periodic import InnerTask
from ringmaster.model.periodic import Periodic as Periodic
from ringmaster.model.periodic import Priority as Priority
from ringmaster.model.periodic import period_fault as period_fault
from ringmaster.model.units import BadValue

EXTENSION = "x-"  # starts a top-level key that is only there to hold anchors
BASE = "base"  # stands for the description with no variant

Core = Annotated[int, *integer(0, 255)]
Variable = Annotated[str, *matching(r"[^=\x00]+", "a name without `=`")]

# The keys that a child can't have, and why.
NOT_FOR_A_CHILD = {
    "core": "a child runs on its parent's core",
    **dict.fromkeys(("period", "rate"), "a child is released together with its parent"),
    "deadline": "a child keeps its parent's deadline",
    "priority": "a child keeps its parent's priority",
    "start": "a child starts when its parent calls `rm_spawn`",
    "on_fault": "only its parent can start a child again",
    "interrupts": "a child is released together with its parent, and not by a device",
}


def child_fault(key: str) -> BadValue:
    remedy = f"{NOT_FOR_A_CHILD[key]}, so remove `{key}`; if it is inherited, write `{key}: null`"
    return BadValue(KEYS_CONFLICT.name, f"`parent` and `{key}` are both given", remedy, key=key)


def two_programs_fault() -> BadValue:
    message = "`source` and `binary` are both given"
    remedy = "remove one; if it is inherited, write `source: null` or `binary: null`"
    return BadValue(KEYS_CONFLICT.name, message, remedy, key="binary")


class Reserve(Periodic):
    """Processor time that Linux is guaranteed."""

    core: Core = Field(default=0, description="The core on which Linux gets it, counting from 0.")
    tasks: dict[Name, InnerTask] = Field(
        default={}, description="Linux's real-time threads on this core, to prove against it."
    )


class Linux(Contents):
    reserve: tuple[Reserve, ...] = Field(
        default=(),
        description="Linux always gets the time that enclaves leave, and this "
        "much is guaranteed to it.",
    )
    may: tuple[Literal["power-off", "reset", "suspend", "unplug"], ...] = Field(
        default=(),
        description="What Linux may ask of the firmware. `power-off` and `reset` stop the enclaves "
        "too. With `suspend` and `unplug`, Linux sleeps or leaves a core, and they run on.",
    )
    disable: tuple[Text, ...] = Field(
        default=(), description="The board's `controllers` to take away from Linux."
    )
    accept_risk: tuple[Text, ...] = Field(
        default=(),
        description="Those that stay, though an attacker who has them can reach or stop enclaves.",
    )


SecretFile = Annotated[
    str,
    *matching(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}", "a file's name, of letters, digits and `_.-`"),
]


class Enclave(Periodic):
    """A program in the secure world."""

    source: Annotated[str, *matching(r"[^\x00]+", "the path of a folder")] = Field(
        default="",
        description="A folder of C files, relative to the file that names it. Give this, `binary` "
        "or `recipe`.",
    )
    binary: Annotated[str, *matching(r"[^\x00]+", "the path of a file")] = Field(
        default="",
        description="A linked program, relative to the file that names it, in place of `source`.",
    )
    recipe: Recipe | None = Field(
        default=None,
        description="Under Yocto: your own recipe that builds it. `build` still needs `source` or "
        "`binary`.",
    )
    runtime: Literal["ring", "posix"] = Field(
        default="ring",
        description="`ring` programs use libringmaster. `posix` ones are unmodified C "
        "programs, with musl as their C library.",
    )
    libraries: tuple[Literal["mbedtls"], ...] = Field(
        default=(),
        description="What to link a `posix` program's `source` with, besides the C library. "
        "`mbedtls` is Mbed TLS 3.6, for TLS and cryptography.",
    )
    memory: Size = Field(description="Private memory: code, data, heap and stack together.")
    stack: Size | None = Field(
        default=None,
        description="The part of `memory` that is the stack of `main`, and never the heap's. By "
        "default the stack has up to 32KiB of its own, and whatever the heap isn't using.",
    )
    shared_memory: Size | None = Field(
        default=None,
        description="The most that Linux may map into it, rings included. "
        "Without it there is no Linux I/O.",
    )
    devices: tuple[Text, ...] = Field(
        default=(), description="The board's secure devices that it alone may use."
    )
    interrupts: tuple[Text, ...] = Field(
        default=(), description="Those of its devices whose input wakes it from `rm_wait_event`."
    )
    accept_unavailable: tuple[Text, ...] = Field(
        default=(),
        description="Those of its devices that it can do without, should Linux "
        "stop their clock or pins.",
    )
    start: Literal["boot", "proxy"] = Field(
        default="boot", description="Whether it starts at boot, or when its launcher in Linux does."
    )
    on_fault: Literal["stop", "restart"] = Field(
        default="stop", description="What the secure OS does when the program faults."
    )
    parent: Name | None = Field(
        default=None,
        description="The enclave that starts it with `rm_spawn`. Its budget and memory come out of "
        "that one's, whose core, period, deadline and priority it keeps.",
    )
    args: tuple[Text, ...] = Field(
        default=(),
        description="The arguments of `main`, after the enclave's name. With that name and `env`, "
        "at most 4080 bytes, counting 9 more for each.",
    )
    env: dict[Variable, Text] = Field(default={}, description="Its environment variables.")
    secrets: dict[Variable, SecretFile] = Field(
        default={},
        description="More variables, each with the name of the file that has its value. A build "
        "reads those from the folder RINGMASTER_SECRETS, and only the firmware holds them.",
    )
    proxy: Proxy = Field(
        default=Proxy.model_construct(), description="How Linux runs the process that does its I/O."
    )
    atomic: Duration | None = Field(
        default=None,
        description="The longest that it may keep its core after `rm_atomic_begin`. More urgent "
        "tasks wait that long.",
    )
    expect: tuple[Literal["overruns", "no-jobs"], ...] = Field(
        default=(), description="What `drill --strict` lets pass, in it and in its tasks."
    )
    attest: bool = Field(default=False, description="Whether it may call `rm_attest`.")
    tasks: dict[Name, InnerTask] = Field(
        default={}, description="Up to 8 periodic threads that share its budget, by name."
    )
    secrecy: Tags | None = Field(
        default=None,
        description="The secrets that it holds, and the only ones that may reach it. Without the "
        "key, it takes on those that reach it.",
    )
    integrity: Tags = Field(
        default=(), description="Its tags of trust. All that reaches it must have them too."
    )
    declassify: Tags = Field(
        default=(), description="Secrets that it may receive, and is trusted not to pass on."
    )
    endorse: Tags = Field(
        default=(), description="Tags of trust that it has, whatever reaches it: it checks input."
    )

    @classmethod
    def required_keys(cls, given: Collection[str]) -> list[str]:
        return super().required_keys(given) + ["source"] * {"recipe", "binary"}.isdisjoint(given)

    def _release_fault(self) -> BadValue | None:
        if not self.parent:
            return super()._release_fault()
        return next((child_fault(k) for k in NOT_FOR_A_CHILD if k in self.model_fields_set), None)

    @model_validator(mode="after")
    def _has_a_program(self) -> Self:
        if self.source and self.binary:
            raise two_programs_fault()
        if not self.source and not self.binary and not self.recipe:
            raise BadValue(MISSING_KEY.name, "`source` is missing", MISSING_KEY.remedy)
        return self


def _date(text: str) -> str:
    with suppress(ValueError):
        if re.fullmatch(_DATE, text) and 1970 <= date.fromisoformat(text).year <= 2100:
            return text
    message = f"`{text}` is not a day from 1970 to 2100"
    raise BadValue(OUT_OF_RANGE.name, message, "write it as in `2027-03-31`")


_DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
Date = Annotated[str, *scalar(_date, {"type": "string", "pattern": f"^{_DATE}$"})]

# Judged once it has been merged over the base.
Change = Annotated[object, BeforeValidator(lambda value: value)]


class Variant(Section):
    """Changes to the base, merged over it as a file is over those that it includes."""

    board: Change = None
    scheduler: Change = None
    signed: Change = None
    linux: Change = None
    enclaves: Change = None
    channels: Change = None
    chains: Change = None
    buses: Change = None
    labels: Change = None


class System(Section):
    """A Ringmaster system description."""

    @classmethod
    def is_absent(cls, key: str, value: object) -> bool:
        return key.startswith(EXTENSION) or super().is_absent(key, value)

    format: Format = Field(description="The version of this file format.")
    name: Name = Field(description="Names the image, and its Yocto layer `meta-NAME`.")
    board: Text = Field(description="One of `ringmaster board list`, or the path of a board file.")
    include: tuple[Text, ...] = Field(
        default=(),
        description="Files to merge under this one: maps merge, lists are "
        "replaced, and later files win.",
    )
    scheduler: Literal["fp", "edf"] = Field(
        default="fp",
        description="Fixed priority, or earliest deadline first. Each core is scheduled apart.",
    )
    signed: bool = Field(
        default=False, description="Whether a build must be given a key to sign the firmware with."
    )
    calendar_floor: Date = Field(
        default="2026-12-01",
        description="The day at which the enclaves' calendar starts. Linux can move it on from "
        "there, but not back.",
    )
    linux: Linux = Field(
        default=Linux.model_construct(), description="What Linux is promised, and its image holds."
    )
    enclaves: dict[Name, Enclave] = Field(
        default_factory=dict, description="The enclaves, by name."
    )
    channels: dict[Name, Channel] = Field(
        default={}, description="Queues and latest values between enclaves, by name."
    )
    chains: dict[Name, Chain] = Field(
        default={}, description="Ways along channels that have a deadline, by name."
    )
    buses: dict[Name, Bus] = Field(
        default={}, description="Devices that the secure OS drives for several clients, by name."
    )
    labels: Labelling = Field(
        default=Labelling.model_construct(), description="The labels of devices and of paths."
    )
    variants: dict[Name, Variant] = Field(
        default_factory=dict, description="More products, each with its changes to this one."
    )


def children_by_parent(system: System) -> dict[str, dict[str, Enclave]]:
    """In the description's order. A parent's name is as it was written, and may be no one's."""
    children: dict[str, dict[str, Enclave]] = {}
    for name, enclave in system.enclaves.items():
        with where_known:
            if enclave.parent:
                children.setdefault(enclave.parent, {})[name] = enclave
    return children
