"""Every way that data can take through a system, and the labels along it."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from ringmaster.analysis.core import Analysis, Entry, derived, enclaves
from ringmaster.analysis.guard import guarded_paths, is_guarded
from ringmaster.analysis.reach import linux_reach
from ringmaster.analysis.rootfs import resolved
from ringmaster.analysis.services import (
    Grant,
    is_confined,
    labelled_services,
    may_call,
    proxy_grants,
    service_grants,
)
from ringmaster.analysis.terms import LINUX_NODE, FlowLabels, FlowLink, FlowNode
from ringmaster.base.diagnostics import Label
from ringmaster.model.linux_side import Service, normal_path
from ringmaster.model.system import Enclave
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


def _links_of(grant: Grant, own: FlowNode, other: FlowNode, section: Place) -> Iterator[FlowLink]:
    if grant.reads:
        yield other, own, (*section, *grant.place)
    if grant.writes:
        yield own, other, (*section, *grant.place)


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
        for name, service, _, path in labelled_services(self._analysis).values():
            tags = service.secrecy, service.integrity, service.declassify, service.endorse
            yield FlowNode("service", name), FlowLabels(path, *tags)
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
            if enclave.shared_memory and not is_confined(self._analysis, enclave):
                others[LINUX_NODE] = ("shared_memory",)
                for other, grant in self._paths(list(proxy_grants(enclave.proxy))):
                    yield from _links_of(grant, own, other, (*path, "proxy"))
            for other, key in others.items():
                yield own, other, (*path, *key)
                yield other, own, (*path, *key)
        for entry in enclaves(self._analysis):
            yield from self._call_links(entry)
        for service in labelled_services(self._analysis).values():
            yield from self._service_links(service)
        for name in system.labels.devices:
            if name in linux_reach(self._analysis).devices:
                yield FlowNode("device", name), LINUX_NODE, ("labels", "devices", name)
                yield LINUX_NODE, FlowNode("device", name), ("labels", "devices", name)
        for extension in self._analysis.extensions:
            yield from extension.flow_links(self._analysis)

    def _service_links(self, service: Entry[Service]) -> Iterator[FlowLink]:
        own, sandbox = FlowNode("service", service.name), service.settings.confinement
        assert sandbox
        grants = list(service_grants(service.settings))
        if sandbox.console:
            yield own, LINUX_NODE, service.path
        # Any process may be at the other end of a port, or open a path that has no label.
        ports = [Grant("", ("sandbox", k)) for k in ("connect", "listen") if getattr(sandbox, k)]
        for each in (*ports, *(e for e in grants if not is_guarded(self._analysis, e.path))):
            yield from _links_of(each, own, LINUX_NODE, service.path)
        for other, grant in self._paths(grants):
            yield from _links_of(grant, own, other, service.path)

    def _call_links(self, enclave: Entry[Enclave]) -> Iterator[FlowLink]:
        """Any other caller is a part of Linux."""
        own, calls = FlowNode("enclave", enclave.name), enclave.settings.calls
        for name in labelled_services(self._analysis):
            if calls and name in calls.callers:
                call = Grant("", ("calls", "callers", calls.callers.index(name)))
            elif calls and calls.public and may_call(self._analysis, name):
                call = Grant("", ("calls", "public"))
            else:
                continue
            yield from _links_of(call, own, FlowNode("service", name), enclave.path)

    def _paths(self, grants: Sequence[Grant]) -> Iterator[tuple[FlowNode, Grant]]:
        """The labelled ones that those reach."""
        reached: set[tuple[int, str, int]] = set()
        for position, grant in enumerate(grants):
            # The guard goes by the file, whichever name leads to it.
            aliases = [resolved(grant.path)] if guarded_paths(self._analysis) else []
            for own in (PurePosixPath(grant.path), *aliases):
                above = (label for each in own.parents for label in self._labels_at.get(each, ()))
                labels = (*above, *self._labels_in.get(own, ()))
                reached.update((at, name, position) for at, name in labels)
        for _, name, position in sorted(reached):
            yield FlowNode("path", name), grants[position]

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
