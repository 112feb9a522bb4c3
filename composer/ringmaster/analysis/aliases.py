"""Where the kernel sees registers. Enclaves have the addresses from 64GiB up, so it can't see
registers there at their own. It maps each such gigabyte at a lower one that it has no use for.
"""

from collections.abc import Iterable, Mapping

from ringmaster.analysis.gic import gic_cores, gic_distributor
from ringmaster.base.limits import IMAGE_BASE
from ringmaster.model.board import Board
from ringmaster.model.devices import KERNEL_REACH

ALIAS_SIZE = 1 << 30


def _blocks(ranges: Iterable[tuple[int, int]]) -> set[int]:
    return {
        block
        for base, size in ranges
        for block in range(base & -ALIAS_SIZE, base + size, ALIAS_SIZE)
    }


def register_aliases(board: Board) -> dict[int, int] | None:
    """By physical address. Neighbours stay neighbours. None if there is no room for them."""
    devices = ((each.base, min(each.size, KERNEL_REACH)) for each in board.devices.values())
    secure = board.memory.secure.base, board.memory.secure.size
    used = _blocks([secure, gic_distributor(board), gic_cores(board), *devices])
    used |= _blocks([(board.smmu.base, 1)] if board.smmu else [])
    high = sorted(block for block in used if block >= IMAGE_BASE)
    for first in range(IMAGE_BASE - len(high) * ALIAS_SIZE, 0, -ALIAS_SIZE):
        aliases = range(first, first + len(high) * ALIAS_SIZE, ALIAS_SIZE)
        if used.isdisjoint(aliases):
            return dict(zip(high, aliases, strict=True))
    return None


def aliased(aliases: Mapping[int, int] | None, address: int) -> int:
    block = address & -ALIAS_SIZE
    return (aliases or {}).get(block, block) + address - block
