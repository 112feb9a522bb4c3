"""A fresh Linux, from a copy in secure RAM, while the enclaves run on."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ringmaster.analysis.core import Analysis
from ringmaster.analysis.entities import kernel_of
from ringmaster.analysis.reach import linux_reach
from ringmaster.analysis.terms import Allocation
from ringmaster.base.addresses import whole_pages
from ringmaster.base.limits import PAGE
from ringmaster.base.units import SIZE, at_most
from ringmaster.features.feature import Feature, Row, Table, joined
from ringmaster.features.linux_restart import checks

_ROOT_BUS = 256 * PAGE


class Part(NamedTuple):
    kind: str
    base: int
    size: int


@dataclass(frozen=True)
class RestartTables:
    parts: tuple[Part, ...]
    copy_size: int
    boot_timeout: int
    """In ticks."""
    stand_ins: Mapping[str, int]


class LinuxRestart(Feature):
    name, title, kernel_source = "linux_restart", "Restarting Linux", "restart"
    checks = (checks,)

    def secure_memory(self, analysis: Analysis) -> Iterator[Allocation]:
        if self.is_declared(analysis):
            size = analysis.system.linux.copy_size
            yield Allocation(("linux", "on_failure"), size, 2, ("region", "(Linux's copy)"))
            for name, quota in _quotas(analysis).items():
                yield Allocation(("enclaves", name, "shared_memory"), quota + PAGE)

    def is_declared(self, analysis: Analysis) -> bool:
        return analysis.system.linux.on_failure == "restart"

    def tables(self, analysis: Analysis) -> RestartTables:
        linux, needs, ram = (
            analysis.system.linux,
            analysis.board.linux,
            analysis.board.memory.normal,
        )
        buses = _root_buses(analysis).values()
        parts = (
            *(Part("STOP_CARDS", base, _ROOT_BUS) for base in buses),
            Part("IMAGE", needs.device_tree.base, whole_pages(needs.device_tree.size)),
            Part("KERNEL_IMAGE", needs.kernel_address, ram.end - needs.kernel_address),
            Part("IMAGE", needs.initramfs_address, ram.end - needs.initramfs_address),
            *(Part("FREE_BRIDGES", base, _ROOT_BUS) for base in buses),
        )
        timeout = kernel_of(analysis).ticks_in(linux.boot_timeout) if linux.watchdog else 0
        return RestartTables(parts, linux.copy_size, timeout, _quotas(analysis))

    def report(self, analysis: Analysis) -> Iterator[Table]:
        if not self.is_declared(analysis):
            return
        linux, found = analysis.system.linux, analysis.system.enclaves.items()
        askers = (n for n, e in found if "restart-linux" in (*e.may, e.restart.then))
        silence = at_most(linux.watchdog) if linux.watchdog else ""
        words = joined(askers), joined(_root_buses(analysis))
        lead = "A panic or a `reboot` restarts Linux, in Linux's own processor time."
        headings = "", "So can", "Cards are stopped on", "Or a silence of", "Copy"
        row = Row("Linux", words, (silence, SIZE.show(linux.copy_size)))
        yield Table("linux-restart", lead, headings, [row])


def _quotas(analysis: Analysis) -> dict[str, int]:
    found = analysis.system.enclaves.items()
    return {name: each.shared_memory for name, each in found if each.shared_memory}


def _root_buses(analysis: Analysis) -> dict[str, int]:
    kept, found = linux_reach(analysis).controllers, analysis.board.controllers.items()
    return {name: each.pci_config for name, each in found if name in kept and each.pci_config}
