"""Every way that data can take through a system, and the labels along it."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from ringmaster.analysis.core import Analysis, derived, enclaves
from ringmaster.analysis.reach import linux_reach
from ringmaster.analysis.terms import LINUX_NODE, FlowLabels, FlowLink, FlowNode
from ringmaster.base.diagnostics import Label
from ringmaster.model.linux_side import Proxy, normal_path
from ringmaster.syntax.node import Place

Tags = frozenset[str]


class Edge(NamedTuple):
    source: FlowNode
    target: FlowNode
    at: Label
    """What makes it."""


Route = tuple[Edge, ...]


@dataclass
class Secrets:
    passed_on: dict[FlowNode, set[str]] = field(default_factory=dict)
    held: dict[FlowNode, set[str]] = field(default_factory=dict)
    leaks: dict[Route, list[str]] = field(default_factory=dict)


class FlowGraph:
    """Making one raises Unknown if any part of it is."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self.labels: dict[FlowNode, FlowLabels] = dict(self._labels())
        # Each labelled path's position and name: by that path, and by it and each folder above.
        self._labels_at: dict[PurePosixPath, list[tuple[int, str]]] = {}
        self._labels_in: dict[PurePosixPath, list[tuple[int, str]]] = {}
        for label in enumerate(analysis.system.labels.paths):
            labelled = PurePosixPath(normal_path(label[1]))
            self._labels_at.setdefault(labelled, []).append(label)
            for folder in (labelled, *labelled.parents):
                self._labels_in.setdefault(folder, []).append(label)
        self.out: dict[FlowNode, list[Edge]] = {}
        self.into: dict[FlowNode, list[Edge]] = {}
        for source, target, path in self._links():
            if all(p in self.labels or p.kind in ("device", "linux") for p in (source, target)):
                edge = Edge(source, target, analysis.system_tree.label(*path))
                self.out.setdefault(source, []).append(edge)
                self.into.setdefault(target, []).append(edge)

    def labels_of(self, place: FlowNode) -> FlowLabels:
        return self.labels.get(place, FlowLabels())

    def _labels(self) -> Iterator[tuple[FlowNode, FlowLabels]]:
        """Devices come first, so that a way is shown from where the secret starts."""
        system = self._analysis.system
        for kind, labelled in (("device", system.labels.devices), ("path", system.labels.paths)):
            for name, given in labelled.items():
                place = "labels", f"{kind}s", name
                yield FlowNode(kind, name), FlowLabels(place, given.secrecy, given.integrity)
        for name, each, _, path in enclaves(self._analysis):
            tags = each.secrecy, each.integrity, each.declassify, each.endorse
            yield FlowNode("enclave", name), FlowLabels(path, *tags)
        for extension in self._analysis.extensions:
            yield from extension.flow_labels(self._analysis)

    def _links(self) -> Iterator[FlowLink]:
        system = self._analysis.system
        for name, enclave in system.enclaves.items():
            own, path = FlowNode("enclave", name), ("enclaves", name)
            others: dict[FlowNode, Place] = {
                FlowNode("device", each): ("devices", at) for at, each in enumerate(enclave.devices)
            }
            if enclave.parent:
                others[FlowNode("enclave", enclave.parent)] = ("parent",)
            if enclave.shared_memory and not enclave.is_confined:
                others[LINUX_NODE] = ("shared_memory",)
                for other, key, reads, writes in self._paths(enclave.proxy):
                    if reads:
                        yield other, own, (*path, "proxy", *key)
                    if writes:
                        yield own, other, (*path, "proxy", *key)
            for other, key in others.items():
                yield own, other, (*path, *key)
                yield other, own, (*path, *key)
        for name in system.labels.devices:
            if name in linux_reach(self._analysis).devices:
                yield FlowNode("device", name), LINUX_NODE, ("labels", "devices", name)
                yield LINUX_NODE, FlowNode("device", name), ("labels", "devices", name)
        for extension in self._analysis.extensions:
            yield from extension.flow_links(self._analysis)

    def _paths(self, proxy: Proxy) -> Iterator[tuple[FlowNode, Place, bool, bool]]:
        """The labelled ones that it reaches, and whether it reads and writes each."""
        given: list[tuple[str, Place, bool, bool]] = [
            (proxy.stdin, ("stdin",), True, False),
            (proxy.stdout, ("stdout",), False, True),
            (proxy.stderr, ("stderr",), False, True),
            *([(proxy.directory, ("directory",), True, True)] if proxy.directory != "/" else []),
            *((path, ("read", at), True, False) for at, path in enumerate(proxy.read)),
            *((path, ("write", at), True, True) for at, path in enumerate(proxy.write)),
            *((path, place, True, True) for place, path in proxy.unix_sockets().items()),
        ]
        reached: list[tuple[int, str, int]] = []
        for position, (path, *_) in enumerate(given):
            own = PurePosixPath(path)
            above = (label for each in own.parents for label in self._labels_at.get(each, ()))
            labels = (*above, *self._labels_in.get(own, ()))
            reached += [(at, name, position) for at, name in labels]
        for _, name, position in sorted(reached):
            yield FlowNode("path", name), *given[position][1:]

    @cached_property
    def secrets(self) -> Secrets:
        found, reached = Secrets(), set()
        for origin, labels in self.labels.items():
            for tag in sorted(labels.secrecy or ()):
                waiting: deque[tuple[FlowNode, Route]] = deque([(origin, ())])
                while waiting:
                    place, route = waiting.popleft()
                    if (place, tag) not in reached:
                        reached.add((place, tag))
                        waiting += self._spread(tag, place, route, found)
        return found

    def _spread(
        self, tag: str, place: FlowNode, route: Route, found: Secrets
    ) -> list[tuple[FlowNode, Route]]:
        found.held.setdefault(place, set()).add(tag)
        if tag in self.labels_of(place).declassify:
            return []
        found.passed_on.setdefault(place, set()).add(tag)
        onward = []
        for edge in {edge.target: edge for edge in self.out.get(place, ())}.values():
            labels = self.labels_of(edge.target)
            if labels.secrecy is None or tag in labels.secrecy or tag in labels.declassify:
                onward.append((edge.target, (*route, edge)))
            else:
                found.leaks.setdefault((*route, edge), []).append(tag)
        return onward

    def trust_in(self, place: FlowNode) -> Tags:
        if (labels := self.labels_of(place)).integrity is not None:
            return frozenset((*labels.integrity, *labels.endorse))
        senders = [self.trust_in(edge.source) for edge in self.into.get(place, ())]
        return frozenset.intersection(*senders) if senders else frozenset()

    def trust_demanded_by(self, place: FlowNode) -> Tags:
        labels = self.labels_of(place)
        return frozenset(labels.integrity or ()).difference(labels.endorse)

    def allows(self, source: FlowNode, target: FlowNode) -> bool:
        """Whether a flow from one to the other would add nothing that the labels forbid."""
        secrets = self.secrets.passed_on.get(source, set()) - self.secrets.held.get(target, set())
        return not secrets and self.trust_demanded_by(target) <= self.trust_in(source)

    def taints(self) -> Iterator[tuple[Route, list[str]]]:
        for place in self.labels:
            demanded = self.trust_demanded_by(place)
            for edge in {edge.source: edge for edge in self.into.get(place, ())}.values():
                if demanded and (lacking := sorted(demanded - self.trust_in(edge.source))):
                    yield self._route_back(edge, lacking[0]), lacking

    def _route_back(self, last: Edge, tag: str) -> Route:
        """From Linux if there is a way, and otherwise from the nearest that lacks the tag."""
        routes: list[Route] = [(last,)]
        seen = {last.source, last.target}
        for route in routes:
            if route[0].source == LINUX_NODE:
                return route
            for edge in self.into.get(route[0].source, ()):
                if edge.source not in seen and tag not in self.trust_in(edge.source):
                    seen.add(edge.source)
                    routes.append((edge, *route))
        labelled = (each for each in routes if self.labels_of(each[0].source).integrity is not None)
        return next(labelled, routes[0])


flow_graph = derived(FlowGraph)
