"""The secure RAM that channels, tasks and buses take. The kernel's linker script enforces it."""

from ringmaster.model.board import Board
from ringmaster.model.fields import where_known
from ringmaster.model.system import System
from ringmaster.rules.channels import MOST_LANES, promised_paces, slots_of
from ringmaster.timing.core import Kernel
from ringmaster.timing.tasks import divide_up

_CHUNK = 32
_MESSAGE_HEAD = 24
_PER_LANE = 512
_PER_THREAD = 2048
_PER_BUS = 16 << 10  # its most requests, with their grants and names
_PER_STEP = 32
_PER_TEMPLATE = 128


def channel_bytes(system: System, board: Board) -> dict[str, int]:
    sizes = {}
    with where_known:
        paces = promised_paces(system, Kernel(hertz=board.timer.frequency))
        for name, channel in system.channels.items():
            with where_known:
                lanes = min(len({*channel.senders}) * len({*channel.receivers}), MOST_LANES)
                slot = _MESSAGE_HEAD + divide_up(channel.size, _CHUNK) * _CHUNK
                sizes[name] = lanes * (_PER_LANE + slots_of(system, paces, channel) * slot)
    return sizes


def feature_bytes(system: System, board: Board) -> int:
    """As far as they are known."""
    total = sum(channel_bytes(system, board).values())
    with where_known:
        total += sum((len(e.tasks) + 1) * _PER_THREAD for e in system.enclaves.values() if e.tasks)
    with where_known:
        for bus in system.buses.values():
            total += _PER_BUS + len(bus.setup) * _PER_STEP
            for template in bus.templates.values():
                total += _PER_TEMPLATE + (len(template.steps) + len(template.cleanup)) * _PER_STEP
    return total
