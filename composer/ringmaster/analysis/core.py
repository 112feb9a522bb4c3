"""The analysis of one product. Each result is computed when it is first asked for, and once."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar, cast

from ringmaster.analysis import terms
from ringmaster.base.diagnostics import Label
from ringmaster.model.devices import Device
from ringmaster.model.fields import Section
from ringmaster.model.system import Enclave
from ringmaster.model.unknown import Unknown, known
from ringmaster.project.project import Project
from ringmaster.syntax.node import Key, Node

Result = TypeVar("Result")
Settings = TypeVar("Settings", bound=Section)


@dataclass(frozen=True, eq=False)
class Analysis(Project):
    extensions: Sequence[Extension]
    with_overheads: bool = True
    as_written: Analysis | None = None
    """What it was made from, if an extension has filled in values."""
    before_servers: Analysis | None = None
    """What it was made from, if an extension has added enclaves."""
    results: dict[object, Any] = field(default_factory=dict, init=False, repr=False)


def derived(compute: Callable[[Analysis], Result]) -> Callable[[Analysis], Result]:
    """Keeps the result in the analysis. If it is unknown, that is kept too."""

    @functools.wraps(compute)
    def kept(analysis: Analysis) -> Result:
        if compute not in analysis.results:
            analysis.results[compute] = known(lambda: (compute(analysis),))
        if not (result := analysis.results[compute]):
            raise Unknown(compute.__name__)
        return cast(Result, result[0])

    return kept


class Entry(NamedTuple, Generic[Settings]):
    """A named part of a description or of a board."""

    name: str
    settings: Settings
    tree: Node
    path: tuple[Key, ...]

    def label(self, *keys: Key, text: str = "") -> Label:
        return self.tree.label(*self.path, *keys, text=text)

    def key_label(self, *keys: Key, text: str = "") -> Label:
        return self.tree.key_label(*self.path, *keys, text=text)


def entries(named: Mapping[str, Settings], tree: Node, *path: Key) -> list[Entry[Settings]]:
    return [Entry(name, settings, tree, (*path, name)) for name, settings in named.items()]


@derived
def enclaves(analysis: Analysis) -> list[Entry[Enclave]]:
    return entries(analysis.system.enclaves, analysis.system_tree, "enclaves")


def devices(analysis: Analysis) -> list[Entry[Device]]:
    return entries(analysis.board.devices, analysis.board_tree, "devices")


class Extension:
    """What a feature adds to the analysis. Each method's default adds nothing."""

    def completed(self, analysis: Analysis) -> Analysis:
        """With the values filled in that the description leaves to this feature."""
        return analysis

    def servers(self, analysis: Analysis) -> Iterable[terms.Entity]:
        """Tasks of the secure OS itself, which are scheduled beside the enclaves."""
        return ()

    def demand(self, analysis: Analysis, entity: terms.Entity) -> terms.Demand | None:
        return None

    def secure_memory(self, analysis: Analysis) -> Iterable[terms.Allocation]:
        return ()

    def claimants(self, analysis: Analysis) -> Iterable[terms.Claimant]:
        return ()

    def flow_labels(self, analysis: Analysis) -> Iterable[tuple[terms.FlowNode, terms.FlowLabels]]:
        return ()

    def flow_links(self, analysis: Analysis) -> Iterable[terms.FlowLink]:
        return ()

    def handles(self, analysis: Analysis) -> Iterable[terms.Handle]:
        return ()

    def windows(self, analysis: Analysis) -> Iterable[terms.Window]:
        return ()

    def proxy_options(self, analysis: Analysis, enclave: str) -> Iterable[str]:
        return ()

    def added_sources(self, analysis: Analysis, enclave: str) -> Iterable[tuple[str, bytes]]:
        """Files for the folder `ringmaster` of its program, which are compiled with it."""
        return ()

    def linux_modules(self, analysis: Analysis) -> Iterable[tuple[str, str]]:
        """More of Ringmaster's modules that Linux loads, each with its options."""
        return ()

    def nics(self, analysis: Analysis) -> Iterable[terms.Nic]:
        return ()
