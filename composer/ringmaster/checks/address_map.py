"""Where a board's RAM, registers and load images lie."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from ringmaster.analysis.aliases import register_aliases
from ringmaster.analysis.core import Analysis, derived
from ringmaster.analysis.gic import GIC_CORES_KEY, gic_cores, gic_distributor
from ringmaster.base.addresses import overlap, pages_of
from ringmaster.base.diagnostics import Diagnostic, Label, Rule
from ringmaster.base.limits import IMAGE_BASE, MAX_RAM_RANGES, PAGE
from ringmaster.base.text import listed
from ringmaster.base.units import SIZE
from ringmaster.checks.registry import RESOURCES, Findings, check
from ringmaster.model.board import RAM_KEYS, Board
from ringmaster.model.fields import ADDRESS_LIMIT
from ringmaster.model.rules import OUT_OF_RANGE
from ringmaster.model.unknown import as_far_as_known, known, known_where
from ringmaster.platform.drivers import NO_DRIVER
from ringmaster.syntax.node import Place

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


def _ranges(analysis: Analysis) -> Iterator[_Range]:
    board = analysis.board

    def ram(name: str) -> Iterator[_Range]:
        region = getattr(board.memory, name)
        yield _Range(region.base, region.size, f"{name} RAM", ("memory", name))

    def extra() -> Iterator[_Range]:
        for at, region in enumerate(board.memory.extra):
            yield _Range(region.base, region.size, "extra RAM", ("memory", "extra", at))

    def staging() -> Iterator[_Range]:
        if region := board.firmware.staging:
            yield _Range(region.base, region.size, "staging", ("firmware", "staging"))

    def vault() -> Iterator[_Range]:
        if flash := board.vault:
            yield _Range(flash.base, flash.size, "the vault", ("vault",))

    def gic() -> Iterator[_Range]:
        yield _Range(*gic_distributor(board), "the GIC", ("gic", "distributor"))
        yield _Range(*gic_cores(board), "the GIC", ("gic", GIC_CORES_KEY[board.gic.version]))

    def device(name: str) -> Iterator[_Range]:
        yield _Range(board.devices[name].base, board.devices[name].size, name, ("devices", name))

    names = board.if_known("devices") or ()
    others = extra(), staging(), vault(), gic()
    return as_far_as_known(*map(ram, RAM_KEYS), *others, *map(device, names))


def _mapping_problem(analysis: Analysis, each: _Range) -> Diagnostic | None:
    at = analysis.board_tree.label(*each.place)
    # The kernel runs at its own physical addresses, and enclaves above those.
    limit = IMAGE_BASE if each.place == ("memory", "secure") else ADDRESS_LIMIT
    if each.end > limit:
        message = f"{each} reaches past the addresses that the secure OS maps"
        return OUT_OF_RANGE(message, at, help=f"stay below {limit:#x}")
    if each.place[:2] == ("memory", "extra") and not each.size:
        return OUT_OF_RANGE(f"{each} is empty", at, help="remove it")
    if each.place[0] == "devices" and each.size < PAGE:
        driver = known(lambda: analysis.board.devices[each.name].driven_by) or NO_DRIVER
        if each.size < driver.register_bytes:
            remedy = f"give it a `size` of at least {driver.register_bytes}"
            return OUT_OF_RANGE(f"{each} is smaller than a {driver.name}", at, help=remedy)
        if each.base % _REGISTER or each.base // PAGE != (each.end - 1) // PAGE:
            remedy = f"start at a multiple of {_REGISTER}, and end in the same page"
            return NOT_ALIGNED(f"{each} doesn't lie squarely in one page", at, help=remedy)
    elif each.base % PAGE or each.size % PAGE:
        remedy = f"use multiples of {SIZE.show(PAGE)}"
        if each.place[0] == "devices":
            remedy += ", or give the `size` of a device that shares its page"
        return NOT_ALIGNED(f"{each} is not made of whole pages", at, help=remedy)
    return None


def _overlaps(analysis: Analysis) -> dict[_Range, list[_Range]]:
    """Each range, with those that start inside it."""
    covered: dict[_Range, list[_Range]] = {}
    furthest = None
    mappable = (each for each in _ranges(analysis) if not _mapping_problem(analysis, each))
    for each in sorted(mappable, key=lambda each: (each.base, -each.size)):
        if furthest and each.base < furthest.end:
            covered.setdefault(furthest, []).append(each)
        if not furthest or each.end > furthest.end:
            furthest = each
    return covered


@derived
def doubtful_places(analysis: Analysis) -> set[Place]:
    """Ranges that the two rules below report, and that others should not report again."""
    unmappable = {each.place for each in _ranges(analysis) if _mapping_problem(analysis, each)}
    groups = ((outer, *inner) for outer, inner in _overlaps(analysis).items())
    return unmappable | {each.place for group in groups for each in group}


@check(RESOURCES)
def ranges_can_be_mapped(analysis: Analysis) -> Findings:
    yield from filter(None, (_mapping_problem(analysis, each) for each in _ranges(analysis)))


@check(RESOURCES)
def ranges_are_apart(analysis: Analysis) -> Findings:
    def label(each: _Range) -> Label:
        return analysis.board_tree.label(*each.place, text=str(each))

    for outer, inner in _overlaps(analysis).items():
        if len(inner) == 1:
            yield RANGES_OVERLAP(f"{inner[0]} overlaps {outer}", label(inner[0]), label(outer))
        else:
            message = f"{outer} overlaps {', '.join(dict.fromkeys(each.name for each in inner))}"
            yield RANGES_OVERLAP(message, label(outer), *map(label, inner))


@check(RESOURCES)
def ram_has_few_ranges(analysis: Analysis) -> Findings:
    if len(analysis.board.memory.of_linux) > MAX_RAM_RANGES:
        at, most = analysis.board_tree.label("memory", "extra"), MAX_RAM_RANGES - 1
        yield OUT_OF_RANGE("there are too many", at, help=f"give {most} at most")


@check(RESOURCES)
def high_registers_can_be_mapped(analysis: Analysis) -> Findings:
    board, label = analysis.board, analysis.board_tree.key_label
    if board.smmu and board.smmu.base >= IMAGE_BASE:
        message = f"the secure OS can't map an SMMU above {IMAGE_BASE:#x}"
        yield OUT_OF_RANGE(message, label("smmu", "base"), help="remove `smmu`")
    elif not doubtful_places(analysis) and register_aliases(board) is None:
        message = "the devices lie in more gigabytes than the secure OS can map"
        yield OUT_OF_RANGE(message, label("devices"), help="make some of them controllers")


@check(RESOURCES)
def nothing_is_loaded_in_reserved_ram(analysis: Analysis) -> Findings:
    board, label = analysis.board, analysis.board_tree.label
    for position, region in enumerate(board.memory.reserved):
        secure, tree = board.memory.secure, board.linux.device_tree
        loaded = {
            ("memory", "secure"): range(secure.base, secure.end),
            ("linux", "device_tree"): range(tree.base, tree.end),
        }
        for key in ("kernel_address", "initramfs_address"):
            loaded["linux", key] = range(start := getattr(board.linux, key), start + 1)
        for place in (p for p, each in loaded.items() if overlap(each, pages_of(region))):
            yield RANGES_OVERLAP(
                f"`{place[1]}` lies in reserved RAM ({region.base:#x}..{region.end:#x})",
                label(*place),
                label("memory", "reserved", position),
                help="move it or, if that RAM is reserved for it, remove the entry",
            )


def _load_addresses(analysis: Analysis) -> list[str]:
    is_doubtful = ("memory", "normal") in doubtful_places(analysis)
    return [] if is_doubtful else ["device_tree", "kernel_address", "initramfs_address"]


def _is_outside_ram(board: Board, key: str) -> bool:
    ram, place = board.memory.normal, getattr(board.linux, key)
    if isinstance(place, int):
        return not ram.base <= place < ram.end
    return not ram.base <= place.base <= place.end <= ram.end


@check(RESOURCES, each=_load_addresses)
def image_has_its_own_address(analysis: Analysis, key: str) -> Findings:
    linux, label = analysis.board.linux, partial(analysis.board_tree.label, "linux")
    if key == "device_tree" or _is_outside_ram(analysis.board, key):
        return
    address, alignment = getattr(linux, key), _KERNEL_ALIGNMENT if key == "kernel_address" else PAGE
    if address % alignment:
        remedy = f"use a multiple of {SIZE.show(alignment)}"
        yield NOT_ALIGNED(f"`{key}` is not aligned", label(key), help=remedy)
    elif linux.device_tree.base <= address < linux.device_tree.end:
        yield IMAGES_OVERLAP(f"`{key}` lies in the device tree", label(key), label("device_tree"))
    elif key == "initramfs_address" and address == linux.kernel_address:
        message = "the kernel and the initramfs have one address"
        yield IMAGES_OVERLAP(message, label(key), label("kernel_address"))


@check(RESOURCES)
def images_load_into_ram(analysis: Analysis) -> Findings:
    ram, label = analysis.board.memory.normal, analysis.board_tree.label
    outside = list(known_where(_load_addresses(analysis), partial(_is_outside_ram, analysis.board)))
    if outside:
        message = f"{listed(outside)} {'are' if outside[1:] else 'is'} outside Linux's RAM"
        remedy = f"use addresses in {ram.base:#x}..{ram.end:#x}"
        also = label("memory", "normal", text="Linux's RAM")
        yield OUTSIDE_RAM(message, *(label("linux", key) for key in outside), also, help=remedy)
