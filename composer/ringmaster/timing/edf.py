"""The processor-demand test for earliest deadline first."""

import heapq
import sys
from collections.abc import Iterator, Sequence

from ringmaster.timing.tasks import Costs, Effort, Task, busy_period, divide_up, utilisation


def response_times(tasks: Sequence[Task], costs: Costs) -> list[int | None]:
    """The deadlines, which bound the responses if all are met. Otherwise nothing has a bound."""
    met = _meets_deadlines(tasks, costs)
    return [task.deadline if met else None for task in tasks]


def _meets_deadlines(tasks: Sequence[Task], costs: Costs) -> bool:
    load = utilisation(tasks, costs)
    # At full load, any blocking leaves a backlog that never clears.
    if load > 1 or (load == 1 and costs.blocking):
        return False
    horizon = busy_period(tasks, costs, limit=sys.maxsize) or 0
    effort = Effort()
    demand = 0
    for time, cost in heapq.merge(*(_deadlines(task, costs, horizon) for task in tasks)):
        effort.spend(len(tasks))
        demand += cost
        releases = sum(divide_up(time, task.period) for task in tasks)
        if costs.blocking + demand + releases * costs.per_release > time:
            return False
    return True


def _deadlines(task: Task, costs: Costs, horizon: int) -> Iterator[tuple[int, int]]:
    for time in range(task.deadline, horizon + 1, task.period):
        yield time, task.budget + costs.per_job
