"""Runs many test programs in one boot: each on Linux, and then as an enclave.

A program for each case would take longer to link and to load than the case takes to run. So one
program holds them all, and is started afresh for each. As an enclave it is a child, because its
parent can end a case that hangs.
"""

import dataclasses
import json
import re
import shutil
import signal
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from compilers import compiler_for_linux, run
from overlay import with_overlays
from ringmaster import compiler
from ringmaster.backends.quick_image.image import build_image
from ringmaster.base.host import CROSS
from ringmaster.tools.qemu.machine import QUICK_BOOT, boot

PROGRAMS = Path(__file__).parent / "programs/cases"

_USER, _FOLDER = "cases", "/data"
# A case has hung after this long. The enclave's budget is a quarter of that time.
_SECONDS, _CPU_SECONDS = 60, 15
_PERIOD, _BUDGET = "10ms", "2500us"
# The board's own is shorter, for exact timing, and makes an idle second slow to emulate.
_ROUND_NS = 1_000_000
_BOOT_TIMEOUT = 1800
_ENDING = re.compile(r"(.*?)<(linux|enclave) (\d+): signal (\d+) status (\d+)>\s", re.DOTALL)
_FAULTS = (signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGSEGV)
_KILLED_BY = 128


class Outcome(NamedTuple):
    ending: str
    """`hung`, `fault`, or an exit status as a shell gives it."""
    output: str


class Outcomes(NamedTuple):
    linux: dict[str, Outcome]
    enclave: dict[str, Outcome]


def run_cases(
    cases: Mapping[str, Path], also_on_linux: Collection[str], enclave_compiler: Path, folder: Path
) -> Outcomes:
    """Each case is an object with a `main`. `folder` is for the image and the console's log."""
    names = list(cases)
    shutil.rmtree(root := folder / "guest", ignore_errors=True)
    (root / "etc/init.d").mkdir(parents=True)
    inputs = _table_and_objects(cases, folder)
    run([enclave_compiler, "-O2", "-o", "case.elf", PROGRAMS / "enclave_main.c", *inputs], folder)
    if also_on_linux:
        for_linux = [*compiler_for_linux(), "-O2", "-s", "-o"]
        run([*for_linux, root / "cases", PROGRAMS / "linux_main.c", *inputs], folder)
        run([*for_linux, root / "launcher", "-D_GNU_SOURCE", PROGRAMS / "launcher.c"], folder)
    _write_script(root / "etc/init.d/0-cases", [names.index(name) for name in also_on_linux])
    console = _boot(_write_system(folder, len(names)), root, f"<enclave {len(names) - 1}: ")
    outcomes = Outcomes({}, {})
    for output, side, number, killer, status in _ENDING.findall(console):
        outcome = Outcome(_ending(int(killer), int(status)), output.strip())
        getattr(outcomes, side)[names[int(number)]] = outcome
    complete = outcomes.linux.keys() == set(also_on_linux) and len(outcomes.enclave) == len(names)
    if not complete or "<the launcher has failed>" in console:
        raise RuntimeError(f"not every case has run; see {folder / 'console.txt'}")
    return outcomes


def _ending(killer: int, status: int) -> str:
    if killer == signal.SIGKILL:
        return "hung"
    # A parent isn't told which fault it was.
    if killer in _FAULTS:
        return "fault"
    return str(_KILLED_BY + killer if killer else status)


def _table_and_objects(cases: Mapping[str, Path], folder: Path) -> list[str | Path]:
    """In a copy of each object, `main` has a name of its own and the other names are private."""
    entries = {"case_" + re.sub(r"\W", "_", name): path for name, path in cases.items()}
    copies = [path.with_suffix(".renamed") for path in entries.values()]
    for (entry, path), copy in zip(entries.items(), copies, strict=True):
        if not copy.exists():
            renaming = [f"--redefine-sym=main={entry}", f"--keep-global-symbol={entry}"]
            run([f"{CROSS}objcopy", *renaming, path, folder / "renamed.o"], folder)
            shutil.move(folder / "renamed.o", copy)
    listed = ", ".join(entries)
    table = f'#include "cases.h"\ncase_main {listed};\ncase_main *const cases[] = {{{listed}}};\n'
    (folder / "table.c").write_text(table)
    return [f"-I{PROGRAMS}", "table.c", *copies]


def _write_script(script: Path, numbers: list[int]) -> None:
    """Linux runs it before it starts the proxies."""
    lines = ["#!/bin/sh", f"mkdir -p /dev/shm {_FOLDER}", "mount -t tmpfs shm /dev/shm"]
    # An enclave's queues are limited only by its memory.
    lines.append("echo 1024 >/proc/sys/fs/mqueue/msg_max")
    lines += [f"chown {_USER} {_FOLDER}", f"cd {_FOLDER}"]
    if numbers:
        listed = " ".join(map(str, numbers))
        lines.append(f"/launcher {_USER} {_SECONDS} {_CPU_SECONDS} /cases {listed} </dev/null")
    script.write_text("\n".join([*lines, f"rm -rf {_FOLDER}/*", ""]))
    script.chmod(0o755)


def _write_system(folder: Path, count: int) -> Path:
    (folder / "parent").mkdir(exist_ok=True)
    shutil.copy(PROGRAMS / "parent.c", folder / "parent")
    parent = {"source": "parent", "args": [str(count), str(_SECONDS)], "start": "proxy", "core": 1}
    parent |= {"period": _PERIOD, "budget": "8ms", "memory": "10MiB", "shared_memory": "16KiB"}
    case = {"binary": "case.elf", "runtime": "posix", "parent": "parent", "budget": _BUDGET}
    case |= {"memory": "9MiB", "shared_memory": "256KiB"}
    # Otherwise its calendar would jump in the middle of a case, when its proxy attaches.
    calendar = {"RINGMASTER_CALENDAR": "linux"}
    proxy = {"user": _USER, "directory": _FOLDER}
    system = {
        "format": 1,
        "name": "cases",
        "board": "qemu-virt",
        "enclaves": {
            "parent": parent,
            "case": {**case, "threads": 160, "env": calendar, "proxy": proxy},
        },
        "channels": {
            "number": {"kind": "latest", "senders": ["parent"], "receivers": ["case"], "size": "4B"}
        },
    }
    (folder / "system.yaml").write_text(json.dumps(system, indent=2))
    return folder / "system.yaml"


def _boot(system: Path, root: Path, last_line: str) -> str:
    plan = compiler.make_plan(compiler.check(system))
    image = build_image(plan, system.with_name("out"), system.with_suffix(".lock"))
    image = dataclasses.replace(with_overlays(image, root), kernel_args=QUICK_BOOT)
    assert plan.board.qemu
    qemu = dataclasses.replace(plan.board.qemu, round=_ROUND_NS)
    log = system.with_name("console.txt")
    with log.open("wb", buffering=0) as console:
        boot(
            dataclasses.replace(plan.board, qemu=qemu),
            image,
            console.write,
            last_line,
            _BOOT_TIMEOUT,
        )
    return log.read_text(errors="replace")
