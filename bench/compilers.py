"""Two ways to link one C program: with our C library as an enclave, and with Debian's musl."""

import atexit
import functools
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from ringmaster.backends.quick_image.apt import STABLE, TARGET_LISTS, Archive
from ringmaster.backends.quick_image.inputs import obtain_entry
from ringmaster.backends.quick_image.lock import Lock, Pin, read_lock, write_lock
from ringmaster.base.host import CROSS, cache_folder, plain_environment
from ringmaster.base.output import exclusive

Command = Sequence[str | Path]

MAKE = ["make", f"-j{len(os.sched_getaffinity(0))}"]

ENCLAVE_COMPILER = "posix/bin/ringmaster-cc"
"""Within an SDK."""


def install_sdk(folder: Path) -> None:
    command = [sys.executable, "-m", "ringmaster", "sdk", "--c-only"]
    run([*command, folder], Path.cwd(), dict(os.environ))


@functools.cache
def current_sdk() -> Path:
    """It is built once, and lasts as long as this process."""
    atexit.register(shutil.rmtree, scratch := tempfile.mkdtemp(prefix="sdk-", dir=cache_folder()))
    install_sdk(folder := Path(scratch, "sdk"))
    return folder


def folder_with_current_sdk(name: str, inputs: object) -> Path:
    """A folder of the cache, with `sdk`. Its `linked` is emptied whenever that has changed."""

    def digest(paths: Iterable[Path]) -> str:
        return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()

    sdk = current_sdk()
    files = sorted(path for path in (sdk / "posix").rglob("*") if path.is_file())
    # Any other change to the SDK needs only new links.
    headers = (
        path
        for path in files
        if path.suffix == ".h" and "ringmaster" not in str(path.relative_to(sdk))
    )
    for_compiler = digest([sdk / ENCLAVE_COMPILER, *headers])
    compiler = run([f"{CROSS}gcc", "--version"], sdk)
    key = repr((inputs, compiler, for_compiler))
    folder = cache_folder() / name / hashlib.sha256(key.encode()).hexdigest()[:24]
    stamp = folder / "linked" / digest(files)
    if not stamp.exists():
        for outdated in ("linked", "sdk"):
            shutil.rmtree(folder / outdated, ignore_errors=True)
        shutil.copytree(sdk, folder / "sdk")
        stamp.mkdir(parents=True)
    return folder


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
