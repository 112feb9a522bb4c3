"""Makes what Cargo says about the copy of a program fit the user's own files."""

import os
import re

from ringmaster.plan.enclaves import EnclavePlan

# As Cargo sees it (sdk/rust/cargo.mk says why), and as the compiler is told to call it.
_COPY = re.compile(r"(?:/proc/self/fd/9/source|\./\S*?/files/sources|\.)/(tree(?:/[^:)`\s]*)?)")
_STALE = "Cargo.lock is out of date: run `cargo fetch` in the program's folder"
_HINTS = {
    rb"--locked was passed|no matching package named|failed to select a version": _STALE,
    rb"can't find crate for `std`": "only `runtime: posix` has `std`; under `ring`, most crates "
    "need `default-features = false`",
    rb"`#\[panic_handler\]` function required|using `fn main` requires the standard library": "a "
    "`no_std` program must use the `ringmaster` crate, if only by `use ringmaster as _;`",
    rb"rustc [\d.]+ is not supported by": "put that release as `rust-version` in Cargo.toml, and "
    "run `cargo update`, which then chooses crates that suit it",
}


def users_path(enclave: EnclavePlan, copy: str) -> str:
    """`copy` is one of the names in its `sources`."""
    return os.path.normpath(enclave.folder / os.path.relpath(copy, enclave.sources.root))


def with_users_paths(text: str, enclave: EnclavePlan) -> str:
    if not (package := enclave.sources.package):
        return text

    def in_workspace(match: re.Match[str]) -> str:
        name = f"{package.workspace}/{match[0]}"
        return users_path(enclave, name) if name in enclave.sources.files else match[0]

    text = re.sub(r"(?<=(?:-->|:::) )[^:\n]+", in_workspace, text)
    return _COPY.sub(lambda match: users_path(enclave, match[1]), text)


def cargo_hint(line: bytes) -> str | None:
    return next((hint for pattern, hint in _HINTS.items() if re.search(pattern, line)), None)
