"""What other features map into enclaves: its addresses, its page tables and its names."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ringmaster.analysis.core import Analysis
from ringmaster.analysis.memory import tables_for
from ringmaster.analysis.terms import Allocation, Handle
from ringmaster.base.limits import c_constant
from ringmaster.features.feature import Feature
from ringmaster.features.windows import checks
from ringmaster.features.windows.analysis import PlacedWindow, placed_windows, span_of

_PER_WINDOW = c_constant("templates/secure-os/allowances.h", "WINDOW_ALLOWANCE")


@dataclass(frozen=True)
class WindowTables:
    enclaves: Mapping[str, Sequence[PlacedWindow]]


class Windows(Feature):
    name = kernel_source = "windows"
    title = "Mappings of regions and devices"
    checks = (checks,)
    uses_names = True

    def secure_memory(self, analysis: Analysis) -> Iterator[Allocation]:
        for name, own in placed_windows(analysis).items():
            yield Allocation(("enclaves", name), len(own) * _PER_WINDOW, tables_for(span_of(own)))

    def handles(self, analysis: Analysis) -> Iterator[Handle]:
        for name, own in placed_windows(analysis).items():
            for number, (_, window) in enumerate(own):
                yield Handle(name, window.name, window.kind, number)

    def is_declared(self, analysis: Analysis) -> bool:
        return bool(placed_windows(analysis))

    def tables(self, analysis: Analysis) -> WindowTables:
        return WindowTables(placed_windows(analysis))
