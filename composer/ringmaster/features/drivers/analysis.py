from ringmaster.analysis.core import Analysis, derived
from ringmaster.analysis.ownership import Claim, valid_claims
from ringmaster.analysis.reach import controllers_over, unconfined_powers
from ringmaster.model.board import Board
from ringmaster.model.devices import Device
from ringmaster.model.unknown import known_where


@derived
def driven_claims(analysis: Analysis) -> list[Claim]:
    """Those of enclaves on devices that have no kernel driver."""
    claims = (first for first, *_ in valid_claims(analysis).values() if first.owner.is_enclave)
    devices = analysis.board.devices
    return list(known_where(claims, lambda each: not devices[each.device].has_kernel_driver))


def powers_of(board: Board, device: Device) -> list[str]:
    """How its driver could harm others. A list of registers is trusted with all but DMA."""
    powers = (p for name in controllers_over(board, device) for p in unconfined_powers(board, name))
    return [each for each in dict.fromkeys(powers) if each == "dma" or not device.registers]
