"""A system's tasks as the kernel will run them, and what the analysis says of each core."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from ringmaster.load.node import Key
from ringmaster.model.board import Overheads
from ringmaster.model.project import Project
from ringmaster.model.system import Periodic, System
from ringmaster.model.units import NANOSECONDS
from ringmaster.timing import edf, fixed_priority
from ringmaster.timing.tasks import Costs, NotProven, Task, divide_up, utilisation


class Member(NamedTuple):
    """An enclave, or one of Linux's reserves."""

    enclave: str | None
    path: tuple[Key, ...]
    settings: Periodic

    def __str__(self) -> str:
        return f"`{self.enclave}`" if self.enclave else "Linux's reserve"


@dataclass(frozen=True)
class Scheduled:
    member: Member
    ticks: Task
    """What the kernel is given."""
    task: Task
    """The same, in nanoseconds."""
    response: int | None


@dataclass(frozen=True)
class CoreSchedule:
    core: int
    entries: tuple[Scheduled, ...]
    costs: Costs
    proven: bool

    @property
    def enclave_tasks(self) -> list[Task]:
        return [entry.task for entry in self.entries if entry.member.enclave]

    @property
    def left_for_linux(self) -> Fraction:
        return 1 - utilisation(self.enclave_tasks, self.costs)


Schedule = tuple[CoreSchedule, ...]


def members(system: System) -> Iterator[Member]:
    for name, enclave in system.enclaves.items():
        yield Member(name, ("enclaves", name), enclave)
    for position, reserve in enumerate(system.linux.reserve):
        yield Member(None, ("linux", "reserve", position), reserve)


def members_by_core(project: Project) -> list[list[Member]]:
    everyone = list(members(project.system))
    return [[m for m in everyone if m.settings.core == core] for core in range(project.board.cores)]


def kernel_costs(overheads: Overheads, task_count: int) -> Costs:
    scan = task_count * overheads.per_task
    switch, interrupt = overheads.switch + scan, overheads.interrupt + scan
    longest_call = max(overheads.kernel_call, overheads.linux_call)
    return Costs(
        per_job=2 * switch + interrupt + longest_call,
        per_release=interrupt,
        # The interrupt is the one with which Linux joins the core, once.
        blocking=longest_call + switch + interrupt,
    )


def analyse(project: Project) -> Schedule:
    return tuple(
        _analyse_core(project, core, on_core)
        for core, on_core in enumerate(members_by_core(project))
    )


def _analyse_core(project: Project, core: int, on_core: list[Member]) -> CoreSchedule:
    hz = project.board.timer.frequency
    chosen = fixed_priority.deadline_monotonic([member.settings.deadline_ns for member in on_core])
    ticks = [
        _scaled(_as_given(member.settings, priority), hz, NANOSECONDS)
        for member, priority in zip(on_core, chosen, strict=True)
    ]
    tasks = [_scaled(task, NANOSECONDS, hz) for task in ticks]
    costs = kernel_costs(project.board.overheads, len(tasks))
    analysis = edf if project.system.scheduler == "edf" else fixed_priority
    responses: list[int | None]
    try:
        responses, proven = analysis.response_times(tasks, costs), True
    except NotProven:
        responses, proven = [None] * len(tasks), False
    entries = tuple(Scheduled(*row) for row in zip(on_core, ticks, tasks, responses, strict=True))
    return CoreSchedule(core, entries, costs, proven)


def _as_given(settings: Periodic, chosen_priority: int) -> Task:
    priority = chosen_priority if settings.priority is None else settings.priority
    return Task(settings.budget, settings.period_ns, settings.deadline_ns, priority)


def _scaled(task: Task, numerator: int, denominator: int) -> Task:
    """Rounds against the task set: budgets up, periods and deadlines down."""
    return Task(
        divide_up(task.budget * numerator, denominator),
        max(1, task.period * numerator // denominator),
        max(1, task.deadline * numerator // denominator),
        task.priority,
    )
