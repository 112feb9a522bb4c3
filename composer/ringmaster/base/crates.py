"""What a build needs to know of a Rust program."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Crate:
    """One release on crates.io."""

    name: str
    version: str
    sha256: str

    @property
    def is_well_formed(self) -> bool:
        """Whether its parts are fit for the names of files, and for recipes."""
        form = r"\w[\w-]* \d[\w.+-]* [0-9a-f]{64}"
        return bool(re.fullmatch(form, f"{self.name} {self.version} {self.sha256}", re.ASCII))

    def __str__(self) -> str:
        return f"{self.name}-{self.version}"


@dataclass(frozen=True)
class CargoPackage:
    binary: str
    workspace: str
    """The folder of Cargo.lock, among the names of the program's files."""
    is_no_std: bool
    crates: tuple[Crate, ...]
    """All that Cargo.lock pins."""
    used_crates: tuple[Crate, ...]
