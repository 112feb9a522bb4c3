"""The text of a draft. YAML libraries write no comments, and those are half of it."""

import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from ringmaster.base.addresses import AddressRange
from ringmaster.base.text import only_if
from ringmaster.base.units import SIZE
from ringmaster.model.rules import TODO

_WIDTH = 100
_INDENT = "  "
_MOST_LISTED = 8

Value = str | int | list["Value"] | Mapping[str, "Value"]


class Number(str):
    """Written as it is, though YAML takes it for no text."""


def address(value: int) -> Number:
    return Number(f"{value:#x}")


def size(value: int) -> str | int:
    if value < 1024:
        return value
    return address(value) if value % 1024 else SIZE.show(value)


def region(place: AddressRange) -> dict[str, Value]:
    return {"base": address(place.base), "size": size(place.size)}


def extent(place: AddressRange) -> str:
    return f"{SIZE.show(place.size)} at {place.base:#x}"


def first_few(texts: Iterable[str]) -> str:
    found = list(texts)
    return ", ".join(found[:_MOST_LISTED]) + only_if(found[_MOST_LISTED:], ", ...")


def _flow(value: Value) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {_flow(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    return value if isinstance(value, str) and _is_bare(value) else json.dumps(value)


def _is_bare(text: str) -> bool:
    is_word = re.fullmatch(r"[A-Za-z][\w.-]*|[\d.]+([KMG]iB|[kM]?Hz|u?s|%)", text, re.ASCII)
    is_special = re.fullmatch(r"y|n|yes|no|on|off|true|false|null", text, re.IGNORECASE)
    return isinstance(text, Number) or bool(is_word and not is_special)


def comment(text: str, indent: str = "") -> list[str]:
    lead = f"{indent}# "
    return textwrap.wrap(
        text, _WIDTH, initial_indent=lead, subsequent_indent=lead, break_on_hyphens=False
    )


class YamlWriter:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.undecided: list[tuple[str, ...]] = []
        """The path to each marker."""
        self.unsupported: list[str] = []
        """What the hardware has or lacks that no decision can mend."""
        self.limits: list[str] = []
        """What the board does without."""
        self._path: list[str] = []

    @property
    def _indent(self) -> str:
        return _INDENT * len(self._path)

    def note(self, text: str) -> None:
        self.lines += comment(text, self._indent)

    def gap(self) -> None:
        self.lines.append("")

    def put(self, key: str, value: Value, note: str = "") -> None:
        self.note(note)
        head = f"{self._indent}{_flow(key)}:"
        if len(line := f"{head} {_flow(value)}") <= _WIDTH or isinstance(value, str | int):
            self.lines.append(line)
        elif isinstance(value, list):
            self.lines += [head, *(f"{self._indent}{_INDENT}- {_flow(each)}" for each in value)]
        else:
            with self.section(key):
                for inner, each in value.items():
                    self.put(inner, each)
            return
        if value == TODO:
            self.undecided.append((*self._path, key))
        elif isinstance(value, Mapping):
            self.undecided += ((*self._path, key, k) for k, each in value.items() if each == TODO)

    @contextmanager
    def section(self, key: str, note: str = "") -> Iterator[None]:
        self.note(note)
        self.lines.append(f"{self._indent}{_flow(key)}:")
        self._path.append(key)
        before = len(self.lines)
        yield
        self._path.pop()
        if len(self.lines) == before:
            self.lines[-1] += " {}"
