"""The product that is reviewed, with as much of it as its faults leave known."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from ringmaster import rules
from ringmaster.model.board import Board
from ringmaster.model.fields import where_known
from ringmaster.model.project import Project, load_variants
from ringmaster.model.system import BASE, Enclave, System
from ringmaster.model.validate import only_format_faults

Value = TypeVar("Value")


def known(read: Callable[[], Value]) -> Value | None:
    """None if that takes a value which is at fault."""
    with where_known:
        return read()
    return None


@dataclass(frozen=True)
class Subject:
    path: Path
    verdict: rules.Verdict
    """As `check` gives it, and so perhaps of other variants too."""
    variant: str
    project: Project
    """Reading a value that is at fault raises Unknown."""

    @property
    def product(self) -> rules.Verdict:
        return self.verdict.products[self.variant]

    @property
    def name(self) -> str | None:
        return known(lambda: self.project.system.name)

    @property
    def title(self) -> str:
        return product_title(self.name or self.path.name, self.variant)

    @property
    def enclaves(self) -> dict[str, Enclave]:
        return known(lambda: self.project.system.enclaves) or {}

    @property
    def linux_may_stop_it(self) -> bool:
        return any({"power-off", "reset"} & {*system.linux.may} for system in self._systems)

    @property
    def linux_may_withhold_a_start(self) -> bool:
        return any(e.start == "proxy" for s in self._systems for e in s.enclaves.values())

    @property
    def _systems(self) -> list[System]:
        """Of every product that the verdict covers."""
        return [each.project.system for each in self.verdict.products.values() if each.project]

    @cached_property
    def cores(self) -> dict[str, int]:
        """Of those enclaves that name a core or were given one. A child has its parent's."""
        named = {name: _named_core(enclave) for name, enclave in self.enclaves.items()}
        cores = {name: core for name, core in named.items() if core is not None}
        for core in self.product.schedule:
            cores |= {e.member.enclave: core.core for e in core.entries if e.member.enclave}
        return cores | {c: cores[parent] for c, parent in self.parents.items() if parent in cores}

    @cached_property
    def parents(self) -> dict[str, str]:
        """By child, without those whose `parent` a rule refuses."""
        named = {}
        for name, enclave in self.enclaves.items():
            with where_known:
                if enclave.parent:
                    named[name] = enclave.parent
        return {c: p for c, p in named.items() if p in self.enclaves and p not in named}


def _named_core(enclave: Enclave) -> int | None:
    return known(lambda: None if enclave.parent or enclave.core == "auto" else enclave.core)


def product_title(name: str, variant: str) -> str:
    return name if variant == BASE else f"{name} ({variant})"


def judged(path: Path, variant: str | None) -> Subject:
    verdict = rules.check(path, variant)
    name, product = next(iter(verdict.products.items()))
    return Subject(path, verdict, name, product.project or _partly_known(path, name))


def _partly_known(path: Path, variant: str) -> Project:
    project, faults, _ = next(iter(load_variants(path, only=variant).values()))
    if only_format_faults(faults) is faults:
        return project
    # In a format that this release can't read, no value is sure to mean what it seems to.
    return replace(
        project,
        system=System.partly_known({}, System.model_fields),
        board=Board.partly_known({}, Board.model_fields),
    )
