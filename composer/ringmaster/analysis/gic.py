"""Where the interrupt controller's registers are."""

from ringmaster.base.addresses import AddressRange
from ringmaster.base.limits import PAGE
from ringmaster.model.board import Board
from ringmaster.model.unknown import Unknown

GIC_DISTRIBUTOR_SIZE = 0x10000  # of a GICv3
GIC_CORES_KEY = {2: "cpu_interface", 3: "redistributors"}


def gic_distributor(board: Board) -> AddressRange:
    size = GIC_DISTRIBUTOR_SIZE if board.gic.version == 3 else PAGE
    return AddressRange(board.gic.distributor, size)


def gic_cores(board: Board) -> AddressRange:
    if (base := getattr(board.gic, GIC_CORES_KEY[board.gic.version])) is None:
        raise Unknown("gic")
    count = board.gic.redistributor_count or board.cores
    size = count * board.gic.redistributor_size if board.gic.version == 3 else 2 * PAGE
    return AddressRange(base, size)
