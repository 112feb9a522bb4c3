"""Which files make up an enclave's program."""

import os
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path

from ringmaster.output import MANIFEST

_SUFFIXES = (".c", ".h")
_QUOTED_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*"([^"\0\n/][^"\0\n]*)"', re.MULTILINE)
_MAX_CLIMB = 16


@dataclass(frozen=True)
class SourceTree:
    """A copy of a program that builds anywhere: `root` is its folder among the files' names."""

    root: str
    files: dict[str, bytes]


def files_in(folder: Path) -> list[Path]:
    """The C files and headers in and below a folder, without hidden files and our own outputs."""
    found: list[Path] = []
    visited: set[str] = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        if MANIFEST in names or real in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        found += (Path(parent, name) for name in sorted(names) if _is_source(name))
    return found


def read_source_tree(folder: Path) -> SourceTree:
    """The folder's files, and whatever they reach with `#include "..."`, even outside it."""
    pending = {path.relative_to(folder).as_posix(): path for path in files_in(folder)}
    files: dict[str, bytes] = {}
    while pending:
        name, path = pending.popitem()
        files[name] = path.read_bytes()
        for match in _QUOTED_INCLUDE.finditer(files[name]):
            target = os.fsdecode(match[1])
            # The compiler looks beside the includer first, then in the enclave's folder.
            for base_name, base in ((posixpath.dirname(name), path.parent), ("", folder)):
                if (base / target).is_file():
                    found = posixpath.normpath(posixpath.join(base_name, target))
                    if found not in files and _climb(found) <= _MAX_CLIMB:
                        pending[found] = base / target
                    break
    root = "/".join(["_"] * max(map(_climb, files), default=0) + ["_source"])
    return SourceTree(root, {posixpath.normpath(f"{root}/{n}"): files[n] for n in sorted(files)})


def _is_source(name: str) -> bool:
    return name.endswith(_SUFFIXES) and not name.startswith(".")


def _climb(name: str) -> int:
    return name.split("/").count("..")
