"""How far one value can move, or must move, with all others as they are."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from ringmaster.timing.core import Core, Test, failed_test, rankings
from ringmaster.timing.tasks import Effort, NotProven

_FIRST_RETREAT = 4096  # parts of a period


class Largest(NamedTuple):
    budget: int | None
    """None if no budget is known to fit."""
    exact: bool = True
    """False if a larger one may fit, but would take too long to prove."""


def last_passing(low: int, high: int, passes: Callable[[int], bool]) -> int:
    """Bisects for the end of a run of passes that starts at `low`. With none, it is low - 1."""
    low -= 1
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if passes(middle) else (low, middle - 1)
    return low


def largest_budget(
    core: Core, index: int, allowance: Callable[[], Effort], only: Test | None = None
) -> Largest:
    """With which the whole core fits, or passes `only`. Each try gets a new allowance."""
    has_reserve = any(request.for_linux for request in core.requests)
    orders = rankings(core.kernel, core.requests) if has_reserve and not only else [core]
    found = [_largest_as_ranked(order, index, allowance, only) for order in orders]
    budget = max((each.budget for each in found if each.budget), default=None)
    return Largest(budget, all(each.exact for each in found))


def _largest_as_ranked(
    core: Core, index: int, allowance: Callable[[], Effort], only: Test | None
) -> Largest:
    """From the top, it backs away from one failed test at a time, so the whole analysis runs a few
    times and not once for each step of a bisection.
    """
    request, least = core.requests[index], core.kernel.minimum_budget
    budget, exact, retreat = request.deadline, True, request.period // _FIRST_RETREAT + 1

    def passes(test: Test, candidate: int) -> bool:
        return test(core.with_budget(index, candidate), allowance())

    def largest_passing(test: Test) -> int:
        return last_passing(least, budget - 1, lambda candidate: passes(test, candidate))

    while budget >= least:
        with suppress(NotProven):
            if only:
                failed = None if passes(only, budget) else only
            else:
                failed = failed_test(core.with_budget(index, budget), allowance())
            if not failed:
                return Largest(budget, exact)
            budget = largest_passing(failed)
            continue
        # Proofs grow without limit as the load nears 100%.
        budget, exact, retreat = budget - retreat, False, 4 * retreat
    return Largest(None, exact)
