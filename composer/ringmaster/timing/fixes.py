"""The smallest changes with which a core would fit. The analysis has accepted each of them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Literal, NamedTuple

from ringmaster.timing.core import (
    Core,
    Kernel,
    Request,
    Test,
    arrange,
    failed_test,
    fits,
    keeps_linux_alive,
)
from ringmaster.timing.sensitivity import BudgetSearch, last_passing
from ringmaster.timing.tasks import Effort, NotProven

_STEPS_PER_TRY = 1_000_000
_LONGEST_STRETCH = 16  # a period longer by more than this is no longer the same task

Key = Literal["budget", "period", "deadline"]


class Change(NamedTuple):
    task: int
    key: Key
    value: int
    size: Fraction
    """How much of the larger of the old and new values lies between them."""


def single_changes(
    core: Core, suspects: Sequence[int], effort: Effort, only: Test | None = None
) -> list[Change]:
    """Smallest first. With `only`, they need pass no other test."""
    budgets = BudgetSearch(core, partial(Effort, _STEPS_PER_TRY, effort), only)

    def passes_with(index: int, request: Request, test: Test | None, kernel: Kernel) -> bool:
        requests = (*core.requests[:index], request, *core.requests[index + 1 :])
        allowance = Effort(_STEPS_PER_TRY, effort)
        with suppress(NotProven):
            changed = arrange(kernel, requests, allowance)
            return test(changed, allowance) if test else not failed_test(changed, allowance)
        return False

    def changes_to(index: int) -> Iterator[Change]:
        if (old := core.requests[index]).is_server:
            return
        budget = budgets.largest(index).budget
        if budget and budget < old.budget:
            yield _change(index, "budget", old.budget, budget)

        def with_deadline(time: int) -> bool:
            return passes_with(index, old._replace(deadline=time), only, core.kernel)

        def with_period(time: int, test: Test | None = only, kernel: Kernel = core.kernel) -> bool:
            deadline = time if old.deadline == old.period else old.deadline
            return passes_with(index, old._replace(period=time, deadline=deadline), test, kernel)

        if deadline := _first_passing(old.deadline + 1, old.period, with_deadline):
            yield _change(index, "deadline", old.deadline, deadline)
        # A reserve's longer period eases the core but widens Linux's gap, so each is sought alone.
        kernel = core.kernel._replace(longest_gap=None) if old.for_linux else core.kernel
        longest = _LONGEST_STRETCH * old.period
        periods = [_first_passing(old.period + 1, longest, partial(with_period, kernel=kernel))]
        if old.for_linux:
            least = old.budget if old.deadline == old.period else old.deadline
            closes_the_gap = partial(with_period, test=keeps_linux_alive)
            if (shorter := last_passing(least, old.period - 1, closes_the_gap)) >= least:
                periods.append(shorter)
        for period in periods:
            if period and (not old.for_linux or with_period(period)):
                yield _change(index, "period", old.period, period)

    found = (change for index in suspects if not effort.is_spent for change in changes_to(index))
    return sorted(found, key=lambda change: change.size)


def percent_of_every_budget(core: Core, effort: Effort) -> int | None:
    """To which all budgets would have to be cut, though none below the least that it can be."""

    def fits_at(percent: int) -> bool:
        cut = [
            request._replace(budget=max(core.least_budget(index), request.budget * percent // 100))
            for index, request in enumerate(core.requests)
        ]
        return fits(core.kernel, cut, Effort(part_of=effort))

    return last_passing(1, 99, fits_at) or None


def _change(task: int, key: Key, old: int, new: int) -> Change:
    return Change(task, key, new, Fraction(abs(new - old), max(old, new)))


def _first_passing(low: int, high: int, passes: Callable[[int], bool]) -> int | None:
    if low > high or not passes(high):
        return None
    return last_passing(low, high - 1, lambda value: not passes(value)) + 1
