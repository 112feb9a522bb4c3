"""A description with its includes merged in, as one file that means the same."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import yaml

from ringmaster.diagnostics import visible
from ringmaster.load.includes import load_with_includes, path_named_by
from ringmaster.load.node import Key, Node
from ringmaster.model.fields import Section
from ringmaster.model.project import is_board_path
from ringmaster.model.system import Enclave, Linux, Reserve, System

_NUMBER_KEYS = ("format", "core", "priority")

_SECTIONS: dict[tuple[Key, ...], type[Section]] = {
    (): System,
    ("linux",): Linux,
    ("linux", "reserve", "*"): Reserve,
    ("enclaves", "*"): Enclave,
}

Place = tuple[Key, ...]


def merged_tree(path: Path) -> Node:
    """Paths are made relative to the description, and keys that count as absent are dropped."""

    def rebased(node: Node, place: Place) -> Node:
        if isinstance(node.value, dict):
            entries = {
                key: rebased(child, (*place, key))
                for key, child in node.value.items()
                if not (model := _SECTIONS.get(_level(place)))
                or not model.is_absent(key, child.value)
            }
            return Node(entries, node.span, node.key_span)
        if isinstance(node.value, list):
            items = [rebased(item, (*place, "*")) for item in node.value]
            return Node(items, node.span, node.key_span)
        if not isinstance(node.value, str) or not _is_path(place, node.value):
            return node
        if node.span.file.parent == path.parent or Path(node.value).is_absolute():
            return node
        # Through a link, `folder/..` is not where it seems to be.
        target = path_named_by(node)
        real = Path(os.path.realpath(str(target.parent).replace("\0", "")), target.name)
        relative = os.path.relpath(real, os.path.realpath(path.parent))
        return Node(relative if "/" in relative else f"./{relative}", node.span, node.key_span)

    tree = rebased(load_with_includes(path), ())
    assert isinstance(tree.value, dict)
    tree.value.pop("include", None)
    return tree


def as_data(node: Node, place: Place = ()) -> object:
    """Text stays text, except where a key takes a whole number."""
    if isinstance(node.value, dict):
        return {key: as_data(child, (*place, key)) for key, child in node.value.items()}
    if isinstance(node.value, list):
        return [as_data(child, (*place, index)) for index, child in enumerate(node.value)]
    takes_a_number = place[-1] in _NUMBER_KEYS and _level(place)[:-1] != ("enclaves", "*", "env")
    if takes_a_number and re.fullmatch(r"0|[1-9][0-9]{0,17}", node.value or ""):
        return int(node.value or "")
    return node.value or ""


def as_yaml(tree: Node, with_origins: bool = False) -> str:
    lines = list(_lines(tree, (), ""))
    if not with_origins:
        return "\n".join(text for text, _ in lines) or "{}"
    width = min(60, max((len(text) for text, _ in lines), default=0))
    return "\n".join(
        f"{text:{width}}  # {visible(str(node.span.file))}:{node.span.line}" if node else text
        for text, node in lines
    )


def _level(place: Place) -> Place:
    return ("enclaves", "*", *place[2:]) if place[:1] == ("enclaves",) and place[1:] else place


def _is_path(place: Place, text: str) -> bool:
    if place == ("board",):
        return is_board_path(text)
    return _level(place) == ("enclaves", "*", "source")


def _lines(node: Node, place: Place, indent: str) -> Iterator[tuple[str, Node | None]]:
    """One line for each value that a file can replace. A list is replaced whole."""
    assert isinstance(node.value, dict)
    for key, child in node.value.items():
        head = f"{indent}{_inline(key)}:"
        if isinstance(child.value, dict) and child.value:
            yield head, None
            yield from _lines(child, (*place, key), f"{indent}  ")
        else:
            yield f"{head} {_inline(as_data(child, (*place, key)))}", child


class _OneLine(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        # Only double quotes can escape a line break. YAML 1.2 takes `1e3` and `08` for numbers.
        needs_quotes = not data.isprintable() or re.fullmatch(r"[-+.0-9][-+.0-9eEo]*", data)
        return self.represent_scalar("tag:yaml.org,2002:str", data, '"' if needs_quotes else None)


_OneLine.add_representer(str, _OneLine.represent_str)


def _inline(data: object) -> str:
    text = yaml.dump(
        [data],
        Dumper=_OneLine,
        default_flow_style=True,
        allow_unicode=True,
        sort_keys=False,
        width=sys.maxsize,
    )
    return text.strip()[1:-1]
