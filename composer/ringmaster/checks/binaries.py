"""What a linked program needs. `check` has a `binary`, and `build` has every program."""

import re
from collections.abc import Iterable

from ringmaster.analysis.core import Analysis, Entry, enclaves
from ringmaster.analysis.programs import ProgramRoom, accepted_calls, program_room
from ringmaster.base.addresses import whole_pages
from ringmaster.base.diagnostics import BadInput, Label, Rule
from ringmaster.base.limits import IMAGE_BASE
from ringmaster.base.text import only_if
from ringmaster.base.units import SIZE
from ringmaster.checks.registry import ALL, Findings, check
from ringmaster.model.system import Enclave
from ringmaster.platform.libraries import SEALING_OPTION, SOCKETS_OPTION
from ringmaster.platform.runtimes.runtime import Runtime
from ringmaster.project.binaries import Program

PROGRAM_TOO_LARGE = Rule(
    "program-too-large",
    "A linked program doesn't fit its `memory`. For a `source`, `build` finds this.",
    "Its stripped file, its variables and a stack of at least 8KiB all come out of that one quota, "
    "as does its children's memory. A `posix` program needs 32KiB for its stack and heap.",
    "give it more `memory`",
)
RUNTIME_MISMATCH = Rule(
    "runtime-mismatch",
    "An enclave's `binary` is linked against the C library, and its `runtime` is `ring`.",
    "A `posix` program needs more memory of both kinds, which `check` demands only if it is told.",
    "add `runtime: posix`",
)
SEALING_NOT_LINKED = Rule(
    "sealing-not-linked",
    "An enclave has `sealed` folders, and its `binary` lacks the code that seals them.",
    "Files are encrypted inside the enclave, by a library that only such programs carry.",
    f"link it with `{SEALING_OPTION}`",
)
SOCKETS_NOT_LINKED = Rule(
    "sockets-not-linked",
    "A `posix` enclave is a network's client, and its `binary` lacks the TCP/IP stack.",
    "Its sockets run over lwIP inside the enclave, which only such programs carry.",
    f"link it with `{SOCKETS_OPTION}`",
)
CALL_UNSUPPORTED = Rule(
    "call-unsupported",
    "A `posix` program links a call that enclaves lack. For a `source`, `build` finds this.",
    "The call fails when it is made. Many programs link one that they never make, or can do "
    "without.",
    "make sure that the program can do without each, and then name it in `accept_unsupported`",
    severity="warning",
)


@check(ALL, each=enclaves)
def binary_can_be_loaded(analysis: Analysis, enclave: Entry[Enclave]) -> Findings:
    if not enclave.settings.binary:
        return
    at = enclave.label("binary")
    try:
        program = analysis.binary(enclave.name)
    except BadInput as problem:
        yield problem.at(at)
        return
    room, given = program_room(analysis, enclave), enclave.settings
    yield from misfits(room, given.runs_on, accepted_calls(given), program)


def misfits(
    room: ProgramRoom, runtime: Runtime, accepted: Iterable[str], program: Program
) -> Findings:
    """Of a program that someone else has linked."""
    name, at = room.enclave, room.program_at
    if program.has_libc and not runtime.has_libc:
        yield RUNTIME_MISMATCH(f"`{name}` is linked as a `posix` program", at)
    if room.is_sealing and not program.can_seal:
        yield SEALING_NOT_LINKED(f"`{name}` would write its sealed files in the clear", at)
    if room.has_own_sockets and not program.has_own_sockets:
        yield SOCKETS_NOT_LINKED(f"the sockets of `{name}` can't use its network", at)
    yield from unsupported_calls(name, accepted, program, at)
    yield from excess_size(room, program, program.loaded_size)


def unsupported_calls(name: str, accepted: Iterable[str], program: Program, at: Label) -> Findings:
    """A call's description may have several functions' names, and any of them accepts it."""
    found = program.unsupported_calls
    if calls := [each for each in found if set(re.findall(r"\w+", each)).isdisjoint(accepted)]:
        remedy = only_if(
            any("`threads`" in each for each in calls),
            "add `threads`, with the most that it has at once; name any other call in "
            "`accept_unsupported`, if the program can do without it",
        )
        yield CALL_UNSUPPORTED(
            f"`{name}` links calls that enclaves lack", at, help=remedy, notes=calls
        )


def excess_size(room: ProgramRoom, program: Program, file_size: int) -> Findings:
    extent = max(each.address + each.size for each in program.segments) - IMAGE_BASE
    image, data = whole_pages(file_size), program.variables_size
    needed = max(image + data + room.least_stack, whole_pages(extent))
    if needed > room.own_memory:
        donated = room.memory - room.own_memory
        needed += donated
        for_children = only_if(donated, f"{SIZE.show(donated)} for its children, ")
        rest = "stack and heap" if room.least_heap else "stack"
        yield PROGRAM_TOO_LARGE(
            f"`{room.enclave}` needs {SIZE.show(needed)}: {SIZE.show(image)} for its file, "
            f"{SIZE.show(data)} of variables, {for_children}"
            f"and {SIZE.show(room.least_stack)} for the {'' if room.stack else 'least '}{rest}",
            room.memory_at,
            help=f"give it {SIZE.show(needed)} or more; all that is over goes to the {rest}",
        )
