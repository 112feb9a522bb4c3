"""Rust's standard library, compiled once for each runtime, and the crates of each program."""

import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path

from ringmaster.backends.quick_image.crates import CrateSet, downloaded_crates, unpacked_crates
from ringmaster.backends.quick_image.inputs import Inputs
from ringmaster.backends.quick_image.once import built_once
from ringmaster.backends.quick_image.packages import RUST
from ringmaster.backends.quick_image.unpacking import HOST_CC, RUST_LIBRARY
from ringmaster.base.crates import Crate
from ringmaster.base.output import File, OutputFolder, fingerprint
from ringmaster.base.resources import DATA
from ringmaster.plan.enclaves import EnclavePlan

_LIBRARY_RULES = ("cargo.mk", "hooks.rs", "library.mk", "start.rs")


def built_library(runtime: str, cache: Path, inputs: Inputs) -> Path:
    """The sysroot."""
    library = inputs.folders[RUST] / RUST_LIBRARY

    def arguments(folder: Path) -> list[str]:
        crates = unpacked_crates(cache, _crates_of_library(library), inputs.environment)
        return [
            *("-f", f"{folder}/src/library.mk", "install", f"RUNTIME={runtime}"),
            *(f"LIBRARY={library}", f"CRATES={crates}", f"HOST_CC={HOST_CC}"),
            *(f"O={folder}/objects", f"DESTDIR={folder}", "sdkdir="),
        ]

    files = {name: File((DATA / "sdk/rust" / name).read_bytes()) for name in _LIBRARY_RULES}
    key = runtime, inputs.folders[RUST].name, fingerprint(files)
    what = f"Rust's library for `runtime: {runtime}`"
    folder = built_once(what, cache / "rust", key, files, arguments, inputs.environment)
    return folder / f"rust-{runtime}"


def crates_for(enclave: EnclavePlan, cache: Path, inputs: Inputs) -> Path:
    """The folder for CRATES."""
    return unpacked_crates(cache, _crates_of_program(enclave), inputs.environment)


def crate_files(enclaves: Iterable[EnclavePlan], cache: Path, inputs: Inputs) -> Iterator[Path]:
    """All that an offline build of those programs needs."""
    wanted = [_crates_of_program(each) for each in enclaves if each.sources.package]
    for each in (*wanted, _crates_of_library(inputs.folders[RUST] / RUST_LIBRARY)):
        yield from downloaded_crates(cache, each, inputs.environment)


def _crates_of_library(library: Path) -> CrateSet:
    entries = tomllib.loads((library / "Cargo.lock").read_text())["package"]
    crates = [Crate(e["name"], e["version"], e["checksum"]) for e in entries if "checksum" in e]
    unstable = {"RUSTC_BOOTSTRAP": "1"}
    return CrateSet("Rust's library", crates, lambda _: library / "Cargo.toml", unstable)


def _crates_of_program(enclave: EnclavePlan) -> CrateSet:
    sources = enclave.sources
    assert sources.package

    def manifest(folder: Path) -> Path:
        OutputFolder(folder).publish({name: File(data) for name, data in sources.files.items()})
        return folder / sources.root / "Cargo.toml"

    return CrateSet(f"`{enclave.name}`", sources.package.crates, manifest, {})
