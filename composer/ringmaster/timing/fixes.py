"""The smallest changes with which a core would fit. The analysis has accepted each of them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Literal, NamedTuple

from ringmaster.timing.core import Core, Request, Test, arrange, failed_test, fits
from ringmaster.timing.sensitivity import largest_budget, last_passing
from ringmaster.timing.tasks import Effort, NotProven

_STEPS_PER_TRY = 1_000_000
_LONGEST_STRETCH = 16  # a period longer by more than this is no longer the same task


class Change(NamedTuple):
    task: int
    key: Literal["budget", "period", "deadline"]
    value: int
    size: Fraction
    """How much of the larger of the old and new values lies between them."""


def single_changes(
    core: Core, suspects: Sequence[int], effort: Effort, only: Test | None = None
) -> list[Change]:
    """Smallest first. With `only`, they need pass no other test."""

    def passes_with(index: int, request: Request) -> bool:
        requests = (*core.requests[:index], request, *core.requests[index + 1 :])
        allowance = Effort(_STEPS_PER_TRY, effort)
        with suppress(NotProven):
            changed = arrange(core.kernel, requests, allowance)
            return only(changed, allowance) if only else not failed_test(changed, allowance)
        return False

    def changes_to(index: int) -> Iterator[Change]:
        old = core.requests[index]
        budget = largest_budget(core, index, lambda: Effort(_STEPS_PER_TRY, effort), only).budget
        if budget and budget < old.budget:
            yield Change(index, "budget", budget, 1 - Fraction(budget, old.budget))

        def with_deadline(time: int) -> bool:
            return passes_with(index, old._replace(deadline=time))

        def with_period(time: int) -> bool:
            deadline = time if old.deadline == old.period else old.deadline
            return passes_with(index, old._replace(period=time, deadline=deadline))

        if deadline := _first_passing(old.deadline + 1, old.period, with_deadline):
            yield Change(index, "deadline", deadline, 1 - Fraction(old.deadline, deadline))
        if period := _first_passing(old.period + 1, _LONGEST_STRETCH * old.period, with_period):
            yield Change(index, "period", period, 1 - Fraction(old.period, period))

    found = (change for index in suspects if not effort.is_spent for change in changes_to(index))
    return sorted(found, key=lambda change: change.size)


def percent_of_every_budget(core: Core, effort: Effort) -> int | None:
    """To which all budgets would have to be cut, though none below the kernel's minimum."""

    def fits_at(percent: int) -> bool:
        least = core.kernel.minimum_budget
        cut = [r._replace(budget=max(least, r.budget * percent // 100)) for r in core.requests]
        return fits(core.kernel, cut, Effort(part_of=effort))

    return last_passing(1, 99, fits_at) or None


def _first_passing(low: int, high: int, passes: Callable[[int], bool]) -> int | None:
    if low > high or not passes(high):
        return None
    return last_passing(low, high - 1, lambda value: not passes(value)) + 1
