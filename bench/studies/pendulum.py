"""One controller, as a Linux process and as an enclave, side by side under one attack."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from studies.rig import EXAMPLES, Lines, describe, linux_program, quicker_board, running

# The stall, and the time after the crash, are each long enough to fill the enclave's buffers.
STALL_AT, STALL_FOR, CRASH_AT, WATCH_FOR = 2.45, 2.5, 5.5, 3

_SIDES = ("process", "enclave")


@dataclass
class Recording:
    """In seconds since the controller's start, with degrees or milliseconds."""

    angles: list[tuple[float, float]] = field(default_factory=list)
    loop_times: list[tuple[float, float]] = field(default_factory=list)
    logged_lines: int = 0

    @property
    def time(self) -> float:
        return self.angles[-1][0] if self.angles else 0

    @property
    def last_loop(self) -> float:
        return self.loop_times[-1][0] if self.loop_times else 0

    @property
    def fell_at(self) -> float | None:
        return next((time for time, angle in self.angles if abs(angle) > 89), None)

    def take(self, words: list[str]) -> None:
        match words:
            case ["angle", milliseconds, microradians]:
                self.angles.append((int(milliseconds) / 1e3, math.degrees(int(microradians) / 1e6)))
            case ["loop", milliseconds, microseconds]:
                self.loop_times.append((int(milliseconds) / 1e3, int(microseconds) / 1e3))


@dataclass
class Trial:
    process: Recording = field(default_factory=Recording)
    enclave: Recording = field(default_factory=Recording)
    stalled: tuple[float, float] = (0, 0)
    lines_counted: float = 0
    crashed: float = 0


def run_trial(folder: Path, output: Path) -> Trial:
    trial = Trial()
    ports = {"uart1": Lines(trial.enclave.take), "ttyS1": Lines(trial.process.take)}
    with running(_description(folder), output, ports) as rig:

        def wait_until(seconds: float) -> None:
            rig.until(lambda: trial.enclave.time >= seconds)

        for side in _SIDES:
            rig.succeed_as_root(f'cat /run/{side} >/run/{side}.log & readers="$readers $!"')
        rig.until(lambda: trial.enclave.angles)
        rig.succeed_as_root("realtime pendulum /dev/ttyS1 >/run/process &")
        wait_until(STALL_AT)
        rig.succeed_as_root("kill -STOP $readers")
        for side in _SIDES:
            rig.succeed_as_root(f'cat /dev/zero >/run/{side} & fillers="$fillers $!"')
        stalled_at = trial.enclave.time
        wait_until(stalled_at + STALL_FOR)
        rig.succeed_as_root("kill $fillers; kill -CONT $readers")
        trial.stalled = (stalled_at, trial.enclave.time)
        # What the process has yet to send of its long loop would be lost in the crash.
        rig.until(lambda: trial.process.last_loop > stalled_at + STALL_FOR)
        wait_until(CRASH_AT)
        trial.lines_counted = trial.enclave.time
        for side, recording in zip(_SIDES, (trial.process, trial.enclave), strict=True):
            recording.logged_lines = int(rig.succeed_as_root(f"wc -l </run/{side}.log"))
        rig.crash_linux()
        trial.crashed = trial.enclave.time
        wait_until(trial.crashed + WATCH_FOR)
    return trial


def _description(folder: Path) -> Path:
    program = linux_program(folder, "pendulum", *sorted(EXAMPLES.glob("enclaves/pendulum/*.c")))
    pipes = folder / "pipes"
    pipes.write_text("#!/bin/sh\nmkfifo /run/process /run/enclave\n")
    pipes.chmod(0o755)
    # It starts with its proxy, so that both controllers start together.
    changes = {"start": "proxy", "devices": ["uart1"], "args": ["/dev/uart1"]}
    enclaves = {"balance": {**changes, "proxy": {"stdout": "/run/enclave"}}}
    files = {**program, "/etc/init.d/0-pipes": pipes}
    return describe(folder / "pendulum.yaml", "pendulum", enclaves, files, quicker_board(folder))
