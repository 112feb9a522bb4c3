"""Secure memory that named enclaves read or write, with no copy."""

from collections.abc import Iterator
from dataclasses import dataclass

from ringmaster.analysis.core import Analysis, Entry
from ringmaster.analysis.terms import Allocation, FlowLabels, FlowLink, FlowNode, Window
from ringmaster.base.addresses import whole_pages
from ringmaster.base.limits import PAGE
from ringmaster.base.text import only_if
from ringmaster.base.units import SIZE
from ringmaster.features.feature import Feature, Figures, Link, Row, Table, joined
from ringmaster.features.regions import checks
from ringmaster.features.regions.checks import regions
from ringmaster.model.regions import SharedRegion
from ringmaster.model.unknown import each_known


@dataclass(frozen=True)
class RegionTables:
    size: int
    """Of them all."""


class Regions(Feature):
    name, title = "regions", "Regions"
    checks = (checks,)

    def secure_memory(self, analysis: Analysis) -> Iterator[Allocation]:
        def allocation(region: Entry[SharedRegion]) -> Iterator[Allocation]:
            size = whole_pages(region.settings.size)
            yield Allocation(region.path, size, part=("region", region.name))

        if analysis.system.regions:
            yield Allocation(("regions",), PAGE)  # to align them
        yield from each_known(regions(analysis), allocation)

    def windows(self, analysis: Analysis) -> Iterator[Window]:
        start = 0
        for name, region in analysis.system.regions.items():
            rights = dict.fromkeys(region.readers, "READ") | dict.fromkeys(region.writers, "WRITE")
            for user, right in rights.items():
                mapping = only_if(region.devices, "DMA_") + right
                yield Window(user, "REGION", name, "region_memory", start, region.size, mapping)
            start += whole_pages(region.size)

    def flow_labels(self, analysis: Analysis) -> Iterator[tuple[FlowNode, FlowLabels]]:
        for name, region, _, path in regions(analysis):
            yield FlowNode("region", name), FlowLabels(path, region.secrecy, region.integrity)

    def flow_links(self, analysis: Analysis) -> Iterator[FlowLink]:
        for name, region, _, path in regions(analysis):
            own = FlowNode("region", name)
            for key, kind in checks.USERS.items():
                for at, user in enumerate(getattr(region, key)):
                    if key != "readers":
                        yield FlowNode(kind, user), own, (*path, key, at)
                    yield own, FlowNode(kind, user), (*path, key, at)

    def is_declared(self, analysis: Analysis) -> bool:
        return bool(analysis.system.regions)

    def tables(self, analysis: Analysis) -> RegionTables:
        return RegionTables(sum(each.size for each in analysis.system.regions.values()))

    def figures(self, analysis: Analysis) -> Iterator[Figures]:
        rows: dict[str, dict[str, object]] = {
            name: {"size_bytes": each.size} | {key: getattr(each, key) for key in checks.USERS}
            for name, each in analysis.system.regions.items()
        }
        yield Figures("regions", "region", rows, "region")

    def links(self, analysis: Analysis) -> Iterator[Link]:
        for name, each in analysis.system.regions.items():
            caption = f"region of {SIZE.show(each.size)}"
            yield Link("region", name, caption, each.writers, each.readers, each.devices)

    def report(self, analysis: Analysis) -> Iterator[Table]:
        rows = [
            Row(name, tuple(joined(getattr(e, key)) for key in checks.USERS), (SIZE.show(e.size),))
            for name, e in analysis.system.regions.items()
        ]
        lead = "The page tables give each region to these enclaves, and to no other."
        yield Table("shared-regions", lead, ("Region", "Writers", "Readers", "DMA", "Size"), rows)
