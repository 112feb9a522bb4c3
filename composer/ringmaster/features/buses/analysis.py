"""How long each client waits for a shared bus."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

from ringmaster.analysis.core import Analysis, Entry, derived, entries
from ringmaster.analysis.entities import kernel_of
from ringmaster.analysis.schedule import Scheduled, enclave_timings, scheduled
from ringmaster.base.limits import c_constant
from ringmaster.model.buses import Bus, Grant, Template
from ringmaster.model.unknown import each_known
from ringmaster.syntax.node import Place
from ringmaster.timing.core import Kernel
from ringmaster.timing.transfers import Stream, transfer_bound

MOST_REQUESTS = c_constant("secure-os/features/bus.h", "BUS_MOST_REQUESTS")
_LONGEST_SOUGHT = 100  # times the deadline


class TransferBound(NamedTuple):
    bus: str
    client: str
    deadline: int
    latency: int | None
    """From any of its requests to the end of that transfer."""

    @property
    def is_late(self) -> bool:
        return self.latency is None or self.latency > self.deadline


def buses(analysis: Analysis) -> list[Entry[Bus]]:
    return entries(analysis.system.buses, analysis.system_tree, "buses")


def grants_in_order(bus: Bus) -> list[tuple[str | None, Mapping[str, Grant]]]:
    """As the server serves them. Linux has no name."""
    clients = sorted(bus.clients.items(), key=lambda each: -each[1].priority)
    return [*((name, client.allow) for name, client in clients), (None, bus.linux.allow)]


def grant_place(client: str | None, template: str) -> Place:
    return (*(("clients", client) if client else ("linux",)), "allow", template)


def largest_data(grant: Grant, template: Template) -> int:
    return template.largest("data") if grant.max is None else grant.max


def transfer_cost(kernel: Kernel, limit: int) -> int:
    """In whole ticks: a template's limit, and what the server does before and after it."""
    return kernel.rounded_up(limit + kernel.longest_call)


@derived
def transfer_bounds(analysis: Analysis) -> list[TransferBound]:
    servers = (entry for _, entry in scheduled(analysis) if not entry.is_late)
    return list(each_known(servers, partial(_bounds_on, analysis)))


def _bounds_on(analysis: Analysis, entry: Scheduled) -> Iterator[TransferBound]:
    if not isinstance(bus := entry.entity.settings, Bus):
        return
    kernel, timings = kernel_of(analysis), enclave_timings(analysis)
    # The server's time slice has begun before it first looks.
    server = Stream(entry.task.budget - kernel.longest_call, entry.task.period, entry.response or 0)
    streams: list[Stream] = []
    for name, allowed in grants_in_order(bus):
        if name is None or name not in timings or allowed.keys() - bus.templates.keys():
            return
        timing, before = timings[name], len(streams)
        for key, grant in allowed.items():
            cost = transfer_cost(kernel, bus.templates[key].limit)
            streams += [Stream(cost, timing.period, timing.response)] * len(set(grant.selects))
        if before < len(streams) <= MOST_REQUESTS:
            deadline = bus.clients[name].deadline or timing.period - timing.response
            limit = _LONGEST_SOUGHT * max(deadline, server.period)
            latency = transfer_bound(server, streams[-1].cost, streams[:-1], limit)
            yield TransferBound(entry.entity.name, name, deadline, latency)
