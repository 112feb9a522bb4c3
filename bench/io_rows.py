"""What each row of the I/O benchmark runs, and which figure it takes from a sample."""

import base64
import functools
import hashlib
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import io_programs as programs
from coreutils import Coreutils, built_coreutils
from guest import DATA, Run, Sample

OURS = "ours"
APART = "apart"
"""The one option of a run on the host: it spins, and so gets a core to itself."""
# As large as the guest's RAM and one job allow.
_MEBIBYTES = {"cat": 128, "tee": 32, "sha512sum": 128, "base64": 32}
_SCRATCH = f"{DATA}/scratch"
_PORT = 7000

Figure = Callable[[Sample], float]
Sides = Callable[[str, int], Mapping[str, Run]]


@dataclass(frozen=True)
class Group:
    """Rows that share a boot."""

    title: str
    sides: Sides
    """From a row and a turn to ours, its baselines and its floors, by name."""
    figure: Figure
    """In nanoseconds."""
    rows: Mapping[str, tuple[float, float]]
    """The paper's ratio, and the target."""
    turns: int = 5
    floors: tuple[str, ...] = ()
    """Sides that only explain a ratio."""
    phases: Mapping[str, Figure] = field(default_factory=dict)
    is_emulated: bool = True


def _said(sample: Sample) -> float:
    return sample["said"]


def _between(first: str, last: str) -> Figure:
    return lambda sample: sample[last] - sample[first]


def _posix(binary: object, memory: str) -> dict[str, object]:
    return {"binary": str(binary), "runtime": "posix", "memory": memory}


def _on_the_host(row: str, turn: int) -> dict[str, Run]:
    work = row.removeprefix("host-").removeprefix("file-")
    arguments = [work, "0" if work == "tcp" else f"scratch{turn}"]
    ours = programs.for_host_with_ringmaster("throughput")
    peer = programs.for_host_with_liburing("peer", "throughput/workloads.c", "with_liburing.c")
    return {
        OURS: Run([str(ours), *arguments], [APART]),
        "liburing": Run([str(peer), *arguments, "plain"]),
        "liburing with SQPOLL": Run([str(peer), *arguments, "polled"], [APART]),
    }


def _throughput(row: str, turn: int) -> dict[str, Run]:
    work, port = row.removeprefix("file-"), _PORT + turn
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


def _calls(row: str, _turn: int) -> dict[str, Run]:
    (programs.GUEST / "data/small").write_text("small\n")
    arguments = [row, f"{DATA}/small"]
    ours = _posix(programs.as_enclave("calls", "calls.c", "direct.c"), "256KiB")
    bare = programs.for_linux_with_liburing("bare-calls", "calls.c", "bare_ring.c")
    return {
        OURS: Run(
            arguments, enclave=ours, proxy={"read": ["/dev/zero"], "write": [DATA, "/dev/null"]}
        ),
        "Linux": Run([programs.for_linux("calls", "calls.c", "direct.c"), *arguments]),
        "bare SQPOLL": Run([bare, *arguments]),
    }


def _large_file(row: str, turn: int) -> dict[str, Run]:
    name = f"large{_MEBIBYTES[row]}"
    large = f"{DATA}/{name}"
    expected = large if row in ("cat", "tee") else f"{DATA}/{row}"
    if turn == 0:
        content = random.Random(1).randbytes(_MEBIBYTES[row] << 20)
        (programs.GUEST / "data" / name).write_bytes(content)
        if row == "sha512sum":
            line = f"{hashlib.sha512(content).hexdigest()}  {large}\n"
            (programs.GUEST / "data/sha512sum").write_text(line)
        if row == "base64":
            (programs.GUEST / "data/base64").write_bytes(base64.encodebytes(content))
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


def _start_up(_row: str, _turn: int) -> dict[str, Run]:
    return {
        OURS: Run([], enclave=_posix(programs.as_enclave("greeting", "greeting.c"), "160KiB")),
        "Linux": Run([programs.for_linux("greeting", "greeting.c")]),
    }


_RING_ROWS = {"file-read": (1.011, 1.03), "file-write": (1.028, 1.03), "tcp": (1.0, 1.03)}
_LMBENCH = {"null": 1.48, "open": 1.17, "read": 1.85, "write": 1.53, "stat": 2.73, "fstat": 3.53}

GROUPS = (
    Group(
        "libringmaster on the host, for each MiB",
        _on_the_host,
        _said,
        {f"host-{row}": ratios for row, ratios in _RING_ROWS.items()},
        turns=9,
        is_emulated=False,
    ),
    Group("libringmaster in an enclave, for each MiB", _throughput, _said, _RING_ROWS),
    Group(
        "The C library, for each call",
        _calls,
        _said,
        {row: (paper, paper) for row, paper in _LMBENCH.items()} | {"pipe": (2.8, 2.0)},
        floors=("bare SQPOLL",),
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
        phases={
            "fork and exec the proxy": _between("start", "exec"),
            "sandbox, rings and loading": _between("exec", "ready"),
            "until main": _between("ready", "said"),
            "the first write": _between("said", "output"),
        },
    ),
)
