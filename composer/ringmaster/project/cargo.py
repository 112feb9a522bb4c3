"""Which files make up a Rust program: its package, its workspace and their path dependencies."""

import glob
import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path

from ringmaster.base.crates import CargoPackage
from ringmaster.base.diagnostics import BadInput
from ringmaster.base.text import listed, only_if
from ringmaster.project.cargo_lock import (
    CARGO_LOCK_STALE,
    CARGO_UNUSABLE,
    CRATE_UNPINNED,
    LockedCrates,
    Table,
    locked_crates,
    parse_toml,
)
from ringmaster.project.copies import CACHE_MARK, MAX_COPY_BYTES, refuse_private_key
from ringmaster.project.sources import (
    INCLUDE_OUTSIDE,
    SOURCE_UNREADABLE,
    Selection,
    SourceTree,
    matches,
    walk,
)

MANIFEST, LOCK = "Cargo.toml", "Cargo.lock"

_TOP = "tree"
_NAMED_FILE = re.compile(rb'(?:include(?:_str|_bytes)?!\s*\(|#\[path\s*=)\s*"([^"\\\0\n]+)"')
_DEPENDENCY_TABLES = ("dependencies", "build-dependencies", "dev-dependencies")


def read_package(selection: Selection) -> SourceTree:
    """The copy keeps the folders' names, since manifests refer to each other by those."""
    try:
        return _Reader(selection).source_tree()
    except BadInput:
        raise
    except OSError as error:
        message = f"cannot read {error.filename}: {error.strerror}"
        raise BadInput(SOURCE_UNREADABLE, message) from None
    except (AttributeError, KeyError, TypeError, ValueError):
        message = f"a manifest or the lock file of {selection.folder} is not as Cargo needs it"
        raise BadInput(CARGO_UNUSABLE, message) from None


class _Reader:
    def __init__(self, selection: Selection) -> None:
        self._selection, self._folder = selection, selection.folder.resolve()
        self._files: dict[Path, bytes] = {}
        self._room = MAX_COPY_BYTES
        self._used_patterns: set[str] = set()

    def source_tree(self) -> SourceTree:
        manifest = self._manifest(self._folder)
        if "package" not in manifest:
            message = f"{self._shown(self._folder / MANIFEST)} has no [package]"
            raise BadInput(CARGO_UNUSABLE, message, "name the folder of one of its members")
        workspace = self._workspace_of(self._folder)
        folders = list(dict.fromkeys((self._folder, workspace, *self._members(workspace))))
        from_registry: set[str] = set()
        for folder in folders:
            self._read_folder(folder)
            is_member = self._workspace_of(folder) == workspace
            for name, path in self._dependencies(folder, is_member):
                if path and path not in folders:
                    folders.append(path)
                elif not path and is_member:
                    from_registry.add(name)
        crates = self._crates(workspace, manifest["package"]["name"], from_registry)
        binary, main = self._binary(manifest)
        top = os.path.commonpath([path.parent for path in self._files])

        def name_of(path: Path) -> str:
            return Path(_TOP, path.relative_to(top)).as_posix()

        is_no_std = bool(re.search(rb"#!\[[^]]*\bno_std\b", self._files.get(main, b"")))
        unused = (each for each in self._selection.exclude if each not in self._used_patterns)
        return SourceTree(
            name_of(self._folder),
            {name_of(path): self._files[path] for path in sorted(self._files)},
            unused_patterns=tuple(unused),
            package=CargoPackage(binary, name_of(workspace), is_no_std, *crates),
        )

    def _shown(self, path: Path) -> Path:
        """As the description leads to it."""
        return _lexical(self._selection.folder, os.path.relpath(path, self._folder))

    def _manifest(self, folder: Path) -> Table:
        return parse_toml((folder / MANIFEST).read_bytes(), self._shown(folder / MANIFEST))

    def _workspace_of(self, folder: Path) -> Path:
        """Its root, as Cargo finds it. A package that is in none is its own."""
        if named := self._manifest(folder).get("package", {}).get("workspace"):
            return _lexical(folder, named)
        for root in (each for each in (folder, *folder.parents) if (each / MANIFEST).is_file()):
            if (table := self._manifest(root).get("workspace")) is not None:
                left_out = any(folder.is_relative_to(root / e) for e in table.get("exclude", []))
                if not left_out or folder in self._members(root):
                    return root
        return folder

    def _members(self, root: Path) -> list[Path]:
        patterns = self._manifest(root).get("workspace", {}).get("members", [])
        found = (name for each in patterns for name in glob.glob(each, root_dir=root))  # noqa: PTH207
        return sorted(_lexical(root, name) for name in found if (root / name / MANIFEST).is_file())

    def _dependencies(self, folder: Path, is_member: bool) -> Iterator[tuple[str, Path | None]]:
        """Each crate's name, with its folder unless it comes from the registry."""
        manifest, root = self._manifest(folder), self._workspace_of(folder)
        self._read(root / MANIFEST)
        inherited = self._manifest(root).get("workspace", {}).get("dependencies", {})
        keys = _DEPENDENCY_TABLES if is_member else _DEPENDENCY_TABLES[:-1]
        tables = [
            table
            for part in (manifest, *manifest.get("target", {}).values())
            for key, table in part.items()
            if key.replace("_", "-") in keys
        ]
        patches = list(manifest.get("patch", {}).values()) if is_member else []
        for name, entry in (item for table in (*tables, *patches) for item in table.items()):
            base = folder
            if isinstance(entry, dict) and entry.get("workspace"):
                base, entry = root, inherited[name]
            given = entry if isinstance(entry, dict) else {}
            said = f"{self._shown(base / MANIFEST)} takes `{name}` from"
            if "path" not in given and "git" in given and is_member:
                raise BadInput(CRATE_UNPINNED, f"{said} Git")
            path = _lexical(base, given["path"]) if "path" in given else None
            if path and Path(given["path"]).is_absolute():
                message = f"{said} {path}, which no other machine would find"
                raise BadInput(INCLUDE_OUTSIDE, message, "use a relative path")
            if path and not (path / MANIFEST).is_file():
                ours = f"write it with `ringmaster crate {self._shown(path)}`"
                message = f"{said} {self._shown(path)}, which has no {MANIFEST}"
                raise BadInput(CARGO_UNUSABLE, message, only_if(name == "ringmaster", ours))
            yield given.get("package", name), path

    def _read_folder(self, folder: Path) -> None:
        """A build script or a macro may read any of a package's files."""
        self._read(folder / MANIFEST)
        if "package" not in self._manifest(folder):
            return
        for parent, folders, names in walk(folder, each_once=False, enters_outputs=(folder,)):
            here = Path(parent)
            if here != folder and (CACHE_MARK in names or MANIFEST in names):
                folders.clear()
                continue
            folders[:] = [name for name in folders if self._is_kept(here / name, folder)]
            for path in (here / name for name in names if self._is_kept(here / name, folder)):
                self._read(path)

    def _is_kept(self, path: Path, package: Path) -> bool:
        name = os.path.relpath(path, self._folder)
        patterns = [each for each in self._selection.exclude if matches(name, each)]
        self._used_patterns.update(patterns)
        secrets = os.environ.get("RINGMASTER_SECRETS")
        return not (
            patterns
            or path.name.startswith(".")
            or path.suffix == ".lock"  # ours changes during a build, and Cargo's is read apart
            or path == package / "target"
            or (secrets and os.path.realpath(path) == os.path.realpath(secrets))
        )

    def _read(self, path: Path) -> None:
        if path in self._files:
            return
        status, shown = path.stat(), self._shown(path)
        if not stat.S_ISREG(status.st_mode):
            raise BadInput(SOURCE_UNREADABLE, f"{shown} is not an ordinary file")
        self._room -= status.st_size
        if self._room < 0:
            message = f"with {shown}, the program has more than {MAX_COPY_BYTES >> 20}MiB"
            raise BadInput(SOURCE_UNREADABLE, message, "leave out large files with `exclude`")
        self._files[path] = data = path.read_bytes()
        if path.suffix != ".rs":
            refuse_private_key(shown, data)
            return
        for name in map(os.fsdecode, _NAMED_FILE.findall(data)):
            if (named := _lexical(path.parent, name)).is_file():
                if Path(name).is_absolute():
                    message = f"{shown} includes {name}, which no other machine would find"
                    raise BadInput(INCLUDE_OUTSIDE, message)
                self._read(named)

    def _crates(self, workspace: Path, package: str, needed: set[str]) -> LockedCrates:
        if (lock := workspace / LOCK).exists():
            self._read(lock)
            return locked_crates(self._files[lock], self._shown(lock), package, needed)
        if needed:
            message = f"`{package}` uses `{min(needed)}`, and there is no {self._shown(lock)}"
            raise BadInput(CARGO_LOCK_STALE, message)
        return LockedCrates((), ())

    def _binary(self, manifest: Table) -> tuple[str, Path]:
        """Its name and its main file, by Cargo's conventions."""
        package, source = manifest["package"], self._folder / "src"
        usual = {package["name"]: source / "main.rs"}
        usual |= {path.stem: path for path in source.glob("bin/*.rs")}
        usual |= {path.parent.name: path for path in source.glob("bin/*/main.rs")}
        found = {
            each["name"]: _lexical(self._folder, each["path"])
            if "path" in each
            else usual.get(each["name"], source / "main.rs")
            for each in manifest.get("bin", [])
        }
        if package.get("autobins", True):
            others = {name: path for name, path in usual.items() if path not in found.values()}
            found = {name: path for name, path in others.items() if path in self._files} | found
        names = [name for name in found if name == package.get("default-run", name)]
        shown = self._shown(self._folder)
        if not names:
            remedy = "add src/main.rs, with a `fn main`"
            raise BadInput(CARGO_UNUSABLE, f"{shown} has no program", remedy)
        if names[1:]:
            remedy = "name one as `default-run`, under [package]"
            raise BadInput(CARGO_UNUSABLE, f"{shown} has the programs {listed(names)}", remedy)
        if not re.fullmatch(r"\w[\w-]*", names[0], re.ASCII):
            remedy = "use only letters, digits, `-` and `_`"
            raise BadInput(CARGO_UNUSABLE, f"{shown} has a program called `{names[0]}`", remedy)
        self._read(found[names[0]])
        return names[0], found[names[0]]


def _lexical(base: Path, path: str) -> Path:
    """Cargo takes `..` by the text, and not through links."""
    return Path(os.path.normpath(base / path))
