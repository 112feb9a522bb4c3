"""Two ways to link one C program: with our C library as an enclave, and with Debian's musl."""

import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from ringmaster.backends.quick_image.apt import STABLE, TARGET_LISTS, Archive
from ringmaster.backends.quick_image.inputs import obtain_entry
from ringmaster.backends.quick_image.lock import Lock, Pin, read_lock, write_lock
from ringmaster.base.host import CROSS, cache_folder, plain_environment
from ringmaster.base.output import exclusive

Command = Sequence[str | Path]

ENCLAVE_COMPILER = "posix/bin/ringmaster-cc"
"""Within an SDK."""


def install_sdk(folder: Path) -> None:
    command = [sys.executable, "-m", "ringmaster", "sdk", "--c-only"]
    run([*command, folder], Path.cwd(), dict(os.environ))


def compiler_for_linux() -> list[str]:
    musl = from_debian("musl-dev", lambda archive, name: archive.binary(name, "arm64", STABLE))
    headers, libraries = (musl / f"usr/{kind}/aarch64-linux-musl" for kind in ("include", "lib"))
    return [f"{CROSS}gcc", "-static", f"-isystem{headers}", f"-B{libraries}", f"-L{libraries}"]


def from_debian(name: str, find: Callable[[Archive, str], Pin]) -> Path:
    """The package, unpacked. Its version stays as this cache first saw it."""
    cache = cache_folder()
    archive, seen = Archive(cache, TARGET_LISTS), cache / f"{name}.lock"
    with exclusive(cache / "apt"):
        if not (lock := read_lock(seen)):
            lock = Lock(format=1, inputs={name: (find(archive, name),)})
            write_lock(seen, lock)
    return obtain_entry(cache, archive, name, lock.inputs[name], plain_environment())


def run(command: Command, folder: Path, environment: dict[str, str] | None = None) -> str:
    result = subprocess.run(
        command,
        cwd=folder,
        env=environment or plain_environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    if result.returncode:
        raise RuntimeError(f"{command[0]} has failed in {folder}:\n{result.stdout[-4000:]}")
    return result.stdout
