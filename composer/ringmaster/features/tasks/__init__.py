"""Periodic threads inside an enclave's budget, or inside one of Linux's reserves."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from ringmaster.analysis.core import Analysis
from ringmaster.analysis.entities import kernel_of, with_budgets
from ringmaster.analysis.terms import Allocation, Demand, Entity, Handle
from ringmaster.base.limits import c_constant
from ringmaster.base.units import at_least, at_most
from ringmaster.features.feature import Feature, Figures, Row, Table, joined, shown_bound
from ringmaster.features.tasks import checks
from ringmaster.features.tasks.analysis import (
    task_bounds,
    task_owners,
    task_set_of,
    tasks_of,
    thread_pass,
)
from ringmaster.features.tasks.sizing import auto_budgets, unsized
from ringmaster.timing.tasks import Task

_PER_THREAD = c_constant("templates/secure-os/allowances.h", "THREAD_ALLOWANCE")


@dataclass(frozen=True)
class Threads:
    """One enclave's. Times are in ticks."""

    tasks: Mapping[str, Task]
    holds: tuple[tuple[int, ...], ...]
    """By task, and then by lock."""
    ceilings: Mapping[str, int]
    longest_pass: int
    bounds: Mapping[str, int | None]
    """On each task's response, in nanoseconds."""

    def rank_of(self, priority: int) -> int:
        """The kernel gives each task and each ceiling a rank, from 0 for the most urgent."""
        others = {task.priority for task in self.tasks.values()} | {*self.ceilings.values()}
        return sum(each > priority for each in others)

    @property
    def top_users(self) -> list[int]:
        return [self.rank_of(ceiling - 1) for ceiling in self.ceilings.values()]


@dataclass(frozen=True)
class TaskTables:
    enclaves: Mapping[str, Threads]


class Tasks(Feature):
    name, title, kernel_source = "tasks", "Tasks and locks", "threads"
    checks = (checks,)
    uses_names = True

    def completed(self, analysis: Analysis) -> Analysis:
        if not (wanted := unsized(analysis)):
            return analysis
        budgets = {each.path: auto_budgets(analysis).get(each.path) for each in wanted}
        return replace(with_budgets(analysis, budgets), as_written=analysis)

    def demand(self, analysis: Analysis, entity: Entity) -> Demand | None:
        if not tasks_of(entity):
            return None
        section = thread_pass(kernel_of(analysis), entity)
        return Demand(section, "tasks", "choosing among its tasks", is_server=True)

    def secure_memory(self, analysis: Analysis) -> Iterator[Allocation]:
        for owner in (each for each in task_owners(analysis) if each.enclave):
            yield Allocation((*owner.path, "tasks"), (len(tasks_of(owner)) + 1) * _PER_THREAD)

    def handles(self, analysis: Analysis) -> Iterator[Handle]:
        for name, own in self.tables(analysis).enclaves.items():
            yield from (Handle(name, task, "TASK", at) for at, task in enumerate(own.tasks))
            yield from (Handle(name, lock, "LOCK", at) for at, lock in enumerate(own.ceilings))

    def is_declared(self, analysis: Analysis) -> bool:
        return any(each.enclave for each in task_owners(analysis))

    def tables(self, analysis: Analysis) -> TaskTables:
        owners = (each for each in task_owners(analysis) if each.enclave)
        return TaskTables({each.name: _threads(analysis, each) for each in owners})

    def bounds_hold(self, analysis: Analysis) -> bool | None:
        if analysis.as_written and None in auto_budgets(analysis.as_written).values():
            return False
        if not task_owners(analysis):
            return None
        return not any(each.is_late for each in task_bounds(analysis))

    def figures(self, analysis: Analysis) -> Iterator[Figures]:
        """Linux's tasks go by `(Linux)/CORE/TASK`, which no enclave's can."""
        rows: dict[str, dict[str, object]] = {}
        for each in task_bounds(analysis):
            owner, given = each.entry.entity, each.settings
            rows[f"{owner.enclave or f'(Linux)/{owner.settings.core}'}/{each.name}"] = {
                "priority": each.task.priority,
                "period_ns": given.period_ns,
                "budget_ns": given.budget,
                "deadline_ns": given.deadline_ns,
                "blocking_ns": each.blocking,
                "response_ns": each.response,
            }
        yield Figures("tasks", "task", rows, "task")

    def report(self, analysis: Analysis) -> Iterator[Table]:
        rows = []
        for each in task_bounds(analysis):
            entity, given = each.entry.entity, each.settings
            owner = entity.enclave or f"Linux, on core {entity.settings.core}"
            locks = joined(f"{lock} ({at_most(hold)})" for lock, hold in given.locks.items())
            times = at_least(given.period_ns), at_most(given.budget), at_most(each.blocking)
            bound = shown_bound(each.response), at_least(given.deadline_ns)
            figures = str(each.task.priority), *times, *bound
            rows.append(Row(each.name, (owner, locks), figures, each.is_late))
        lead = (
            "Each runs in its owner's budget. Linux's keep these bounds only while Linux is sound."
        )
        figure_names = ("Priority", "Period", "Budget", "Blocked", "Response", "Deadline")
        yield Table("inner", lead, ("Task", "Owner", "Locks", *figure_names), rows)


def _threads(analysis: Analysis, owner: Entity) -> Threads:
    """Priorities are even, so that a lock's ceiling lies above its users and below the rest."""
    kernel, given = kernel_of(analysis), tasks_of(owner)
    task_set = task_set_of(kernel, owner)
    ranks = {p: 2 * rank for rank, p in enumerate(sorted(t.priority for t in task_set.tasks), 1)}
    ceilings = {lock: ranks[ceiling] + 1 for lock, ceiling in task_set.ceilings.items()}
    tasks, holds = {}, []
    for (name, each), ranked in zip(given.items(), task_set.tasks, strict=True):
        task = Task(each.budget, each.period_ns, each.deadline_ns, ranks[ranked.priority])
        tasks[name] = kernel.ticks(task)
        holds.append(tuple(kernel.ticks_in(each.locks.get(lock, 0)) for lock in ceilings))
    bounds = {e.name: e.response for e in task_bounds(analysis) if e.entry.entity == owner}
    longest_pass = kernel.ticks_in(thread_pass(kernel, owner))
    return Threads(tasks, tuple(holds), ceilings, longest_pass, dict.fromkeys(given) | bounds)
