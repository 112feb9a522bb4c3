"""Each proxy's user, its share of Linux's RAM, and the defaults of its sandbox."""

import hashlib
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from ringmaster.analysis.core import Analysis, Entry, derived, enclaves
from ringmaster.analysis.rootfs import has_real_tmp, writable_paths
from ringmaster.analysis.schedule import enclave_cores
from ringmaster.base.limits import PAGE
from ringmaster.base.text import slug
from ringmaster.model.linux_side import ROOT_USER, Operation, Proxy
from ringmaster.model.unknown import known

_LONGEST_USER = 31
# No distribution, container runtime or part of systemd gives these out.
_USER_IDS = range(0x7000_0000, 0x7FFE_0000)
# For its processes, rings and sockets, and for files on their way to a disk.
_LEAST_TO_WORK = 4 << 20


class Share(NamedTuple):
    tmp: int
    memory: int
    """The most that the proxy may take, with its /tmp and the shared memory."""


def user_of(enclave: str, proxy: Proxy) -> str:
    return proxy.user or _own_user(enclave)


@derived
def service_users(analysis: Analysis) -> dict[str, str]:
    """Linux tells a caller by its user, and so does the guard."""
    offers = (each.calls for each in analysis.system.enclaves.values() if each.calls)
    callers = {name for each in offers for name in each.callers}
    services = analysis.system.linux.services
    apart = callers | {name for name, given in services.items() if given.confinement}
    return {
        name: given.user or (_own_user(f"service-{name}") if name in apart else ROOT_USER)
        for name, given in services.items()
    }


def _own_user(name: str) -> str:
    user = f"rm-{slug(name)}"
    if len(user) < _LONGEST_USER:
        return user
    # No name that is kept whole is as long as these.
    digest = hashlib.sha256(name.encode()).hexdigest()[:8]
    return f"{user[: _LONGEST_USER - len(digest) - 1]}-{digest}"


def user_id(user: str) -> int:
    """It depends on the name alone, so files that outlast an update keep their owner."""
    return _USER_IDS[int.from_bytes(hashlib.sha256(user.encode()).digest()) % len(_USER_IDS)]


@derived
def proxies(analysis: Analysis) -> list[Entry[Proxy]]:
    """Of the enclaves that have one."""
    return [
        Entry(name, enclave.proxy, tree, (*path, "proxy"))
        for name, enclave, tree, path in known(lambda: enclaves(analysis)) or ()
        if enclave.if_known("shared_memory") and enclave.has_proxy and enclave.if_known("proxy")
    ]


def configured_proxies(analysis: Analysis) -> list[Entry[Proxy]]:
    return [each for each in proxies(analysis) if each.settings.model_fields_set]


def proxy_pool(analysis: Analysis) -> int:
    """What the shared memory leaves of half of Linux's RAM."""
    shared = sum(each.shared_memory or 0 for each in analysis.system.enclaves.values())
    return max(analysis.board.memory.normal.size // 2 - shared, 0)


def chosen_tmp_sizes(analysis: Analysis) -> dict[str, int]:
    """Those that the description decides."""
    return {
        name: private_tmp(proxy)
        for name, proxy, *_ in proxies(analysis)
        if "tmp" in proxy.model_fields_set or has_real_tmp(proxy)
    }


def private_tmp(proxy: Proxy) -> int:
    return 0 if has_real_tmp(proxy) else proxy.tmp


@derived
def memory_shares(analysis: Analysis) -> dict[str, Share]:
    """A /tmp of the default size is smaller where the proxies are many."""
    asked, count, pool = chosen_tmp_sizes(analysis), len(proxies(analysis)), proxy_pool(analysis)
    free = pool - sum(asked.values()) - count * _LEAST_TO_WORK
    fair = max(free // max(count - len(asked), 1) // PAGE, 16) * PAGE
    sizes = {name: asked.get(name, min(proxy.tmp, fair)) for name, proxy, *_ in proxies(analysis)}
    working = max((pool - sum(sizes.values())) // max(count, 1), _LEAST_TO_WORK)
    shared = {name: analysis.system.enclaves[name].shared_memory or 0 for name in sizes}
    return {n: Share(sizes[n], (sizes[n] + shared[n] + working) // PAGE * PAGE) for n in sizes}


def decided_proxy(analysis: Analysis, name: str) -> Proxy:
    """With every default filled in."""
    enclave = analysis.system.enclaves[name]
    proxy, cores = enclave.proxy, enclave.proxy.cores
    # The C library spins while it waits, and so would keep a proxy on its core from answering.
    if cores is None and enclave.runs_on.has_libc:
        own = enclave_cores(analysis).get(name)
        cores = tuple(other for other in range(analysis.board.cores) if other != own) or None
    operations = tuple(_operations_needed(proxy)) if proxy.operations is None else proxy.operations
    proxy = proxy.changed(user=user_of(name, proxy), cores=cores, operations=operations)
    # The enclave's own library keeps such a working folder, and the proxy must not write there.
    if proxy.directory in proxy.sealed:
        proxy = proxy.changed(directory="/")
    share = known(lambda: memory_shares(analysis)[name])
    return proxy.changed(tmp=share.tmp) if share and 0 < share.tmp < proxy.tmp else proxy


def _operations_needed(proxy: Proxy) -> Iterator[Operation]:
    writable = writable_paths(proxy)
    yield from ("open", "inspect", "pipes")
    if writable or private_tmp(proxy):
        yield from ("rearrange", "attributes")
    if any(path == "/" or PurePosixPath(path).is_relative_to("/dev") for path in writable):
        yield "terminal"
    if proxy.connect or proxy.listen:
        yield "sockets"
