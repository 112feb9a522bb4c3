"""Sporadic tasks, the kernel's costs, and the recurrence that both analyses solve."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

MAX_STEPS = 2_000_000


class NotProven(Exception):
    """The analysis would take too long to finish."""


@dataclass(frozen=True)
class Task:
    budget: int
    period: int
    deadline: int
    priority: int = 0


@dataclass(frozen=True)
class Costs:
    per_job: int = 0
    """Added to every budget: two switches, the expiry interrupt and the longest overrun."""
    per_release: int = 0
    """The interrupt that releases any task on the core, however low its priority."""
    blocking: int = 0
    """The longest stretch that a release can't preempt."""


class Effort:
    """Caps the work of one analysis."""

    def __init__(self) -> None:
        self._steps = 0

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise NotProven


def divide_up(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


def utilisation(tasks: Sequence[Task], costs: Costs) -> Fraction:
    extra = costs.per_job + costs.per_release
    return sum((Fraction(task.budget + extra, task.period) for task in tasks), Fraction(0))


def settle(own: int, loads: Sequence[tuple[int, int]], limit: int, effort: Effort) -> int | None:
    """The least t = own + the sum of ceil(t / period) * cost over `loads`, unless past `limit`."""
    time = own + sum(cost for cost, _ in loads)
    while time <= limit:
        effort.spend(len(loads))
        demand = own + sum(divide_up(time, period) * cost for cost, period in loads)
        if demand == time:
            return time
        time = demand
    return None


def busy_period(tasks: Sequence[Task], costs: Costs, limit: int) -> int | None:
    """The longest that the tasks can keep the core busy, unless that is past `limit`."""
    loads = [(task.budget + costs.per_job + costs.per_release, task.period) for task in tasks]
    return settle(costs.blocking, loads, limit, Effort())
