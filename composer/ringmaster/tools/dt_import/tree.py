"""A compiled device tree, as nodes whose text is harmless and whose values may be of any shape."""

from __future__ import annotations

import re
import struct
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ringmaster.base.addresses import AddressRange
from ringmaster.base.errors import RingmasterError

with warnings.catch_warnings(action="ignore"):  # it has an invalid escape in a pattern
    import fdt

_MAGIC = b"\xd0\x0d\xfe\xed"
_LARGEST_FILE = 4 << 20
_DEEPEST = 64
_LONGEST_TEXT = 200


def plain(text: str) -> str:
    """Without what could end a line, act on a terminal, or instruct an editor."""
    return re.sub(r"[^A-Za-z0-9 ,._@/+:()#&'-]", "?", text[:_LONGEST_TEXT])


@dataclass(eq=False, repr=False)
class Node:
    name: str
    parent: Node | None
    properties: dict[str, bytes]
    by_phandle: dict[int, Node]
    """Of the whole tree."""
    children: list[Node] = field(default_factory=list)
    reservations: list[AddressRange] = field(default_factory=list)
    """Of the root: the tree's `/memreserve/` entries."""

    def __contains__(self, key: str) -> bool:
        return key in self.properties

    def __str__(self) -> str:
        return "/".join(each.name for each in reversed(self.lineage)) or "/"

    def cells(self, key: str) -> list[int]:
        data = self.properties.get(key, b"")
        return list(struct.unpack_from(f">{len(data) // 4}I", data))

    def number(self, key: str, default: int = 0) -> int:
        return next(iter(self.cells(key)), default)

    def texts(self, key: str) -> list[str]:
        parts = self.properties.get(key, b"").split(b"\0")
        return [plain(part.decode(errors="replace")) for part in parts if part]

    def text(self, key: str) -> str:
        return next(iter(self.texts(key)), "")

    def target(self, key: str) -> Node | None:
        """The node that a property names first."""
        return self.by_phandle.get(self.number(key))

    @cached_property
    def lineage(self) -> tuple[Node, ...]:
        """Itself first, and the root last."""
        return (self, *(self.parent.lineage if self.parent else ()))

    @cached_property
    def compatible(self) -> list[str]:
        return self.texts("compatible")

    @property
    def stem(self) -> str:
        return self.name.partition("@")[0]

    @property
    def is_enabled(self) -> bool:
        return all(each.text("status") in ("", "ok", "okay") for each in self.lineage)

    @property
    def is_secure_only(self) -> bool:
        return self.text("secure-status") in ("ok", "okay") and not self.is_enabled

    def is_a(self, pattern: str) -> bool:
        return any(re.fullmatch(pattern, each) for each in self.compatible)

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()

    def find(self, path: str) -> Node | None:
        """A step may leave out its unit address."""
        node = self
        for step in filter(None, path.split("/")):
            matches = (each for each in node.children if step in (each.name, each.stem))
            if not (child := next(matches, None)):
                return None
            node = child
        return node


def read_tree(path: Path) -> Node:
    with path.open("rb") as file:
        data = file.read(_LARGEST_FILE)
    shown = plain(str(path))
    _check_header(data, shown)
    try:
        root = _converted(fdt.parse_dtb(data).root, None, {})
        root.reservations += _reservations(data)
    except Exception as error:  # the library raises nothing narrower
        hint = "if dtc can read it, import what `dtc -I dtb -O dtb` makes of it"
        raise RingmasterError(f"cannot read {shown}: {plain(str(error))}", hint) from None
    if any(child.find("__overlay__") for child in root.children):
        hint = "apply it to the board's tree with `fdtoverlay`, and import the result"
        raise RingmasterError(f"{shown} is an overlay, and not a whole device tree", hint)
    return root


def _reservations(data: bytes) -> Iterator[AddressRange]:
    """The library keeps those of every tree that it has read in one list."""
    for offset in range(int.from_bytes(data[16:20]), len(data), 16):
        base, size = struct.unpack_from(">QQ", data, offset)
        if not base and not size:
            return
        yield AddressRange(base, size)


def _check_header(data: bytes, shown: str) -> None:
    if not data.startswith(_MAGIC):
        if re.search(rb"^\s*(/dts-v1/|/ \{|#include .*\.dtsi)", data[:8192], re.MULTILINE):
            hint = "compile it first, as with `dtc -O dtb -o board.dtb board.dts`"
            raise RingmasterError(f"{shown} is a device tree's source", hint)
        hint = "give a .dtb file, such as one from Debian's kernel package"
        raise RingmasterError(f"{shown} is not a compiled device tree", hint)
    size = int.from_bytes(data[4:8])
    if size > _LARGEST_FILE:
        raise RingmasterError(f"{shown} claims {size} bytes, which is too many for a board's tree")
    if len(data) < max(size, 8):
        raise RingmasterError(f"{shown} is cut short, after {len(data)} bytes", "copy it again")


def _converted(source: fdt.Node, parent: Node | None, by_phandle: dict[int, Node]) -> Node:
    properties = {plain(each.name): _bytes_of(each) for each in source.props}
    node = Node(plain(source.name) if parent else "", parent, properties, by_phandle)
    if len(node.lineage) > _DEEPEST:
        raise ValueError(f"its nodes are nested over {_DEEPEST} deep")
    if phandle := node.number("phandle") or node.number("linux,phandle"):
        by_phandle[phandle] = node
    node.children += (_converted(each, node, by_phandle) for each in source.nodes)
    return node


def _bytes_of(value: fdt.Property) -> bytes:
    """The library guesses each type, and takes an address such as 0x30303000 for text."""
    if isinstance(value, fdt.PropStrings):
        return "".join(f"{each}\0" for each in value.data).encode()
    if isinstance(value, fdt.PropWords):
        return struct.pack(f">{len(value.data)}I", *value.data)
    return bytes(value.data) if isinstance(value, fdt.PropBytes) else b""
