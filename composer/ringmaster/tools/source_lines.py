"""Finds the source line of a fault that a console reports by its address."""

import os
import re
import subprocess
from collections.abc import Callable
from functools import cache
from pathlib import Path

from ringmaster.backends.quick_image.image import Image
from ringmaster.backends.yocto import sources_of
from ringmaster.base.host import CROSS
from ringmaster.base.text import only_if, visible
from ringmaster.plan.enclaves import EnclavePlan
from ringmaster.plan.system import Plan
from ringmaster.tools.panics import panic_place

_FAULT = re.compile(
    rb"(?:\[secure\]|ringmaster:) (\S+) was (?:stopped|restarted): .*, "
    rb"at pc 0x([0-9a-f]{1,16}), lr 0x([0-9a-f]{1,16})\n"
)
_INSTRUCTION = 4
_MUSL_BUILD = "./musl/work/"
_OF_A_LIBRARY = re.compile(
    rf"^({re.escape(_MUSL_BUILD)}|\./ringmaster/|/usr/src/debug/ringmaster-)"
    r"|/c\+\+/include/|/Eigen/src/"
)
_FRAME = re.compile(r"(.*)\n((?s:.*?)):(\d+|\?)(?: \(discriminator \d+\))?\n")
_BRACKETED = re.compile(r"\(anonymous namespace\)::|\([^()]*\)|<[^<>]*>|\[abi:\w+\]| const$")


class SourceLines:
    def __init__(self, plan: Plan, image: Image) -> None:
        self._plan, self._folder = plan, image.symbols / "enclaves"
        self._environment = image.inputs.environment
        self._enclaves = {enclave.name: enclave for enclave in plan.enclaves}
        self.of_fault = cache(self._of_fault)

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

    def added_to(self, show: Callable[[bytes], object]) -> Callable[[bytes], object]:
        """Follows each report of a fault with its line."""

        def annotated(match: re.Match[bytes]) -> bytes:
            if (name := match[1].decode(errors="replace")) not in self._enclaves:
                return match[0]
            place = self.of_fault(name, int(match[2], 16), int(match[3], 16))
            return match[0] + f"  --> {place}\n".encode()

        return lambda lines: show(_FAULT.sub(annotated, lines))

    def _place(self, enclave: EnclavePlan, address: int) -> tuple[str, bool]:
        """Where a library's code is inlined in the user's, it is the user's line."""
        program = self._folder / f"{enclave.slug}.elf"
        command = [f"{CROSS}addr2line", "--functions", "--inlines", "--demangle"]
        command += ["--exe", str(program), f"{address:#x}"]
        answer = subprocess.run(command, env=self._environment, capture_output=True, check=False)
        frames = _FRAME.findall(os.fsdecode(answer.stdout))
        places = [self._named(enclave, *each) for each in frames if each[2] not in ("?", "0")]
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
