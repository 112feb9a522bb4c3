"""One YAML file to a tree of nodes.

The tree is built from the parser's events, because PyYAML's own loader guesses types, keeps the
last of a repeated key, and sets no limit on nesting or on what aliases expand to.
"""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, NoReturn

import yaml

from ringmaster.diagnostics import Diagnostic, Label, Span
from ringmaster.errors import Rejected
from ringmaster.load.node import Node

MAX_BYTES = 4 << 20
MAX_DEPTH = 32
MAX_VALUES = 200_000

_LINE_BREAK = re.compile("\r\n|[\r\n\x85\u2028\u2029]")


def read_document(path: Path, named_at: Label | None = None) -> Node:
    at = named_at or Label(Span(path))
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        remedy = "a path is relative to the file that names it"
        _reject("file-unreadable", f"cannot read {path}: {reason}", remedy, at)
    if len(data) > MAX_BYTES:
        _reject("input-too-large", f"{path} is over {MAX_BYTES >> 20}MiB", "split it", at)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        place = Label(_span_after(path, error.object[: error.start]))
        _reject("not-utf8", "this file is not UTF-8 text", "save it as UTF-8", place)
    return _Reader(path, text).read()


def _reject(rule: str, message: str, remedy: str, at: Label) -> NoReturn:
    raise Rejected([Diagnostic(rule, message, remedy, at)])


def _span_after(path: Path, start_of_file: bytes) -> Span:
    lines = _LINE_BREAK.split(start_of_file.decode(errors="replace"))
    return Span(path, len(lines), len(lines[-1]) + 1, source=lines[-1])


class _Anchor(NamedTuple):
    node: Node
    values: int
    height: int


class _Reader:
    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        self._text = text
        self._lines = _LINE_BREAK.split(text)
        self._events = yaml.parse(text, Loader=yaml.CSafeLoader)
        self._anchors: dict[str, _Anchor] = {}
        self._values = 0
        self._deepest = 0
        self._repeats: list[Diagnostic] = []

    def read(self) -> Node:
        try:
            root = self._only_document()
        except yaml.MarkedYAMLError as error:
            raise Rejected([self._syntax_error(error)]) from None
        except yaml.reader.ReaderError as error:
            place = Label(_span_after(self._path, self._text.encode()[: error.position]))
            _reject("yaml-syntax", "YAML forbids this control character", "delete it", place)
        if self._repeats:
            raise Rejected(self._repeats)
        return root

    def _only_document(self) -> Node:
        documents: list[Node] = []
        for event in self._events:
            if not isinstance(event, yaml.NodeEvent):
                continue
            node = self._node(event, 0)
            if node.value is not None:
                documents.append(node)
            if len(documents) > 1:
                remedy = "remove the `---` above, or move this part to a file and `include` it"
                _reject("yaml-syntax", "a second document starts here", remedy, node.label())
        return documents[0] if documents else Node({}, Span(self._path))

    def _span(self, line: int, column: int, length: int = 1) -> Span:
        source = self._lines[line] if line < len(self._lines) else ""
        return Span(self._path, line + 1, column + 1, max(1, length), source)

    def _event_span(self, event: yaml.Event) -> Span:
        start, end = event.start_mark, event.end_mark
        assert start
        assert end
        return self._span(
            start.line, start.column, (end.column - start.column) * (end.line == start.line)
        )

    def _syntax_error(self, error: yaml.MarkedYAMLError) -> Diagnostic:
        mark, opened = error.problem_mark, error.context_mark
        span = self._span(mark.line, mark.column) if mark else Span(self._path)
        if re.match(r" *\t", span.source):
            return Diagnostic(
                "yaml-syntax", "a tab is used as indentation", "indent with spaces", Label(span)
            )
        # YAML reads `key:value` as text, and trips only at the next key.
        for line in range(max(0, span.line - 2), min(span.line, len(self._lines))):
            if glued := re.match(r" *[\w-]+:(?![ \t]|$)", self._lines[line]):
                remedy = "type a plain space here; a no-break space only looks like one"
                at = Label(self._span(line, glued.end()))
                return Diagnostic("yaml-syntax", "a space must follow the colon", remedy, at)
        also = (
            [Label(self._span(opened.line, opened.column), error.context or "")] if opened else []
        )
        return Diagnostic(
            "yaml-syntax",
            f"this is not valid YAML: {error.problem}",
            "check the indentation and brackets, and put quotes around text with `: ` or symbols",
            Label(span),
            tuple(label for label in also if label.span != span),
        )

    def _count(self, values: int, depth: int, span: Span) -> None:
        self._values += values
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            message = f"this is nested more than {MAX_DEPTH} deep"
            _reject("input-too-large", message, "look for an unclosed bracket", Label(span))
        if self._values > MAX_VALUES:
            message = f"this file expands to more than {MAX_VALUES} values"
            _reject("input-too-large", message, "use fewer aliases of aliases", Label(span))

    def _node(self, event: yaml.Event, depth: int) -> Node:
        assert isinstance(event, yaml.NodeEvent)
        span = self._event_span(event)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor), depth, span)
        if (tag := getattr(event, "tag", None)) and not tag.startswith("tag:yaml.org,"):
            remedy = "put quotes around text that starts with `!`"
            _reject("yaml-syntax", f"the tag `{tag}` means nothing here", remedy, Label(span))
        values_before, deepest_before = self._values, self._deepest
        self._deepest = 0
        self._count(1, depth, span)
        if isinstance(event, yaml.ScalarEvent):
            node = Node(event.value if event.value or event.style else None, span)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Node(self._items(depth + 1), span)
        else:
            node = Node(self._entries(self._items(depth + 1)), span)
        if event.anchor:
            size = self._values - values_before
            self._anchors[event.anchor] = _Anchor(node, size, self._deepest - depth)
        self._deepest = max(self._deepest, deepest_before)
        return node

    def _alias(self, name: str, depth: int, span: Span) -> Node:
        if name not in self._anchors:
            remedy = f"define `&{name}` first, or put quotes around text that starts with `*`"
            _reject("yaml-syntax", f"`*{name}` names no finished anchor", remedy, Label(span))
        anchor = self._anchors[name]
        self._count(anchor.values, depth + anchor.height, span)
        return anchor.node

    def _items(self, depth: int) -> list[Node]:
        items = []
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            items.append(self._node(event, depth))
        return items

    def _entries(self, items: list[Node]) -> dict[str, Node]:
        own: dict[str, Node] = {}
        for key, value in zip(items[::2], items[1::2], strict=True):
            if not isinstance(key.value, str):
                _reject("wrong-type", "a key must be text", "write `key: value`", key.label())
            if first := own.get(key.value):
                self._repeats.append(
                    Diagnostic(
                        "repeated-key",
                        f"`{key.value}` is given twice",
                        "keep one of them",
                        Label(key.span, "again here"),
                        (first.key_label(text="first here"),),
                    )
                )
            else:
                own[key.value] = replace(value, key_span=key.span)
        return _inherited(own.pop("<<")) | own if "<<" in own else own


def _inherited(merge: Node) -> dict[str, Node]:
    entries: dict[str, Node] = {}
    for source in reversed(merge.value) if isinstance(merge.value, list) else [merge]:
        if not isinstance(source.value, dict):
            _reject("wrong-type", "`<<` takes maps", "write `<<: *anchor`", merge.key_label())
        entries |= source.value
    return entries
