from collections.abc import Sequence
from typing import NamedTuple

from ringmaster.analysis.core import Analysis, derived
from ringmaster.analysis.terms import Window
from ringmaster.base.addresses import whole_pages
from ringmaster.base.limits import PAGE, abi_constant
from ringmaster.model.unknown import as_far_as_known

_BASE = abi_constant("memory.h", "RM_WINDOW_BASE")
ROOM = abi_constant("memory.h", "RM_WINDOW_LIMIT") - _BASE


class PlacedWindow(NamedTuple):
    address: int
    window: Window


def span_of(placed: Sequence[PlacedWindow]) -> int:
    """With the unmapped page that follows each."""
    return placed[-1].address + whole_pages(placed[-1].window.size) + PAGE - _BASE if placed else 0


@derived
def placed_windows(analysis: Analysis) -> dict[str, list[PlacedWindow]]:
    """By enclave."""
    placed: dict[str, list[PlacedWindow]] = {}
    for window in as_far_as_known(*(each.windows(analysis) for each in analysis.extensions)):
        if window.owner in analysis.system.enclaves:
            own = placed.setdefault(window.owner, [])
            own.append(PlacedWindow(_BASE + span_of(own), window))
    return placed
