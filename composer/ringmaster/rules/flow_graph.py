"""Every way that data can take through a system, and the labels along it."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from ringmaster.diagnostics import Label
from ringmaster.load.node import Key
from ringmaster.model.labels import Labels
from ringmaster.model.linux_side import Proxy, normal_path
from ringmaster.model.project import Project
from ringmaster.rules.buses import grants_in_order
from ringmaster.rules.reach import linux_reach

Tags = frozenset[str]


class Place(NamedTuple):
    kind: Literal["device", "path", "enclave", "channel", "linux"]
    name: str = ""

    def __str__(self) -> str:
        return f"{self.kind} `{self.name}`" if self.name else "Linux"


LINUX = Place("linux")


class Edge(NamedTuple):
    source: Place
    target: Place
    at: Label
    """What makes it."""


@dataclass(frozen=True)
class Marks:
    path: tuple[Key, ...] = ()
    secrecy: Tags | None = frozenset()
    """None takes on whatever reaches it. So does None for integrity."""
    integrity: Tags | None = frozenset()
    declassify: Tags = frozenset()
    endorse: Tags = frozenset()


Way = tuple[Edge, ...]


@dataclass
class Secrets:
    passed_on: dict[Place, set[str]] = field(default_factory=dict)
    held: dict[Place, set[str]] = field(default_factory=dict)
    leaks: dict[Way, list[str]] = field(default_factory=dict)


def _tags(names: tuple[str, ...] | None) -> Tags | None:
    return None if names is None else frozenset(names)


class FlowGraph:
    """Making one raises Unknown if any part of it is."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.marks: dict[Place, Marks] = dict(self._marks())
        # Each labelled path's position and name: by that path, and by it and each folder above.
        self._labels_at: dict[PurePosixPath, list[tuple[int, str]]] = {}
        self._labels_in: dict[PurePosixPath, list[tuple[int, str]]] = {}
        for label in enumerate(project.system.labels.paths):
            labelled = PurePosixPath(normal_path(label[1]))
            self._labels_at.setdefault(labelled, []).append(label)
            for folder in (labelled, *labelled.parents):
                self._labels_in.setdefault(folder, []).append(label)
        self.out: dict[Place, list[Edge]] = {}
        self.into: dict[Place, list[Edge]] = {}
        for source, target, path in self._links():
            if all(p in self.marks or p.kind in ("device", "linux") for p in (source, target)):
                edge = Edge(source, target, project.system_tree.label(*path))
                self.out.setdefault(source, []).append(edge)
                self.into.setdefault(target, []).append(edge)

    def marks_of(self, place: Place) -> Marks:
        return self.marks.get(place, Marks())

    def _marks(self) -> Iterator[tuple[Place, Marks]]:
        """Devices come first, so that a way is shown from where the secret starts."""

        def fixed(given: Labels, *path: Key) -> Marks:
            return Marks(("labels", *path), _tags(given.secrecy), _tags(given.integrity))

        system = self._project.system
        for name, given in system.labels.devices.items():
            yield Place("device", name), fixed(given, "devices", name)
        for name, given in system.labels.paths.items():
            yield Place("path", name), fixed(given, "paths", name)
        for name, each in system.enclaves.items():
            labels = _tags(each.secrecy), _tags(each.integrity)
            rights = frozenset(each.declassify), frozenset(each.endorse)
            yield Place("enclave", name), Marks(("enclaves", name), *labels, *rights)
        for name, channel in system.channels.items():
            labels = _tags(channel.secrecy), _tags(channel.integrity)
            yield Place("channel", name), Marks(("channels", name), *labels)

    def _links(self) -> Iterator[tuple[Place, Place, tuple[Key, ...]]]:
        system = self._project.system
        for name, enclave in system.enclaves.items():
            own, path = Place("enclave", name), ("enclaves", name)
            others: dict[Place, tuple[Key, ...]] = {
                Place("device", each): ("devices", at) for at, each in enumerate(enclave.devices)
            }
            if enclave.parent:
                others[Place("enclave", enclave.parent)] = ("parent",)
            if enclave.shared_memory:
                others[LINUX] = ("shared_memory",)
                for other, key, reads, writes in self._paths(enclave.proxy):
                    yield from [(other, own, (*path, "proxy", *key))] * reads
                    yield from [(own, other, (*path, "proxy", *key))] * writes
            for other, key in others.items():
                yield own, other, (*path, *key)
                yield other, own, (*path, *key)
        for name, channel in system.channels.items():
            own = Place("channel", name)
            for at, each in enumerate(channel.senders):
                yield Place("enclave", each), own, ("channels", name, "senders", at)
            for at, each in enumerate(channel.receivers):
                yield own, Place("enclave", each), ("channels", name, "receivers", at)
        for name in system.labels.devices:
            if name in linux_reach(self._project).devices:
                yield Place("device", name), LINUX, ("labels", "devices", name)
                yield LINUX, Place("device", name), ("labels", "devices", name)
        for name, bus in system.buses.items():
            for who, allowed in grants_in_order(bus):
                client, device = (
                    Place("enclave", who) if who else LINUX,
                    Place("device", bus.device),
                )
                for template in (each for each in allowed if each in bus.templates):
                    key = ("buses", name, *(("clients", who) if who else ("linux",)))
                    yield client, device, (*key, "allow", template)
                    steps = bus.templates[template].steps
                    if any(step.read is not None or step.wait is not None for step in steps):
                        yield device, client, (*key, "allow", template)

    def _paths(self, proxy: Proxy) -> Iterator[tuple[Place, tuple[Key, ...], bool, bool]]:
        """The labelled ones that it reaches, and whether it reads and writes each."""
        given: list[tuple[str, tuple[Key, ...], bool, bool]] = [
            (proxy.stdin, ("stdin",), True, False),
            (proxy.stdout, ("stdout",), False, True),
            (proxy.stderr, ("stderr",), False, True),
            *[(proxy.directory, ("directory",), True, True)] * (proxy.directory != "/"),
            *((path, ("read", at), True, False) for at, path in enumerate(proxy.read)),
            *((path, ("write", at), True, True) for at, path in enumerate(proxy.write)),
        ]
        reached: list[tuple[int, str, int]] = []
        for position, (path, *_) in enumerate(given):
            own = PurePosixPath(path)
            above = (label for each in own.parents for label in self._labels_at.get(each, ()))
            reached += [
                (at, path, position) for at, path in (*above, *self._labels_in.get(own, ()))
            ]
        for _, name, position in sorted(reached):
            yield Place("path", name), *given[position][1:]

    def secrets(self) -> Secrets:
        found, reached = Secrets(), set()
        for origin, marks in self.marks.items():
            for tag in sorted(marks.secrecy or ()):
                waiting: deque[tuple[Place, Way]] = deque([(origin, ())])
                while waiting:
                    place, way = waiting.popleft()
                    if (place, tag) not in reached:
                        reached.add((place, tag))
                        waiting += self._spread(tag, place, way, found)
        return found

    def _spread(self, tag: str, place: Place, way: Way, found: Secrets) -> list[tuple[Place, Way]]:
        found.held.setdefault(place, set()).add(tag)
        if tag in self.marks_of(place).declassify:
            return []
        found.passed_on.setdefault(place, set()).add(tag)
        onward = []
        for edge in {edge.target: edge for edge in self.out.get(place, ())}.values():
            marks = self.marks_of(edge.target)
            if marks.secrecy is None or tag in marks.secrecy or tag in marks.declassify:
                onward.append((edge.target, (*way, edge)))
            else:
                found.leaks.setdefault((*way, edge), []).append(tag)
        return onward

    def trust_in(self, place: Place) -> Tags:
        if (marks := self.marks_of(place)).integrity is not None:
            return marks.integrity | marks.endorse
        senders = [self.trust_in(edge.source) for edge in self.into.get(place, ())]
        return frozenset.intersection(*senders) if senders else frozenset()

    def trust_demanded_by(self, place: Place) -> Tags:
        marks = self.marks_of(place)
        return (marks.integrity or frozenset()) - marks.endorse

    def taints(self) -> Iterator[tuple[Way, list[str]]]:
        for place in self.marks:
            demanded = self.trust_demanded_by(place)
            for edge in {edge.source: edge for edge in self.into.get(place, ())}.values():
                if demanded and (lacking := sorted(demanded - self.trust_in(edge.source))):
                    yield self._way_back(edge, lacking[0]), lacking

    def _way_back(self, last: Edge, tag: str) -> Way:
        """From Linux if there is a way, and otherwise from the nearest that lacks the tag."""
        ways: list[Way] = [(last,)]
        seen = {last.source, last.target}
        for way in ways:
            if way[0].source == LINUX:
                return way
            for edge in self.into.get(way[0].source, ()):
                if edge.source not in seen and tag not in self.trust_in(edge.source):
                    seen.add(edge.source)
                    ways.append((edge, *way))
        return next((w for w in ways if self.marks_of(w[0].source).integrity is not None), ways[0])
