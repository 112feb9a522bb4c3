"""A description with its board, and where each value came from."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from ringmaster.diagnostics import Diagnostic, suggest
from ringmaster.errors import Rejected
from ringmaster.load.document import read_document
from ringmaster.load.includes import load_with_includes, path_named_by
from ringmaster.load.node import Node
from ringmaster.load.sources import SourceTree, read_source_tree
from ringmaster.model.board import Board
from ringmaster.model.system import System
from ringmaster.model.validate import validate
from ringmaster.resources import DATA


@dataclass(frozen=True)
class Project:
    path: Path
    system: System
    board: Board
    system_tree: Node
    board_tree: Node
    _sources: dict[Path, SourceTree] = field(default_factory=dict, compare=False, repr=False)

    def source_folder(self, enclave: str) -> Path:
        return path_named_by(self.system_tree.find("enclaves", enclave, "source"))

    def sources(self, enclave: str) -> SourceTree:
        """Read once, so that what is built is what was checked."""
        folder = self.source_folder(enclave)
        if folder not in self._sources:
            self._sources[folder] = read_source_tree(folder)
        return self._sources[folder]


def load_project(path: Path) -> Project:
    system_tree = load_with_includes(path)
    system = validate(System, system_tree)
    board_tree = _read_board(system_tree.find("board"))
    return Project(path, system, validate(Board, board_tree), system_tree, board_tree)


def slug(name: str) -> str:
    """A name as it appears in file, unit and recipe names."""
    return re.sub(r"[^a-z0-9]", "-", name.lower())


def _read_board(reference: Node) -> Node:
    name = str(reference.value)
    built_in = {path.stem: path for path in (DATA / "boards").glob("*.yaml")}
    if name in built_in:
        return read_document(built_in[name])
    if "/" in name or "." in name:
        return read_document(path_named_by(reference), reference.label())
    remedy = f"{suggest(name, built_in)} (or give the path of a board file)"
    message = f"there is no built-in board `{name}`"
    raise Rejected([Diagnostic("unknown-board", message, remedy, reference.label())])
