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


def largest_donation(core: Core, index: int, child: int, parents: Largest) -> Largest:
    """Out of the parent's budget as it is. `parents` is the largest that the parent could have."""
    request = core.requests[index]
    if (parents.budget or 0) < request.budget:
        return Largest(None, parents.exact)
    others = request.donations[:child] + request.donations[child + 1 :]
    spare = request.budget - request.headroom

    def is_covered(budget: int) -> bool:
        return core.kernel.least_budget((*others, budget), core.costs) <= spare

    return Largest(last_passing(request.donations[child], request.budget, is_covered))


class BudgetSearch:
    """Finds budgets with which the whole core fits, or passes `only`.

    From the top, it backs away from one failed test at a time, so the whole analysis runs a few
    times and not once for each step of a bisection. Each try gets a new allowance.
    """

    def __init__(
        self, core: Core, allowance: Callable[[], Effort], only: Test | None = None
    ) -> None:
        has_reserve = any(request.for_linux for request in core.requests)
        self._orders = rankings(core.kernel, core.requests) if has_reserve and not only else [core]
        self._allowance, self._only = allowance, only
        self._last_obstacle = only

    def largest(self, index: int) -> Largest:
        found = [self._largest_as_ranked(order, index) for order in self._orders]
        budget = max((each.budget for each in found if each.budget), default=None)
        return Largest(budget, all(each.exact for each in found))

    def _largest_as_ranked(self, core: Core, index: int) -> Largest:
        request, least = core.requests[index], core.least_budget(index)
        budget, exact, retreat = request.deadline, True, request.period // _FIRST_RETREAT + 1

        def largest_passing(test: Test) -> int:
            def passes(candidate: int) -> bool:
                return test(core.with_budget(index, candidate), self._allowance())

            return last_passing(least, budget - 1, passes)

        while budget >= least:
            with suppress(NotProven):
                if not (obstacle := self._obstacle(core.with_budget(index, budget))):
                    return Largest(budget, exact)
                budget = largest_passing(obstacle)
                continue
            # Proofs grow without limit as the load nears 100%.
            budget, exact, retreat = budget - retreat, False, 4 * retreat
        return Largest(None, exact)

    def _obstacle(self, core: Core) -> Test | None:
        """What has limited one task's budget tends to limit the next one's."""
        if self._last_obstacle and not self._last_obstacle(core, self._allowance()):
            return self._last_obstacle
        if self._only or not (failed := failed_test(core, self._allowance())):
            return None
        self._last_obstacle = failed
        return failed
