"""The page tables that confine Linux. Each address that they map stands for itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ringmaster.analysis.reach import Window
from ringmaster.base.limits import PAGE
from ringmaster.model.fields import ADDRESS_LIMIT

_ENTRIES = 512
_ROOT_SPAN = 1 << 30

_BLOCK, _PAGE_OR_TABLE = 1, 3
_READ, _WRITE, _ACCESSED = 1 << 6, 1 << 7, 1 << 10
_DEVICE = 0b0001 << 2 | 1 << 54  # and never executed
_SHARED_AND_CACHED = 0b1111 << 2 | 3 << 8
_ATTRIBUTES = {
    "ram": _ACCESSED | _READ | _WRITE | _SHARED_AND_CACHED,
    "registers": _ACCESSED | _READ | _WRITE | _DEVICE,
    "read-only": _ACCESSED | _READ | _DEVICE,
}


class Run(NamedTuple):
    """Entries, each `step` more than the last. Or one, which is `first` plus a table's address."""

    length: int
    first: int = 0
    step: int = 0
    table: int | None = None


@dataclass(frozen=True)
class Stage2Plan:
    windows: Sequence[Window]
    tables: list[list[Run]]
    """The root comes first."""
    smaller_roots: tuple[int, ...] = ()
    """Of machines with less RAM. They share the tables in which they don't differ."""


def plan_stage2(windows: Sequence[Window], smaller: Sequence[Sequence[Window]] = ()) -> Stage2Plan:
    tables: list[list[Run]] = []
    known: dict[object, int] = {}

    def add_table(near: Sequence[Window], start: int, end: int, span: int) -> int:
        parts = ((max(each.base, start), min(each.end, end), each.access) for each in near)
        if (key := (start, span, *parts)) in known:
            return known[key]
        runs: list[Run] = []
        tables.append(runs)
        index = known[key] = len(tables) - 1
        for base in range(start, end, span):
            run = entry([w for w in near if w.base < base + span and base < w.end], base, span)
            last = runs[-1] if runs else run
            if runs and last._replace(length=1, first=last.first + last.length * last.step) == run:
                run = runs.pop()._replace(length=last.length + 1)
            runs.append(run)
        return index

    def entry(inside: Sequence[Window], base: int, span: int) -> Run:
        if not inside:
            return Run(1)
        if inside[0].base <= base and base + span <= inside[0].end:
            kind = _PAGE_OR_TABLE if span == PAGE else _BLOCK
            return Run(1, base | _ATTRIBUTES[inside[0].access] | kind, span)
        return Run(1, _PAGE_OR_TABLE, table=add_table(inside, base, base + span, span // _ENTRIES))

    _, *roots = (add_table(each, 0, ADDRESS_LIMIT, _ROOT_SPAN) for each in (windows, *smaller))
    return Stage2Plan(windows, tables, tuple(roots))
