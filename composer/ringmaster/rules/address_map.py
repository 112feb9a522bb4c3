"""Where a board's RAM, registers and load images lie."""

from collections.abc import Iterator
from typing import NamedTuple

from ringmaster.diagnostics import Diagnostic, Label, Rule
from ringmaster.model.board import Memory
from ringmaster.model.faults import OUT_OF_RANGE
from ringmaster.model.fields import where_known
from ringmaster.model.project import Project
from ringmaster.model.units import SIZE
from ringmaster.rules.footprint import (
    DRIVER_REGISTERS,
    GIC_CORES_KEY,
    IMAGE_BASE,
    PAGE,
    gic_cores,
    gic_distributor,
)

NOT_ALIGNED = Rule(
    "not-aligned",
    "A size or an address doesn't fall on the boundary that it must.",
    "Memory is mapped in 4KiB pages, and Linux's kernel starts at a multiple of 2MiB.",
    "round it as the message says",
    "enclaves:\n  a: {memory: 65KiB}",
)
RANGES_OVERLAP = Rule(
    "ranges-overlap",
    "Two of a board's address ranges overlap.",
    "Linux could offer secure RAM as a shared page, or the kernel could hand out the firmware's "
    "RAM or the interrupt controller's registers.",
    "correct the base or the size of one of them",
    "memory:\n  secure: {base: 0x40100000}",
    "board",
)
OUTSIDE_RAM = Rule(
    "outside-ram",
    "Something is loaded where Linux has no RAM.",
    "`check` knows where the kernel and the initramfs start, and `build` where they end.",
    "load it inside `memory.normal`",
    "linux: {kernel_address: 0x20000000}",
    "board",
)
IMAGES_OVERLAP = Rule(
    "images-overlap",
    "The kernel, the initramfs and the device tree don't keep apart.",
    "One would overwrite another, and Linux would fail without a message.",
    "move them further apart",
    "linux: {kernel_address: 0x40000000}",
    "board",
)

_KERNEL_ALIGNMENT = 2 << 20
_REGISTER = 4

Place = tuple[str, str]


class _Range(NamedTuple):
    base: int
    size: int
    name: str
    place: Place

    @property
    def end(self) -> int:
        return self.base + self.size

    def __str__(self) -> str:
        return f"{self.name} ({self.base:#x}..{self.end:#x})"


def _ranges(project: Project) -> list[_Range]:
    board, ranges = project.board, []
    for name in Memory.model_fields:
        with where_known:
            ram = getattr(board.memory, name)
            ranges.append(_Range(ram.base, ram.size, f"{name} RAM", ("memory", name)))
    with where_known:
        if staging := board.firmware.staging:
            ranges.append(_Range(staging.base, staging.size, "staging", ("firmware", "staging")))
    with where_known:
        ranges.append(_Range(*gic_distributor(board), "the GIC", ("gic", "distributor")))
    with where_known:
        place = "gic", GIC_CORES_KEY[board.gic.version]
        ranges.append(_Range(*gic_cores(board), "the GIC", place))
    with where_known:
        for name, device in board.devices.items():
            with where_known:
                ranges.append(_Range(device.base, device.size, name, ("devices", name)))
    return ranges


def _mapping_fault(project: Project, each: _Range) -> Diagnostic | None:
    at = project.board_tree.label(*each.place)
    if each.end > IMAGE_BASE:
        message = f"{each} reaches past the addresses that the secure OS maps"
        return OUT_OF_RANGE(message, at, help=f"stay below {IMAGE_BASE:#x}")
    if each.place[0] == "devices" and each.size < PAGE:
        with where_known:
            driver = project.board.devices[each.name].driver
            if each.size < (least := DRIVER_REGISTERS.get(driver, 0)):
                remedy = f"give it a `size` of at least {least}"
                return OUT_OF_RANGE(f"{each} is smaller than a {driver}", at, help=remedy)
        if each.base % _REGISTER or each.base // PAGE != (each.end - 1) // PAGE:
            remedy = f"start at a multiple of {_REGISTER}, and end in the same page"
            return NOT_ALIGNED(f"{each} doesn't lie squarely in one page", at, help=remedy)
    elif each.base % PAGE or each.size % PAGE:
        remedy = f"use multiples of {SIZE.show(PAGE)}"
        if each.place[0] == "devices":
            remedy += ", or give the `size` of a device that shares its page"
        return NOT_ALIGNED(f"{each} is not made of whole pages", at, help=remedy)
    return None


def _overlaps(project: Project) -> dict[_Range, list[_Range]]:
    """Each range, with those that start inside it."""
    covered: dict[_Range, list[_Range]] = {}
    furthest = None
    mappable = (each for each in _ranges(project) if not _mapping_fault(project, each))
    for each in sorted(mappable, key=lambda each: (each.base, -each.size)):
        if furthest and each.base < furthest.end:
            covered.setdefault(furthest, []).append(each)
        if not furthest or each.end > furthest.end:
            furthest = each
    return covered


def doubtful_places(project: Project) -> set[Place]:
    """Ranges that the two rules below report, and that others should not report again."""
    unmappable = {each.place for each in _ranges(project) if _mapping_fault(project, each)}
    groups = ((outer, *inner) for outer, inner in _overlaps(project).items())
    return unmappable | {each.place for group in groups for each in group}


def ranges_can_be_mapped(project: Project) -> Iterator[Diagnostic]:
    yield from filter(None, (_mapping_fault(project, each) for each in _ranges(project)))


def ranges_are_apart(project: Project) -> Iterator[Diagnostic]:
    def label(each: _Range) -> Label:
        return project.board_tree.label(*each.place, text=str(each))

    for outer, inner in _overlaps(project).items():
        if len(inner) == 1:
            yield RANGES_OVERLAP(f"{inner[0]} overlaps {outer}", label(inner[0]), label(outer))
        else:
            message = f"{outer} overlaps {', '.join(dict.fromkeys(each.name for each in inner))}"
            yield RANGES_OVERLAP(message, label(outer), *map(label, inner))


def images_load_into_ram(project: Project) -> Iterator[Diagnostic]:
    if ("memory", "normal") in doubtful_places(project):
        return
    linux, ram, label = project.board.linux, project.board.memory.normal, project.board_tree.label
    outside: list[str] = []
    with where_known:
        if not ram.base <= linux.device_tree.base <= linux.device_tree.end <= ram.end:
            outside.append("device_tree")
    for key, alignment in (("kernel_address", _KERNEL_ALIGNMENT), ("initramfs_address", PAGE)):
        with where_known:
            address, at = getattr(linux, key), label("linux", key)
            if not ram.base <= address < ram.end:
                outside.append(key)
            elif address % alignment:
                remedy = f"use a multiple of {SIZE.show(alignment)}"
                yield NOT_ALIGNED(f"`{key}` is not aligned", at, help=remedy)
            elif linux.device_tree.base <= address < linux.device_tree.end:
                also = label("linux", "device_tree")
                yield IMAGES_OVERLAP(f"`{key}` lies in the device tree", at, also)
            elif key == "initramfs_address" and address == linux.kernel_address:
                also = label("linux", "kernel_address")
                yield IMAGES_OVERLAP("the kernel and the initramfs have one address", at, also)
    if outside:
        names = " and ".join(f"`{key}`" for key in outside)
        yield OUTSIDE_RAM(
            f"{names} {'are' if outside[1:] else 'is'} outside Linux's RAM",
            *(label("linux", key) for key in outside),
            label("memory", "normal", text="Linux's RAM"),
            help=f"use addresses in {ram.base:#x}..{ram.end:#x}",
        )
