"""Each proxy's share of Linux's RAM. Together they have half, beside the shared memory."""

from collections.abc import Iterator
from typing import NamedTuple

from ringmaster.diagnostics import Diagnostic, Rule
from ringmaster.model.linux_side import Proxy
from ringmaster.model.project import Project
from ringmaster.model.units import SIZE
from ringmaster.rules.footprint import PAGE
from ringmaster.rules.layout import has_real_tmp
from ringmaster.rules.proxies import proxies_of, proxy_label

TMP_EXCEEDED = Rule(
    "tmp-exceeded",
    "The private /tmp folders can take more than the proxies' half of Linux's RAM.",
    "They are in RAM. Once they were full, Linux would kill its own processes and other proxies.",
    "lower `tmp`, or write to a folder on the disk",
    "enclaves:\n  a:\n    shared_memory: 16KiB\n    proxy: {tmp: 2GiB}",
)

# For its processes, rings and sockets, and for files on their way to a disk.
_LEAST_TO_WORK = 4 << 20


class Share(NamedTuple):
    tmp: int
    memory: int
    """The most that the proxy may take, with its /tmp and the shared memory."""


def _pool(project: Project) -> int:
    """What the shared memory leaves of half of Linux's RAM."""
    shared = sum(each.shared_memory or 0 for each in project.system.enclaves.values())
    return max(project.board.memory.normal.size // 2 - shared, 0)


def _with_a_proxy(project: Project) -> dict[str, Proxy]:
    enclaves = project.system.enclaves
    return {n: proxy for n, proxy in proxies_of(project).items() if enclaves[n].shared_memory}


def _asked(proxies: dict[str, Proxy]) -> dict[str, int]:
    """The sizes of /tmp that the description decides."""
    return {
        name: 0 if has_real_tmp(proxy) else proxy.tmp
        for name, proxy in proxies.items()
        if "tmp" in proxy.model_fields_set or has_real_tmp(proxy)
    }


def memory_shares(project: Project) -> dict[str, Share]:
    """A /tmp of the default size is smaller where the proxies are many."""
    proxies = _with_a_proxy(project)
    asked, count = _asked(proxies), len(proxies)
    free = _pool(project) - sum(asked.values())
    fair = (free - count * _LEAST_TO_WORK) // max(count - len(asked), 1) // PAGE * PAGE
    sizes = {n: asked.get(n, min(proxies[n].tmp, max(fair, 16 * PAGE))) for n in proxies}
    working = max((_pool(project) - sum(sizes.values())) // max(count, 1), _LEAST_TO_WORK)
    shared = {name: project.system.enclaves[name].shared_memory or 0 for name in proxies}
    return {n: Share(sizes[n], (sizes[n] + shared[n] + working) // PAGE * PAGE) for n in proxies}


def private_folders_fit(project: Project) -> Iterator[Diagnostic]:
    asked = {name: size for name, size in _asked(_with_a_proxy(project)).items() if size}
    if (total := sum(asked.values())) > (room := _pool(project)):
        largest_first = sorted(asked, key=lambda name: -asked[name])
        yield TMP_EXCEEDED(
            f"`tmp` adds up to {SIZE.show(total)}, and Linux can spare {SIZE.show(room)}",
            *(proxy_label(project, name, "tmp") for name in largest_first),
        )


RULES = (private_folders_fit,)
