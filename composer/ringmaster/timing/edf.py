"""Earliest deadline first: the processor-demand test, by Zhang and Burns's QPA.

All tasks start together at time 0. The slack of a deadline is how long before it the jobs due by
then are done, after blocking and the interrupts that come meanwhile.
"""

import math
from collections.abc import Sequence
from contextlib import suppress

from ringmaster.base.units import divide_up
from ringmaster.timing.tasks import (
    MAX_STEPS,
    WHOLE_CORE,
    Costs,
    Effort,
    NotProven,
    Task,
    busy_period,
    interrupt_loads,
    load_exceeds,
    loads_of,
    settle,
    share_of,
    utilisation,
)

_FOREVER = 1 << 128
_MOST_TASKS_FOR_SPURI = 32
_STEPS_PER_SQUARED_TASK = 800


def section_due_after(due: int, tasks: Sequence[Task]) -> int:
    """The longest that a job with a later deadline can keep those that are due by then waiting."""
    return max((task.section for task in tasks if task.deadline > due), default=0)


class _Demand:
    def __init__(self, tasks: Sequence[Task], costs: Costs, effort: Effort) -> None:
        self._tasks, self._costs, self._effort = tasks, costs, effort
        self._jobs = [(costs.of_job(task), task.period, task.deadline) for task in tasks]
        self._releases = interrupt_loads(tasks, costs)
        self._sections = [task for task in tasks if task.section]

    def _blocking(self, due: int) -> int:
        """Where a section stops counting, its whole job starts to, so work still only grows."""
        if not self._sections:
            return self._costs.blocking
        self._effort.spend(len(self._sections))
        return self._costs.blocking + section_due_after(due, self._sections)

    def last_deadline(self, time: int) -> int:
        """At or before the time. It is 0 or less if there is none."""
        return time - min([(time - deadline) % period for _, period, deadline in self._jobs])

    def least_slack(self, first: int, last: int, slack: int) -> tuple[int, int | None]:
        """The least of `slack` and the slack of the deadlines in a range; or one that is missed.

        Going backwards, it passes over every deadline that the work due by a later one leaves
        with enough slack.
        """
        time = last
        while (time := self.last_deadline(time)) >= first:
            self._effort.spend(3 * len(self._jobs) + len(self._releases))
            work = self._blocking(time) + sum(
                [((time - deadline) // period + 1) * cost for cost, period, deadline in self._jobs]
            )
            target = max(1, time - slack)
            end = work + sum([divide_up(target, period) * cost for cost, period in self._releases])
            if end > time - slack:
                if (exact := settle(work, self._releases, time, self._effort)) is None:
                    return slack, time
                end, slack = exact, min(slack, time - exact)
            time = end + slack - 1
        return slack, None

    def level_end(self, due: int, earliest: int) -> int:
        """When the core first has nothing left that is due by then. It is not before `earliest`.

        Unlike in `least_slack`, a job counts only if it has been released by that moment.
        """
        time = earliest
        while (work := self._level_work(due, time)) > time:
            time = work
        return time

    def least_level_slack(self, first: int, last: int, slack: int, earliest: int) -> int:
        """As `least_slack`, but by `level_end`, which never falls as the deadline grows."""
        due = last
        while (due := self.last_deadline(due)) >= first:
            target = due - slack
            if (end := self._level_work(due, target)) > target:
                end = self.level_end(due, earliest)
                slack = min(slack, due - end)
            due = end + slack - 1
        return slack

    def _level_work(self, due: int, time: int) -> int:
        self._effort.spend(3 * len(self._jobs) + len(self._releases))
        jobs = [
            (min(time - 1, due - deadline) // period + 1) * cost
            for cost, period, deadline in self._jobs
        ]
        releases = [-(-time // period) * cost for cost, period in self._releases]
        return self._blocking(due) + sum(jobs) + sum(releases)

    def horizon(self, slack: int) -> int:
        """From here on every deadline has this slack, since demand stays under a straight line."""
        excess = slack + self._blocking(0) + sum(cost for cost, _ in self._releases)
        excess += sum(divide_up(cost * (period - due), period) for cost, period, due in self._jobs)
        loads = loads_of(self._tasks, self._costs)
        spare = WHOLE_CORE - share_of(loads) - len(loads)
        if spare <= 0:
            return _FOREVER if excess else 0
        return divide_up(excess * WHOLE_CORE, spare)

    def busy_until(self, limit: int) -> int | None:
        return busy_period(self._tasks, self._costs, limit, self._effort)


def missed_deadline(tasks: Sequence[Task], costs: Costs, effort: Effort) -> int | None:
    """A time by which more is due than can be done, for a load of at most 1."""
    demand = _Demand(tasks, costs, effort)
    horizon = demand.horizon(0)
    first = min((task.deadline for task in tasks), default=_FOREVER)
    if horizon == _FOREVER and costs.blocking and utilisation(tasks, costs) == 1:
        # With no time to spare, blocking leaves a backlog that never clears.
        return math.lcm(*(period for _, period in loads_of(tasks, costs)))
    # Ranges that double cost no more than one long range, and find an early miss early.
    while first <= horizon:
        last = min(2 * first, horizon)
        horizon = demand.busy_until(last) or horizon
        if (missed := demand.least_slack(first, min(last, horizon), 0)[1]) is not None:
            return missed
        first = last + 1
    return None


def first_missed_deadline(tasks: Sequence[Task], costs: Costs, effort: Effort) -> int | None:
    demand, met = _Demand(tasks, costs, effort), 0
    missed = missed_deadline(tasks, costs, effort)
    while missed is not None and missed - met > 1:
        middle = (met + missed) // 2
        earlier = demand.least_slack(met + 1, middle, 0)[1]
        met, missed = (middle, missed) if earlier is None else (met, earlier)
    return missed


def meets_deadline_at(tasks: Sequence[Task], time: int, costs: Costs, effort: Effort) -> bool:
    return _Demand(tasks, costs, effort).least_slack(time, time, 0)[1] is None


def response_times(
    tasks: Sequence[Task], costs: Costs, effort: Effort | None = None
) -> list[int | None]:
    """The deadlines, which bound the responses if all are met. Otherwise nothing has a bound."""
    met = not load_exceeds(tasks, costs, 100)
    met = met and missed_deadline(tasks, costs, effort or Effort()) is None
    return [task.deadline if met else None for task in tasks]


def tighter_bounds(tasks: Sequence[Task], costs: Costs, effort: Effort) -> list[int]:
    """For tasks that meet their deadlines. Where Spuri's take too long, `slack_bounds` stand."""
    bounds = slack_bounds(tasks, costs, effort)
    if 0 < len(tasks) <= _MOST_TASKS_FOR_SPURI:
        with suppress(NotProven):
            allowance = Effort(_STEPS_PER_SQUARED_TASK * max(len(tasks), 10) ** 2, effort)
            responses = _spuri_responses(tasks, costs, allowance)
            return [min(b, responses[t.deadline]) for b, t in zip(bounds, tasks, strict=True)]
    return bounds


def hardest_release(tasks: Sequence[Task], index: int, within: int) -> int:
    """How long after all the others to release this task, for a slowest job that is due in time."""
    deadline, best = tasks[index].deadline, (0, 0)
    demand, end, due = _Demand(tasks, Costs(), Effort(MAX_STEPS // 100)), 1, deadline
    with suppress(NotProven):
        while due <= within:
            end = demand.level_end(due, end)
            best = max(best, (end - due + deadline, deadline - due))
            due = min(due + task.period - (due - task.deadline) % task.period for task in tasks)
    return -best[1]


def _spuri_responses(tasks: Sequence[Task], costs: Costs, effort: Effort) -> dict[int, int]:
    """By relative deadline, for a job that loses every tie.

    It ends with the busy period of the jobs that are due no later. That depends only on when it is
    due, and not on whose job it is, so one pass through the deadlines serves every task.
    """
    demand, ends, end = _Demand(tasks, costs, effort), {}, 1
    for deadline in sorted({task.deadline for task in tasks}):
        ends[deadline] = end = demand.level_end(deadline, end)
    slack, responses = max(ends) - end, {}
    last = demand.horizon(slack)
    if busy := demand.busy_until(last):
        last = min(last, busy + slack)
    for deadline, end in reversed(ends.items()):
        slack = demand.least_level_slack(deadline + 1, last, min(slack, deadline - end), end)
        responses[deadline], last = deadline - slack, deadline - 1
    return responses


def slack_bounds(tasks: Sequence[Task], costs: Costs, effort: Effort) -> list[int]:
    """For tasks that meet their deadlines, however ties are broken (Guan and Yi, 2014).

    A job is due at least its relative deadline into a busy period, so it ends early by at least
    the least slack from there on.
    """
    if not tasks:
        return []
    deadlines = sorted({task.deadline for task in tasks}, reverse=True)
    demand, slacks, busy = _Demand(tasks, costs, effort), {}, None
    try:
        slack = demand.least_slack(deadlines[0], deadlines[0], deadlines[0])[0]
        last = demand.horizon(slack)
        if busy := demand.busy_until(last):
            last = min(last, busy + deadlines[0])
        for deadline in deadlines:
            # The start of a range tends to be its tightest point, which makes for long strides.
            slack = demand.least_slack(deadline, deadline, slack)[0]
            slacks[deadline] = slack = demand.least_slack(deadline + 1, last, slack)[0]
            last = deadline - 1
    except NotProven:
        pass  # the deadlines that are left are bounds too
    return [min(task.deadline - slacks.get(task.deadline, 0), busy or _FOREVER) for task in tasks]
