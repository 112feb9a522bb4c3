"""What the guard keeps from Linux's other processes, in a system that has a labelled service."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from ringmaster.analysis.core import Analysis, Entry, derived
from ringmaster.analysis.proxies import proxies, service_users, user_of
from ringmaster.analysis.rootfs import resolved
from ringmaster.analysis.services import (
    Grant,
    is_confined,
    labelled_services,
    proxy_grants,
    service_grants,
)
from ringmaster.base.limits import SEALED_STORE
from ringmaster.model.linux_side import Proxy, Service, normal_path


class Holder(NamedTuple):
    """A labelled service or a proxy."""

    entry: Entry[Service] | Entry[Proxy]
    user: str
    grants: tuple[Grant, ...]

    def is_given(self, path: str) -> bool:
        """All of it, or a part."""
        return any(is_in(each.path, path) or is_in(path, each.path) for each in self.grants)


def is_in(path: str, folder: str) -> bool:
    return resolved(path).is_relative_to(resolved(folder))


@derived
def guarded_paths(analysis: Analysis) -> dict[str, str]:
    """Each with its key under `labels.paths`."""
    if not labelled_services(analysis):
        return {}
    paths = analysis.system.labels.paths.items()
    return {normal_path(name): name for name, given in paths if given.secrecy or given.integrity}


def is_guarded(analysis: Analysis, path: str) -> bool:
    """By its name alone, since the builders' images differ in their links."""
    return any(map(PurePosixPath(path).is_relative_to, guarded_paths(analysis)))


@derived
def holders(analysis: Analysis) -> list[Holder]:
    """Those that may have what is labelled. The guard tells them apart by their users."""
    return list(_holders(analysis)) if labelled_services(analysis) else []


def _holders(analysis: Analysis) -> Iterator[Holder]:
    for name, each in labelled_services(analysis).items():
        yield Holder(each, service_users(analysis)[name], tuple(service_grants(each.settings)))
    for proxy in proxies(analysis):
        given, enclave = proxy.settings, analysis.system.enclaves[proxy.name]
        sealed = (Grant(p + SEALED_STORE, ("sealed", at)) for at, p in enumerate(given.sealed))
        holder = Holder(proxy, user_of(proxy.name, given), (*proxy_grants(given), *sealed))
        # The calls pass through memory that the proxy maps.
        carries_calls = enclave.calls and is_confined(analysis, enclave)
        if carries_calls or any(map(holder.is_given, guarded_paths(analysis))):
            yield holder
