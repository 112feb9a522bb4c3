"""What each task must satisfy before its core can be analysed."""

from collections.abc import Iterator
from typing import Literal

from ringmaster.diagnostics import Diagnostic, Rule
from ringmaster.load.node import Key, Node
from ringmaster.model.fields import where_known
from ringmaster.model.periodic import Recurring
from ringmaster.model.project import Project
from ringmaster.model.units import DURATION
from ringmaster.rules.schedule import Member, child_members, kernel_of, members, own_section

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

_SECTIONS = {
    "atomic": "its atomic section",
    "templates": "its longest transfer",
    "tasks": "choosing among its tasks",
}


def cores_exist(project: Project) -> Iterator[Diagnostic]:
    cores = project.board.cores
    for member in members(project.system):
        with where_known:
            if (core := member.settings.core) != "auto" and core >= cores:
                yield UNKNOWN_CORE(
                    f"{project.board_name} has no core {core}",
                    project.system_tree.label(*member.path, "core"),
                    *project.board_labels("cores"),
                    help=(f"use a core from 0 to {cores - 1}" if cores > 1 else "use core 0")
                    + ", or `auto`" * (not member.is_linux),
                )


def times_are_in_order(project: Project) -> Iterator[Diagnostic]:
    for member in members(project.system):
        yield from disorder(str(member), member.settings, project.system_tree.find(*member.path))


def disorder(subject: str, settings: Recurring, tree: Node) -> Iterator[Diagnostic]:
    with where_known:
        period_key = "period" if settings.period else "rate"
        if settings.deadline_ns > settings.period_ns:
            yield DEADLINE_AFTER_PERIOD(
                f"the deadline of {subject} is longer than its period",
                tree.label("deadline"),
                tree.label(period_key, text="the period"),
                help=f"use a deadline of at most {DURATION.show(settings.period_ns)}",
            )
    with where_known:
        if settings.budget > settings.deadline_ns:
            limit = "deadline" if settings.deadline else "period"
            yield BUDGET_OVER_DEADLINE(
                f"the budget of {subject} is longer than its {limit}",
                tree.label("budget"),
                tree.label(limit if settings.deadline else period_key, text=f"the {limit}"),
                help=f"use a budget below {DURATION.show(settings.deadline_ns)}, "
                f"or a longer {limit}",
            )


def budgets_allow_progress(project: Project) -> Iterator[Diagnostic]:
    for member in (*members(project.system), *child_members(project.system)):
        yield from smallness(project, str(member), member.settings, member.path)


def smallness(
    project: Project, subject: str, settings: Recurring, path: tuple[Key, ...]
) -> Iterator[Diagnostic]:
    with where_known:
        if settings.budget < (minimum := project.board.overheads.minimum_budget):
            yield BUDGET_TOO_SMALL(
                f"the budget of {subject} is below {project.board_name}'s minimum "
                f"of {DURATION.show(minimum)}",
                project.system_tree.label(*path, "budget"),
                *project.board_labels("overheads", "minimum_budget"),
                help=f"give it at least {DURATION.show(minimum)}",
            )


def budgets_hold_their_sections(project: Project, overheads: bool = True) -> Iterator[Diagnostic]:
    kernel, label = kernel_of(project, overheads), project.system_tree.label
    for member in (*members(project.system), *child_members(project.system)):
        with where_known:
            least = kernel.minimum_budget + own_section(kernel, member)
            if not kernel.minimum_budget <= member.settings.budget < least:
                continue
            key = "templates" if member.bus else "atomic" if member.atomic else "tasks"
            yield SECTION_OVER_BUDGET(
                f"the budget of {member} has no room for {_SECTIONS[key]}",
                label(*member.path, "budget"),
                project.system_tree.key_label(*member.path, key),
                help=f"give it at least {DURATION.show_rounded(least, up=True)}",
            )


def priorities_are_consistent(project: Project) -> Iterator[Diagnostic]:
    label = project.system_tree.label
    cores: dict[int | Literal["auto"], dict[int | None, list[Member]]] = {}
    for member in members(project.system):
        with where_known:
            core, priority = member.settings.core, member.settings.priority
            cores.setdefault(core, {}).setdefault(priority, []).append(member)
    unranked = {core: holders.pop(None, []) for core, holders in cores.items()}
    if project.system.scheduler == "edf":
        ranked = [m for holders in cores.values() for group in holders.values() for m in group]
        if ranked:
            places = [label(*member.path, "priority") for member in ranked]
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
                *(label(*member.path, text="nor has this") for member in unranked[core][1:]),
                label(*example.path, "priority", text=f"{example} has one"),
            )
        for group in (group for group in holders.values() if group[1:]):
            yield PRIORITY_SHARED(
                f"{' and '.join(map(str, group))} have the same priority on core {core}",
                *(label(*member.path, "priority", text=f"for {member}") for member in group[::-1]),
            )


RULES = (cores_exist, times_are_in_order, budgets_allow_progress, priorities_are_consistent)
