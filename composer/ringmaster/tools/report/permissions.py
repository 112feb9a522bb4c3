"""What each proxy may do, with every default filled in."""

from dataclasses import dataclass
from typing import get_args

from ringmaster.analysis.core import Entry
from ringmaster.analysis.proxies import decided_proxy, private_tmp, proxies
from ringmaster.analysis.rootfs import STREAMS, writable_paths
from ringmaster.model.linux_side import ROOT_USER, Operation, Proxy
from ringmaster.model.unknown import known_values, known_where
from ringmaster.tools.report.subject import Subject


@dataclass(frozen=True)
class Permissions:
    user: str | None
    """None for an account of its own, which is the default."""
    read: tuple[str, ...]
    write: tuple[str, ...]
    connect: tuple[str, ...]
    listen: tuple[str, ...]
    operations: tuple[str, ...]
    private_tmp: int
    streams: tuple[tuple[str, str], ...]
    cores: tuple[int, ...] | None
    restart: str
    after: tuple[str, ...]

    @property
    def is_root(self) -> bool:
        return self.user == ROOT_USER

    @property
    def redirections(self) -> list[tuple[str, str]]:
        return [
            (key, path) for key, path in self.streams if path != Proxy.model_fields[key].default
        ]


@dataclass(frozen=True)
class Sandbox:
    user: str
    permissions: Permissions


def sandboxes(subject: Subject) -> dict[str, Sandbox]:
    """By enclave, for those whose `proxy` section is known."""

    def sandbox(entry: Entry[Proxy]) -> Sandbox:
        proxy = decided_proxy(subject.analysis, entry.name)
        return Sandbox(proxy.user or "", _permissions(proxy, entry.settings.user))

    return known_values({each.name: each for each in proxies(subject.analysis)}, sandbox)


def unproxied(subject: Subject) -> list[str]:
    return list(known_where(subject.enclaves, lambda n: not subject.enclaves[n].has_proxy))


def alike(by_enclave: dict[str, Sandbox]) -> dict[Permissions, list[str]]:
    groups: dict[Permissions, list[str]] = {}
    for name, sandbox in by_enclave.items():
        groups.setdefault(sandbox.permissions, []).append(name)
    return groups


def _permissions(proxy: Proxy, user: str | None) -> Permissions:
    allowed = set(proxy.operations or ())
    return Permissions(
        user=user,
        read=tuple(dict.fromkeys(proxy.read)),
        write=tuple(dict.fromkeys(writable_paths(proxy))),
        connect=tuple(dict.fromkeys(proxy.connect)),
        listen=tuple(dict.fromkeys(proxy.listen)),
        operations=tuple(each for each in get_args(Operation) if each in allowed),
        private_tmp=private_tmp(proxy),
        streams=tuple((stream, getattr(proxy, stream)) for stream in STREAMS),
        cores=proxy.cores,
        restart=proxy.restart,
        after=tuple(dict.fromkeys((*proxy.after, *proxy.after_units))),
    )
