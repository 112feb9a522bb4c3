"""Libraries that are compiled once for all of a user's outputs, and kept in the cache."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ringmaster.backends.quick_image.inputs import Inputs
from ringmaster.backends.quick_image.packages import COMPILER
from ringmaster.backends.quick_image.seal import is_intact, seal
from ringmaster.base.host import CROSS, progress, run_make
from ringmaster.base.output import (
    File,
    OutputFolder,
    component_files,
    exclusive,
    fingerprint,
    made_anew,
)
from ringmaster.base.resources import DATA

_SHARED = ("sdk/probes.mk", "abi/ringmaster/abi/failures.h")


def built_once(
    what: str,
    parent: Path,
    key: object,
    files: Mapping[str, File],
    make_arguments: Callable[[Path], Sequence[str]],
    environment: Mapping[str, str],
) -> Path:
    """A folder in `parent`, with `files` in its src/, for which make has run.

    It is built in its place, and counts only while its seal holds.
    """
    folder = parent / hashlib.sha256(repr(key).encode()).hexdigest()[:24]
    if not is_intact(folder):
        with exclusive(parent) as lock:
            if not is_intact(folder):
                progress(f"building {what}, which is done once")
                with made_anew(folder):
                    OutputFolder(folder / "src").publish(files)
                    # A compiler that outlives us keeps the lock, so it can't spoil the next try.
                    run_make(what, make_arguments(folder), environment, pass_fds=[lock])
                    seal(folder)
    return folder


def installed_once(
    what: str,
    cache: Path,
    inputs: Inputs,
    component: str,
    folders: Mapping[str, Path],
    compiler: str = COMPILER,
    headers: Sequence[str] = (),
) -> Path:
    """Where a component's Makefile has installed it. `folders` are that one's variables.

    `headers` are more of Ringmaster's files that it includes.
    """

    def arguments(folder: Path) -> list[str]:
        # Debugging data holds no path of the cache.
        names = {path: variable.lower() for variable, path in folders.items()} | {folder: "."}
        maps = " ".join(f"-ffile-prefix-map={path}={name}" for path, name in names.items())
        return [
            *("-C", f"{folder}/src/{component}", "install", f"O={folder}/objects"),
            *(f"CC={CROSS}gcc", f"CXX={CROSS}g++", f"AR={CROSS}ar", f"CFLAGS=-O2 -g {maps}"),
            *(f"DESTDIR={folder}", "sdkdir=", *(f"{n}={path}" for n, path in folders.items())),
        ]

    files = dict(component_files(component))
    files |= {name: File((DATA / name).read_bytes()) for name in (*_SHARED, *headers)}
    sources = [str(path.relative_to(cache)) for path in folders.values()]
    key = sources, inputs.folders[compiler].name, fingerprint(files)
    parent = cache / component.removeprefix("sdk/").replace("/", "-")
    return built_once(what, parent, key, files, arguments, inputs.environment)
