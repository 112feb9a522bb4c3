"""musl, compiled once for all of a user's outputs."""

import hashlib
import shutil
from pathlib import Path

from ringmaster.build.host import CROSS, compiler_identity, progress, run_make
from ringmaster.output import File, OutputFolder, exclusive, fingerprint
from ringmaster.render.system import component_files

_SETTINGS = "sdk/posix/musl/"
# Debugging data names musl's files `musl/...`, wherever the cache is.
_CFLAGS = "-O2 -g -ffile-prefix-map={source}=musl -ffile-prefix-map={folder}=."


def sdk_sources() -> dict[str, File]:
    return dict(each for name in ("sdk", "abi", "normal-world") for each in component_files(name))


def built_musl(cache: Path, source: Path) -> Path:
    """The folder for MUSL_BUILD. It is built in its place, and counts only once it is marked."""
    files = sdk_sources()
    settings = fingerprint({name: files[name] for name in files if name.startswith(_SETTINGS)})
    key = repr((source.name, compiler_identity(), settings, _CFLAGS))
    folder = cache / "musl" / hashlib.sha256(key.encode()).hexdigest()[:24]
    finished = folder / "finished"
    if not finished.exists():
        with exclusive(folder.parent) as lock:
            if not finished.exists():
                progress("building musl, which is done once")
                shutil.rmtree(folder, ignore_errors=True)
                OutputFolder(folder / "src").publish(files)
                _make(source, folder, lock)
                finished.touch()
    return folder / "musl"


def _make(source: Path, folder: Path, lock: int) -> None:
    arguments = ["-C", f"{folder}/src/sdk/posix", "musl", f"MUSL={source}", f"O={folder}"]
    arguments += [f"CC={CROSS}gcc", f"AR={CROSS}ar"]
    arguments += [f"CFLAGS={_CFLAGS.format(source=source, folder=folder)}"]
    # A compiler that outlives us keeps the lock, and so can't write into the next attempt.
    run_make("musl", arguments, pass_fds=[lock])
