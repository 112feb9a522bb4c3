"""`budget: auto`, and the deadlines of the tasks that it is there for."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from ringmaster.diagnostics import Diagnostic, Rule
from ringmaster.load.node import Key
from ringmaster.model.fields import AUTO, Section, Unknown, where_known
from ringmaster.model.project import Project
from ringmaster.model.units import DURATION
from ringmaster.rules.schedule import (
    Member,
    analyse,
    child_members,
    kernel_of,
    members,
    own_section,
)
from ringmaster.rules.tasks import Lateness, TaskBound, lateness_of, nest_of, subject, supply_of
from ringmaster.timing.core import Kernel
from ringmaster.timing.nested import Supply
from ringmaster.timing.tasks import Task

_MOST_ROUNDS = 48
_MOST_ADVISED = 8

TASK_DEADLINE_MISSED = Rule(
    "task-deadline-missed",
    "A task inside an enclave, or inside Linux's reserve, can miss its deadline.",
    "At worst it is released just as the budget has run out, and the next comes as late as it can. "
    "More urgent tasks go first, and a less urgent one may hold a lock.",
    "give the enclave or reserve a shorter period, or its tasks shorter budgets",
    "enclaves:\n  a:\n    period: 10ms\n    budget: 1ms\n"
    "    tasks: {fast: {period: 5ms, budget: 100us}}",
)
NOTHING_TO_SIZE = Rule(
    "nothing-to-size",
    "`budget: auto` is given without `tasks`.",
    "The budget is computed from their deadlines.",
    "list its `tasks`, or give a time",
    "enclaves:\n  a: {budget: auto}",
)

Budgets = Mapping[tuple[Key, ...], int | None]
"""By each member's path. None where there is none."""

_up = partial(DURATION.show_rounded, up=True)


def sized(project: Project, overheads: bool) -> tuple[Project, list[Diagnostic]]:
    """With a time for each `auto`. One that has none is unknown."""
    faults = []
    budgets: dict[tuple[Key, ...], int | None] = {}
    for member in (*members(project.system), *child_members(project.system)):
        with where_known:
            if member.settings.budget == AUTO:
                budgets[member.path] = None
                if not member.tasks:
                    at = project.own_label(*member.path, "budget")
                    faults.append(NOTHING_TO_SIZE(f"{member} has no tasks to size it for", at))
    wanted = [each for each in members(project.system) if each.path in budgets]
    project = with_budgets(project, budgets)
    found = _least_budgets(project, wanted, overheads)
    for member in (each for each in wanted if found.get(each.path, AUTO) is None):
        message = f"no budget is enough for the tasks of {member}"
        faults.append(TASK_DEADLINE_MISSED(message, project.own_label(*member.path, "budget")))
    return with_budgets(project, found), faults


def _least_budgets(project: Project, wanted: Sequence[Member], overheads: bool) -> Budgets:
    """A budget makes others come later, and a later one must be larger. So all grow, from below."""
    budgets: dict[tuple[Key, ...], int | None] = {}
    delays = dict.fromkeys((each.path for each in wanted), Lateness(0))
    for rounds in range(_MOST_ROUNDS + 1):
        before = dict(budgets)
        for member in (each for each in wanted if each.path in delays):
            with where_known:
                kernel = kernel_of(project, overheads)
                least = _least(kernel, member, delays[member.path], rounds == _MOST_ROUNDS)
                budgets[member.path] = least and max(least, budgets.get(member.path) or 0)
        if budgets == before:
            break
        delays = {}
        with where_known:
            for core in analyse(with_budgets(project, budgets), overheads):
                for entry in (each for each in core.entries if not each.is_late):
                    delays[entry.member.path] = lateness_of(core, entry)
    return budgets


def _least(kernel: Kernel, member: Member, late: Lateness, at_worst: bool) -> int | None:
    """`at_worst`, the budget may come as late as the deadline allows."""
    given = member.settings
    low = kernel.minimum_budget + own_section(kernel, member)
    if not member.tasks or given.deadline_ns > given.period_ns:
        raise Unknown("budget")

    def supply(budget: int) -> Supply:
        task = kernel.rounded(Task(budget, given.period_ns, given.deadline_ns))
        worst = late._replace(delay=task.deadline - task.budget)
        return supply_of(kernel, member, task, worst if at_worst else late)

    high = kernel.rounded(Task(1, given.period_ns, given.deadline_ns)).deadline
    return nest_of(kernel, member).least_budget(low, high, supply)


def with_budgets(project: Project, budgets: Budgets) -> Project:
    def given(section: Section, *path: Key) -> Section:
        if path not in budgets:
            return section
        return section.changed(() if budgets[path] else ("budget",), budget=budgets[path])

    system = project.system
    with where_known:
        enclaves = {name: given(each, "enclaves", name) for name, each in system.enclaves.items()}
        system = system.changed(enclaves=enclaves)
    with where_known:
        reserves = (given(r, "linux", "reserve", at) for at, r in enumerate(system.linux.reserve))
        system = system.changed(linux=system.linux.changed(reserve=tuple(reserves)))
    with where_known:
        buses = {name: given(each, "buses", name) for name, each in system.buses.items()}
        system = system.changed(buses=buses) if buses else system
    return replace(project, system=system)


def tasks_meet_their_deadlines(
    project: Project, bounds: Sequence[TaskBound], overheads: bool
) -> Iterator[Diagnostic]:
    advice: dict[tuple[Key, ...], str] = {}
    for bound in (each for each in bounds if each.is_late):
        member, given = bound.entry.member, bound.settings
        if member.path not in advice and len(advice) < _MOST_ADVISED:
            least = _least_budgets(project, [member], overheads).get(member.path)
            enough = f"the tasks of {member} need a budget of {_up(least or 0)}"
            advice[member.path] = f"{enough}, which `budget: auto` gives" if least else ""
        outer = bound.entry.task
        blackout = outer.period + (bound.entry.response or 0) - 2 * outer.budget
        notes = [f"{member} can be without the core for {_up(blackout)}"]
        notes += [f"a less urgent task can hold a lock for {_up(bound.blocking)}"] * (
            bound.blocking > 0
        )
        yield TASK_DEADLINE_MISSED(
            f"{subject(member, bound.name)} can take "
            f"{_up(bound.response) if bound.response else 'more than its period'} to respond, "
            f"and its deadline is {DURATION.show(given.deadline_ns)}",
            project.system_tree.key_label(*member.path, "tasks", bound.name),
            project.own_label(*member.path, "budget", text="which it runs in"),
            help=advice.get(member.path, ""),
            notes=notes,
        )
