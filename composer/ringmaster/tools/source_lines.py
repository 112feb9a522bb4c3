"""Finds the source lines of a fault that a console reports by its addresses."""

import os
import re
import subprocess
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ringmaster.backends.quick_image.image import Image
from ringmaster.backends.quick_image.inputs import Inputs
from ringmaster.backends.yocto import sources_of
from ringmaster.base.host import CROSS
from ringmaster.base.text import only_if, visible
from ringmaster.features.updates import UpdateTables
from ringmaster.plan.enclaves import EnclavePlan
from ringmaster.plan.system import Plan
from ringmaster.tools.panics import panic_place

_ADDRESS = "0x[0-9a-f]{1,16}"
_REPORT = re.compile(
    rf"([A-Za-z0-9_.:-]+) (?:(?:was stopped|was restarted|last fault): .*, "
    rf"at pc ({_ADDRESS}), lr ({_ADDRESS})|backtrace:((?: {_ADDRESS})+))[ \r]*\n".encode()
)
_INSTRUCTION = 4
_MUSL_BUILD = "./musl/work/"
_OF_A_LIBRARY = re.compile(
    rf"^({re.escape(_MUSL_BUILD)}|\./ringmaster/|/usr/src/debug/ringmaster-)"
    r"|/c\+\+/include/|/Eigen/src/"
)
_FRAME = re.compile(r"(.*)\n((?s:.*?)):(\d+|\?)(?: \(discriminator \d+\))?\n")
_BRACKETED = re.compile(r"\(anonymous namespace\)::|\([^()]*\)|<[^<>]*>|\[abi:\w+\]| const$")


class Symbols(NamedTuple):
    """As an image has them."""

    symbols: Path
    inputs: Inputs


class SourceLines:
    def __init__(self, plan: Plan, image: Image | Symbols) -> None:
        self._plan, self._folder = plan, image.symbols / "enclaves"
        self._environment = image.inputs.environment
        self._enclaves = {enclave.name: enclave for enclave in plan.enclaves}
        self.of_fault = cache(self._of_fault)
        self._frames = cache(self._read_frames)
        self._last_faults: dict[str, tuple[int, int]] = {}

    def _of_fault(self, name: str, pc: int, lr: int) -> str:
        """A fault in the library, or after a wild jump, is traced to the user's call."""
        enclave = self._enclaves[name]
        if panic := panic_place(self._plan, enclave, self._folder / f"{enclave.slug}.elf", lr):
            return visible(panic)
        place, is_users = self._place(enclave, pc)
        caller, caller_is_users = self._place(enclave, max(lr - _INSTRUCTION, 0))
        if not is_users and caller_is_users:
            return f"{caller}, in a call" + only_if(place, f" that reached {place}")
        return place or "no line of its source"

    def callers(self, name: str, pc: int, lr: int, returns: Sequence[int]) -> Iterator[str]:
        """The user's calls that led to the line of `of_fault`, the innermost first."""
        enclave = self._enclaves[name]
        at_fault, at_call = (self._frames(name, max(each, 0)) for each in (pc, lr - _INSTRUCTION))
        if pc + _INSTRUCTION == lr and lr in returns:  # it gave up, inside the library
            returns = returns[returns.index(lr) + 1 :]
        # A function that calls no other has no frame. In any other, lr may be stale.
        elif lr not in returns[:1] and [f[0] for f in at_call[-1:]] != [
            f[0] for f in at_fault[-1:]
        ]:
            returns = [lr, *returns]
        frames = [
            *at_fault,
            *(f for each in returns for f in self._frames(name, max(each - _INSTRUCTION, 0))),
        ]
        places = [
            place for place, is_users in (self._named(enclave, *f) for f in frames) if is_users
        ]
        is_shown = places and self.of_fault(name, pc, lr).startswith(places[0])
        return iter(places[1:] if is_shown else places)

    def added_to(self, show: Callable[[bytes], object]) -> Callable[[bytes], object]:
        """Follows each report of a fault with its line, and each backtrace with its callers."""
        return lambda lines: show(
            _REPORT.sub(lambda found: found[0] + self._explained(found), lines)
        )

    def explanations(self, text: bytes) -> Iterator[bytes]:
        """The same, without the lines in between."""
        for found in _REPORT.finditer(text):
            if explanation := self._explained(found):
                yield explanation if found[4] else found[0].rstrip() + b"\n" + explanation

    def _explained(self, report: re.Match[bytes]) -> bytes:
        if (name := report[1].decode()) not in self._enclaves:
            return b""
        if not report[4]:
            self._last_faults[name] = int(report[2], 16), int(report[3], 16)
            place = self.of_fault(name, *self._last_faults[name])
            may_differ = name in self._plan.tables(UpdateTables).enclaves
            doubt = only_if(may_differ, " (unless it ran another version than this build's)")
            return f"  --> {place}{doubt}\n".encode()
        returns = [int(each, 16) for each in report[4].split()]
        places = self.callers(name, *self._last_faults.pop(name, (0, 0)), returns)
        return "".join(f"      from {place}\n" for place in places).encode()

    def _read_frames(self, name: str, address: int) -> list[tuple[str, str, str]]:
        """The function, file and line of the code there, and of each call that it is inlined in."""
        program = self._folder / f"{self._enclaves[name].slug}.elf"
        command = [f"{CROSS}addr2line", "--functions", "--inlines", "--demangle"]
        command += ["--exe", str(program), f"{address:#x}"]
        answer = subprocess.run(command, env=self._environment, capture_output=True, check=False)
        frames = _FRAME.findall(os.fsdecode(answer.stdout))
        return [each for each in frames if each[2] not in ("?", "0")]

    def _place(self, enclave: EnclavePlan, address: int) -> tuple[str, bool]:
        """Where a library's code is inlined in the user's, it is the user's line."""
        places = [self._named(enclave, *each) for each in self._frames(enclave.name, address)]
        return max(places, key=lambda place: place[1], default=("", False))

    def _named(self, enclave: EnclavePlan, function: str, file: str, line: str) -> tuple[str, bool]:
        _, is_copy, copy = file.partition(sources_of(self._plan, enclave))
        if is_copy:
            file = os.path.normpath(enclave.folder / os.path.relpath(copy, enclave.sources.root))
        is_users = not _OF_A_LIBRARY.search(file) if enclave.is_binary else bool(is_copy)
        file = file.removeprefix(_MUSL_BUILD)
        return visible(f"{Path(file)}:{line}, in {_without_types(function)}"), is_users


def _without_types(function: str) -> str:
    """Those of a C++ function's parameters and templates can fill a screen."""
    count, is_call_operator = function.count("("), "operator()" in function
    while count:
        function, count = _BRACKETED.subn("", function)
    return re.sub(r"\boperator$", "operator()", function) if is_call_operator else function
