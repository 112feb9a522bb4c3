"""A description and the files that it includes, as one tree."""

from dataclasses import replace
from pathlib import Path

from ringmaster.diagnostics import Diagnostic, Label
from ringmaster.errors import Rejected
from ringmaster.load.document import read_document
from ringmaster.load.node import Node

MAX_FILES = 100


def load_with_includes(path: Path) -> Node:
    return _Includer().load(path, None, ())


def path_named_by(node: Node) -> Path:
    """A path is relative to the file that names it."""
    return node.span.file.parent / str(node.value)


def merge(base: Node, override: Node) -> Node:
    """Maps merge, and anything else is replaced. A blank under a map adds nothing to it."""
    if not isinstance(base.value, dict):
        return override
    if override.value is None:
        return base
    if not isinstance(override.value, dict):
        return override
    merged = dict(base.value)
    for key, node in override.value.items():
        merged[key] = merge(merged[key], node) if key in merged else node
    return replace(override, value=merged)


class _Includer:
    def __init__(self) -> None:
        self._files_read = 0

    def load(self, path: Path, named_at: Label | None, chain: tuple[Path, ...]) -> Node:
        document = read_document(path, named_at)
        self._files_read += 1
        if named_at and path.resolve() in chain:
            message = f"{path} ends up including itself"
            raise Rejected([Diagnostic("include-cycle", message, "remove this entry", named_at)])
        if named_at and self._files_read > MAX_FILES:
            message = f"more than {MAX_FILES} files are included"
            raise Rejected([Diagnostic("input-too-large", message, "join some of them", named_at)])
        if not isinstance(document.value, dict):
            message = "a description is a map of keys and values"
            remedy = "start with `format: 1`; `ringmaster init` writes an example"
            raise Rejected([Diagnostic("wrong-type", message, remedy, document.label())])

        tree = Node({}, document.span)
        for entry in _included_by(document):
            included = self.load(path_named_by(entry), entry.label(), (*chain, path.resolve()))
            tree = merge(tree, included)
        return merge(tree, document)


def _included_by(document: Node) -> list[Node]:
    entries = document.child("include")
    if entries is None or entries.value is None:
        return []
    if isinstance(entries.value, list) and all(isinstance(e.value, str) for e in entries.value):
        return entries.value
    message = "`include` takes a list of paths"
    remedy = "write `include: [base.yaml]`"
    raise Rejected([Diagnostic("wrong-type", message, remedy, entries.label())])
