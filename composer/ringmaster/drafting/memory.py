"""The RAM, and what the tree tells of how it is parted."""

from collections.abc import Iterable

from ringmaster.drafting.addresses import joined, registers
from ringmaster.drafting.interrupts import gic_version
from ringmaster.drafting.sheet import Sheet, extent, region
from ringmaster.drafting.tree import Node
from ringmaster.model.faults import TODO
from ringmaster.rules.footprint import IMAGE_BASE, PAGE, Registers, whole_pages
from ringmaster.rules.reach import overlap, pages_of

_MOST_HINTS = 8


def is_ram(node: Node) -> bool:
    is_bank = node.text("device_type") == "memory" or node.stem == "memory"
    return is_bank or any(each.name == "reserved-memory" for each in node.lineage)


def banks(root: Node) -> list[Registers]:
    """Without any that covers the GIC or a UART, and so is only a stand-in."""
    landmarks = _places(each for each in root.walk() if gic_version(each) or each.stem == "serial")
    return [
        bank
        for bank in _places(each for each in root.children if is_ram(each) and each.is_enabled)
        if not any(overlap(pages_of(bank), pages_of(each)) for each in landmarks)
    ]


def _places(nodes: Iterable[Node]) -> list[Registers]:
    return joined(place for each in nodes for place in registers(each))


def _listed(places: list[Registers]) -> str:
    return ", ".join(map(extent, places[:_MOST_HINTS])) + ", ..." * (len(places) > _MOST_HINTS)


def write_memory(sheet: Sheet, root: Node) -> None:
    secure = _places(each for each in root.children if is_ram(each) and each.is_secure_only)
    reserved = _places(node.children) if (node := root.find("reserved-memory")) else []
    hints = f"The tree has secure RAM: {_listed(secure)}. " * bool(secure)
    hints += f"The tree reserves {_listed(reserved)}." * bool(reserved)
    with sheet.section("memory", hints):
        unknown = {"base": TODO, "size": TODO}
        sheet.put("firmware", unknown, "What TF-A keeps: see BL31_BASE in its platform_def.h.")
        note = (
            "For the secure OS and the enclaves. Under `bus`, RAM that the bus guards, from TF-A's "
            "BL32_BASE. Under `stage2`, any RAM outside `normal`."
        )
        sheet.put("secure", unknown, note)
        _write_normal(sheet, banks(root))


def _write_normal(sheet: Sheet, found: list[Registers]) -> None:
    edges = ((whole_pages(base), min(base + size, IMAGE_BASE) & -PAGE) for base, size in found)
    usable = [Registers(base, end - base) for base, end in edges if base < end]
    if not usable:
        why = f"The tree has no RAM below {IMAGE_BASE:#x}"
        why = why if found else "The tree leaves the RAM for the boot loader to fill in"
        sheet.put("normal", {"base": TODO, "size": TODO}, f"{why}: see /proc/iomem on the board.")
        return
    largest = max(usable, key=lambda each: each.size)
    note = "Take the two above out of this. The boot loader may find another size."
    note += f" The tree's banks are {_listed(found)}." * (found != [largest])
    sheet.put("normal", region(largest), note)
