"""Which UARTs are polled, how often, and the size of their buffers."""

from collections.abc import Iterator
from dataclasses import dataclass

from ringmaster.analysis.core import Analysis
from ringmaster.base.units import NANOSECONDS, divide_up
from ringmaster.model.board import Board
from ringmaster.model.system import Enclave
from ringmaster.plan.board import USUAL_BIT_RATE
from ringmaster.timing.tasks import Load

_BITS_PER_BYTE = 10  # 8N1
_BYTES_PER_CALL = 16
_LEAST_BUFFER, _LARGEST_BUFFER = 4 << 10, 1 << 20


@dataclass(frozen=True)
class Receiver:
    device: str
    fifo: int
    period: int
    """Between polls, in ticks. A poll may also be this late."""
    poll: Load
    """In nanoseconds."""
    buffer: int
    is_enough: bool


def receivers_of(board: Board, enclave: Enclave, period_ns: int = 0) -> Iterator[Receiver]:
    """Each buffer holds two periods of input, which is the most between two jobs' reads."""
    hertz = board.timer.frequency
    for name in dict.fromkeys(enclave.devices):
        device = board.devices.get(name)
        if not device or device.driven_by.kind != "uart" or device.flow_control:
            continue
        # QEMU's line has no speed, and holds its input back.
        if board.is_virtual and not device.bit_rate:
            continue
        rate = device.bit_rate or USUAL_BIT_RATE
        # One byte is spare, for a sender whose clock is fast.
        ticks = max(1, (device.fifo - 1) * _BITS_PER_BYTE * hertz // (2 * rate))
        cost = divide_up(device.fifo, _BYTES_PER_CALL) * board.overheads.kernel_call
        needed = divide_up(2 * period_ns * rate, _BITS_PER_BYTE * NANOSECONDS) + device.fifo
        buffer = min(max(needed, _LEAST_BUFFER), _LARGEST_BUFFER)
        poll = cost, ticks * NANOSECONDS // hertz or 1
        yield Receiver(name, device.fifo, ticks, poll, buffer, needed <= buffer)


def buffered_receivers(analysis: Analysis, name: str) -> Iterator[Receiver]:
    """Any of an enclave's tasks may be the reader. A child has its parent's period."""
    enclave = analysis.system.enclaves[name]
    if enclave.devices:
        released = analysis.system.enclaves.get(enclave.parent or name, enclave)
        period = max(each.period_ns for each in (released, *enclave.tasks.values()))
        yield from receivers_of(analysis.board, enclave, period)
