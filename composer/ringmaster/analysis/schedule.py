"""Each core's tasks as the kernel will run them, with their worst-case response times."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from ringmaster.analysis.assignment import CoreAssignment, assignment_of
from ringmaster.analysis.core import Analysis, derived
from ringmaster.analysis.entities import entities, kernel_of
from ringmaster.analysis.terms import Entity
from ringmaster.model.unknown import known
from ringmaster.timing.core import Core, Kernel, arrange, priorities_are_usable, response_bounds
from ringmaster.timing.phases import Phase
from ringmaster.timing.tasks import Costs, Effort, NotProven, Task, utilisation


class Donation(NamedTuple):
    """What a child takes of each of its parent's jobs, in ticks."""

    name: str
    budget: int
    price: int
    """What the parent gives up: the budget, and the overheads of one more job."""


@dataclass(frozen=True)
class Scheduled:
    entity: Entity
    ticks: Task
    """What the kernel is given."""
    task: Task
    """The same, in nanoseconds."""
    response: int | None
    children: tuple[Donation, ...] = ()
    offset: int | None = None
    """In ticks."""

    @property
    def is_late(self) -> bool:
        return self.response is None or self.response > self.task.deadline

    @property
    def slack(self) -> int | None:
        return None if self.response is None else self.task.deadline - self.response


@dataclass(frozen=True)
class CoreSchedule:
    core: int
    entries: tuple[Scheduled, ...]
    proven: bool
    timing: Core
    """The entries, for asking what would happen if they changed."""
    is_whole: bool
    """If not, a task with an error is left out. A miss is still a miss, but no bound is final."""

    @property
    def costs(self) -> Costs:
        return self.timing.costs

    @property
    def has_a_miss(self) -> bool:
        return any(entry.is_late for entry in self.entries)

    @cached_property
    def load(self) -> Fraction:
        return utilisation([entry.task for entry in self.entries], self.costs)

    @property
    def left_for_linux(self) -> Fraction:
        reserves = [entry.task for entry in self.entries if entry.entity.is_linux]
        return 1 - self.load + utilisation(reserves, self.costs)


Schedule = tuple[CoreSchedule, ...]


class TaskTiming(NamedTuple):
    period: int
    response: int
    phase: Phase | None = None

    @property
    def window(self) -> int:
        """The longest from a change in its input to the end of a job that has seen it."""
        return self.period + self.response


@derived
def schedule_of(analysis: Analysis) -> Schedule:
    """Empty if the board's cores or overheads are unknown."""
    if not (assignment := known(lambda: assignment_of(analysis))):
        return ()
    cores = (_core(kernel_of(analysis), assignment, number) for number in assignment.cores)
    return known(lambda: tuple(cores)) or ()


def _core(kernel: Kernel, assignment: CoreAssignment, number: int) -> CoreSchedule:
    positions = sorted(assignment.cores[number])
    requests = [assignment.requests[position] for position in positions]
    core = arrange(kernel, requests, Effort())
    try:
        responses, proven = response_bounds(core, Effort()), True
    except NotProven:
        responses, proven = [None] * len(requests), False
    found = []
    for position, task, bound in zip(positions, core.tasks, responses, strict=True):
        entity = assignment.entities[position]
        budgets = {each.name: each.settings.budget for each in assignment.sound_children(entity)}
        children = tuple(
            Donation(name, kernel.ticks_in(budget), kernel.price(budget, core.costs))
            for name, budget in budgets.items()
        )
        ticks = kernel.ticks(assignment.requests[position].at(task.priority))
        offset = entity.settings.if_known("offset") if entity.enclave else None
        phase = None if offset is None else kernel.ticks_in(offset) % ticks.period
        found.append(Scheduled(entity, ticks, task, bound, children, phase))
    is_whole = number in assignment.whole_cores and priorities_are_usable(kernel, requests)
    return CoreSchedule(number, tuple(found), proven, core, is_whole)


def scheduled(analysis: Analysis) -> list[tuple[CoreSchedule, Scheduled]]:
    return [(core, entry) for core in schedule_of(analysis) for entry in core.entries]


def _phase(core: CoreSchedule, entry: Scheduled) -> Phase | None:
    if entry.offset is None:
        return None
    kernel = core.timing.kernel
    priority = entry.task.priority if kernel.policy == "fp" else 0
    return Phase(entry.ticks.period, entry.offset, kernel.hertz, core.core, priority)


@derived
def enclave_timings(analysis: Analysis) -> dict[str, TaskTiming]:
    """Of those that meet their deadlines. A child has its parent's."""
    return {
        each.enclave: TaskTiming(entry.task.period, entry.response or 0, _phase(core, entry))
        for core, entry in scheduled(analysis)
        for each in (entry.entity, *entry.entity.children)
        if each.enclave and not entry.is_late
    }


@derived
def enclave_cores(analysis: Analysis) -> dict[str, int]:
    """Of those that name a core or were given one. A child has its parent's."""
    placed = {entry.entity.path: core.core for core, entry in scheduled(analysis) if core.is_whole}
    cores: dict[str, int] = {}
    for entity in (each for each in entities(analysis) if each.enclave):
        core = placed.get(entity.path, entity.settings.if_known("core"))
        if isinstance(core, int):
            cores |= {each.name: core for each in (entity, *entity.children)}
    return cores
