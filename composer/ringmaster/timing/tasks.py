"""Sporadic tasks, the kernel's costs, and the recurrence that both analyses solve."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

# A step is one term of a sum, and takes about 0.1 microseconds.
MAX_STEPS = 30_000_000
STEPS_PER_ROUND = 10

# Loads in fixed point are quick where exact fractions of a thousand periods are not.
WHOLE_CORE = 1 << 96

Load = tuple[int, int]
"""A cost, and the period at which it recurs."""


class NotProven(Exception):
    """The analysis would take too long to finish."""


@dataclass(frozen=True)
class Task:
    budget: int
    period: int
    deadline: int
    priority: int = 0
    extra_interrupts: int = 0
    """In a period, besides its release's. They delay tasks of any priority."""
    section: int = 0
    """The longest part of its budget that nothing preempts."""
    polls: tuple[Load, ...] = ()
    """Of its devices, by the kernel, in nanoseconds. Each also takes an interrupt."""
    is_linux: bool = False


@dataclass(frozen=True)
class Costs:
    per_job: int = 0
    """Added to every budget: the interrupt of its release, and all that follows its end."""
    per_interrupt: int = 0
    """One decision. A release that can't preempt takes none."""
    blocking: int = 0
    """The longest stretch that a release can't preempt."""
    leaving_linux: int = 0
    """How much more it costs to end a job of Linux's."""

    def of_job(self, task: Task) -> int:
        """With its budget."""
        return task.budget + self.per_job + (self.leaving_linux if task.is_linux else 0)


class Effort:
    """Caps work by counting it, so that an answer is the same on every machine."""

    def __init__(self, limit: int = MAX_STEPS, part_of: Effort | None = None) -> None:
        self._left = limit
        self._part_of = part_of

    @property
    def is_spent(self) -> bool:
        return self._left < 0

    def spend(self, steps: int) -> None:
        self._left -= steps + STEPS_PER_ROUND
        if self._part_of:
            self._part_of.spend(steps)
        if self._left < 0:
            raise NotProven


def loads_of(tasks: Sequence[Task], costs: Costs) -> list[Load]:
    own = [(costs.of_job(t) + t.extra_interrupts * costs.per_interrupt, t.period) for t in tasks]
    return own + poll_loads(tasks, costs)


def poll_loads(tasks: Sequence[Task], costs: Costs) -> list[Load]:
    return [(costs.per_interrupt + cost, period) for task in tasks for cost, period in task.polls]


def poll_slack(period: int, tasks: Sequence[Task], costs: Costs) -> int:
    """The longest section that a poll can wait for, besides the kernel and the other polls."""
    return period - costs.blocking - sum(cost for cost, _ in poll_loads(tasks, costs))


def interrupt_loads(tasks: Sequence[Task], costs: Costs) -> list[Load]:
    if not costs.per_interrupt:
        return []
    own = [
        (t.extra_interrupts * costs.per_interrupt, t.period) for t in tasks if t.extra_interrupts
    ]
    return own + poll_loads(tasks, costs)


def loads_above(task: Task, tasks: Sequence[Task], costs: Costs) -> list[Load]:
    """What preempts it under fixed priorities: more urgent jobs, and every other interrupt."""
    jobs = [(costs.of_job(t), t.period) for t in tasks if t.priority > task.priority]
    return jobs + interrupt_loads(tasks, costs)


def share_of(loads: Sequence[Load]) -> int:
    """Out of WHOLE_CORE. It is low by less than one for each load."""
    return sum([cost * WHOLE_CORE // period for cost, period in loads])


def utilisation(tasks: Sequence[Task], costs: Costs) -> Fraction:
    loads = loads_of(tasks, costs)
    common = math.lcm(*(period for _, period in loads))
    return Fraction(sum(cost * (common // period) for cost, period in loads), common)


def load_exceeds(tasks: Sequence[Task], costs: Costs, percent: int) -> bool:
    """Exact, but it resorts to fractions only when the answer is close."""
    loads = loads_of(tasks, costs)
    share, limit = 100 * share_of(loads), percent * WHOLE_CORE
    if share <= limit < share + 100 * len(loads):
        return utilisation(tasks, costs) > Fraction(percent, 100)
    return share > limit


def earliest_end(own: int, share: int) -> int | None:
    """No work ends sooner while others take this share. Starting there saves a long climb."""
    if share > WHOLE_CORE or (share == WHOLE_CORE and own):
        return None
    return own and own * WHOLE_CORE // (WHOLE_CORE - share)


def settle(own: int, loads: Sequence[Load], limit: int, effort: Effort) -> int | None:
    """The least t = own + the sum of ceil(t / period) * cost over `loads`, unless past `limit`."""
    effort.spend(3 * len(loads))
    if (earliest := earliest_end(own, share_of(loads))) is None:
        return None
    time = max(earliest, own + sum([cost for cost, _ in loads]))
    while time <= limit:
        effort.spend(len(loads))
        demand = own - sum([-time // period * cost for cost, period in loads])
        if demand == time:
            return time
        time = demand
    return None


def busy_period(
    tasks: Sequence[Task], costs: Costs, limit: int, effort: Effort | None = None
) -> int | None:
    """The longest that the tasks can keep the core busy, unless that is past `limit`."""
    return settle(costs.blocking, loads_of(tasks, costs), limit, effort or Effort())
