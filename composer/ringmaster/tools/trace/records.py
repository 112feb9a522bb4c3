"""What plugin.c sends. Times are ticks of the counter."""

import struct
import time
from collections.abc import Iterator
from enum import IntEnum
from typing import BinaryIO, NamedTuple

_LAYOUT = struct.Struct("<HHi8Q")
_RECORDS_AT_ONCE = 2048  # more than a pipe holds
_PAUSE = 0.01  # seconds; to wake for each record would slow QEMU down


class Kind(IntEnum):
    DECISION = 0
    """The time at which the kernel begins to choose."""
    SLICE = 1
    """The time from which the task runs, or Linux if that is -1."""
    CHARGE = 2
    """The time at which a task's time slice has ended."""
    IDLE = 3
    """The time until which the core will wait, for want of Linux."""
    STOP = 4
    """Whether the last time slice's enclave faulted or exited; then its x0, pc and lr."""
    TASK = 5
    """The task's Account, which has changed."""


class Record(NamedTuple):
    kind: int
    core: int
    task: int
    values: tuple[int, ...]


class Account(NamedTuple):
    is_ready: int = 0
    release: int = 0
    jobs: int = 0
    overruns: int = 0
    misses: int = 0
    last_response: int = 0
    excused: int = 0
    """Of the overruns, those of start-ups that have ended with a wait."""
    undecided: int = 0
    """Of the overruns, those of a start-up that is not over."""


def read_records(pipe: BinaryIO) -> Iterator[list[Record]]:
    """The pipe must be unbuffered. It has only whole records."""
    while data := pipe.read(_LAYOUT.size * _RECORDS_AT_ONCE):
        yield [Record(row[0], row[1], row[2], row[3:]) for row in _LAYOUT.iter_unpack(data)]
        time.sleep(_PAUSE)
