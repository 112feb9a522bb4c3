"""Earliest deadline first: the processor-demand test, by Zhang and Burns's QPA.

All tasks start together at time 0. The slack of a deadline is how long before it the jobs due by
then are done, after blocking and the release interrupts that come meanwhile.
"""

import math
from collections.abc import Sequence

from ringmaster.timing.tasks import (
    WHOLE_CORE,
    Costs,
    Effort,
    NotProven,
    Task,
    busy_period,
    divide_up,
    load_exceeds,
    loads_of,
    release_loads,
    settle,
    share_of,
    utilisation,
)

_FOREVER = 1 << 128


class _Demand:
    def __init__(self, tasks: Sequence[Task], costs: Costs, effort: Effort) -> None:
        self._tasks, self._costs, self._effort = tasks, costs, effort
        self._jobs = [(task.budget + costs.per_job, task.period, task.deadline) for task in tasks]
        self._releases = release_loads(tasks, costs)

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
            work = self._costs.blocking + sum(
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

    def horizon(self, slack: int) -> int:
        """From here on every deadline has this slack, since demand stays under a straight line."""
        excess = slack + self._costs.blocking + sum(cost for cost, _ in self._releases)
        excess += sum(divide_up(cost * (period - due), period) for cost, period, due in self._jobs)
        spare = WHOLE_CORE - share_of(loads_of(self._tasks, self._costs)) - len(self._jobs)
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
        return math.lcm(*(task.period for task in tasks))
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
