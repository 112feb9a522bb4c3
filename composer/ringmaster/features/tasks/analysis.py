"""Hierarchical scheduling: the response times of tasks inside another's budget."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ringmaster.analysis.core import Analysis, derived
from ringmaster.analysis.entities import all_entities, kernel_of
from ringmaster.analysis.schedule import (
    CoreSchedule,
    Scheduled,
    TaskTiming,
    enclave_timings,
    scheduled,
)
from ringmaster.analysis.terms import Entity
from ringmaster.base.limits import abi_constant, c_constant
from ringmaster.base.units import divide_up
from ringmaster.model.periodic import InnerTask
from ringmaster.model.system import Enclave, Reserve, System
from ringmaster.model.unknown import Unknown, each_known, known_where
from ringmaster.timing.core import Kernel
from ringmaster.timing.fixed_priority import deadline_monotonic
from ringmaster.timing.nested import Supply, TaskSet
from ringmaster.timing.tasks import Costs, Task

MOST_THREADS = abi_constant("limits.h", "RM_MAX_TASKS")
MOST_LOCKS = c_constant("secure-os/features/threads.h", "THREADS_MOST_LOCKS")
MOST_LINUX_TASKS = 64


class TaskBound(NamedTuple):
    entry: Scheduled
    """Whose budget it runs in."""
    name: str
    task: Task
    blocking: int
    response: int | None

    @property
    def settings(self) -> InnerTask:
        return tasks_of(self.entry.entity)[self.name]

    @property
    def is_late(self) -> bool:
        return self.response is None or self.response > self.task.deadline


def tasks_of(entity: Entity) -> Mapping[str, InnerTask]:
    return entity.settings.tasks if isinstance(entity.settings, Enclave | Reserve) else {}


@derived
def task_owners(analysis: Analysis) -> list[Entity]:
    return list(known_where(all_entities(analysis), tasks_of))


def task_title(entity: Entity, name: str) -> str:
    return f"`{entity.enclave}/{name}`" if entity.enclave else f"Linux's task `{name}`"


def thread_pass(kernel: Kernel, entity: Entity) -> int:
    """The longest that the kernel takes to choose among an enclave's tasks. Nothing preempts it."""
    return kernel.thread_costs.per_interrupt if entity.enclave and tasks_of(entity) else 0


def task_set_of(kernel: Kernel, entity: Entity) -> TaskSet:
    """Raises Unknown if a rule refuses its tasks."""
    given = list(tasks_of(entity).values())
    least = kernel.minimum_budget if entity.enclave else 1
    ranks = [each.priority for each in given if each.priority is not None]
    if (
        len(given) > (MOST_THREADS if entity.enclave else MOST_LINUX_TASKS)
        or (ranks and len(set(ranks)) < len(given))
        or not all(least <= t.budget <= t.deadline_ns <= t.period_ns for t in given)
        or any(hold > each.budget for each in given for hold in each.locks.values())
    ):
        raise Unknown("tasks")
    priorities = ranks or deadline_monotonic([each.deadline_ns for each in given])
    tasks = (
        Task(each.budget, each.period_ns, each.deadline_ns, priority)
        for each, priority in zip(given, priorities, strict=True)
    )
    return TaskSet(
        tuple(map(kernel.rounded, tasks)),
        [{lock: kernel.rounded_up(hold) for lock, hold in each.locks.items()} for each in given],
        kernel.thread_costs if entity.enclave else Costs(),
        kernel.ticks_in,
    )


class SupplyDelay(NamedTuple):
    delay: int
    """The response less the budget."""
    loss: int = 0
    """What the kernel takes out of the budget in one period."""


def supply_delay_of(core: CoreSchedule, entry: Scheduled) -> SupplyDelay:
    """Linux pays for entering and leaving each time slice, and each preemption ends one."""
    response = entry.response or 0
    is_edf = core.timing.kernel.policy == "edf"
    tasks = [each.task for each in core.entries if each is not entry]
    others = [each.period for each in tasks if is_edf or each.priority > entry.task.priority]
    others += (each.period for each in tasks for _ in range(each.extra_interrupts))
    others += (period for each in core.entries for _, period in each.task.polls)
    slices = 1 + sum(divide_up(response, period) for period in others)
    kernel = core.timing.kernel
    loss = slices * (2 * kernel.switch + kernel.longest_call) if entry.entity.is_linux else 0
    return SupplyDelay(response - entry.task.budget, loss)


def supply_of(kernel: Kernel, entity: Entity, task: Task, late: SupplyDelay) -> Supply:
    """The kernel gives up the end of a budget that is too short to choose a task in."""
    usable = task.budget - kernel.rounded_up(thread_pass(kernel, entity)) - late.loss
    return Supply(usable, task.period, late.delay + late.loss)


@derived
def task_bounds(analysis: Analysis) -> list[TaskBound]:
    """Of those whose budget comes in time."""

    def bounds(pair: tuple[CoreSchedule, Scheduled]) -> Iterator[TaskBound]:
        (core, entry), kernel = pair, kernel_of(analysis)
        if tasks_of(entry.entity) and not entry.is_late:
            task_set = task_set_of(kernel, entry.entity)
            supply = supply_of(kernel, entry.entity, entry.task, supply_delay_of(core, entry))
            for index, name in enumerate(tasks_of(entry.entity)):
                times = task_set.blocking(index), task_set.response(index, supply)
                yield TaskBound(entry, name, task_set.tasks[index], *times)

    return list(each_known(scheduled(analysis), bounds))


@derived
def stage_timings(analysis: Analysis) -> dict[str, TaskTiming]:
    """By `ENCLAVE` and by `ENCLAVE/TASK`, for those that meet their deadlines."""
    return enclave_timings(analysis) | {
        f"{each.entry.entity.name}/{each.name}": TaskTiming(each.task.period, each.response or 0)
        for each in task_bounds(analysis)
        if each.entry.entity.enclave and not each.is_late
    }


def slowest_stage(system: System, timings: Mapping[str, TaskTiming], enclave: str) -> str:
    """Any of its tasks may be the one that receives."""
    if enclave not in system.enclaves:
        raise Unknown(enclave)
    stages = [f"{enclave}/{task}" for task in system.enclaves[enclave].tasks] or [enclave]
    if not all(stage in timings for stage in stages):
        raise Unknown(enclave)
    return max(stages, key=lambda stage: timings[stage].window)
