"""The RAM, and what the tree tells of how it is parted."""

from collections.abc import Iterable

from ringmaster.base.addresses import AddressRange, overlap, pages_of, whole_pages
from ringmaster.base.limits import IMAGE_BASE, MAX_RAM_RANGES, PAGE
from ringmaster.base.text import only_if
from ringmaster.model.fields import ADDRESS_LIMIT
from ringmaster.model.rules import TODO
from ringmaster.tools.dt_import.addresses import joined, registers
from ringmaster.tools.dt_import.interrupts import gic_version
from ringmaster.tools.dt_import.tree import Node
from ringmaster.tools.dt_import.yaml_writer import YamlWriter, extent, first_few, region


def is_ram(node: Node) -> bool:
    is_bank = node.text("device_type") == "memory" or node.stem == "memory"
    return is_bank or any(each.name == "reserved-memory" for each in node.lineage)


def banks(root: Node) -> list[AddressRange]:
    """Without any that covers the GIC or a UART, and so is only a stand-in."""
    landmarks = _places(each for each in root.walk() if gic_version(each) or each.stem == "serial")
    return [
        bank
        for bank in _places(each for each in root.children if is_ram(each) and each.is_enabled)
        if not any(overlap(pages_of(bank), pages_of(each)) for each in landmarks)
    ]


def _places(nodes: Iterable[Node]) -> list[AddressRange]:
    return joined(place for each in nodes for place in registers(each))


def _reservations(root: Node) -> list[tuple[str, AddressRange]]:
    nodes = node.children if (node := root.find("reserved-memory")) else []
    found = [("/memreserve/", each) for each in root.reservations]
    found += ((each.name, place) for each in nodes if each.is_enabled for place in registers(each))
    return [(name, place) for name, place in found if place.base < place.end <= ADDRESS_LIMIT]


def write_memory(writer: YamlWriter, root: Node) -> None:
    secure = _places(each for each in root.children if is_ram(each) and each.is_secure_only)
    found = banks(root)
    if found and all(each.base >= IMAGE_BASE for each in (*found, *secure)):
        writer.unsupported.append(f"it has no RAM below {IMAGE_BASE:#x}, where the secure OS runs")
    hint = only_if(secure, f"The tree has secure RAM: {first_few(map(extent, secure))}.")
    with writer.section("memory", hint):
        unknown = {"base": TODO, "size": TODO}
        writer.put("firmware", unknown, "What TF-A keeps: see BL31_BASE in its platform_def.h.")
        note = (
            "For the secure OS and the enclaves. Under `bus`, RAM that the bus guards, from TF-A's "
            "BL32_BASE. Under `stage2`, any RAM that is not Linux's."
        )
        writer.put("secure", unknown, note)
        _write_linux_ram(writer, found)
        if reserved := _reservations(root):
            names = ", ".join(name for name, _ in reserved)
            note = f"In this order: {names}. Delete one that is meant for a secure OS, to use it."
            writer.put("reserved", [region(place) for _, place in reserved], note)


def _write_linux_ram(writer: YamlWriter, found: list[AddressRange]) -> None:
    edges = ((whole_pages(base), min(base + size, ADDRESS_LIMIT) & -PAGE) for base, size in found)
    usable = [AddressRange(base, end - base) for base, end in edges if base < end]
    if not usable:
        why = f"The tree has no RAM below {ADDRESS_LIMIT:#x}"
        why = why if found else "The tree leaves the RAM for the boot loader to fill in"
        writer.put("normal", {"base": TODO, "size": TODO}, f"{why}: see /proc/iomem on the board.")
        return
    # Boot loaders put Linux low.
    first = max(usable, key=lambda each: (each.base < 1 << 32, each.size))
    note = "Take the two above out of this, and move what lies past them to `extra`."
    writer.put("normal", region(first), f"{note} The boot loader may find another size.")
    if others := [each for each in usable if each != first]:
        kept, lost = others[: MAX_RAM_RANGES - 1], others[MAX_RAM_RANGES - 1 :]
        note = only_if(lost, f"There is no room in this list for {first_few(map(extent, lost))}.")
        writer.put("extra", [region(each) for each in kept], note)
