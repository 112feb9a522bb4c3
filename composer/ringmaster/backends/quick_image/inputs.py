"""What a build takes from Debian, kept unpacked in the user's cache.

An entry is named after the hashes of its files and appears by a rename, so it is whole or absent,
and any number of builds can read it. One that has changed since is unpacked again.
"""

import hashlib
import os
import platform
import shutil
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ringmaster.backends.quick_image.apt import Archive, Unreachable
from ringmaster.backends.quick_image.downloads import EXPORTED_LOCK, downloaded, exported_folder
from ringmaster.backends.quick_image.lock import Lock, Pin, read_lock, write_lock
from ringmaster.backends.quick_image.packages import (
    INPUTS,
    MUSL,
    ON_DEMAND,
    QEMU,
    QEMU_LIBRARIES,
    TOOLS,
    WITH_PROGRAMS,
)
from ringmaster.backends.quick_image.seal import is_intact, seal
from ringmaster.backends.quick_image.unpacking import LIBRARY_FOLDERS, PROGRAMS, unpack
from ringmaster.base.errors import RingmasterError, UsageError
from ringmaster.base.host import plain_environment, progress
from ringmaster.base.output import exclusive, made_anew

# A lock gains any other entry when a build first needs it. Without one of these, it is damaged.
_IN_EVERY_LOCK = ("tf-a", "linux", "linux-headers", "busybox", "liburing", QEMU)
_IN_A_NEW_LOCK = tuple(name for name in INPUTS if name not in ON_DEMAND)
OPTIONAL = (MUSL, *ON_DEMAND)
FOR_ANY_IMAGE = tuple(name for name in INPUTS if name not in OPTIONAL)

_FRESH_SECONDS = 86_400


@dataclass(frozen=True)
class Inputs:
    folders: dict[str, Path]
    pins: dict[str, tuple[Pin, ...]] = field(default_factory=dict)

    @property
    def kernel(self) -> Path:
        return next(self.folders["linux"].glob("boot/vmlinuz-*"))

    @property
    def environment(self) -> dict[str, str]:
        """For a build's steps, which find the lock's programs before the host's."""
        return _environment(self.folders)

    @property
    def qemu(self) -> list[str]:
        """The command that starts it."""
        own, root = self.folders[QEMU], self.folders[QEMU_LIBRARIES]
        libraries = ":".join(str(root / folder) for folder in LIBRARY_FOLDERS)
        settings = f"LD_LIBRARY_PATH={libraries}", f"QEMU_MODULE_DIR={own}"
        return ["env", *settings, str(own / "usr/bin/qemu-system-aarch64")]


def obtain_inputs(
    cache: Path, lock_path: Path | None, names: Collection[str] = FOR_ANY_IMAGE
) -> Inputs:
    """Honours the lock file, or writes one. It uses the network only for what the cache lacks.

    With no `lock_path`, they have Debian's current versions.
    """
    if platform.machine() != "x86_64":
        raise UsageError("the quick build needs an x86-64 host", "use `compose` and kas")
    mirror, names = Mirror(cache), dict.fromkeys((TOOLS, *names))
    lock = completed_lock(mirror, lock_path, names)
    folders: dict[str, Path] = {}
    for name in names:
        archive = mirror.archive_of(name)
        folders[name] = obtain_entry(cache, archive, name, lock.inputs[name], _environment(folders))
    keep_lock(lock_path, lock)
    return Inputs(folders, {name: lock.inputs[name] for name in names})


class Mirror:
    """It reads each set of Debian's lists once, and only when that is needed."""

    def __init__(self, cache: Path) -> None:
        self._cache = cache
        self._archives = {each.lists: Archive(cache, each.lists) for each in INPUTS.values()}

    def archive_of(self, name: str) -> Archive:
        return self._archives[INPUTS[name].lists]

    def current_versions(self, names: Collection[str]) -> dict[str, tuple[Pin, ...]]:
        """Debian's of today or, offline, those last seen."""
        seen = self._cache / "current.lock"
        with exclusive(self._cache / "apt"):
            known = last.inputs if (last := read_lock(seen)) else {}
            is_fresh = last and time.time() - seen.stat().st_mtime < _FRESH_SECONDS
            current = dict(known) if is_fresh else {}
            try:
                wanted = {*names, *known}
                for name in [name for name in INPUTS if name in wanted - current.keys()]:
                    current[name] = INPUTS[name].resolve(self.archive_of(name))
            except Unreachable:
                if not known.keys() >= set(names):
                    raise
                progress("the mirror can't be reached: using the versions in the cache")
                current = known
            else:
                if not is_fresh or current != known:
                    write_lock(seen, Lock(format=1, inputs=current))
        return {name: current[name] for name in names}


def completed_lock(mirror: Mirror, lock_path: Path | None, names: Collection[str]) -> Lock:
    """It has an entry for each name. No entry that the file has is changed."""
    existing = read_lock(lock_path) if lock_path else None
    inputs = existing.inputs if existing else {}
    if existing and (lost := [name for name in _IN_EVERY_LOCK if name not in inputs]):
        hint = "restore it, or delete it to use Debian's current versions"
        raise RingmasterError(f"{lock_path} has no entry for {', '.join(lost)}", hint)
    wanted = {*names} if existing else {*names, *_IN_A_NEW_LOCK}
    if not (missing := [name for name in INPUTS if name in wanted and name not in inputs]):
        return Lock(format=1, inputs=inputs)
    if not (folder := exported_folder()):
        return Lock(format=1, inputs=inputs | mirror.current_versions(missing))
    exported = lock.inputs if (lock := read_lock(folder / EXPORTED_LOCK)) else {}
    if lost := [name for name in names if name in missing and name not in exported]:
        hint = "export this description's inputs, or unset RINGMASTER_INPUTS"
        raise RingmasterError(f"{folder} has no {', '.join(lost)}", hint)
    return Lock(format=1, inputs=inputs | {n: exported[n] for n in missing if n in exported})


def keep_lock(path: Path | None, lock: Lock) -> None:
    if path and lock != read_lock(path):
        write_lock(path, lock)
        progress(f"wrote {path}")


def obtain_entry(
    cache: Path, archive: Archive, name: str, pins: tuple[Pin, ...], environment: Mapping[str, str]
) -> Path:
    digest = hashlib.sha256(repr(pins).encode()).hexdigest()
    folder = cache / "inputs" / f"{name}-{digest[:24]}"
    if is_intact(folder):
        return folder
    with exclusive(cache / "apt"):
        if is_intact(folder):  # another build has fetched it while this one waited
            return folder
        files = downloaded(cache, archive, pins)
        with made_anew(tree := folder.with_name("partial")):
            unpack(name, list(zip(pins, files, strict=True)), tree, environment)
            seal(tree)
        if folder.exists():
            progress(f"repairing {folder}, which has changed since it was unpacked")
            shutil.rmtree(folder)
        tree.rename(folder)
    return folder


def _environment(folders: Mapping[str, Path]) -> dict[str, str]:
    ours = (str(folders[name] / PROGRAMS) for name in WITH_PROGRAMS if name in folders)
    return plain_environment() | {"PATH": os.pathsep.join([*ours, *os.get_exec_path()])}
