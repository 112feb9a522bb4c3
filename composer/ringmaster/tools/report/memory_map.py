"""What lies at each physical address, and what is left.

Inside secure RAM the linker and the secure OS choose the addresses, so only sizes are known here.
Together they stay below the free part: the kernel's linker script sees to that.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from ringmaster.analysis.core import Analysis
from ringmaster.analysis.gic import gic_cores, gic_distributor
from ringmaster.analysis.memory import allocations, footprint
from ringmaster.analysis.reach import linux_reach
from ringmaster.features.smmu.checks import SMMU_SIZE
from ringmaster.model.board import Board
from ringmaster.model.unknown import known, known_values, where_known
from ringmaster.tools.report.ownership import LINUX, SECURE_OS, holdings
from ringmaster.tools.report.subject import Subject

World = Literal["secure", "normal", "both"]


@dataclass(frozen=True)
class Part:
    name: str
    kind: str
    size: int | None
    base: int | None = None
    parent: str | None = None
    """A child's memory is a part of this one's."""


@dataclass(frozen=True)
class Region:
    name: str
    kind: Literal["ram", "registers", "free", "gap"]
    base: int
    size: int
    world: World | None = None
    owners: tuple[str, ...] = ()
    parts: tuple[Part, ...] = ()
    overlaps: str | None = None
    """An earlier region that it starts in, on a board that is rejected."""

    @property
    def end(self) -> int:
        return self.base + self.size


class MemoryMap:
    def __init__(self, subject: Subject) -> None:
        """Raises Unknown if the board's RAM is."""
        board = subject.analysis.board
        firmware, secure, normal = board.memory.firmware, board.memory.secure, board.memory.normal
        self.secure_size, self.normal_size = secure.size, normal.size
        self.secure_parts = known(lambda: tuple(_secure_parts(subject))) or ()
        """Empty while a size has an error."""
        self.secure_needed = _total(self.secure_parts)
        self.secure_free = self.secure_size - self.secure_needed if self.secure_parts else None
        """Negative if the system doesn't fit."""
        quotas = known_values(subject.enclaves, lambda each: each.shared_memory)
        self.shared_parts = [Part(name, "shared", size) for name, size in quotas.items() if size]
        self.shared = _total(self.shared_parts)
        linux = (*(known(lambda: _images(board)) or ()), *self.shared_parts)
        regions = [
            Region("firmware", "ram", firmware.base, firmware.size, "secure", ("TF-A",)),
            *_secure_ram(secure.base, secure.size, self.secure_parts),
            Region("Linux's RAM", "ram", normal.base, normal.size, "normal", (LINUX,), linux),
            *(
                Region("Linux's RAM", "ram", each.base, each.size, "normal", (LINUX,))
                for each in known(lambda: board.memory.extra) or ()
            ),
            *_registers(subject.analysis),
        ]
        self.regions = list(_with_gaps(regions))


def _total(parts: Iterable[Part]) -> int:
    return sum(part.size or 0 for part in parts if not part.parent)


def _secure_ram(base: int, size: int, parts: tuple[Part, ...]) -> Iterator[Region]:
    used = min(size, _total(parts)) if parts else size
    name = "secure OS and enclaves" if parts else "secure RAM"
    yield Region(name, "ram", base, used, "secure", (SECURE_OS,), parts)
    if used < size:
        yield Region("free secure RAM", "free", base + used, size - used, "secure")


def _secure_parts(subject: Subject) -> Iterator[Part]:
    system = subject.analysis.system
    needed = footprint(subject.analysis)
    apart = [Part(e.part[1], e.part[0], e.size) for e in allocations(subject.analysis) if e.part]
    yield Part("kernel", "kernel", needed.kernel - _total(apart))
    yield Part("page tables", "page-tables", needed.page_tables)
    for name, enclave in system.enclaves.items():
        if not enclave.parent:
            yield Part(name, "enclave", enclave.memory)
            for child in (child for child, parent in subject.parents.items() if parent == name):
                yield Part(child, "child", system.enclaves[child].memory, parent=name)
    yield from apart


def _images(board: Board) -> list[Part]:
    images = [
        Part("device tree", "image", board.linux.device_tree.size, board.linux.device_tree.base),
        Part("Linux's kernel", "image", None, board.linux.kernel_address),
        Part("initramfs", "image", None, board.linux.initramfs_address),
    ]
    return sorted(images, key=lambda image: image.base or 0)


def _registers(analysis: Analysis) -> Iterator[Region]:
    board, both = analysis.board, (SECURE_OS, LINUX)
    with where_known:
        yield Region("GIC distributor", "registers", *gic_distributor(board), "both", both)
    with where_known:
        name = "GIC redistributors" if board.gic.version == 3 else "GIC CPU interface"
        yield Region(name, "registers", *gic_cores(board), "both", both)
    with where_known:
        if smmu := board.smmu:
            yield Region("SMMU", "registers", smmu.base, SMMU_SIZE, "secure", (SECURE_OS,))
    owners = {each.name: each.owners for each in known(lambda: holdings(analysis)) or ()}
    reach = known(lambda: linux_reach(analysis))
    for name, device in (known(lambda: board.devices) or {}).items():
        with where_known:
            is_linuxs = name in reach.devices if reach else not device.secure
            world: World = "normal" if is_linuxs else "secure"
            yield Region(name, "registers", device.base, device.size, world, owners.get(name, ()))
    if not reach:
        return
    with where_known:
        kept, devices = reach.controllers, board.devices.values()
        for name, controller in board.controllers.items():
            world, users = "normal" if name in kept else "secure", (LINUX,) if name in kept else ()
            for part in controller.registers:
                if not any(
                    each.base < part.end and part.base < each.base + each.size for each in devices
                ):
                    yield Region(name, "registers", part.base, part.size, world, users)


def _with_gaps(regions: list[Region]) -> Iterator[Region]:
    furthest = None
    for region in sorted(regions, key=lambda each: (each.base, -each.size)):
        if furthest and region.base > furthest.end:
            yield Region("gap", "gap", furthest.end, region.base - furthest.end)
        is_inside = furthest and region.base < furthest.end
        yield replace(region, overlaps=furthest.name) if furthest and is_inside else region
        if not furthest or region.end > furthest.end:
            furthest = region
