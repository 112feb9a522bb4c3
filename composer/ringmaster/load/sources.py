"""Which files make up an enclave's program."""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from ringmaster.output import MANIFEST

_COMPILED = (".c", ".S")
_INCLUDED = (".h", ".inc", ".inl", ".def")
_INCLUDE = re.compile(rb'^(?:\xef\xbb\xbf)?[ \t]*#[ \t]*include[ \t]*(["<])([^">\0\n]+)[">]', re.M)
_MAX_CLIMB = 16


class BadSource(Exception):
    def __init__(self, rule: str, message: str, remedy: str) -> None:
        super().__init__(message)
        self.rule, self.remedy = rule, remedy


@dataclass(frozen=True)
class SourceTree:
    """A copy of a program that builds anywhere: `root` is its folder among the files' names."""

    root: str
    files: dict[str, bytes]


def read_source_tree(folder: Path) -> SourceTree:
    """The folder's sources, and whatever they name in `#include`, even outside it."""
    # Unlike Path.is_dir, this doesn't raise on a name that is too long.
    if not os.path.isdir(folder):  # noqa: PTH112
        remedy = "name a folder of C files, relative to this file"
        raise BadSource("source-missing", f"{folder} is not a folder", remedy)
    try:
        files = _read_with_includes(folder)
    except OSError as error:
        message = f"cannot read {error.filename}: {error.strerror}"
        raise BadSource("source-unreadable", message, "mend it, or remove it") from None
    root = "/".join(["_"] * max(map(_climb, files)) + ["_source"])
    return SourceTree(root, {posixpath.normpath(f"{root}/{n}"): files[n] for n in sorted(files)})


def _read_with_includes(folder: Path) -> dict[str, bytes]:
    paths = {path.relative_to(folder).as_posix(): path for path in _sources_in(folder)}
    if not any(name.endswith(_COMPILED) for name in paths):
        remedy = "add a .c file with a `main` function"
        raise BadSource("source-empty", f"{folder} has no C file", remedy)
    files: dict[str, bytes] = {}
    pending = list(paths)
    while pending:
        name = pending.pop()
        files[name] = paths[name].read_bytes()
        for found, path in _included_by(name, paths[name], files[name], folder):
            if found not in paths:
                paths[found] = path
                pending.append(found)
            elif not path.samefile(paths[found]):
                raise BadSource(
                    "include-ambiguous",
                    f"through a link, {paths[name]} includes {os.path.realpath(path)}, "
                    f"whose copy would take the place of {paths[found]}",
                    "rename one of them, or link the folder above instead",
                )
    return files


def _sources_in(folder: Path) -> Iterator[Path]:
    """Hidden files and our own outputs are passed over."""
    visited: set[str] = set()
    for parent, folders, names in os.walk(folder, onerror=_raise, followlinks=True):
        real = os.path.realpath(parent)
        if MANIFEST in names or real in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if name.endswith(_COMPILED + _INCLUDED) and not name.startswith("."):
                yield Path(parent, name)


def _included_by(name: str, path: Path, text: bytes, folder: Path) -> Iterator[tuple[str, Path]]:
    """Each file's name in the copy, and its path. The compiler reports those that don't exist."""
    for quote, encoded in _INCLUDE.findall(text):
        target = os.fsdecode(encoded)
        beside = [(posixpath.dirname(name), path.parent)] if quote == b'"' else []
        for base_name, base in [*beside, ("", folder)]:
            if not (base / target).is_file():
                continue
            found = posixpath.normpath(posixpath.join(base_name, target))
            if posixpath.isabs(found) or _climb(found) > _MAX_CLIMB:
                raise BadSource(
                    "include-outside",
                    f"{path} includes {target}, which no other machine would find",
                    "use a short relative path, or a link in the enclave's folder",
                )
            yield found, base / target
            break


def _raise(error: OSError) -> NoReturn:
    raise error


def _climb(name: str) -> int:
    return name.split("/").count("..")
