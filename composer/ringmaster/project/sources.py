"""Which files make up an enclave's program."""

import os
import posixpath
import re
import stat
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path
from typing import NamedTuple, NoReturn

from ringmaster.base.crates import CargoPackage, Crate
from ringmaster.base.diagnostics import BadInput, Rule
from ringmaster.base.resources import MANIFEST
from ringmaster.base.text import MOST_CANDIDATES, nearest, only_if
from ringmaster.platform.languages import LANGUAGES

_COMPILED = tuple(ending for each in LANGUAGES for ending in each.compiled)
_INCLUDED = tuple(ending for each in LANGUAGES for ending in each.included)
_INCLUDE = re.compile(rb'^(?:\xef\xbb\xbf)?[ \t]*#[ \t]*include[ \t]*(["<])([^">\0\n]+)[">]', re.M)
_PROBED = re.compile(rb'__has_include[ \t]*\([ \t]*(["<])([^">\0\n]+)[">]')
# In assembly, or in a C string. The assembler looks in the enclave's folder, not beside the file.
_ASSEMBLER_INCLUDE = re.compile(rb'\.(?:incbin|include)(?:[ \t]|\\t)+\\?()"([^"\\\0\n]+)\\?"')
# A header that a macro names, for `#include MACRO`. Only a header, since other text is not ours.
_HEADER = r'(["<])((?<=<)\w[^">\0\n]*|\w[^">\0\n]*\.(?:h|hh|hpp|hxx))[">]'
_DEFINED = re.compile(rb"^[ \t]*#[ \t]*define[ \t]+\w+[ \t]+" + _HEADER.encode(), re.M)
_IN_A_FLAG = re.compile(rf"-D\w+={_HEADER}|-include(.+)")
_MAX_CLIMB = 16

SOURCE_MISSING = Rule(
    "source-missing",
    "An enclave's `source`, or one of its `include_paths`, is not a folder.",
    "Every source file in and below the folder is compiled, so it names no single file.",
    "name a folder of source files, relative to this file",
    "enclaves:\n  a: {source: nowhere}",
)
SOURCE_EMPTY = Rule(
    "source-empty",
    "An enclave's folder has nothing to compile.",
    "Hidden files, and folders that Ringmaster has written, don't count.",
    "add a .c or .cpp file with a `main` function or, for Rust, name the folder of Cargo.toml",
)
SOURCE_UNREADABLE = Rule(
    "source-unreadable",
    "A file of an enclave's program can't be read.",
    "The sources are copied into the output. The usual cause is a broken link.",
    "repair it, or remove it",
)
INCLUDE_OUTSIDE = Rule(
    "include-outside",
    "An `#include`, or an entry of `include_paths`, has a path that only this machine knows.",
    "The output must build on any machine, so it holds no absolute path.",
    "use a short relative path, or a link in the enclave's folder",
)
INCLUDE_AMBIGUOUS = Rule(
    "include-ambiguous",
    "Two files of a program would have one name in its copy.",
    "The copy has no links, so `../` from a linked folder leads somewhere else in it.",
    "rename one of them, or link the folder above instead",
)


@dataclass(frozen=True)
class SourceTree:
    """A copy of a program that builds anywhere: `root` is its folder among the files' names."""

    root: str
    files: dict[str, bytes]
    compiled: tuple[str, ...] = ()
    """This and the rest are relative to `root`."""
    only_included: tuple[str, ...] = ()
    """Files in `root` that would otherwise be compiled."""
    searched: tuple[str, ...] = ()
    unused_patterns: tuple[str, ...] = ()
    package: CargoPackage | None = None

    @property
    def used_crates(self) -> tuple[Crate, ...]:
        return self.package.used_crates if self.package else ()


class Selection(NamedTuple):
    """The keys that decide which files a program has."""

    folder: Path
    include_paths: tuple[Path, ...] = ()
    exclude: tuple[str, ...] = ()
    cflags: tuple[str, ...] = ()


def read_source_tree(selection: Selection) -> SourceTree:
    """The folder's sources, and whatever they name in `#include` or `.incbin`, even outside it."""
    folder, used = selection.folder, set[str]()
    _require_folder(folder, SOURCE_MISSING.remedy)
    searched = {search_name(folder, path): path for path in selection.include_paths}
    try:
        paths = dict(_sources_in(selection, used))
        compiled = sorted(name for name in paths if name.endswith(_COMPILED))
        if not compiled:
            remedy = only_if(used, "take one out of `exclude`")
            raise BadInput(SOURCE_EMPTY, f"{folder} has no C file or C++ file to compile", remedy)
        files = _read_with_includes(paths, {"": folder} | searched, selection.cflags)
    except OSError as error:
        message = f"cannot read {error.filename}: {error.strerror}"
        raise BadInput(SOURCE_UNREADABLE, message) from None
    root = "/".join(["_"] * max(map(_climb, files)) + ["_source"])
    others = sorted(files.keys() - compiled)
    return SourceTree(
        root,
        {posixpath.normpath(f"{root}/{name}"): files[name] for name in sorted(files)},
        tuple(compiled),
        tuple(name for name in others if name.endswith(_COMPILED) and not _climb(name)),
        tuple(searched),
        tuple(pattern for pattern in selection.exclude if pattern not in used),
    )


def named_headers(tree: SourceTree, cflags: Iterable[str]) -> set[str]:
    """All that the program might include, its own or not."""
    found = (form.findall(text) for text in tree.files.values() for form in (_INCLUDE, _DEFINED))
    return {os.fsdecode(name) for each in found for _, name in each} | {*_in_flags(cflags)}


def _in_flags(cflags: Iterable[str]) -> Iterator[str]:
    return (flag[2] or flag[3] for flag in map(_IN_A_FLAG.fullmatch, cflags) if flag)


def search_name(folder: Path, include_path: Path) -> str:
    """The way from a program's folder to one of its `include_paths`, which the copy keeps."""
    _require_folder(include_path, "name a folder of headers, relative to this file")
    name = os.path.relpath(include_path, folder)
    climbs_to_the_root = _climb(name) == len(Path(os.path.abspath(folder)).parents)  # noqa: PTH100
    if climbs_to_the_root or _climb(name) > _MAX_CLIMB:
        raise BadInput(INCLUDE_OUTSIDE, f"no other machine would find {include_path}")
    return name


def _require_folder(folder: Path, remedy: str) -> None:
    # Unlike Path.is_dir, this doesn't raise on a name that is too long.
    if not os.path.isdir(folder):  # noqa: PTH112
        raise BadInput(
            SOURCE_MISSING, f"{folder} is not a folder", _where_instead(folder) or remedy
        )


def _where_instead(folder: Path) -> str | None:
    with suppress(OSError, ValueError):
        entries = islice(folder.parent.iterdir(), MOST_CANDIDATES)
        beside = (each.name for each in entries if each.is_dir())
        if not folder.exists() and (close := nearest(folder.name, sorted(beside))):
            return f"did you mean the folder `{close}`?"
    return None


def _read_with_includes(
    paths: dict[str, Path], searched: Mapping[str, Path], cflags: Iterable[str]
) -> dict[str, bytes]:
    for header in _in_flags(cflags):
        paths |= _found(header, searched.items(), "a flag")
    files: dict[str, bytes] = {}
    pending = list(paths)
    while pending:
        name = pending.pop()
        if not stat.S_ISREG(paths[name].stat().st_mode):
            raise BadInput(SOURCE_UNREADABLE, f"{paths[name]} is not an ordinary file")
        files[name] = paths[name].read_bytes()
        for found, path in _included_by(name, paths[name], files[name], searched):
            if found not in paths:
                paths[found] = path
                pending.append(found)
            elif not path.samefile(paths[found]):
                raise BadInput(
                    INCLUDE_AMBIGUOUS,
                    f"through a link, {paths[name]} includes {os.path.realpath(path)}, "
                    f"whose copy would take the place of {paths[found]}",
                )
    return files


def walk(
    folder: Path, each_once: bool, enters_outputs: Collection[Path] = ()
) -> Iterator[tuple[str, list[str], list[str]]]:
    """As os.walk, in order and through links, but never in a circle or into one of our outputs."""
    visited: dict[str, list[str]] = {}
    for parent, folders, names in os.walk(folder, onerror=_raise, followlinks=True):
        earlier = visited.setdefault(os.path.realpath(parent), [])
        is_output = MANIFEST in names and Path(parent) not in enters_outputs
        if is_output or any(each_once or Path(parent).is_relative_to(e) for e in earlier):
            folders.clear()
            continue
        earlier.append(parent)
        folders.sort()
        yield parent, folders, sorted(names)


def _sources_in(selection: Selection, used: set[str]) -> Iterator[tuple[str, Path]]:
    """Hidden files are passed over. `used` gains each pattern that leaves something out."""

    def is_kept(name: Path) -> bool:
        patterns = [each for each in selection.exclude if matches(name.as_posix(), each)]
        used.update(patterns)
        return not patterns and not name.name.startswith(".")

    for parent, folders, names in walk(selection.folder, each_once=True):
        inside = Path(parent).relative_to(selection.folder)
        folders[:] = [name for name in folders if is_kept(inside / name)]
        for name in names:
            if is_kept(inside / name) and name.endswith(_COMPILED + _INCLUDED):
                yield (inside / name).as_posix(), Path(parent, name)


def matches(name: str, pattern: str) -> bool:
    plain = posixpath.normpath(pattern)
    return fnmatchcase(name, plain) or fnmatchcase(name, plain.replace("**/", ""))


def _included_by(
    name: str, path: Path, text: bytes, searched: Mapping[str, Path]
) -> Iterator[tuple[str, Path]]:
    for form in (_INCLUDE, _PROBED, _DEFINED, _ASSEMBLER_INCLUDE):
        for quote, target in form.findall(text):
            beside = [(posixpath.dirname(name), path.parent)] if quote == b'"' else []
            yield from _found(os.fsdecode(target), [*beside, *searched.items()], path).items()


def _found(target: str, folders: Iterable[tuple[str, Path]], includer: object) -> dict[str, Path]:
    """The file's name in the copy, with its path. The compiler reports one that doesn't exist."""
    for base_name, base in folders:
        if (base / target).is_file():
            name = posixpath.normpath(posixpath.join(base_name, target))
            if posixpath.isabs(name) or _climb(name) > _MAX_CLIMB:
                message = f"{includer} includes {target}, which no other machine would find"
                raise BadInput(INCLUDE_OUTSIDE, message)
            return {name: base / target}
    return {}


def _raise(error: OSError) -> NoReturn:
    raise error


def _climb(name: str) -> int:
    return name.split("/").count("..")
