"""A call through Debian's libteec to an enclave, against the same call to a TA on OP-TEE."""

import dataclasses
import json
import re
import statistics
from collections import defaultdict
from pathlib import Path

import yaml

from optee import with_optee
from ringmaster import compiler
from ringmaster.backends.quick_image.image import Image, build_image
from ringmaster.base.text import aligned
from ringmaster.plan.system import Plan
from ringmaster.project.loading import built_in_boards
from ringmaster.tools.qemu.machine import QUICK_BOOT, boot

HERE = Path(__file__).resolve().parent
FOLDER = HERE.parent / "build/bench-round-trip"
PROGRAMS = HERE / "programs/round_trip"
_UUID = "6b1f0c3e-52d4-4a97-b308-7e91c52a6d40"  # as in work.h
_PERIOD = "1ms"
_TIMEOUT = 170
_CARRIED = {"values": "values", "temporary": "4KiB, temporary", "allocated": "4KiB, allocated"}


def _plan() -> Plan:
    board = yaml.safe_load(built_in_boards()["qemu-virt"].read_text())
    # With one core, nothing else runs on the instruction clock.
    (FOLDER / "board.yaml").write_text(json.dumps(board | {"cores": 1}))
    enclave = {"source": str(PROGRAMS / "enclave"), "period": _PERIOD, "budget": "500us"}
    enclave |= {"memory": "64KiB", "shared_memory": "20KiB"}
    calls = {"uuid": _UUID, "callers": ["client"], "size": "4KiB"}
    client = {"source": str(PROGRAMS / "client"), "libraries": ["teec"], "restart": "never"}
    system = {"format": 1, "name": "bench", "board": "board.yaml"}
    system |= {"enclaves": {"server": {**enclave, "calls": calls}}}
    system |= {"linux": {"services": {"client": client}}}
    (FOLDER / "system.yaml").write_text(json.dumps(system))
    return compiler.make_plan(compiler.check(FOLDER / "system.yaml"))


def _means(plan: Plan, image: Image, name: str) -> dict[tuple[str, str], float]:
    """In nanoseconds, by what a call carries and by its pace. A median would hide slow calls."""
    output, log = bytearray(), FOLDER / f"{name}.txt"
    quick = dataclasses.replace(image, kernel_args=QUICK_BOOT)
    try:
        has_ended = boot(plan.board, quick, output.extend, "all calls are made", _TIMEOUT)
    finally:
        log.write_text(console := output.decode(errors="replace"))
    if not has_ended:
        raise RuntimeError(f"a program has failed; see {log}")
    times = defaultdict(list)
    for carried, pace, time in re.findall(r"(?m)^call (\w+) ([\w-]+) (\d+)$", console):
        times[carried, pace].append(int(time))
    return {key: statistics.fmean(each) for key, each in times.items()}


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    plan = _plan()
    image = build_image(plan, FOLDER / "out", FOLDER / "system.lock")
    (client,) = plan.linux.programs
    peer = with_optee(image, plan.board, PROGRAMS / "ta", _UUID, str(client.path), FOLDER / "optee")
    theirs, ours = _means(plan, peer, "optee"), _means(plan, image, "ringmaster")
    rows = [("calls", "carrying", "TA", f"enclave, period {_PERIOD}", "ratio")]
    for pace in ("paced", "back-to-back"):
        for carried, title in _CARRIED.items():
            a, b = theirs[carried, pace], ours[carried, pace]
            rows.append((pace, title, f"{a / 1e3:.1f}us", f"{b / 1e3:.1f}us", f"{b / a:.2f}"))
    print("\n".join(aligned(rows)))


if __name__ == "__main__":
    main()
