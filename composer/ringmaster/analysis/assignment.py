"""Which entities are on which core."""

from collections import Counter
from functools import partial
from typing import NamedTuple

from ringmaster.analysis.core import Analysis, derived
from ringmaster.analysis.entities import (
    are_all_known,
    child_entities,
    demand_of,
    entities,
    kernel_of,
)
from ringmaster.analysis.terms import Entity
from ringmaster.model.unknown import each_known, known, known_where
from ringmaster.timing.core import Request, fits, priorities_are_usable
from ringmaster.timing.placement import place
from ringmaster.timing.tasks import Costs, Effort


class BudgetShortfall(NamedTuple):
    """A parent whose budget doesn't cover its children's."""

    parent: Entity
    children: tuple[Entity, ...]
    """Those whose budgets have no error of their own."""
    costs: Costs
    least_budget: int


class CoreAssignment:
    """Entities go by their position in the description. Those with errors are left out."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis, self._kernel = analysis, kernel_of(analysis)
        self.entities = entities(analysis)
        self.requests: dict[int, Request] = {}
        self.cores: dict[int, list[int]] = {core: [] for core in range(analysis.board.cores)}
        self.unplaceable: list[int] = []
        """Those with `core: auto` that found no room."""
        self.search_was_exhaustive = True
        self.shortfalls: list[BudgetShortfall] = []
        has_policy = analysis.system.if_known("scheduler")
        self.whole_cores = set(self.cores if has_policy and are_all_known(analysis) else ())
        cores = each_known(self.entities, lambda e: [e.settings.core] * (1 + len(e.children)))
        self._task_counts = Counter(cores)
        for position, entity in enumerate(self.entities):
            if not known(partial(self._assign, position, entity)):
                core = entity.settings.if_known("core")
                self.whole_cores -= {core} if core in self.cores else set(self.cores)
        if len(child_entities(analysis)) > sum(len(each.children) for each in self.entities):
            self.whole_cores.clear()  # a child with no parent may belong on any core
        if self.unplaceable:
            self._place_the_rest()

    def _assign(self, position: int, entity: Entity) -> bool:
        """Whether it is on a core, or waits for one, with all its children."""
        core, children = entity.settings.core, self.sound_children(entity)
        is_covered = not children or self._covers(entity, children)
        exists = core == "auto" or core in self.cores
        if not is_covered or not exists or not (request := self._request(entity, children)):
            return False
        self.requests[position] = request
        (self.unplaceable if core == "auto" else self.cores[core]).append(position)
        return children == entity.children

    def sound_children(self, entity: Entity) -> tuple[Entity, ...]:
        least = self._kernel.minimum_budget
        return tuple(known_where(entity.children, lambda each: each.settings.budget >= least))

    def _covers(self, parent: Entity, children: tuple[Entity, ...]) -> bool:
        """Beside the tasks that name their core. Placement adds none that would change that."""
        count = self._task_counts[parent.settings.core]
        if parent.settings.core == "auto":
            count = min(self._task_counts[core] for core in self.cores) + 1 + len(parent.children)
        costs, section = self._kernel.costs_with(count), demand_of(self._analysis, parent).section
        least = self._kernel.least_budget([c.settings.budget for c in children], costs) + section
        if self._kernel.minimum_budget + section <= parent.settings.budget < least:
            self.shortfalls.append(BudgetShortfall(parent, children, costs, least))
        return parent.settings.budget >= least

    def _request(self, entity: Entity, children: tuple[Entity, ...]) -> Request | None:
        """None if a rule refuses its times."""
        given, least, family = entity.settings, self._kernel.minimum_budget, (entity, *children)
        if not least <= given.budget <= given.deadline_ns <= given.period_ns:
            return None
        demands = [demand_of(self._analysis, each) for each in family]
        if any(e.settings.budget < least + d.section for e, d in zip(family, demands, strict=True)):
            return None
        # If this is unknown, a miss without the interrupts is a miss all the same.
        wakes = given.if_known("interrupts")
        is_woken = demands[0].can_be_woken or given.if_known("start") == "proxy"
        called = sum(bool(each.settings.if_known("calls")) for each in family)
        # Nothing preempts a parent's ending, which stops each child in less than a decision's time.
        return Request(
            given.budget,
            given.period_ns,
            given.deadline_ns,
            given.priority if self._kernel.policy == "fp" else None,
            for_linux=entity.is_linux,
            extra_interrupts=(2 if wakes else 0) + is_woken + called + len(children),
            donations=tuple(child.settings.budget for child in children),
            section=max(each.section for each in demands),
            headroom=given.budget - least if demands[0].is_server else demands[0].section,
            is_server=demands[0].is_server,
            polls=tuple(poll for each in demands for poll in each.polls),
        )

    def _place_the_rest(self) -> None:
        kernel, waiting = self._kernel, self.unplaceable
        fixed = {core: [self.requests[each] for each in on] for core, on in self.cores.items()}
        usable = {core: on for core, on in fixed.items() if fits(kernel, on, Effort())}
        placement = place(kernel, usable, [self.requests[each] for each in waiting])
        for index, core in placement.cores.items():
            self.cores[core].append(waiting[index])
        self.search_was_exhaustive = placement.exhaustive
        self.unplaceable = [each for at, each in enumerate(waiting) if at not in placement.cores]
        # A core's priorities can be corrected at no cost in time, and there may be room after that.
        if self.unplaceable and not all(priorities_are_usable(kernel, on) for on in fixed.values()):
            self.unplaceable, self.whole_cores = [], set()


@derived
def assignment_of(analysis: Analysis) -> CoreAssignment:
    return CoreAssignment(analysis)
