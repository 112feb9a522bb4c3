"""Holds each result of the Open POSIX Test Suite in an enclave against its result on Linux."""

import argparse
import fnmatch
import hashlib
import json
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from case_runs import PROGRAMS, Outcome, run_cases
from compilers import ENCLAVE_COMPILER, compiler_for_linux, current_sdk, run
from posix_suite import Suite
from ringmaster.base.host import CROSS, progress
from ringmaster.base.output import exclusive

TARGET = 0.95

_FORK_OR_EXEC = {
    *("fork", "vfork", "_Fork", "posix_spawn", "posix_spawnp", "system", "popen", "fexecve"),
    *("execl", "execle", "execlp", "execv", "execve", "execvp"),
}
_CASES_PER_BOOT = 500
_VERDICTS = {"0": "PASS", "1": "FAIL", "2": "UNRESOLVED", "4": "UNSUPPORTED", "5": "UNTESTED"}


@dataclass
class Comparison:
    left_out: dict[str, str] = field(default_factory=dict)
    """Each has the reason."""
    linux: dict[str, Outcome] = field(default_factory=dict)
    enclave: dict[str, Outcome] = field(default_factory=dict)

    @property
    def differing(self) -> list[str]:
        return [name for name, ours in self.enclave.items() if ours[0] != self.linux[name].ending]

    @property
    def agreement(self) -> float:
        return 1 - len(self.differing) / len(self.enclave)


def compare(
    patterns: Sequence[str] = ("*",), sdk: Path | None = None, work: Path | None = None
) -> Comparison:
    """A pattern is a shell's, for the end of a case's name, such as `mq_*/1-1`.

    `work` is for the image and Linux's results, which are otherwise kept in the cache.
    """
    suite, comparison = Suite(), Comparison()
    names = [n for n in suite.names() if any(fnmatch.fnmatch(f"/{n}", f"*/{p}") for p in patterns)]
    with exclusive(suite.folder):
        objects = suite.compiled(names)
        comparison.left_out = {name: "don't compile" for name in names if name not in objects}
        comparison.left_out |= _unfit(objects)
        chosen = [name for name in names if name not in comparison.left_out]
        sdk = sdk or current_sdk()
        (work := work or suite.folder / "work").mkdir(exist_ok=True)
        for first in range(0, len(chosen), _CASES_PER_BOOT):
            cases = {name: objects[name] for name in chosen[first : first + _CASES_PER_BOOT]}
            progress(f"running cases {first + 1} to {first + len(cases)} of {len(chosen)}")
            _run(cases, sdk.resolve() / ENCLAVE_COMPILER, work, comparison)
    return comparison


def _run(cases: dict[str, Path], compiler: Path, work: Path, comparison: Comparison) -> None:
    # Linux's results last until the launcher changes. The folder's lock file pins the kernel.
    key = hashlib.sha256((PROGRAMS / "launcher.c").read_bytes()).hexdigest()[:24]
    kept = work / f"linux-{key}.json"
    known = json.loads(kept.read_text()) if kept.exists() else {}
    outcomes = run_cases(cases, [name for name in cases if name not in known], compiler, work)
    kept.write_text(json.dumps(known := known | outcomes.linux))
    comparison.linux |= {name: Outcome(*known[name]) for name in cases}
    comparison.enclave |= outcomes.enclave


def _unfit(objects: dict[str, Path]) -> dict[str, str]:
    library = Path(run([*compiler_for_linux(), "-print-file-name=libc.a"], Path.cwd()).strip())
    gcc = Path(run([*compiler_for_linux(), "-print-libgcc-file-name"], Path.cwd()).strip())
    available = set[str]().union(*_symbols("--defined-only", [library, gcc]).values())
    defined = _symbols("--defined-only", objects.values())
    needed = _symbols("--undefined-only", objects.values())
    reasons = {}
    for name, path in objects.items():
        if "main" not in defined[path]:
            reasons[name] = "have no main, and only test the headers"
        elif needed[path] & _FORK_OR_EXEC:
            reasons[name] = "need fork or exec"
        elif needed[path] - available:
            reasons[name] = "don't link with musl on Linux"
    return reasons


def _symbols(kind: str, files: Iterable[Path]) -> dict[Path, set[str]]:
    symbols: dict[Path, set[str]] = {file: set() for file in files}
    command = [f"{CROSS}nm", "--quiet", "-gA", kind, *map(str, symbols)]
    for line in run(command, Path.cwd()).splitlines() if symbols else ():
        if file := next((p for p in [Path(line.partition(":")[0])] if p in symbols), None):
            symbols[file].add(line.split()[-1])
    return symbols


def _verdict(outcome: Outcome) -> str:
    return _VERDICTS.get(outcome.ending, outcome.ending)


def report(comparison: Comparison, with_output: bool = False) -> str:
    lines, differing = [], comparison.differing
    for name in differing:
        theirs, ours = comparison.linux[name], comparison.enclave[name]
        lines.append(f"{name}: {_verdict(theirs)} on Linux, {_verdict(ours)} as an enclave")
        if with_output:
            lines += (f"    linux: {line}" for line in theirs.output.splitlines()[-3:])
            lines += (f"    enclave: {line}" for line in ours.output.splitlines()[-3:])
    reasons = Counter(comparison.left_out.values())
    lines += (f"left out: {count} that {reason}" for reason, count in reasons.most_common())
    agreed = Counter(_verdict(o) for name, o in comparison.enclave.items() if name not in differing)
    lines += (f"on both: {count} {verdict}" for verdict, count in agreed.most_common())
    lines.append(f"{agreed.total()} of {len(comparison.enclave)} agree: {comparison.agreement:.1%}")
    return "\n".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["*"], help="such as mmap/1-1 or 'mq_*'")
    parser.add_argument("--output", action="store_true", help="show what differing cases print")
    parser.add_argument("--sdk", type=Path, help="use this SDK, instead of building one")
    arguments = parser.parse_args()
    comparison = compare(arguments.cases, arguments.sdk)
    if not comparison.enclave:
        parser.error("no case that can be run has such a name")
    print(report(comparison, arguments.output))
    return 0 if comparison.agreement >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
