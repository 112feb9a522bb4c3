"""What each task must satisfy before its core can be analysed."""

from collections.abc import Iterator

from ringmaster.diagnostics import Diagnostic
from ringmaster.model.project import Project
from ringmaster.model.units import DURATION
from ringmaster.rules.schedule import Member, members, members_by_core


def cores_exist(project: Project) -> Iterator[Diagnostic]:
    board = project.board
    for member in members(project.system):
        if member.settings.core >= board.cores:
            yield Diagnostic(
                "unknown-core",
                f"{board.name} has no core {member.settings.core}",
                f"use a core from 0 to {board.cores - 1}",
                project.system_tree.label(*member.path, "core"),
            )


def times_are_in_order(project: Project) -> Iterator[Diagnostic]:
    for member in members(project.system):
        settings, tree = member.settings, project.system_tree.find(*member.path)
        period_key = "period" if settings.period else "rate"
        if settings.deadline_ns > settings.period_ns:
            yield Diagnostic(
                "deadline-after-period",
                f"the deadline of {member} is longer than its period",
                f"use a deadline of at most {DURATION.show(settings.period_ns)}",
                tree.label("deadline"),
                (tree.label(period_key, text="the period"),),
            )
        elif settings.budget > settings.deadline_ns:
            limit = "deadline" if settings.deadline else "period"
            yield Diagnostic(
                "budget-over-deadline",
                f"the budget of {member} is longer than its {limit}",
                f"use a budget below {DURATION.show(settings.deadline_ns)}, or a longer {limit}",
                tree.label("budget"),
                (tree.label("deadline" if settings.deadline else period_key, text=f"the {limit}"),),
            )


def budgets_allow_progress(project: Project) -> Iterator[Diagnostic]:
    minimum = project.board.overheads.minimum_budget
    for member in members(project.system):
        if member.settings.budget < minimum:
            yield Diagnostic(
                "budget-too-small",
                f"the budget of {member} is below {project.board.name}'s minimum "
                f"of {DURATION.show(minimum)}",
                f"give it at least {DURATION.show(minimum)}",
                project.system_tree.label(*member.path, "budget"),
            )


def priorities_are_consistent(project: Project) -> Iterator[Diagnostic]:
    for on_core in members_by_core(project):
        ranked = [member for member in on_core if member.settings.priority is not None]
        if project.system.scheduler == "edf":
            yield from (_ignored(project, member) for member in ranked)
        elif ranked:
            yield from _unranked(project, on_core, ranked[0])
            yield from _equal(project, ranked)


def _ignored(project: Project, member: Member) -> Diagnostic:
    return Diagnostic(
        "priority-ignored",
        "`edf` has no use for priorities",
        "remove it, or use `scheduler: fp`",
        project.system_tree.label(*member.path, "priority"),
        severity="warning",
    )


def _unranked(project: Project, on_core: list[Member], example: Member) -> Iterator[Diagnostic]:
    label = project.system_tree.label
    for member in on_core:
        if member.settings.priority is None:
            yield Diagnostic(
                "priority-missing",
                f"{member} has no priority, but others on core {member.settings.core} do",
                "give a priority to everything on the core, or to nothing",
                label(*member.path),
                (label(*example.path, "priority", text=f"{example} has one"),),
            )


def _equal(project: Project, ranked: list[Member]) -> Iterator[Diagnostic]:
    label = project.system_tree.label
    first_with: dict[int | None, Member] = {}
    for member in ranked:
        if (first := first_with.setdefault(member.settings.priority, member)) is not member:
            yield Diagnostic(
                "priority-shared",
                f"{first} and {member} have the same priority on core {member.settings.core}",
                "make them differ, or leave all out to have them chosen",
                label(*member.path, "priority"),
                (label(*first.path, "priority"),),
            )


RULES = (cores_exist, times_are_in_order, budgets_allow_progress, priorities_are_consistent)
