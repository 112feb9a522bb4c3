"""A system description. Each field's text is what an editor shows."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import date
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field, create_model

from ringmaster.base.diagnostics import BadInput, Diagnostic
from ringmaster.base.limits import MAX_THREADS
from ringmaster.base.units import NANOSECONDS
from ringmaster.model.buses import Bus
from ringmaster.model.calls import Calls
from ringmaster.model.cflags import CFlag
from ringmaster.model.channels import Chain, Channel
from ringmaster.model.fields import (
    Cost,
    Duration,
    Format,
    Name,
    Scalar,
    Section,
    Size,
    Text,
    host_path,
    integer,
    matching,
    optional,
    required,
)
from ringmaster.model.labels import Labelling
from ringmaster.model.linux_side import NOWHERE, Contents, Proxy, Recipe, Tags
from ringmaster.model.networks import Network
from ringmaster.model.periodic import InnerTask, Periodic
from ringmaster.model.regions import SharedRegion
from ringmaster.model.rules import KEYS_CONFLICT, OUT_OF_RANGE
from ringmaster.model.supervision import HardwareWatchdog, MachinePower, RestartPolicy, SafeState
from ringmaster.model.vault import SecretFile, Update, WithoutVault
from ringmaster.platform.libraries import LIBRARIES
from ringmaster.platform.runtimes import RUNTIMES, SMALLEST_RUNTIME
from ringmaster.platform.runtimes.runtime import Runtime
from ringmaster.syntax.node import Node

EXTENSION = "x-"  # starts a top-level key that is only there to hold anchors
BASE = "base"  # stands for the description with no variant

THREADS_VARIABLE = "RINGMASTER_THREADS"
"""This tells the C library the value of `threads`."""
SEALED_VARIABLE = "RINGMASTER_SEALED"
"""And this the working folder and then the sealed ones, a line each."""
CONFINED_VARIABLE = "RINGMASTER_CONFINED"
"""With this, it refuses all of Linux's I/O but that of the sealed folders."""
NETWORK_VARIABLE = "RINGMASTER_NETWORK"
"""This has the numbers of a network's client, as sdk/lib/link.h lists them."""

Core = Annotated[int, integer(0, 255)]
Variable = Annotated[str, matching(r"[^=\x00]+", "a name without `=`")]
if TYPE_CHECKING:
    RuntimeName = str
else:
    RuntimeName = Literal[tuple(RUNTIMES)]

# The keys that a child can't have, and why.
NOT_FOR_A_CHILD = {
    "core": "a child runs on its parent's core",
    **dict.fromkeys(("period", "rate"), "a child is released together with its parent"),
    "offset": "a child is released together with its parent",
    "deadline": "a child keeps its parent's deadline",
    "priority": "a child keeps its parent's priority",
    "start": "a child starts when its parent calls `rm_spawn`",
    **dict.fromkeys(("on_fault", "on_exit", "restart"), "only its parent can start a child again"),
    "interrupts": "a child is released together with its parent, and not by a device",
}


class Reserve(Periodic):
    """Processor time that Linux is guaranteed."""

    core: Core = optional(0, "The core on which Linux gets it, counting from 0.")
    tasks: dict[Name, InnerTask] = optional(
        {}, "Linux's real-time threads on this core, to prove against it."
    )


class Linux(Contents):
    reserve: tuple[Reserve, ...] = optional(
        (), "Linux always gets the time that enclaves leave, and this much is guaranteed to it."
    )
    may: tuple[Literal["power-off", "reset", "suspend", "unplug"], ...] = optional(
        (),
        "What Linux may ask of the firmware. `power-off` and `reset` stop the enclaves too. With "
        "`suspend` and `unplug`, Linux sleeps or leaves a core, and they run on.",
    )
    disable: tuple[Text, ...] = optional((), "The board's `controllers` to take away from Linux.")
    accept_risk: tuple[Text, ...] = optional(
        (), "Those that stay, though an attacker who has them can reach or stop enclaves."
    )
    on_failure: Literal["stop", "restart"] = optional(
        "stop",
        "With `restart`, a panic, a `reboot` or a silence brings a fresh Linux, and the enclaves "
        "run on.",
    )
    watchdog: Duration | None = optional(
        None, "Linux has failed once its kernel has been silent for this long."
    )
    boot_timeout: Duration = optional(
        300 * NANOSECONDS, "In place of `watchdog`, until Linux has loaded Ringmaster's module."
    )
    copy_size: Size = optional(
        96 << 20,
        "The secure RAM that keeps Linux's device tree, kernel and initramfs for a restart.",
    )


class Enclave(Periodic):
    """A program in the secure world."""

    offset: Cost | None = optional(
        None,
        "Puts its releases in step with those of other enclaves that have one: each comes this "
        "long after a multiple of its period, on a clock that all cores share.",
    )
    source: Annotated[str, host_path("the path of a folder")] = optional(
        "",
        "A folder of C or C++ files, relative to the file that names it. Give this, `binary` or "
        "`recipe`.",
    )
    binary: Annotated[str, host_path("the path of a file")] = optional(
        "", "A linked program, relative to the file that names it, in place of `source`."
    )
    recipe: Recipe | None = optional(
        None,
        "Under Yocto: your own recipe that builds it. `build` still needs `source` or `binary`.",
    )
    runtime: RuntimeName = optional(
        SMALLEST_RUNTIME.name, " ".join(each.about for each in RUNTIMES.values())
    )
    libraries: tuple[Literal["mbedtls", "eigen"], ...] = optional(
        (),
        " ".join(
            ["What to build its `source` with.", *(e.about for e in LIBRARIES.values())]
        ).strip(),
    )
    cflags: tuple[CFlag, ...] = optional(
        (), "Flags for the compiler of its `source`, one in each entry. They follow Ringmaster's."
    )
    include_paths: tuple[Annotated[str, host_path("the path of a folder")], ...] = optional(
        (), "More folders in which `#include` looks, relative to the file that names them."
    )
    exclude: tuple[Text, ...] = optional(
        (), "Files and folders of `source` that are not compiled. `*` stands for any text."
    )
    accept_unsupported: tuple[Text, ...] = optional(
        (), "Calls that it links and enclaves lack, of which there is to be no warning."
    )
    memory: Size = required("Private memory: code, data, heap and stack together.")
    stack: Size | None = optional(
        None,
        "The part of `memory` that is the stack of `main`, and never the heap's. By default the "
        "stack has up to 32KiB of its own, and whatever the heap isn't using. It is also the size "
        "of each pthread's.",
    )
    threads: Annotated[int, integer(0, MAX_THREADS)] = optional(
        0, "The most pthreads that a `posix` program has at once, besides `main`."
    )
    shared_memory: Size | None = optional(
        None,
        "The most that Linux may map into it, rings included. Without it there is no Linux I/O.",
    )
    devices: tuple[Text, ...] = optional((), "The board's secure devices that it alone may use.")
    interrupts: tuple[Text, ...] = optional(
        (), "Those of its devices whose input or interrupt wakes it from `rm_wait_event`."
    )
    accept_unavailable: tuple[Text, ...] = optional(
        (), "Those of its devices that it can do without, should Linux stop their clock or pins."
    )
    accept_risk: tuple[Text, ...] = optional(
        (), "Those that it drives itself, though through them it can reach or stop other enclaves."
    )
    start: Literal["boot", "proxy"] = optional(
        "boot", "Whether it starts at boot, or when its launcher in Linux does."
    )
    on_fault: Literal["stop", "restart"] = optional(
        "stop", "What the secure OS does when the program faults."
    )
    on_exit: Literal["stop", "restart", "restart-on-failure"] = optional(
        "stop", "The same for an exit. A failure is an exit with any status but 0."
    )
    restart: RestartPolicy = optional(
        RestartPolicy.model_construct(), "How often and how soon it is restarted, and what then."
    )
    watchdog: Duration | None = optional(
        None,
        "This long without finishing a job is a fault. With `tasks`, it is the default for each "
        "of those.",
    )
    start_timeout: Duration | None = optional(
        None,
        "In place of `watchdog`, until each life's first job is done: by default 1s, or "
        "`watchdog` if that is longer.",
    )
    safe_state: dict[Text, SafeState] = optional(
        {}, "For any of its `devices`: what the secure OS writes to it when the enclave stops."
    )
    observes: tuple[Name, ...] = optional((), "The enclaves whose state and figures it may read.")
    supervises: tuple[Name, ...] = optional((), "Those that it may observe, and also restart.")
    may: tuple[MachinePower, ...] = optional((), "What it may do to Linux and to the machine.")
    parent: Name | None = optional(
        None,
        "The enclave that starts it with `rm_spawn`. Its budget and memory come out of that "
        "one's, whose core, period, deadline and priority it keeps.",
    )
    args: tuple[Text, ...] = optional(
        (),
        "The arguments of `main`, after the enclave's name. With that name and `env`, at most "
        "4080 bytes, counting 9 more for each.",
    )
    env: dict[Variable, Text] = optional({}, "Its environment variables.")
    secrets: dict[Variable, SecretFile] = optional(
        {},
        "More variables, each with the name of the file that has its value. A build reads those "
        "from the folder RINGMASTER_SECRETS, and only the firmware holds them.",
    )
    proxy: Proxy = optional(
        Proxy.model_construct(), "How Linux runs the process that does its I/O."
    )
    atomic: Duration | None = optional(
        None,
        "The longest that it may keep its core after `rm_atomic_begin`. More urgent tasks wait "
        "that long.",
    )
    expect: tuple[Literal["overruns", "no-jobs", "restarts", "late-replies"], ...] = optional(
        (),
        "What `drill --strict` lets pass, in it and in its tasks. `restarts` are a supervisor's, "
        "and `late-replies` is for a network's client that doesn't read in every job.",
    )
    attest: bool = optional(False, "Whether it may call `rm_attest`.")
    keys: bool = optional(False, "Whether it may call `rm_derive_key`.")
    counters: tuple[Name, ...] = optional(
        (), "Its counters, which only go up, and which outlast a boot."
    )
    calls: Calls | None = optional(None, "Who in Linux may call it.")
    update: Update | None = optional(None, "With `start: proxy`: whose signed updates it takes.")
    tasks: dict[Name, InnerTask] = optional(
        {}, "Up to 64 periodic threads that share its budget, by name."
    )
    secrecy: Tags | None = optional(
        None,
        "The secrets that it holds, and the only ones that may reach it. Without the key, it "
        "takes on those that reach it.",
    )
    integrity: Tags = optional((), "Its tags of trust. All that reaches it must have them too.")
    declassify: Tags = optional((), "Secrets that it may receive, and is trusted not to pass on.")
    endorse: Tags = optional((), "Tags of trust that it has, whatever reaches it: it checks input.")

    @classmethod
    def required_keys(cls, given: Collection[str]) -> list[str]:
        keys = super().required_keys(given)
        return keys if "recipe" in given or "binary" in given else [*keys, "source"]

    @classmethod
    def refused_keys(cls, node: Node, given: Collection[str]) -> dict[str, Diagnostic]:
        return {
            key: KEYS_CONFLICT(
                f"`parent` and `{key}` are both given",
                node.key_label(key),
                node.key_label("parent"),
                help=f"{reason}, so remove `{key}`; if it is inherited, write `{key}: null`",
            )
            for key, reason in NOT_FOR_A_CHILD.items()
            if key in given and "parent" in given
        }

    @classmethod
    def check_together(
        cls, node: Node, given: Collection[str], unknown: set[str], is_complete: bool
    ) -> Iterator[Diagnostic]:
        if "source" in given and "binary" in given:
            places = node.key_label("binary"), node.key_label("source")
            remedy = "remove one; if it is inherited, write `source: null` or `binary: null`"
            yield KEYS_CONFLICT("`source` and `binary` are both given", *places, help=remedy)
            unknown |= {"source", "binary"}
        has_period = "period" in given or "rate" in given
        if "parent" not in given and (has_period or "parent" not in unknown):
            unknown.discard("parent")
            yield from super().check_together(node, given, unknown, is_complete)
        elif "parent" in unknown or not is_complete:
            # The parent may be in the file that couldn't be read.
            unknown |= {"parent", *(NOT_FOR_A_CHILD.keys() - given)}

    @property
    def has_only_sealed_files_and_callers(self) -> bool:
        """Whether it has one of those, and its description names no other way to Linux."""
        proxy = self.proxy
        streams = {"stdin", "stdout", "stderr"} & proxy.model_fields_set
        return bool(proxy.sealed or self.calls) and not (
            (self.calls and self.calls.public)
            or any((proxy.read, proxy.write, proxy.connect, proxy.listen))
            or proxy.directory not in ("/", *proxy.sealed)
            or any(getattr(proxy, key) != NOWHERE for key in streams)
            or ("tmp" in proxy.model_fields_set and proxy.tmp)
        )

    @property
    def has_proxy(self) -> bool:
        return self.shared_memory is not None

    @property
    def has_own_sockets(self) -> bool:
        """Whether its C library has a TCP/IP stack, in place of Linux's."""
        return NETWORK_VARIABLE in self.env and self.runs_on.has_libc

    @property
    def runs_on(self) -> Runtime:
        return RUNTIMES[self.runtime]

    @property
    def environment(self) -> dict[str, str]:
        """Without the secrets."""
        variables = self.env | ({THREADS_VARIABLE: str(self.threads)} if self.threads else {})
        if (proxy := self.if_known("proxy")) and proxy.if_known("sealed"):
            variables[SEALED_VARIABLE] = "\n".join((proxy.directory, *proxy.sealed))
        return variables


class NetworkServer(Enclave):
    """What the composer makes of a network. Linux's module gives it its shared memory."""

    @property
    def has_proxy(self) -> bool:
        return False


def _date(text: str) -> str:
    with suppress(ValueError):
        if re.fullmatch(_DATE, text) and 1970 <= date.fromisoformat(text).year <= 2100:
            return text
    message = f"`{text}` is not a day from 1970 to 2100"
    raise BadInput(OUT_OF_RANGE, message, "write it as in `2027-03-31`")


_DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
Date = Annotated[str, Scalar(_date, {"type": "string", "pattern": f"^{_DATE}$"})]


class _Product(Section):
    @classmethod
    def is_absent(cls, key: str, value: object) -> bool:
        return key.startswith(EXTENSION) or super().is_absent(key, value)

    format: Format = required("The version of this file format.")
    name: Name = required("Names the image, and its Yocto layer `meta-NAME`.")
    board: Text = required("One of `ringmaster board list`, or the path of a board file.")
    include: tuple[Text, ...] = optional(
        (), "Files to merge under this one: maps merge, lists are replaced, and later files win."
    )
    scheduler: Literal["fp", "edf"] = optional(
        "fp", "Fixed priority, or earliest deadline first. Each core is scheduled apart."
    )
    signed: bool = optional(False, "Whether a build must be given a key to sign the firmware with.")
    calendar_floor: Date = optional(
        "2026-12-01",
        "The day at which the enclaves' calendar starts. Linux can move it on from there, but not "
        "back.",
    )
    linux: Linux = optional(Linux.model_construct(), "What Linux is promised, and its image holds.")
    enclaves: dict[Name, Enclave] = Field(
        default_factory=dict, description="The enclaves, by name."
    )
    channels: dict[Name, Channel] = optional(
        {}, "Queues and latest values between enclaves, by name."
    )
    chains: dict[Name, Chain] = optional({}, "Ways along channels that have a deadline, by name.")
    buses: dict[Name, Bus] = optional(
        {}, "Devices that the secure OS drives for several clients, by name."
    )
    regions: dict[Name, SharedRegion] = optional({}, "Secure memory that enclaves share, by name.")
    networks: dict[Name, Network] = optional({}, "NICs that enclaves and Linux share, by name.")
    watchdog: HardwareWatchdog | None = optional(None, "When the board's watchdog is fed.")
    vault: WithoutVault = optional(
        WithoutVault.model_construct(), "For a board that has nowhere to keep a secret."
    )
    labels: Labelling = optional(Labelling.model_construct(), "The labels of devices and of paths.")


# Its values are judged once they have been merged over the base.
_CHANGES: dict[str, Any] = {
    key: (Annotated[object, Scalar(None, {})], None)
    for key in _Product.model_fields
    if key not in ("format", "name", "include", "calendar_floor")
}
if TYPE_CHECKING:
    Variant = Section
else:
    Variant = create_model(
        "Variant",
        __base__=Section,
        __doc__="Changes to the base, merged over it as a file is over those that it includes.",
        **_CHANGES,
    )


class System(_Product):
    """A Ringmaster system description."""

    variants: dict[Name, Variant] = Field(
        default_factory=dict, description="More products, each with its changes to this one."
    )
