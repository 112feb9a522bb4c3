"""What each budget and period must satisfy before its core can be analysed."""

from functools import partial
from typing import Literal, NamedTuple

from ringmaster.analysis.core import Analysis
from ringmaster.analysis.entities import all_entities, demand_of, entities, kernel_of
from ringmaster.analysis.terms import Entity
from ringmaster.base.diagnostics import Rule
from ringmaster.base.units import DURATION, at_most
from ringmaster.checks.registry import TIMING, Findings, check
from ringmaster.model.periodic import Recurring
from ringmaster.model.rules import KEYS_CONFLICT
from ringmaster.model.system import Enclave
from ringmaster.model.unknown import each_known
from ringmaster.syntax.node import Place

UNKNOWN_CORE = Rule(
    "unknown-core",
    "A task is on a core that the board doesn't have.",
    "Cores count from 0.",
    "use one of the board's cores, or `auto`",
    "enclaves:\n  a: {core: 2}",
)
DEADLINE_AFTER_PERIOD = Rule(
    "deadline-after-period",
    "A deadline is longer than its period.",
    "A task has one job at a time, so each must end before the next is released.",
    "shorten the deadline, or lengthen the period",
    "enclaves:\n  a: {period: 10ms, deadline: 11ms}",
)
OFFSET_PAST_PERIOD = Rule(
    "offset-past-period",
    "An offset is as long as its period, or longer.",
    "An offset says where in each period the release comes. Whole periods would add nothing.",
    "give what is left after whole periods",
    "enclaves:\n  a: {period: 10ms, offset: 12ms}",
)
BUDGET_OVER_DEADLINE = Rule(
    "budget-over-deadline",
    "A budget is longer than its deadline, which defaults to the period.",
    "Even alone on its core, the job couldn't have its budget in time.",
    "shorten the budget, or lengthen the deadline",
    "enclaves:\n  a: {budget: 2ms, deadline: 1ms}",
)
BUDGET_TOO_SMALL = Rule(
    "budget-too-small",
    "A budget is below the board's `minimum_budget`.",
    "It could run out before the enclave has done anything.",
    "give it at least the minimum",
    "enclaves:\n  a: {budget: 1us}",
)
SECTION_OVER_BUDGET = Rule(
    "section-over-budget",
    "A budget is too short for an atomic section, or for a bus's longest transfer.",
    "Neither begins unless all of it fits in what is left of the budget, and a job needs the "
    "board's `minimum_budget` to get that far.",
    "give it a longer budget, or shorten the section",
    "enclaves:\n  a: {budget: 1ms, atomic: 1ms}",
)
PRIORITY_MISSING = Rule(
    "priority-missing",
    "Some tasks on a core have a priority, and others don't.",
    "Nothing says where the others rank. Linux's reserves count as tasks.",
    "give a priority to everything on the core, or to nothing",
    "enclaves:\n  a: {priority: 1}\n  b: {}",
)
PRIORITY_SHARED = Rule(
    "priority-shared",
    "Tasks on one core have the same priority.",
    "The analysis must know which of them waits for the other.",
    "make them differ, or leave all out to have them chosen",
    "enclaves:\n  a: {priority: 1}\n  b: {priority: 1}",
)
PRIORITY_IGNORED = Rule(
    "priority-ignored",
    "A priority is given under `scheduler: edf`.",
    "There the job with the earliest deadline runs, whatever the priorities are.",
    "remove it, or use `scheduler: fp`",
    "scheduler: edf\nenclaves:\n  a: {priority: 1}",
    severity="warning",
)


@check(TIMING, each=entities)
def core_exists(analysis: Analysis, entity: Entity) -> Findings:
    core, cores = entity.settings.core, analysis.board.cores
    if core != "auto" and core >= cores:
        remedy = f"use a core from 0 to {cores - 1}" if cores > 1 else "use core 0"
        yield UNKNOWN_CORE(
            f"{analysis.board_name} has no core {core}",
            analysis.system_tree.label(*entity.path, "core"),
            *analysis.board_labels("cores"),
            help=remedy if entity.is_linux else f"{remedy}, or `auto`",
        )


class Timed(NamedTuple):
    """Anything with a budget and a period."""

    title: str
    settings: Recurring
    path: Place


def late_deadline(analysis: Analysis, timed: Timed | Entity) -> Findings:
    given, label = timed.settings, partial(analysis.system_tree.label, *timed.path)
    if given.deadline_ns > given.period_ns:
        message = f"the deadline of {timed.title} is longer than its period"
        remedy = (
            f"use a deadline of at most {DURATION.show(given.period_ns)}, since jobs never "
            "overlap; if one may take longer, lengthen the period too"
        )
        also = label(given.period_key, text="the period")
        yield DEADLINE_AFTER_PERIOD(message, label("deadline"), also, help=remedy)


def large_budget(analysis: Analysis, timed: Timed | Entity) -> Findings:
    given, label = timed.settings, partial(analysis.system_tree.label, *timed.path)
    if given.budget > given.deadline_ns:
        limit = "deadline" if given.deadline else "period"
        message = f"the budget of {timed.title} is longer than its {limit}"
        remedy = f"use a budget below {DURATION.show(given.deadline_ns)}, or a longer {limit}"
        also = label(limit if given.deadline else given.period_key, text=f"the {limit}")
        yield BUDGET_OVER_DEADLINE(message, label("budget"), also, help=remedy)


def small_budget(analysis: Analysis, timed: Timed | Entity) -> Findings:
    if timed.settings.budget < (minimum := kernel_of(analysis).minimum_budget):
        yield BUDGET_TOO_SMALL(
            f"the budget of {timed.title} is below {analysis.board_name}'s minimum "
            f"of {DURATION.show(minimum)}",
            analysis.system_tree.label(*timed.path, "budget"),
            *analysis.board_labels("overheads", "minimum_budget"),
            help=f"give it at least {DURATION.show(minimum)}",
        )


deadline_is_within_the_period = check(TIMING, each=entities)(late_deadline)
budget_is_within_the_deadline = check(TIMING, each=entities)(large_budget)
budget_allows_progress = check(TIMING, each=all_entities)(small_budget)


@check(TIMING, each=entities)
def offset_can_be_kept(analysis: Analysis, entity: Entity) -> Findings:
    if not isinstance(given := entity.settings, Enclave) or given.offset is None:
        return
    own = analysis.system_tree.find(*entity.path)
    if given.if_known("interrupts"):
        yield KEYS_CONFLICT(
            "`offset` and `interrupts` are both given",
            *map(own.key_label, ("offset", "interrupts")),
            help="an offset fixes when it is released, so no device can release it: remove one",
        )
    if given.offset >= given.period_ns:
        yield OFFSET_PAST_PERIOD(
            f"the offset of {entity} is not less than its period",
            *map(own.label, ("offset", given.period_key)),
            help=f"`offset: {DURATION.show(given.offset % given.period_ns)}` has the same phase",
        )


@check(TIMING, each=all_entities)
def budget_holds_its_section(analysis: Analysis, entity: Entity) -> Findings:
    minimum, demand = kernel_of(analysis).minimum_budget, demand_of(analysis, entity)
    if minimum <= entity.settings.budget < minimum + demand.section:
        yield SECTION_OVER_BUDGET(
            f"the budget of {entity} has no room for {demand.section_title}",
            analysis.system_tree.label(*entity.path, "budget"),
            analysis.system_tree.key_label(*entity.path, demand.section_key),
            help=f"give it at least {at_most(minimum + demand.section)}",
        )


@check(TIMING)
def priorities_are_consistent(analysis: Analysis) -> Findings:
    label = analysis.system_tree.label
    cores: dict[int | Literal["auto"], dict[int | None, list[Entity]]] = {}
    ranks = each_known(entities(analysis), lambda e: [(e, e.settings.core, e.settings.priority)])
    for entity, core, priority in ranks:
        cores.setdefault(core, {}).setdefault(priority, []).append(entity)
    unranked = {core: holders.pop(None, []) for core, holders in cores.items()}
    if analysis.system.scheduler == "edf":
        ranked = [m for holders in cores.values() for group in holders.values() for m in group]
        if ranked:
            places = [label(*entity.path, "priority") for entity in ranked]
            also = label("scheduler")
            yield PRIORITY_IGNORED("`edf` has no use for priorities", *places, also)
        return
    for core, holders in cores.items():
        if core == "auto" or not holders:
            continue
        if unranked[core]:
            example = next(iter(holders.values()))[0]
            yield PRIORITY_MISSING(
                f"{unranked[core][0]} has no priority, but others on core {core} do",
                label(*unranked[core][0].path),
                *(label(*entity.path, text="nor has this") for entity in unranked[core][1:]),
                label(*example.path, "priority", text=f"{example} has one"),
            )
        for group in (group for group in holders.values() if group[1:]):
            yield PRIORITY_SHARED(
                f"{' and '.join(map(str, group))} have the same priority on core {core}",
                *(label(*entity.path, "priority", text=f"for {entity}") for entity in group[::-1]),
            )
