"""Bus masters, whatever sets clocks, pins or voltage, and all else that Linux may need to reach."""

from collections.abc import Collection, Iterator
from typing import NamedTuple, get_args

from ringmaster.base.addresses import AddressRange, overlap, pages_of
from ringmaster.base.text import only_if
from ringmaster.model.devices import Power
from ringmaster.model.fields import ADDRESS_LIMIT
from ringmaster.model.rules import TODO
from ringmaster.tools.dt_import.addresses import joined, pci_windows, registers
from ringmaster.tools.dt_import.capabilities import is_harmless, powers_by_holder
from ringmaster.tools.dt_import.interrupts import gic_registers
from ringmaster.tools.dt_import.memory import banks, is_ram
from ringmaster.tools.dt_import.names import aliases, unique_names
from ringmaster.tools.dt_import.tree import Node
from ringmaster.tools.dt_import.yaml_writer import YamlWriter, extent, region

_MOST_APART = 4  # of one kind

_ADVICE = (
    f"`controls` takes {', '.join(get_args(Power))}. Those given are guesses from each node's "
    "properties and names: hold them against the chip's manual. Where it is TODO, write `[]` if "
    "the block can do none of these. Under `stage2`, Linux can't reach what you delete here. Give "
    "`reaches` only if the hardware limits the DMA: `dma-ranges` and `iommus` are no proof of that."
)


class _Group(NamedTuple):
    nodes: list[Node]
    controls: tuple[Power, ...] | None
    """None if the tree gives no hint."""


def _groups(root: Node, devices: Collection[Node], gic: Node | None) -> Iterator[_Group]:
    powers = powers_by_holder(root)
    alike: dict[tuple[str, bool, tuple[Power, ...] | None], list[Node]] = {}
    for node in root.walk():
        if node is gic or node.is_secure_only or is_ram(node):
            continue
        controls = tuple(each for each in get_args(Power) if each in powers.get(node, ()))
        # A device's entry has its first range. A bus's own tends to cover every device on it.
        unlisted = registers(node)[1:] if node in devices else registers(node)
        if controls or (unlisted and node.is_enabled and not node.is_a("simple-bus")):
            known = controls if controls or is_harmless(node) else None
            kind = node.text("compatible") or node.stem
            alike.setdefault((kind, node.is_enabled, known), []).append(node)
    for (_, _, known), nodes in alike.items():
        if not known or len(nodes) > _MOST_APART:
            yield _Group(nodes, known)
        else:
            yield from (_Group([node], known) for node in nodes)


def _about(nodes: list[Node]) -> str:
    first = nodes[0]
    kind = first.text("compatible") or "node"
    others = only_if(nodes[1:], f" and {len(nodes) - 1} more")
    return f"the {kind} at {first}{others}{only_if(not first.is_enabled, ', disabled in the tree')}"


def write_controllers(
    writer: YamlWriter, root: Node, devices: Collection[Node], gic: Node | None
) -> None:
    groups, known = list(_groups(root, devices, gic)), aliases(root)
    wishes = {
        first: (not others and known.get(first)) or first.stem.removesuffix("-controller")
        for (first, *others), _ in groups
    }
    # `check` has a controller of its own by that name.
    names = unique_names(wishes, reserved=["gic"])
    taken = [pages_of(each) for each in (*banks(root), *(gic_registers(gic) if gic else ()))]

    def can_be_listed(place: AddressRange) -> bool:
        is_free = not any(overlap(pages_of(place), each) for each in taken)
        return is_free and place.end <= ADDRESS_LIMIT

    with writer.section("controllers", _ADVICE):
        for nodes, controls in sorted(groups, key=lambda each: not each.controls):
            places = [place for node in nodes for place in registers(node) + pci_windows(node)]
            with writer.section(names[nodes[0]]):
                writer.put("about", _about(nodes))
                writer.put("controls", TODO if controls is None else [*controls])
                if left := joined(each for each in places if not can_be_listed(each)):
                    shown = ", ".join(map(extent, left))
                    writer.note(f"Left out, as in RAM, in the GIC or too high to map: {shown}.")
                if kept := joined(filter(can_be_listed, places)):
                    writer.put("registers", [region(each) for each in kept])
