"""Builds what the I/O benchmark runs, each only once it is needed."""

import functools
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from compilers import ENCLAVE_COMPILER, compiler_for_linux, install_sdk, run
from ringmaster.backends.quick_image.inputs import obtain_inputs
from ringmaster.base.host import CROSS, cache_folder

ROOT = Path(__file__).resolve().parents[1]
SOURCES = ROOT / "bench/programs"
FOLDER = ROOT / "build/bench-io"
GUEST = FOLDER / "root"
ORIGINALS = GUEST / "originals"

_FLAGS = ["-O2", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE", f"-I{ROOT}/abi"]


@functools.cache
def _built(output: Path, compiler: tuple[str, ...], *inputs: str) -> Path:
    output.parent.mkdir(parents=True, exist_ok=True)
    run([*compiler, *_FLAGS, "-o", output, *inputs], SOURCES)
    return output


@functools.cache
def _enclave_compiler() -> tuple[str, ...]:
    install_sdk(FOLDER / "sdk")
    return (str(FOLDER / "sdk" / ENCLAVE_COMPILER),)


def empty_guest() -> None:
    shutil.rmtree(GUEST, ignore_errors=True)
    ORIGINALS.mkdir(parents=True)
    # For glibc's memcmp: musl's takes seconds over a large file.
    for_linux_with_liburing("stopwatch", "stopwatch.c")


def in_guest(program: Path) -> str:
    (GUEST / "programs").mkdir(exist_ok=True)
    shutil.copy(program, GUEST / "programs")
    return f"/programs/{program.name}"


def _objects(sources: Iterable[str]) -> Iterator[str]:
    """An enclave and its baseline share them, and so differ only in their C library."""
    for source in sources:
        yield str(_built(FOLDER / "objects" / f"{source}.o", (*_enclave_compiler(), "-c"), source))


def as_enclave(name: str, *sources: str) -> Path:
    return _built(FOLDER / "enclaves" / name, _enclave_compiler(), *_objects(sources))


def _wrapping(functions: Iterable[str]) -> Iterator[str]:
    return (f"-Wl,--wrap={each}" for each in functions)


def for_linux(name: str, *sources: str, wrapped: Iterable[str] = ()) -> str:
    compiler = (*compiler_for_linux(), "-s", *_wrapping(wrapped))
    return in_guest(_built(FOLDER / "linux" / name, compiler, *_objects(sources)))


def for_linux_with_liburing(name: str, *sources: str) -> str:
    """Debian's liburing needs glibc."""
    inputs = obtain_inputs(cache_folder(), FOLDER / "system.lock").folders
    libraries = inputs["liburing"], inputs["libseccomp"]
    compiler = (
        *(f"{CROSS}gcc", "-static", "-s", f"-idirafter{inputs['linux-headers']}/uapi"),
        *(f"-isystem{each}/usr/include" for each in libraries),
        *(f"-L{each}/usr/lib/aarch64-linux-gnu" for each in libraries),
    )
    return in_guest(_built(FOLDER / "linux" / name, compiler, *sources, "-luring", "-lseccomp"))


def proxy_that_times_its_steps() -> str:
    wrapped = re.findall(r"(?m)^(?:STEP|WRAPPED)\((\w+)", (SOURCES / "proxy_steps.c").read_text())
    sources = map(str, sorted((ROOT / "normal-world/proxy").glob("*.c")))
    return for_linux_with_liburing("proxy", "proxy_steps.c", *sources, *_wrapping(wrapped))


def for_host_with_liburing(name: str, *sources: str) -> Path:
    return _built(FOLDER / "host" / name, ("cc",), *sources, "-luring")


@functools.cache
def for_host_with_ringmaster(source: str) -> Path:
    output = FOLDER / "host"
    # Relative paths, because make can't cope with every place that a clone may be in.
    settings = [f"SOURCE={SOURCES.relative_to(ROOT)}/{source}", f"O={output.relative_to(ROOT)}"]
    make = ["make", f"-j{len(os.sched_getaffinity(0))}", "-f", "sdk/host.mk"]
    run([*make, *settings, f"NAME={source}", "CFLAGS=-O2"], ROOT)
    return output / source
