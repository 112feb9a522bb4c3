"""Runs programs in one boot, one at a time, as enclaves or as Linux processes."""

import dataclasses
import json
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import lockstep
from overlay import with_overlays
from ram_disk import mounting_commands
from ringmaster import compiler
from ringmaster.backends.quick_image.image import Image, build_image
from ringmaster.compiler import make_plan
from ringmaster.plan.system import Plan
from ringmaster.tools.qemu.machine import QUICK_BOOT, boot

DATA = "/data"
"""Every program may read and write here. It starts as a copy of the guest's /originals."""

# An enclave has core 1 to itself, and does all its work in its first job.
_ENCLAVE = {"start": "proxy", "core": 1, "period": "10s", "budget": "9s", "shared_memory": "8MiB"}
_PROXY = {"user": "bench", "cores": [0], "write": [DATA]}
_SAMPLE = re.compile(r"^sample \d+ ((?:[\w-]+=\d+ ?)+)$", re.MULTILINE)
_FINISHED = "all samples are taken"
_TIMEOUT = 900

Sample = dict[str, float]
"""What programs/stopwatch.c prints."""


@dataclass(frozen=True)
class Run:
    command: Sequence[str]
    """For an enclave, only the arguments."""
    options: Sequence[str] = ()
    """For the stopwatch."""
    enclave: Mapping[str, object] = field(default_factory=dict)
    """Its settings, if it is one."""
    proxy: Mapping[str, object] = field(default_factory=dict)
    proxy_program: str = "/usr/bin/ringmaster-proxy"


def sample_each(
    runs: Sequence[Run], folder: Path, root: Path, round_us: int | None = None, boots: int = 1
) -> list[Sample]:
    """`root` has the guest's files, with /programs/stopwatch among them.

    With `round_us` the cores run in lockstep, and otherwise on the host's clock.
    """
    plan = _plan(runs, folder)
    image = build_image(plan, folder / "out", folder / "system.lock")
    script = root / "etc/init.d/0-bench"
    script.parent.mkdir(parents=True, exist_ok=True)
    mounting = mounting_commands(image.inputs.folders["linux"], root, DATA)
    script.write_text("\n".join(["#!/bin/sh", *mounting, *_script(runs, plan)]))
    script.chmod(0o755)
    arguments = (*QUICK_BOOT, "irqaffinity=0")
    image = dataclasses.replace(with_overlays(image, root), kernel_args=arguments)
    if round_us:
        image = lockstep.never_resting(image)
    options = lockstep.options(round_us) if round_us else ()
    return [each for _ in range(boots) for each in _boot(plan, image, options, folder, len(runs))]


def _boot(
    plan: Plan, image: Image, options: Sequence[str], folder: Path, count: int
) -> list[Sample]:
    linux, secure = bytearray(), bytearray()

    def on_secure(lines: bytes) -> bytes:
        secure.extend(lines)
        return b""

    boot(
        plan.board,
        image,
        linux.extend,
        _FINISHED,
        _TIMEOUT,
        "host",
        answer=on_secure,
        options=options,
    )
    console = (linux + secure).decode(errors="replace")
    (folder / "console.txt").write_text(console)
    samples = [
        {key: float(value) for key, value in (pair.split("=") for pair in pairs.split())}
        for pairs in _SAMPLE.findall(console)
    ]
    if len(samples) != count or console.count("exited with status 0\n") != len(plan.enclaves):
        raise RuntimeError(f"a program has failed; see {folder / 'console.txt'}")
    return samples


def _plan(runs: Sequence[Run], folder: Path) -> Plan:
    enclaves = {
        f"run{number}": {**_ENCLAVE, **run.enclave, "args": run.command}
        | {"proxy": {**_PROXY, **run.proxy}}
        for number, run in enumerate(runs)
        if run.enclave
    }
    system = {"format": 1, "name": "bench", "board": "qemu-virt", "enclaves": enclaves}
    (folder / "system.yaml").write_text(json.dumps(system, indent=2))
    # `check` can't know that they run one at a time.
    return make_plan(compiler.despite_timing(compiler.check(folder / "system.yaml")))


def _script(runs: Sequence[Run], plan: Plan) -> Iterator[str]:
    proxies = {each.enclave: each.arguments for each in plan.linux.launchers}
    yield "taskset -p 1 $$"
    yield f"cp -r /originals/. {DATA}; rm -r /originals; chmod 777 {DATA}; sync"
    for number, run in enumerate(runs):
        proxy = proxies.get(f"run{number}")
        command = [run.proxy_program, *proxy] if proxy else run.command
        timed = shlex.join(["/programs/stopwatch", *run.options, *command])
        yield f'echo "sample {number} $({timed} 2>&1)"; rm -f {DATA}/scratch*'
    yield f"echo {_FINISHED}"
