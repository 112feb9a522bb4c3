"""A folder of generated files that is replaced all at once, and never at the cost of a user's.

A manifest lists the files that are ours. New contents are written beside them first. The swap is
renames alone, with signals held back, and is undone if one fails.
"""

import errno
import fcntl
import filecmp
import hashlib
import json
import os
import shutil
import signal
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ringmaster.base.errors import RingmasterError, UsageError
from ringmaster.base.host import progress
from ringmaster.base.resources import DATA, MANIFEST

_STAGING = ".ringmaster-staging"
_OTHERS = 0o077


@dataclass(frozen=True)
class File:
    content: bytes | Path
    """The bytes, or a large file to copy."""
    executable: bool = False
    private: bool = False
    """Whether it holds a key, so that only its owner may read it."""

    def read(self) -> bytes:
        return self.content if isinstance(self.content, bytes) else self.content.read_bytes()

    def matches(self, path: Path) -> bool:
        if path.is_symlink() or not path.is_file():
            return False
        if bool(path.stat().st_mode & 0o100) != self.executable:
            return False
        if self.private and path.stat().st_mode & _OTHERS:
            return False
        if isinstance(self.content, Path):
            return filecmp.cmp(self.content, path)
        return path.read_bytes() == self.content

    def write(self, path: Path) -> None:
        mode = 0o777 if self.executable else 0o666
        path.touch(mode & ~_OTHERS if self.private else mode)
        try:
            if isinstance(self.content, bytes):
                path.write_bytes(self.content)
                return
            shutil.copyfile(self.content, path)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                error.filename = str(path)  # a write names no file, and a copy names its source
            raise
        # With equal times, the next comparison needn't read either file.
        source = self.content.stat()
        os.utime(path, ns=(source.st_atime_ns, source.st_mtime_ns))


def replace_file(path: Path, data: bytes, private: bool = False) -> None:
    """Leaves the old content or the new, whole."""
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        File(data, private=private).write(partial)
        partial.replace(path)
    finally:
        if partial.exists():
            partial.unlink()


@contextmanager
def made_anew(folder: Path) -> Iterator[None]:
    """An empty folder, which is removed again if the block fails."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        yield
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(files: Mapping[str, File]) -> str:
    """Changes with any name, content or mode. A large file counts by its path alone."""
    digest = hashlib.sha256()
    for name, file in sorted(files.items()):
        content = file.content if isinstance(file.content, bytes) else bytes(file.content)
        digest.update(ascii((name, file.executable, len(content))).encode())
        digest.update(content)
    return digest.hexdigest()[:24]


@contextmanager
def exclusive(folder: Path, wait: bool = True) -> Iterator[int]:
    """Locks a folder against other runs. A child that inherits the descriptor keeps it locked."""
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if not wait:
                raise
            progress(f"waiting for another run to finish with {folder}")
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield descriptor
    finally:
        os.close(descriptor)


class OutputFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.owned = self._read_manifest()

    def changes(self, files: Mapping[str, File]) -> list[str]:
        """Those of the files that publishing them would write."""
        return [n for n in files if n not in self.owned or not files[n].matches(self.path / n)]

    def publish(self, files: Mapping[str, File]) -> None:
        """Makes these the generated files. One that is unchanged keeps its timestamp."""
        staging = self.path / _STAGING
        shutil.rmtree(staging, ignore_errors=True)
        changed = self.changes(files)
        stale = sorted(self.owned - files.keys())
        if not changed and not stale and (self.path / MANIFEST).exists():
            return
        for name in (*changed, *stale):
            self._refuse_if_foreign(name)
        staging.mkdir(parents=True)
        try:
            # Listing both sets first lets the next run repair a swap that a power cut has halved.
            steps = [
                (MANIFEST, _manifest(self.owned | files.keys())),
                *((name, None) for name in stale),
                *((name, files[name]) for name in changed),
                (MANIFEST, _manifest(set(files))),
            ]
            self._swap(steps, staging)
        finally:
            shutil.rmtree(staging)
        self.owned = set(files)
        for name in stale:
            with suppress(OSError):  # from the first folder that isn't empty
                for parent in Path(name).parents[:-1]:
                    (self.path / parent).rmdir()

    def _swap(self, steps: list[tuple[str, File | None]], staging: Path) -> None:
        for number, (_, file) in enumerate(steps):
            if file:
                file.write(staging / f"new-{number}")
        renames: list[tuple[Path, Path]] = []
        held = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            for number, (name, file) in enumerate(steps):
                target, old = self.path / name, staging / f"old-{number}"
                if name == MANIFEST and target.exists():
                    # Replaced in one step below, so that the folder is never without one.
                    renames.append((Path(shutil.copy(target, old)), target))
                elif os.path.lexists(target):
                    renames.append((target.rename(old), target))
                if file:
                    new = staging / f"new-{number}"
                    target.parent.mkdir(parents=True, exist_ok=True)
                    renames.append((new.rename(target), new))
        except OSError:
            for now, before in reversed(renames):
                now.rename(before)
            raise
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, held)

    def _read_manifest(self) -> set[str]:
        if not os.path.lexists(self.path):
            return set()
        if self.path.is_dir() and {entry.name for entry in self.path.iterdir()} <= {_STAGING}:
            return set()
        with suppress(OSError, ValueError, TypeError, KeyError):
            names = json.loads((self.path / MANIFEST).read_bytes())["files"]
            if all(not Path(name).is_absolute() and ".." not in Path(name).parts for name in names):
                return set(names)
        hint = "choose a new or empty folder with -o"
        raise UsageError(f"{self.path} exists, and Ringmaster didn't make it", hint)

    def _refuse_if_foreign(self, name: str) -> None:
        target = self.path / name
        linked = any((self.path / parent).is_symlink() for parent in Path(name).parents[:-1])
        if linked or target.is_dir() or (name not in self.owned and os.path.lexists(target)):
            hint = "move it, or choose another folder with -o"
            raise RingmasterError(f"{target} is in the way, and Ringmaster didn't make it", hint)


@contextmanager
def claim(path: Path) -> Iterator[OutputFolder]:
    """The folder, for this run alone."""
    if not path.is_dir():
        OutputFolder(path)  # refuses a file, before `exclusive` trips over it
    with exclusive(path):
        output = OutputFolder(path)
        if not output.owned:
            # Marks it at once, so that it stays ours if a lock file lands here and the build fails.
            output.publish({})
        yield output


def claim_argument(path: Path) -> AbstractContextManager[OutputFolder]:
    """As `claim`, for a command that has no -o to suggest."""
    try:
        OutputFolder(path)
    except UsageError as refusal:
        raise UsageError(str(refusal), "name a new or empty folder") from None
    return claim(path)


def _manifest(names: set[str]) -> File:
    return File(json.dumps({"files": sorted(names)}, indent=1).encode() + b"\n")


def under(prefix: str, files: Mapping[str, File]) -> dict[str, File]:
    return {prefix + name: file for name, file in files.items()}


def component_files(component: str) -> Iterator[tuple[str, File]]:
    for parent, folders, names in os.walk(DATA / component):
        folders[:] = [name for name in folders if name not in ("build", "target")]
        for path in (Path(parent, name) for name in names if not name.startswith(".")):
            data = path.read_bytes()
            yield path.relative_to(DATA).as_posix(), File(data, data.startswith(b"#!"))
