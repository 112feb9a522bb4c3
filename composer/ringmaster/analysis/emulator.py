"""How QEMU's machines number their cores and UARTs."""

from ringmaster.model.board import Board

IMX_UARTS = (0x30860000, 0x30890000, 0x30880000, 0x30A60000)
# `virt` starts a second cluster at its seventeenth core, which only a GICv3 allows.
CLUSTER = 16


def virt_index(mpidr: int) -> int:
    return (mpidr >> 8) * CLUSTER + (mpidr & 0xFF)


def emulated_cores(board: Board) -> int:
    return max(map(virt_index, board.affinities)) + 1
