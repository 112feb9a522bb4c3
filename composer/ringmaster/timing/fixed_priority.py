"""Response-time analysis, for distinct priorities and deadlines no later than periods."""

import heapq
from collections.abc import Sequence

from ringmaster.timing.tasks import (
    WHOLE_CORE,
    Costs,
    Effort,
    Task,
    earliest_end,
    interrupt_loads,
    loads_above,
    settle,
)

_STEPS_PER_HEAP_MOVE = 7


class _Interference:
    """The work that periodic loads release before a time that only moves forward."""

    def __init__(self, effort: Effort) -> None:
        self.share = 0
        self._effort = effort
        self._work = 0
        self._next_releases: list[tuple[int, int, int]] = []

    def add(self, cost: int, period: int) -> None:
        self.share += cost * WHOLE_CORE // period
        heapq.heappush(self._next_releases, (0, period, cost))

    def before(self, time: int) -> int:
        heap, moves = self._next_releases, 0
        while heap and heap[0][0] < time:
            release, period, cost = heap[0]
            jobs = (time - release - 1) // period + 1
            self._work += jobs * cost
            heapq.heapreplace(heap, (release + jobs * period, period, cost))
            moves += 1
        self._effort.spend(moves * _STEPS_PER_HEAP_MOVE)
        return self._work


def section_below(task: Task, tasks: Sequence[Task]) -> int:
    """The longest that a less urgent task can keep this one waiting."""
    return max((each.section for each in tasks if each.priority < task.priority), default=0)


def response_times(
    tasks: Sequence[Task], costs: Costs, effort: Effort | None = None
) -> list[int | None]:
    """Each task's worst response. None means that a job can outlast its period.

    No task responds sooner than the one above it, so one pass through time serves them all. That
    holds with sections too: the one that delays only the task above is part of this one's budget.
    """
    interference = _Interference(effort or Effort())
    for load in interrupt_loads(tasks, costs):
        interference.add(*load)
    responses: list[int | None] = [None] * len(tasks)
    time, sections = 0, [task for task in tasks if task.section]
    for index in sorted(range(len(tasks)), key=lambda each: -tasks[each].priority):
        task = tasks[index]
        own = costs.blocking + costs.of_job(task) + section_below(task, sections)
        if (earliest := earliest_end(own, interference.share)) is None:
            break
        time = max(time, earliest)
        while time <= task.period:
            demand = own + interference.before(time)
            if demand == time:
                responses[index] = time
                break
            time = demand
        interference.add(costs.of_job(task), task.period)
    return responses


def meets_deadline(tasks: Sequence[Task], index: int, costs: Costs, effort: Effort) -> bool:
    task = tasks[index]
    own = costs.blocking + costs.of_job(task) + section_below(task, tasks)
    return settle(own, loads_above(task, tasks, costs), task.deadline, effort) is not None


def deadline_monotonic(deadlines: Sequence[int]) -> list[int]:
    """Priorities from 1 up. Among equal deadlines, the earlier entry is the more urgent.

    No other order meets deadlines that this one misses. That holds with the kernel's costs too,
    because blocking and interrupts are the same at every priority, and a section is no
    longer than its budget.
    """
    by_urgency = sorted(range(len(deadlines)), key=deadlines.__getitem__)
    priority_of = {index: len(deadlines) - rank for rank, index in enumerate(by_urgency)}
    return [priority_of[index] for index in range(len(deadlines))]
