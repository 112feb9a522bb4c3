"""musl, compiled once for all of a user's outputs."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

from ringmaster.build.host import CROSS, compiler_identity, plain_environment, progress, supervised
from ringmaster.errors import RingmasterError
from ringmaster.output import OutputFolder, exclusive, fingerprint
from ringmaster.render.system import component_files

_SETTINGS = "sdk/posix/musl/"
# Debugging data names musl's files `musl/...`, wherever the cache is.
_CFLAGS = "-O2 -g -ffile-prefix-map={source}=musl -ffile-prefix-map={folder}=."


def built_musl(cache: Path, source: Path) -> Path:
    """The folder for MUSL_BUILD. It is built in its place, and counts only once it is marked."""
    files = dict(each for name in ("sdk", "abi") for each in component_files(name))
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
    command = [
        *("make", f"-j{len(os.sched_getaffinity(0))}", "-C", f"{folder}/src/sdk/posix", "musl"),
        *(f"MUSL={source}", f"O={folder}", f"CC={CROSS}gcc", f"AR={CROSS}ar"),
        f"CFLAGS={_CFLAGS.format(source=source, folder=folder)}",
    ]
    log = folder / "build.log"
    with (
        log.open("wb") as file,
        # A compiler that outlives us keeps the lock, and so can't write into the next attempt.
        supervised(
            command, env=plain_environment(), stdout=file, stderr=subprocess.STDOUT, pass_fds=[lock]
        ) as child,
    ):
        status = child.wait()
    if status:
        last = (line[:300] for line in log.read_text(errors="replace").splitlines()[-20:])
        raise RingmasterError("\n".join(["cannot build musl:", *last]), f"see {log}")
