"""What each row of the I/O benchmark runs, and which figure it takes from a sample."""

import base64
import functools
import hashlib
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from operator import itemgetter
from typing import Literal

import io_programs as programs
from coreutils import Coreutils, built_coreutils
from guest import DATA, Run, Sample

OURS = "ours"
APART = "apart"
"""The one option of a run on the host: it spins, and so gets a core to itself."""
# As large as the guest's RAM allows.
_MEBIBYTES = {"cat": 128, "tee": 32, "sha512sum": 128, "base64": 32}
# UnixBench's blocks, and the KiB of its files.
_COPIES = {"fstime": (1024, 2000), "fsbuffer": (256, 500), "fsdisk": (4096, 8000)}
_SCRATCH = f"{DATA}/scratch"
_PORT = 7000
_BARE, _WITH_A_WORKER, _STEP_BY_STEP = "bare SQPOLL", "Linux with a worker", "ours, step by step"
# By the mark at its end, from stopwatch.c or proxy_steps.c.
_STEPS_OF_A_START = {
    "exec": "fork and exec the proxy",
    "sandbox_prepare": "its account, paths and Landlock rules",
    "cgroup_fork": "fork the I/O process",
    "sandbox_enter": "open the device and the program, and drop privileges",
    "call_server_start": "two rings and their threads",
    "filter_built": "build the seccomp filter",
    "syscall_filter_apply": "Linux compiles the filter",
    "attached": "share the rings",
    "loaded": "copy, hash and load the program",
    "output": "main, and its first write",
}

Figure = Callable[[Sample], float]
Sides = Callable[[Sequence[str], int], Mapping[str, Run]]


@dataclass(frozen=True)
class Group:
    """Rows that share a boot."""

    title: str
    sides: Sides
    """From the rows of one run, and a turn, to ours, its baselines and its floors, by name."""
    figure: Figure | None
    """In nanoseconds. With None, one run gives every row's, under its name."""
    rows: Mapping[str, tuple[float | None, float]]
    """The paper's ratio, and the target."""
    machine: Literal["host", "timed", "counted"] = "counted"
    turns: int = 3
    """In each boot."""
    boots: int = 1
    decides: bool = True
    """Whether its rows' targets are met."""
    round_us: int = 10
    """Of the cores' turns, where instructions are counted."""
    floors: tuple[str, ...] = ()
    """Sides that only explain a ratio."""
    phases: Mapping[str, Figure] = field(default_factory=dict)
    phased: str = OURS
    """The side whose samples have the phases."""


def _between(first: str, last: str) -> Figure:
    return lambda sample: sample[last] - sample[first]


def _posix(binary: object, memory: str) -> dict[str, object]:
    return {"binary": str(binary), "runtime": "posix", "memory": memory}


def _on_the_host(rows: Sequence[str], turn: int) -> dict[str, Run]:
    work = rows[0].removeprefix("host-").removeprefix("file-")
    arguments = [work, "0" if work == "tcp" else f"scratch{turn}"]
    ours = programs.for_host_with_ringmaster("throughput")
    peer = programs.for_host_with_liburing("peer", "throughput/workloads.c", "with_liburing.c")
    return {
        OURS: Run([str(ours), *arguments], [APART]),
        "liburing": Run([str(peer), *arguments, "plain"]),
        "liburing with SQPOLL": Run([str(peer), *arguments, "polled"], [APART]),
    }


def _throughput(rows: Sequence[str], turn: int) -> dict[str, Run]:
    work, port = rows[0].removeprefix("file-"), _PORT + turn
    peer = programs.for_linux_with_liburing("peer", "throughput/workloads.c", "with_liburing.c")
    on_both_cores = ["/bin/taskset", "3", peer, work, "0" if work == "tcp" else _SCRATCH]
    return {
        OURS: Run(
            [work, str(port) if work == "tcp" else _SCRATCH],
            enclave={"source": str(programs.SOURCES / "throughput"), "memory": "128KiB"},
            proxy={key: [f"tcp/{port}"] for key in ("connect", "listen") if work == "tcp"},
        ),
        "liburing": Run([*on_both_cores, "plain"]),
        "liburing with SQPOLL": Run([*on_both_cores, "apart"]),
    }


def _arguments_of_calls(rows: Sequence[str]) -> list[str]:
    return [DATA, *dict.fromkeys(row.replace("rm-", "mk-") for row in rows)]


def _calls(rows: Sequence[str], _turn: int) -> dict[str, Run]:
    (programs.ORIGINALS / "small").write_text("small\n")
    arguments = _arguments_of_calls(rows)
    ours = _posix(programs.as_enclave("calls", "calls.c", "direct.c"), "256KiB")
    bare = programs.for_linux_with_liburing("bare-calls", "calls.c", "bare_ring.c")
    return {
        OURS: Run(
            arguments, enclave=ours, proxy={"read": ["/dev/zero"], "write": [DATA, "/dev/null"]}
        ),
        "Linux": Run([programs.for_linux("calls", "calls.c", "direct.c"), *arguments]),
        _BARE: Run([bare, *arguments]),
    }


def _files(rows: Sequence[str], turn: int) -> dict[str, Run]:
    handed = "calls_prepare", "call_create", "call_write"
    handing = programs.for_linux("handing", "calls.c", "direct.c", "hand_over.c", wrapped=handed)
    return _calls(rows, turn) | {_WITH_A_WORKER: Run([handing, *_arguments_of_calls(rows)])}


def _unixbench(rows: Sequence[str], _turn: int) -> dict[str, Run]:
    arguments = [DATA, *map(str, _COPIES[rows[0]])] if rows[0] in _COPIES else rows
    ours = _posix(programs.as_enclave("unixbench", "unixbench.c"), "256KiB")
    return {
        OURS: Run(arguments, enclave=ours),
        "Linux": Run([programs.for_linux("unixbench", "unixbench.c"), *arguments]),
    }


def _large_file(rows: Sequence[str], turn: int) -> dict[str, Run]:
    (row,) = rows
    name = f"large{_MEBIBYTES[row]}"
    large = f"{DATA}/{name}"
    expected = large if row in ("cat", "tee") else f"{DATA}/{row}"
    if turn == 0:
        content = random.Random(1).randbytes(_MEBIBYTES[row] << 20)
        (programs.ORIGINALS / name).write_bytes(content)
        if row == "sha512sum":
            line = f"{hashlib.sha512(content).hexdigest()}  {large}\n"
            (programs.ORIGINALS / "sha512sum").write_text(line)
        if row == "base64":
            (programs.ORIGINALS / "base64").write_bytes(base64.encodebytes(content))
    options, arguments = ["-o", _SCRATCH, "-v", f"{_SCRATCH}={expected}"], [large]
    if row == "tee":
        arguments = [f"{_SCRATCH}-copy"]
        options += ["-i", large, "-v", f"{_SCRATCH}-copy={large}"]
    built = _coreutils(row)
    return {
        OURS: Run(arguments, options, _posix(built.enclaves / row, "576KiB")),
        "Linux": Run([programs.in_guest(built.linux / row), *arguments], options),
    }


@functools.cache
def _coreutils(program: str) -> Coreutils:
    return built_coreutils([program])


def _start_up(_rows: Sequence[str], _turn: int) -> dict[str, Run]:
    ours = Run([], enclave=_posix(programs.as_enclave("greeting", "greeting.c"), "160KiB"))
    return {
        OURS: ours,
        _STEP_BY_STEP: replace(ours, proxy_program=programs.proxy_that_times_its_steps()),
        "Linux": Run([programs.for_linux("greeting", "greeting.c")]),
    }


_RING_ROWS = {"file-read": (1.011, 1.03), "file-write": (1.028, 1.03), "tcp": (1.0, 1.03)}
_LMBENCH = {"null": 1.48, "open": 1.17, "read": 1.85, "write": 1.53, "stat": 2.73, "fstat": 3.53}
_CALLS = {row: (paper, min(paper, 1.25)) for row, paper in (_LMBENCH | {"pipe": 2.8}).items()}

_FILES = {
    "mk-0k": 1.51,
    "mk-1k": 1.68,
    "mk-4k": 1.41,
    "mk-10k": 1.31,
    "rm-0k": 1.72,
    "rm-1k": 1.71,
    "rm-4k": 1.67,
    "rm-10k": 1.54,
}

GROUPS = (
    Group(
        "libringmaster on the host, for each MiB",
        _on_the_host,
        itemgetter("mebibyte"),
        {f"host-{row}": ratios for row, ratios in _RING_ROWS.items()},
        machine="host",
        turns=100,
    ),
    Group(
        "libringmaster in an enclave, for each MiB", _throughput, itemgetter("mebibyte"), _RING_ROWS
    ),
    # Time has what an exception costs, and a count repeats.
    Group(
        "The C library, for each call",
        _calls,
        None,
        _CALLS,
        machine="timed",
        turns=25,
        boots=4,
        decides=False,
        floors=(_BARE,),
    ),
    Group("The C library, for each call", _calls, None, _CALLS, round_us=1, floors=(_BARE,)),
    Group(
        "The C library, for each file",
        _files,
        None,
        {row: (paper, paper) for row, paper in _FILES.items()},
        floors=(_BARE, _WITH_A_WORKER),
    ),
    # The paper gives these only in a chart, and says that none is slower than on Linux.
    Group(
        "UnixBench, for each round",
        _unixbench,
        itemgetter("round"),
        dict.fromkeys(("hanoi", *_COPIES), (None, 1.0)),
    ),
    Group(
        "GNU coreutils on a large file, start-up included",
        _large_file,
        _between("start", "end"),
        dict.fromkeys(_MEBIBYTES, (1.0, 1.0)),
        phases={"until it is loaded": _between("start", "ready"), "then": _between("ready", "end")},
    ),
    Group(
        "From fork to the first output",
        _start_up,
        _between("start", "output"),
        {"start-up": (2.4, 2.0)},
        turns=11,
        floors=(_STEP_BY_STEP,),
        phases={
            _STEPS_OF_A_START[last]: _between(first, last)
            for first, last in pairwise(["start", *_STEPS_OF_A_START])
        },
        phased=_STEP_BY_STEP,
    ),
)
