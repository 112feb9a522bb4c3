"""A description with its board, and the place that each value came from."""

import functools
import os
from dataclasses import dataclass
from pathlib import Path

from ringmaster.base.diagnostics import Label
from ringmaster.base.output import File
from ringmaster.base.resources import DATA
from ringmaster.base.text import only_if, slug
from ringmaster.model.board import Board
from ringmaster.model.linux_side import normal_path
from ringmaster.model.system import System
from ringmaster.model.unknown import known
from ringmaster.project import cargo
from ringmaster.project.binaries import Program, read_binary
from ringmaster.project.copies import read_copy
from ringmaster.project.sources import Selection, SourceTree, read_source_tree
from ringmaster.syntax.includes import path_named_by
from ringmaster.syntax.node import Key, Node


def _read_sources(selection: Selection) -> SourceTree:
    is_rust = os.path.lexists(selection.folder / cargo.MANIFEST)
    return cargo.read_package(selection) if is_rust else read_source_tree(selection)


class FileReader:
    """Reads each path once for all variants, so that what is built is what was checked."""

    def __init__(self) -> None:
        self.sources = functools.cache(_read_sources)
        self.binary = functools.cache(read_binary)
        self.copy = functools.cache(read_copy)


@dataclass(frozen=True)
class Project:
    path: Path
    variant: str
    system: System
    board: Board
    system_tree: Node
    board_tree: Node
    reader: FileReader

    @property
    def board_is_built_in(self) -> bool:
        return self.board_tree.span.file.parent == DATA / "boards"

    @property
    def board_name(self) -> str:
        return known(lambda: self.board.name) or "the board"

    def own_label(self, *path: Key, text: str = "") -> Label:
        """Points at a value or, if that comes through an alias, at the entry that uses it."""
        value, entry = self.system_tree.label(*path), self.system_tree.key_label(*path[:-1])
        is_borrowed = value.span.file == entry.span.file and value.span.line < entry.span.line
        return Label((entry if is_borrowed else value).span, text)

    def board_labels(self, *path: Key, text: str = "") -> list[Label]:
        """The place in the board file, unless that is built in, and so not the user's to edit."""
        return [] if self.board_is_built_in else [self.board_tree.label(*path, text=text)]

    def path_at(self, *place: Key) -> Path:
        return path_named_by(self.system_tree.find(*place))

    def sources(self, enclave: str) -> SourceTree:
        given, folder = self.system.enclaves[enclave], self.path_at("enclaves", enclave, "source")
        exclude, flags = (given.if_known(key) or () for key in ("exclude", "cflags"))
        return self.reader.sources(Selection(folder, self.include_paths(enclave), exclude, flags))

    def service_sources(self, service: str) -> SourceTree:
        return self.reader.sources(Selection(self.path_at("linux", "services", service, "source")))

    def include_paths(self, enclave: str) -> tuple[Path, ...]:
        count = len(self.system.enclaves[enclave].if_known("include_paths") or ())
        return tuple(self.path_at("enclaves", enclave, "include_paths", n) for n in range(count))

    def binary(self, enclave: str) -> Program:
        return self.reader.binary(self.path_at("enclaves", enclave, "binary"))

    def layer_files(self, index: int) -> dict[str, File]:
        return self.reader.copy(self.path_at("linux", "layers", index))

    def layer_name(self, index: int) -> str:
        """The name of its copy, in characters that BitBake takes as text."""
        return slug(Path(os.path.realpath(self.path_at("linux", "layers", index))).name)

    def image_files(self, destination: str) -> dict[str, File]:
        """One entry of `linux.files`, by the paths in the image. A last `/` means "into"."""
        path = self.path_at("linux", "files", destination)
        own_name = only_if(destination.endswith("/"), path.name)
        return {
            normal_path(f"{destination}/{name or own_name}"): file
            for name, file in self.reader.copy(path).items()
        }
