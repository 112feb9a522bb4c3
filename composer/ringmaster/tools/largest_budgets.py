"""The largest budget with which a system would still be accepted.

A longer budget delays other enclaves, and so the bounds that rest on their response times.
"""

from functools import partial

from ringmaster import compiler
from ringmaster.analysis.assignment import assignment_of
from ringmaster.analysis.core import Analysis
from ringmaster.analysis.entities import demand_of, entities, with_budgets
from ringmaster.analysis.schedule import CoreSchedule, schedule_of
from ringmaster.analysis.terms import Entity
from ringmaster.compiler import Verdict
from ringmaster.features import FEATURES
from ringmaster.model.unknown import as_far_as_known
from ringmaster.timing.sensitivity import BudgetSearch, Largest, last_passing
from ringmaster.timing.tasks import MAX_STEPS, Effort

# The search runs the analysis many times for each task.
MOST_TASKS_SEARCHED_UNASKED = 32
_STEPS_PER_UNASKED_TRY = 200_000
# Of tries, each weighed by the system's size. Unless it is asked for, the search ends there.
_UNASKED_ALLOWANCE = 40_000


class LargestBudgets:
    def __init__(self, verdict: Verdict, asked: bool) -> None:
        self._analysis, self._asked, self._tries = verdict.analysis, asked, 0
        self._has_other_bounds = verdict.is_known and any(
            each.bounds_hold(verdict.analysis) is not None for each in FEATURES
        )
        rows = (e.rows for e in as_far_as_known(*(f.figures(verdict.analysis) for f in FEATURES)))
        self._weight = len(entities(verdict.analysis)) + sum(map(len, rows))

    def on(self, core: CoreSchedule) -> list[Largest | None]:
        """None where it isn't searched for."""
        if len(core.entries) > MOST_TASKS_SEARCHED_UNASKED and not self._asked:
            return [None] * len(core.entries)
        allowance = partial(Effort, MAX_STEPS if self._asked else _STEPS_PER_UNASKED_TRY)
        search = BudgetSearch(core.timing, allowance)
        return [
            self._narrowed(e.entity, core, search.largest(at)) for at, e in enumerate(core.entries)
        ]

    def _narrowed(self, entity: Entity, core: CoreSchedule, largest: Largest) -> Largest:
        """From what its core alone can bear."""
        passes = partial(self._accepts, entity, core.core)
        if not self._has_other_bounds or not largest.budget or passes(largest.budget):
            return largest
        given, demand = entity.settings.budget, demand_of(self._analysis, entity)
        least = given if given < largest.budget and passes(given) else None
        if not self._asked and self._tries * self._weight > _UNASKED_ALLOWANCE:
            return Largest(least, exact=False)
        floor = least + 1 if least else core.timing.kernel.minimum_budget + demand.section
        found = last_passing(floor, largest.budget - 1, passes)
        # What it serves needs a least budget too, so a search from 0 can miss the range that fits.
        is_exact = largest.exact and bool(least or not demand.is_server)
        return Largest(found if found >= floor else least, is_exact)

    def _accepts(self, entity: Entity, core: int, budget: int) -> bool:
        self._tries += 1
        written = self._analysis.as_written or self._analysis
        changed = compiler.completed(with_budgets(written, {entity.path: budget}))
        if not _late_cores(changed) <= _late_cores(self._analysis) - {core}:
            return False
        return all(each.bounds_hold(changed) is not False for each in FEATURES)


def _late_cores(analysis: Analysis) -> set[int]:
    unplaceable = assignment_of(analysis).unplaceable
    return {each.core for each in schedule_of(analysis) if unplaceable or each.has_a_miss}
