"""The tasks, chains, bus clients and hangs that a drill measures, as rows of the probe's table."""

from bisect import bisect_left
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ringmaster.features.buses.tables import BusTables
from ringmaster.features.channels.tables import ChannelTables
from ringmaster.features.networks.tables import NetworkTables
from ringmaster.features.supervision.tables import SupervisionTables
from ringmaster.features.tasks import TaskTables
from ringmaster.plan.system import Plan

Kind = Literal["enclaves", "tasks", "chains", "transfers", "hangs", "exchanges"]
_TITLES = {"chains": "chain ", "transfers": "bus ", "hangs": "hang of ", "exchanges": "peer of "}
_NONE = -1


class Part(NamedTuple):
    kind: Kind
    name: str
    """An enclave's or a chain's own, `ENCLAVE/TASK`, `BUS/CLIENT`, or `NETWORK[/CLIENT]`."""
    bound: int | None

    @property
    def title(self) -> str:
        return _TITLES.get(self.kind, "") + self.name


@dataclass
class Parts:
    rows: list[Part] = field(default_factory=list)
    first_task_rows: list[int] = field(default_factory=list)
    pinned: list[int] = field(default_factory=list)
    """By enclave, 1 if those bounds rest on its period, which the probe then can't lengthen."""
    stages: list[tuple[int, int]] = field(default_factory=list)
    """An enclave, and one of its tasks."""
    chains: list[tuple[int, int, int]] = field(default_factory=list)
    """A row, and where its stages start and end."""
    first_client_rows: list[int] = field(default_factory=list)
    request_clients: list[list[int]] = field(default_factory=list)
    hangs: list[Part] = field(default_factory=list)
    watched: list[tuple[int, int]] = field(default_factory=list)
    """For each of those, an enclave and one of its tasks."""
    first_watched: list[int] = field(default_factory=list)


def parts_of(plan: Plan) -> Parts:
    parts, threads = Parts(), plan.tables(TaskTables).enclaves
    indices = {each.name: each.index for each in plan.enclaves}
    for name in indices:
        parts.first_task_rows.append(len(parts.rows))
        bounds = threads[name].bounds if name in threads else {}
        parts.rows += (Part("tasks", f"{name}/{task}", bound) for task, bound in bounds.items())
    for chain in plan.tables(ChannelTables).chains:
        first = len(parts.stages)
        for name, _, task in (stage.partition("/") for stage in chain.stages):
            position = list(threads[name].tasks).index(task) if task else _NONE
            parts.stages.append((indices[name], position))
        parts.chains.append((len(parts.rows), first, len(parts.stages)))
        parts.rows.append(Part("chains", chain.name, chain.latency))
    for name, bus in plan.tables(BusTables).buses.items():
        clients = list(bus.latencies)
        parts.first_client_rows.append(len(parts.rows))
        parts.request_clients.append([clients.index(c) if c else _NONE for *_, c in bus.requests])
        parts.rows += (Part("transfers", f"{name}/{c}", bus.latencies[c]) for c in clients)
    for hang in plan.tables(SupervisionTables).hangs:
        parts.hangs.append(Part("hangs", hang.name, hang.bound))
        parts.watched.append((hang.enclave, _NONE if hang.task is None else hang.task))
    parts.first_watched = [bisect_left(parts.watched, (index, _NONE)) for index in indices.values()]
    staged = {index for index, _ in (*parts.stages, *parts.watched)}
    for name, network in plan.tables(NetworkTables).networks.items():
        staged |= {indices[each] for each in (name, *network.clients)}
    staged |= {parent for index in staged if (parent := plan.enclaves[index].parent) is not None}
    parts.pinned = [int(name in threads or index in staged) for name, index in indices.items()]
    return parts
