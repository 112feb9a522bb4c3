from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class BuildRules:
    """How a program in one language is built for one runtime."""

    makefile: str
    """In the quick build's work folder. It takes SOURCE, NAME and O, as sdk/enclave.mk does."""
    dependencies: tuple[str, ...] = ()
    """Besides the runtime's own library. Each is a row in the quick build's dependencies.py, and a
    Yocto recipe called `ringmaster-NAME`."""
    on_demand: Mapping[str, str] = field(default_factory=dict)
    """Headers, each with the dependency that a program gains by including it."""
    yocto_class: str = "ringmaster-enclave"


@dataclass(frozen=True)
class Language:
    """What an enclave's `source` can be written in."""

    name: str
    rules: Mapping[str, BuildRules]
    """By the runtime's `base`."""
    compiled: tuple[str, ...]
    """The endings of the files that are compiled."""
    included: tuple[str, ...] = ()
    """Those of the other files that are always copied."""
