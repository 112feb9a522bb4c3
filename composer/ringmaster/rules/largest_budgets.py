"""Narrows the largest budget that a core can bear to one that the rest of the system can too.

A longer budget delays other enclaves, and so their chains, queues, tasks and bus transfers.
"""

from collections.abc import Callable

from ringmaster.model.project import Project
from ringmaster.rules import cooperation, sizing
from ringmaster.rules.schedule import Member, Schedule, analyse
from ringmaster.timing.sensitivity import Largest, last_passing

# Of tries, each weighed by the system's size. Unless it is asked for, the search ends there.
_UNASKED_ALLOWANCE = 40_000


class SystemSearch:
    def __init__(self, unsized: Project, schedule: Schedule, overheads: bool) -> None:
        """`unsized` still has its `budget: auto`, which follows the others."""
        self._project, self._overheads = unsized, overheads
        self._late_cores = _late_cores(schedule)
        self._least_budget = max(1, schedule[0].timing.kernel.minimum_budget)
        system = unsized.system
        self._weight = len(system.channels) + len(system.chains)
        self._weight += sum(1 + len(e.member.tasks) for core in schedule for e in core.entries)

    def narrower(self, asked: bool) -> Callable[[Member, int, Largest], Largest]:
        """It takes a task, its core's number, and what that core alone can bear."""
        tries = 0

        def narrowed(member: Member, core: int, largest: Largest) -> Largest:
            def passes(budget: int) -> bool:
                nonlocal tries
                tries += 1
                return self._accepts(member, core, budget)

            if not largest.budget or passes(largest.budget):
                return largest
            given = member.settings.budget
            least = given if given < largest.budget and passes(given) else None
            if not asked and tries * self._weight > _UNASKED_ALLOWANCE:
                return Largest(least, exact=False)
            floor = least + 1 if least else self._least_budget + member.atomic
            found = last_passing(floor, largest.budget - 1, passes)
            # Its tasks need a least budget too, so a search from 0 can miss the range that fits.
            return Largest(
                found if found >= floor else least,
                largest.exact and bool(least or not member.tasks),
            )

        return narrowed

    def _accepts(self, member: Member, core: int, budget: int) -> bool:
        changed = sizing.with_budgets(self._project, {member.path: budget})
        project, unsized = sizing.sized(changed, self._overheads)
        schedule = analyse(project, self._overheads)
        if unsized or not _late_cores(schedule) <= self._late_cores - {core}:
            return False
        bounds = cooperation.bounds(project, schedule)
        if any(each.is_late for each in bounds.inner):
            return False  # and the rule's search for advice is saved
        return not any(cooperation.lateness(project, bounds, self._overheads))


def _late_cores(schedule: Schedule) -> set[int]:
    return {
        each.core
        for each in schedule
        if each.turned_away or any(entry.is_late for entry in each.entries)
    }
