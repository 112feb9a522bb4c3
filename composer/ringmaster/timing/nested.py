"""Tasks with fixed priorities and ceiling locks, inside the budget of another task."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ringmaster.base.units import divide_up
from ringmaster.timing.sensitivity import last_passing
from ringmaster.timing.tasks import Costs, Effort, NotProven, Task

_STEPS = 200_000


class Supply(NamedTuple):
    """Shin and Lee's periodic resource, with a bound on how late in a period the budget comes."""

    budget: int
    period: int
    delay: int
    """Their model has `period - budget`."""

    def time_for(self, work: int) -> int:
        """From just after a budget that came at once, when every later one comes late."""
        return divide_up(work, self.budget) * (self.period - self.budget) + self.delay + work


@dataclass(frozen=True)
class TaskSet:
    tasks: tuple[Task, ...]
    holds: Sequence[Mapping[str, int]]
    """For each task, the longest that it holds each of its locks."""
    costs: Costs = field(default_factory=Costs)
    ticks: Callable[[int], int] = int

    @cached_property
    def _job_costs(self) -> list[int]:
        """All start together and never sleep, so the releases that coincide are known."""
        users = (task.priority for task, own in zip(self.tasks, self.holds, strict=True) if own)
        lowest_user = min(users, default=None)

        def cost(task: Task) -> int:
            above = (each for each in self.tasks if each.priority > task.priority)
            shares_interrupt = any(
                self.ticks(task.period) % self.ticks(e.period) == 0 for e in above
            )
            # A release amid a hold makes the unlocking a decision too.
            may_meet_hold = lowest_user is not None and task.priority > lowest_user
            return (
                self.costs.of_job(task)
                + (may_meet_hold - shares_interrupt) * self.costs.per_interrupt
            )

        return [cost(task) for task in self.tasks]

    @cached_property
    def ceilings(self) -> dict[str, int]:
        ceilings: dict[str, int] = {}
        for task, holds in zip(self.tasks, self.holds, strict=True):
            ceilings |= {lock: max(task.priority, ceilings.get(lock, 0)) for lock in holds}
        return ceilings

    def blocking(self, index: int) -> int:
        """One hold at most: of a less urgent task, on a lock whose ceiling reaches this one."""
        priority, ceilings = self.tasks[index].priority, self.ceilings
        holds = (
            time
            for task, own in zip(self.tasks, self.holds, strict=True)
            for lock, time in own.items()
            if task.priority < priority <= ceilings[lock]
        )
        return max(holds, default=0)

    def response(self, index: int, supply: Supply) -> int | None:
        """None if a job may outlast its period."""
        task, costs, effort = self.tasks[index], self.costs, Effort(_STEPS)
        own = costs.blocking + self.blocking(index) + self._job_costs[index]
        above = zip(self._job_costs, self.tasks, strict=True)
        loads, time = [(cost, t.period) for cost, t in above if t.priority > task.priority], 1
        with suppress(NotProven):
            while supply.budget > 0 and time <= task.period:
                effort.spend(len(loads))
                work = own + sum(divide_up(time, period) * cost for cost, period in loads)
                if (end := supply.time_for(work)) == time:
                    return time
                time = end
        return None

    def fits(self, supply: Supply) -> bool:
        return all(
            (self.response(index, supply) or task.deadline + 1) <= task.deadline
            for index, task in enumerate(self.tasks)
        )

    def least_budget(self, low: int, high: int, supply: Callable[[int], Supply]) -> int | None:
        least = last_passing(low, high, lambda budget: not self.fits(supply(budget))) + 1
        return least if least <= high else None
