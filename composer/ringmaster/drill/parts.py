"""The tasks, chains and bus clients that a drill measures, as rows of the probe's table."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ringmaster.plan import Plan
from ringmaster.rules.cooperation import Bounds

Kind = Literal["tasks", "chains", "transfers"]
_NONE = -1


class Part(NamedTuple):
    kind: Kind
    name: str
    """`ENCLAVE/TASK`, a chain's own, or `BUS/CLIENT`."""
    bound: int | None

    @property
    def title(self) -> str:
        prefix = {"tasks": "", "chains": "chain ", "transfers": "bus "}[self.kind]
        return prefix + self.name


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


def parts_of(plan: Plan) -> Parts:
    parts, system = Parts(), plan.project.system
    bounds = plan.bounds or Bounds((), (), (), (), {})
    responses = {(each.entry.member.enclave, each.name): each.response for each in bounds.inner}
    for name, enclave in system.enclaves.items():
        parts.first_task_rows.append(len(parts.rows))
        parts.rows += (
            Part("tasks", f"{name}/{t}", responses.get((name, t))) for t in enclave.tasks
        )
    for chain in bounds.latencies:
        first = len(parts.stages)
        parts.stages += (_stage(plan, bounds, stage) for stage, _ in chain.stages)
        parts.chains.append((len(parts.rows), first, len(parts.stages)))
        parts.rows.append(Part("chains", chain.name, chain.latency))
    latencies = {(each.bus, each.client): each.latency for each in bounds.transfers}
    for bus in plan.features.buses:
        clients = list(system.buses[bus.name].clients)
        parts.first_client_rows.append(len(parts.rows))
        parts.request_clients.append([clients.index(c) if c else _NONE for c in bus.clients])
        parts.rows += (
            Part("transfers", f"{bus.name}/{c}", latencies.get((bus.name, c))) for c in clients
        )
    staged = {index for index, _ in parts.stages}
    staged |= {parent for index in staged if (parent := plan.enclaves[index].parent) is not None}
    parts.pinned = [
        int(bool(e.tasks) or i in staged) for i, e in enumerate(system.enclaves.values())
    ]
    return parts


def _stage(plan: Plan, bounds: Bounds, stage: str) -> tuple[int, int]:
    """Where the path names no task, the bound assumes the slowest."""
    name, _, task = stage.partition("/")
    tasks = list(plan.project.system.enclaves[name].tasks)
    if tasks and not task:
        task = max(tasks, key=lambda each: bounds.paces[f"{name}/{each}"].window)
    return plan.features.indices[name], tasks.index(task) if task else _NONE
