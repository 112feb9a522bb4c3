"""The crates that a Cargo.lock pins."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from ringmaster.base.crates import Crate
from ringmaster.base.diagnostics import BadInput, Rule

CARGO_UNUSABLE = Rule(
    "cargo-unusable",
    "A Rust program's `Cargo.toml` or `Cargo.lock` can't be read, or has no single program.",
    "The package must have one binary, or name one of several as its `default-run`.",
    "correct it, until `cargo check` accepts it",
)
CARGO_LOCK_STALE = Rule(
    "cargo-lock-stale",
    "A Rust program uses a crate that its `Cargo.lock` doesn't pin.",
    "The lock file gives each crate's version and checksum, so a build never chooses one.",
    "run `cargo fetch` in the program's folder, and commit Cargo.lock",
)
CRATE_UNPINNED = Rule(
    "crate-unpinned",
    "A Rust program uses a crate from Git, or from a registry other than crates.io.",
    "Ringmaster fetches only from crates.io, or from the mirror that Cargo is set to use for it.",
    "put the crate in your project, for example as a Git submodule, and name it by `path`",
)

Table = dict[str, Any]


class LockedCrates(NamedTuple):
    all: tuple[Crate, ...]
    """Cargo needs each of them, even one that is only for another system."""
    used: tuple[Crate, ...]
    """Those that the package depends on, for any system, and for its tests."""


def parse_toml(data: bytes, path: Path) -> Table:
    import tomllib  # only a system with Rust waits for it

    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except (UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise BadInput(CARGO_UNUSABLE, f"{path} is not valid TOML: {error}") from None


def locked_crates(data: bytes, path: Path, package: str, needed: Iterable[str]) -> LockedCrates:
    """`needed` are names that it must have."""
    entries: list[Table] = parse_toml(data, path).get("package", [])
    if missing := sorted({package, *needed} - {each["name"] for each in entries}):
        raise BadInput(CARGO_LOCK_STALE, f"{path} has no entry for `{missing[0]}`")
    crates = {index: _crate(each, path) for index, each in enumerate(entries) if "source" in each}
    reached = [n for n, each in enumerate(entries) if each["name"] == package and n not in crates]
    for index in reached:
        for name, *rest in map(str.split, entries[index].get("dependencies", [])):
            reached += (
                other
                for other, each in enumerate(entries)
                if each["name"] == name and rest[:1] in ([], [each["version"]])
                if other not in reached
            )
    used = (crate for index, crate in crates.items() if index in reached)
    return LockedCrates(tuple(crates.values()), tuple(used))


def _crate(entry: Table, path: Path) -> Crate:
    crate = Crate(entry["name"], entry["version"], entry.get("checksum", ""))
    if not re.fullmatch(r"registry\+.*/rust-lang/crates\.io-index", entry["source"]):
        raise BadInput(CRATE_UNPINNED, f"{path} takes `{crate.name}` from {entry['source']}")
    if not crate.is_well_formed:
        remedy = "delete the file, and run `cargo fetch` in the program's folder"
        raise BadInput(CARGO_UNUSABLE, f"{path} has a damaged entry for `{crate.name}`", remedy)
    return crate
