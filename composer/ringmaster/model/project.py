"""A description with its board, and where each value came from."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from ringmaster.diagnostics import Diagnostic, Label, has_errors, suggest, visible
from ringmaster.errors import Rejected, UsageError
from ringmaster.load.binaries import Program, read_binary
from ringmaster.load.copies import read_copy
from ringmaster.load.document import read_tolerantly
from ringmaster.load.faults import NOTHING_TO_REMOVE, WRONG_TYPE
from ringmaster.load.includes import Description, path_named_by
from ringmaster.load.node import Key, Node
from ringmaster.load.sources import SourceTree, read_source_tree
from ringmaster.model.board import Board
from ringmaster.model.faults import UNKNOWN_BOARD
from ringmaster.model.fields import Format, Unknown, where_known
from ringmaster.model.linux_side import normal_path
from ringmaster.model.system import BASE, System, Variant
from ringmaster.model.validate import Validator, only_format_faults
from ringmaster.output import File
from ringmaster.resources import DATA

MAX_VARIANTS = 200


@dataclass(frozen=True)
class Project:
    path: Path
    system: System
    board: Board
    system_tree: Node
    board_tree: Node
    _sources: dict[Path, SourceTree] = field(default_factory=dict, compare=False, repr=False)
    _copies: dict[Path, dict[str, File]] = field(default_factory=dict, compare=False, repr=False)
    variant: str = BASE
    _binaries: dict[Path, Program] = field(default_factory=dict, compare=False, repr=False)

    @property
    def board_is_built_in(self) -> bool:
        return self.board_tree.span.file.parent == DATA / "boards"

    @property
    def board_name(self) -> str:
        with where_known:
            return self.board.name
        return "the board"

    def own_label(self, *path: Key, text: str = "") -> Label:
        """Points at a value or, if that comes through an alias, at the entry that uses it."""
        value, entry = self.system_tree.label(*path), self.system_tree.key_label(*path[:-1])
        is_borrowed = value.span.file == entry.span.file and value.span.line < entry.span.line
        return Label((entry if is_borrowed else value).span, text)

    def board_labels(self, *path: Key, text: str = "") -> list[Label]:
        """The place in the board file, unless that is built in, and so not the user's to edit."""
        return [] if self.board_is_built_in else [self.board_tree.label(*path, text=text)]

    def source_folder(self, enclave: str) -> Path:
        return self.path_at("enclaves", enclave, "source")

    def sources(self, enclave: str) -> SourceTree:
        """Read once, so that what is built is what was checked."""
        folder = self.source_folder(enclave)
        if folder not in self._sources:
            self._sources[folder] = read_source_tree(folder)
        return self._sources[folder]

    def binary(self, enclave: str) -> Program:
        """Read once, as sources are."""
        if (path := self.path_at("enclaves", enclave, "binary")) not in self._binaries:
            self._binaries[path] = read_binary(path)
        return self._binaries[path]

    def path_at(self, *place: Key) -> Path:
        return path_named_by(self.system_tree.find(*place))

    def copy(self, *place: Key) -> dict[str, File]:
        """The files that the path at that place of the description names, read once."""
        if (path := self.path_at(*place)) not in self._copies:
            self._copies[path] = read_copy(path)
        return self._copies[path]

    def image_files(self, destination: str) -> dict[str, File]:
        """One entry of `linux.files`, by the paths in the image. A last `/` means "into"."""
        place = ("linux", "files", destination)
        own_name = self.path_at(*place).name * destination.endswith("/")
        return {
            normal_path(f"{destination}/{name or own_name}"): file
            for name, file in self.copy(*place).items()
        }

    def layer_name(self, index: int) -> str:
        """The name of its copy, in characters that BitBake takes as text."""
        return slug(Path(os.path.realpath(self.path_at("linux", "layers", index))).name)


class Draft(NamedTuple):
    """A project that may have unknown values, and the faults that made them so."""

    project: Project
    faults: list[Diagnostic]
    included_at: dict[Path, Label]


def load_project(path: Path) -> Project:
    draft = load_draft(path)
    if has_errors(draft.faults):
        raise Rejected(only_format_faults(draft.faults))
    return draft.project


def load_draft(path: Path, unneeded: Collection[str] = ()) -> Draft:
    description = Description(path)
    return _draft(path, description, description.tree, description.faults, unneeded)


def load_variants(
    path: Path, unneeded: Collection[str] = (), only: str | None = None
) -> dict[str, Draft]:
    """The base, then each variant. Or, with `only`, that one."""
    description = Description(path)
    base = _draft(path, description, description.tree, description.faults, unneeded)
    names = variant_names(base.project.system)
    if only is not None and only not in names:
        if has_errors(base.faults):
            return {BASE: base}  # which may be why
        raise no_such_variant(path, only, names)
    drafts = {}
    for name in [only] if only else names[: MAX_VARIANTS + 1]:
        if name == BASE:
            drafts[name] = base
            continue
        tree, faults = description.with_variant(name, Variant.model_fields)
        draft = _draft(path, description, tree, faults, unneeded)
        read = {key: getattr(base.project, key) for key in ("_sources", "_copies", "_binaries")}
        drafts[name] = draft._replace(project=replace(draft.project, variant=name, **read))
    return drafts


def no_such_variant(path: Path, name: str, known: Collection[str]) -> UsageError:
    return UsageError(visible(f"{path} has no variant `{name}`"), visible(suggest(name, known)))


def variant_names(system: System) -> list[str]:
    with where_known:
        return list(dict.fromkeys([BASE, *system.variants]))
    return [BASE]


def _draft(
    path: Path,
    description: Description,
    tree: Node,
    faults: list[Diagnostic],
    unneeded: Collection[str],
) -> Draft:
    faults = list(faults)
    if tree.child("gic") and tree.child("cores") and not tree.child("board"):
        remedy = "to check it, give its path as the `board` of a description"
        faults.append(WRONG_TYPE("this is a board file", Label(tree.span), help=remedy))
        tree, description.is_complete = Node({}, tree.span), False
    validator = Validator(description.is_complete, unneeded)
    system = validator.section(System, tree)
    if not validator.is_complete:
        faults = [each for each in faults if each.rule != NOTHING_TO_REMOVE.name]
    # The including file's `format` wins the merge, but each file is written in its own.
    for document in description.documents[:-1]:
        if (version := document.child("format")) and version.value is not None:
            with where_known:
                validator.value(Format, version, "format")
    faults += validator.faults

    board, board_tree = Board.partly_known({}, Board.model_fields), Node({}, tree.span)
    with where_known:
        board_tree = _read_board(system.board, tree.find("board"), faults)
        validator = Validator()
        board = validator.section(Board, board_tree)
        faults += validator.faults
    return Draft(Project(path, system, board, tree, board_tree), faults, description.included_at)


def slug(name: str) -> str:
    """A name as it appears in file, unit and recipe names."""
    return re.sub(r"[^a-z0-9]", "-", name.lower())


def is_board_path(board: str) -> bool:
    """If not, it is the name of a built-in board."""
    return "/" in board or "." in board


def built_in_boards() -> dict[str, Path]:
    return dict(sorted((path.stem, path) for path in (DATA / "boards").glob("*.yaml")))


def _read_board(name: str, reference: Node, faults: list[Diagnostic]) -> Node:
    built_in = built_in_boards()
    if name not in built_in and not is_board_path(name):
        remedy = f"{suggest(name, built_in)} (or give the path of a board file)"
        message = f"there is no built-in board `{name}`"
        faults.append(UNKNOWN_BOARD(message, reference.label(), help=remedy))
        raise Unknown("board")
    path = built_in.get(name) or path_named_by(reference)
    if not (tree := read_tolerantly(path, reference.label(), faults)):
        raise Unknown("board")
    return tree
