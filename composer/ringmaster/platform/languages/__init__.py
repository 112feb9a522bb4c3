"""What an enclave's program is written in."""

from collections.abc import Collection

from ringmaster.platform.languages.c import C
from ringmaster.platform.languages.cxx import CXX
from ringmaster.platform.languages.language import Language
from ringmaster.platform.languages.rust import RUST

# The rules of each can also build the files of those that follow it.
LANGUAGES = (CXX, C)


def language_of(compiled: Collection[str], is_cargo_package: bool) -> Language:
    """Of a program that has these files to compile."""
    used = (each for each in LANGUAGES if any(name.endswith(each.compiled) for name in compiled))
    return RUST if is_cargo_package else next(used, C)
