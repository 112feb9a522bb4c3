"""A description and the files that it includes, as one tree."""

import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from ringmaster.diagnostics import Diagnostic, Label, Span, has_errors
from ringmaster.errors import Rejected
from ringmaster.load.document import build, parse
from ringmaster.load.events import Allowance, Source
from ringmaster.load.faults import (
    INCLUDE_CYCLE,
    INPUT_TOO_LARGE,
    MAX_FILES,
    WRONG_TYPE,
)
from ringmaster.load.merging import Merger, VariantMerger
from ringmaster.load.node import NULLS, Node
from ringmaster.load.variants import Overlays

__all__ = ["MAX_FILES", "Description", "load_with_includes", "merge", "path_named_by"]


def load_with_includes(path: Path) -> Node:
    description = Description(path)
    if has_errors(description.faults):
        raise Rejected(description.faults)
    return description.tree


def path_named_by(node: Node) -> Path:
    """A path is relative to the file that names it."""
    return node.span.file.parent / str(node.value)


def merge(base: Node, override: Node) -> Node:
    """Maps merge, and anything else is replaced. A blank under a map adds nothing to it."""
    return Merger().merge(base, override)


class Description:
    """Reads all that it can, so that one file's fault doesn't hide another's."""

    def __init__(self, path: Path) -> None:
        self.faults: list[Diagnostic] = []
        self.is_complete = True
        """If not, a key that seems absent may be in a file that couldn't be read."""
        self.included_at: dict[Path, Label] = {}
        self._sources: list[Source] = []
        self._allowance = Allowance()
        self._places: set[tuple[str, str]] = set()
        # Every file is held against the limits before the slow work starts on any.
        self._read(path, None, {})
        if self._is_too_large():
            self.faults, self._sources = self.faults[-1:], []
        self.documents = list(filter(None, map(self._document, self._sources)))
        """In the order of merging."""
        merger = Merger()
        self._overlays = Overlays()
        self.tree = Node({}, Span(path))
        for index, document in enumerate(self.documents):
            self.documents[index] = self._overlays.take_from(document)
            self.tree = merger.merge(self.tree, self.documents[index])
            self._overlays.forget_removed(self.tree)
        if self.is_complete:
            self.faults += merger.idle_removals()

    def with_variant(self, name: str, keys: Collection[str]) -> tuple[Node, list[Diagnostic]]:
        """The tree once the variant has changed those of its keys, and all faults until then."""
        merger, tree = VariantMerger(), self.tree
        for overlay in self._overlays.by_name.get(name, ()):
            assert isinstance(overlay.value, dict)
            changes = {key: node for key, node in overlay.value.items() if key in keys}
            tree = merger.merge(tree, replace(self.tree, value=changes))
        idle = merger.idle_removals() if self.is_complete else ()
        return tree, [*self.faults, *idle, *merger.warnings]

    def _read(self, path: Path, named_at: Label | None, chain: dict[str, Label | None]) -> None:
        """`chain` has the files being read, each with the entry that included it."""
        real = _real(path)
        if named_at and len(self._places) >= MAX_FILES and _place(path) not in self._places:
            message = f"more than {MAX_FILES} files are included"
            self._skip(INPUT_TOO_LARGE(message, named_at, help="join some of them"))
        elif named_at and real in chain:
            circle = list(chain.values())[list(chain).index(real) + 1 :]
            steps = [Label(step.span, "by way of this") for step in circle if step]
            self.faults.append(INCLUDE_CYCLE(f"{path} ends up including itself", named_at, *steps))
        elif source := self._new_source(path, named_at):
            outline = build(source, [], only="include")
            for entry in (outline and _included_by(outline)) or ():
                if not self._is_too_large():
                    self._read(path_named_by(entry), entry.label(), chain | {real: named_at})
            self._sources.append(source)

    def _is_too_large(self) -> bool:
        return bool(self.faults) and self.faults[-1].rule == INPUT_TOO_LARGE.name

    def _new_source(self, path: Path, named_at: Label | None) -> Source | None:
        """None for a file that has been read: merged again, it would undo what came between."""
        if (place := _place(path)) in self._places:
            return None
        self._places.add(place)
        if named_at:
            self.included_at[path] = Label(named_at.span, "included here")
        source = parse(path, named_at, self._allowance, self.faults)
        self.is_complete &= source is not None
        return source

    def _document(self, source: Source) -> Node | None:
        if not (document := build(source, self.faults)):
            self.is_complete = False
            return None
        if not isinstance(document.value, dict):
            message = "a description is a map of keys and values"
            remedy = "start with `format: 1`; `ringmaster init` writes an example"
            self._skip(WRONG_TYPE(message, document.label(), help=remedy))
            return None
        if _included_by(document) is None:
            at, remedy = document.value.pop("include").label(), "write `include: [base.yaml]`"
            self._skip(WRONG_TYPE("`include` takes a list of paths", at, help=remedy))
        return document

    def _skip(self, fault: Diagnostic) -> None:
        self.faults.append(fault)
        self.is_complete = False


def _included_by(document: Node) -> list[Node] | None:
    """None if `include` is not a list of paths."""
    entries = document.child("include")
    if entries is None or entries.value in (None, *NULLS):
        return []
    if isinstance(entries.value, list) and all(isinstance(e.value, str) for e in entries.value):
        return entries.value
    return None


def _place(path: Path) -> tuple[str, str]:
    """A link to a file is a file of its own, since the paths in it start from the link's folder."""
    return _real(path.parent), path.name


def _real(path: Path) -> str:
    """Reading reports a path that no system call would take."""
    return str(path) if "\0" in str(path) else os.path.realpath(path)
