"""An SMMUv3 that keeps its controllers' DMA in Linux's RAM. All its tables are in the image."""

from collections.abc import Iterator
from dataclasses import dataclass

from ringmaster.analysis.core import Analysis, derived
from ringmaster.analysis.reach import Window, linux_reach
from ringmaster.analysis.terms import Allocation
from ringmaster.base.addresses import pages_of
from ringmaster.base.limits import PAGE
from ringmaster.features.feature import Feature
from ringmaster.features.smmu import checks
from ringmaster.features.smmu.start_up import (
    COMMANDS,
    QUEUE_BITS,
    SPLIT,
    STREAM_ENTRY,
    Access,
    start_up,
)
from ringmaster.plan.stage2 import Run, plan_stage2

_ROOT_PAGES = 2


@dataclass(frozen=True)
class SmmuTables:
    base: int = 0
    stream_bits: int = 0
    first_level_bytes: int = 0
    """Of the stream table."""
    page_tables: tuple[list[Run], ...] = ()
    """Empty if there is no SMMU."""
    start_up: tuple[Access, ...] = ()
    stream_entry: tuple[int, ...] = ()
    split: int = SPLIT
    commands: tuple[tuple[int, int], ...] = COMMANDS
    queue_slots: int = 1 << QUEUE_BITS


@derived
def _tables(analysis: Analysis) -> SmmuTables:
    if not (smmu := analysis.board.smmu) or analysis.board.isolation == "bus":
        return SmmuTables()
    windows = [each for each in linux_reach(analysis).windows if each.access == "ram"]
    windows += {Window(at.start, at.stop, "registers") for at in map(pages_of, smmu.msi_frames)}
    tables = tuple(plan_stage2(sorted(windows)).tables)
    bits = smmu.stream_bits
    return SmmuTables(smmu.base, bits, 8 << bits - SPLIT, tables, start_up(bits), STREAM_ENTRY)


class Smmu(Feature):
    name = kernel_source = "smmu"
    title = "The SMMU"
    checks = (checks,)

    def secure_memory(self, analysis: Analysis) -> Iterator[Allocation]:
        if (tables := _tables(analysis)).page_tables:
            # Each root is aligned to its size. One page has the streams, and one the commands.
            pages = len(tables.page_tables) + 2 * _ROOT_PAGES + 2
            yield Allocation(("board",), pages * PAGE + 3 * max(tables.first_level_bytes, PAGE), 2)

    def is_declared(self, analysis: Analysis) -> bool:
        smmu, disabled = analysis.board.smmu, analysis.system.linux.disable
        is_owned = checks.has_owned_master(analysis)
        return bool(smmu and (is_owned or {*smmu.confines} - {*disabled}))

    def tables(self, analysis: Analysis) -> SmmuTables:
        return _tables(analysis)
