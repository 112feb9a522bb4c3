"""The tasks inside an enclave, or inside one of Linux's reserves."""

from collections.abc import Iterator
from functools import partial
from typing import cast

from ringmaster.analysis.core import Analysis, Entry, enclaves
from ringmaster.analysis.terms import Entity
from ringmaster.base.diagnostics import Rule
from ringmaster.base.limits import PAGE
from ringmaster.base.text import only_if
from ringmaster.base.units import DURATION, SIZE, at_most
from ringmaster.checks.children import SMALLEST_MEMORY
from ringmaster.checks.memory import MEMORY_TOO_SMALL
from ringmaster.checks.references import excess
from ringmaster.checks.registry import RESOURCES, TIMING, Findings, check
from ringmaster.checks.reservations import (
    PRIORITY_MISSING,
    PRIORITY_SHARED,
    SECTION_OVER_BUDGET,
    Timed,
    large_budget,
    late_deadline,
    small_budget,
)
from ringmaster.features.tasks.analysis import (
    MOST_LINUX_TASKS,
    MOST_LOCKS,
    MOST_THREADS,
    task_bounds,
    task_owners,
    task_title,
    tasks_of,
)
from ringmaster.features.tasks.sizing import auto_budgets, least_budgets, unsized
from ringmaster.model.fields import AUTO
from ringmaster.model.periodic import InnerTask
from ringmaster.model.rules import KEYS_CONFLICT
from ringmaster.model.system import Enclave
from ringmaster.model.unknown import each_known, known_values
from ringmaster.syntax.node import Place

TASKS_SPLIT = Rule(
    "tasks-split",
    "Two of Linux's reserves on one core both list `tasks`.",
    "Linux runs all its threads in whichever reserve has the core, so each would delay the others.",
    "list them all under one reserve",
    "linux:\n  reserve:\n"
    "    - {period: 5ms, budget: 1ms, tasks: {a: {period: 1s, budget: 1ms}}}\n"
    "    - {period: 7ms, budget: 1ms, tasks: {b: {period: 1s, budget: 1ms}}}",
)
TASK_DEADLINE_MISSED = Rule(
    "task-deadline-missed",
    "A task inside an enclave, or inside Linux's reserve, can miss its deadline.",
    "At worst it is released just as the budget has run out, and the next comes as late as it can. "
    "More urgent tasks go first, and a less urgent one may hold a lock.",
    "give the enclave or reserve a shorter period, or its tasks shorter budgets",
    "enclaves:\n  a:\n    period: 10ms\n    budget: 1ms\n"
    "    tasks: {fast: {period: 5ms, budget: 100us}}",
    is_about_time=True,
)
NOTHING_TO_SIZE = Rule(
    "nothing-to-size",
    "`budget: auto` is given without `tasks`.",
    "The budget is computed from their deadlines.",
    "list its `tasks`, or give a time",
    "enclaves:\n  a: {budget: auto}",
)

_MOST_ADVISED = 8
_NOT_WITH_TASKS = {
    "atomic": "its tasks take `locks` instead",
    "interrupts": "its tasks are released by time alone",
    "parent": "a child has one thread",
}


def _tasks(analysis: Analysis, of_linux_too: bool = True) -> Iterator[Timed]:
    for owner in (each for each in task_owners(analysis) if of_linux_too or each.enclave):
        for name, task in tasks_of(owner).items():
            yield Timed(task_title(owner, name), task, (*owner.path, "tasks", name))


deadline_is_within_the_period = check(TIMING, each=_tasks)(late_deadline)
budget_is_within_the_deadline = check(TIMING, each=_tasks)(large_budget)
budget_allows_progress = check(TIMING, each=partial(_tasks, of_linux_too=False))(small_budget)


@check(TIMING, each=_tasks)
def locks_are_held_within_the_budget(analysis: Analysis, task: Timed) -> Findings:
    given, label = cast(InnerTask, task.settings), partial(analysis.system_tree.label, *task.path)
    for lock in (lock for lock, hold in given.locks.items() if hold > given.budget):
        message = f"{task.title} holds `{lock}` for longer than its budget"
        remedy = f"hold it for at most {DURATION.show(given.budget)}"
        yield SECTION_OVER_BUDGET(message, label("locks", lock), label("budget"), help=remedy)


@check(TIMING, each=task_owners)
def tasks_and_locks_are_few_enough(analysis: Analysis, owner: Entity) -> Findings:
    tasks, at = tasks_of(owner), analysis.system_tree.key_label(*owner.path, "tasks")
    most = MOST_THREADS if owner.enclave else MOST_LINUX_TASKS
    yield from excess(str(owner), "tasks", tasks, most, at)
    if owner.enclave:
        locks = set(each_known(tasks.values(), lambda task: task.locks))
        yield from excess(str(owner), "locks", locks, MOST_LOCKS, at)


@check(TIMING, each=task_owners)
def priorities_are_consistent(analysis: Analysis, owner: Entity) -> Findings:
    label = analysis.system_tree.find(*owner.path, "tasks").label
    holders: dict[int | None, list[str]] = {}
    for name, priority in known_values(tasks_of(owner), lambda task: task.priority).items():
        holders.setdefault(priority, []).append(name)
    if (unranked := holders.pop(None, [])) and holders:
        message = f"{task_title(owner, unranked[0])} has no priority, but others beside it do"
        remedy = "give a priority to all of these tasks, or to none"
        yield PRIORITY_MISSING(message, *map(label, unranked), help=remedy)
    for names in (names for names in holders.values() if names[1:]):
        yield PRIORITY_SHARED(
            f"{' and '.join(task_title(owner, name) for name in names)} have the same priority",
            *(label(name, "priority") for name in reversed(names)),
        )


@check(TIMING, each=task_owners)
def tasks_have_their_enclave_alone(analysis: Analysis, owner: Entity) -> Findings:
    if not isinstance(enclave := owner.settings, Enclave):
        return
    label = analysis.system_tree.find(*owner.path).key_label
    for key in filter(enclave.if_known, _NOT_WITH_TASKS):
        message = f"`tasks` and `{key}` are both given"
        remedy = f"{_NOT_WITH_TASKS[key]}: remove one"
        yield KEYS_CONFLICT(message, label(key), label("tasks"), help=remedy)
    if owner.children:
        message = f"{owner} has both `tasks` and children"
        remedy = "its tasks count on its whole budget: give the children another parent"
        also = analysis.system_tree.label(*owner.children[0].path, "parent")
        yield KEYS_CONFLICT(message, label("tasks"), also, help=remedy)


@check(RESOURCES, each=enclaves)
def memory_holds_the_stacks(_: Analysis, enclave: Entry[Enclave]) -> Findings:
    """With a C library they are pthreads, which checks/threads.py counts."""
    given = enclave.settings
    least = SMALLEST_MEMORY + 2 * PAGE * len(given.tasks)
    is_bare = len(given.tasks) <= MOST_THREADS and not given.runs_on.has_libc
    if SMALLEST_MEMORY <= given.memory < least and is_bare:
        message = f"{SIZE.show(given.memory)} can't hold a stack and a guard for each task"
        remedy = f"give it at least {SIZE.show(least)}"
        yield MEMORY_TOO_SMALL(message, enclave.label("memory"), help=remedy)


@check(TIMING)
def linux_has_one_set_on_a_core(analysis: Analysis) -> Findings:
    first: dict[object, Entity] = {}
    for owner in (each for each in task_owners(analysis) if each.is_linux):
        if (other := first.setdefault(owner.settings.core, owner)) is not owner:
            places = (analysis.system_tree.key_label(*e.path, "tasks") for e in (owner, other))
            yield TASKS_SPLIT(f"two reserves on core {owner.settings.core} have tasks", *places)


@check(TIMING, each=lambda analysis: unsized(analysis.as_written or analysis))
def budget_can_be_sized(analysis: Analysis, owner: Entity) -> Findings:
    at = analysis.own_label(*owner.path, "budget")
    if not tasks_of(owner):
        yield NOTHING_TO_SIZE(f"{owner} has no tasks to size it for", at)
    elif auto_budgets(analysis.as_written or analysis).get(owner.path, AUTO) is None:
        yield TASK_DEADLINE_MISSED(f"no budget is enough for the tasks of {owner}", at)


@check(TIMING)
def tasks_meet_their_deadlines(analysis: Analysis) -> Findings:
    advice: dict[Place, str] = {}
    for bound in (each for each in task_bounds(analysis) if each.is_late):
        owner, outer = bound.entry.entity, bound.entry.task
        if owner.path not in advice and len(advice) < _MOST_ADVISED:
            least = least_budgets(analysis, [owner]).get(owner.path)
            enough = f"the tasks of {owner} need a budget of {at_most(least or 0)}"
            advice[owner.path] = only_if(least, f"{enough}, which `budget: auto` gives")
        blackout = outer.period + (bound.entry.response or 0) - 2 * outer.budget
        notes = [f"{owner} can be without the core for {at_most(blackout)}"]
        if bound.blocking:
            notes.append(f"a less urgent task can hold a lock for {at_most(bound.blocking)}")
        yield TASK_DEADLINE_MISSED(
            f"{task_title(owner, bound.name)} can take "
            f"{at_most(bound.response) if bound.response else 'more than its period'} to respond, "
            f"and its deadline is {DURATION.show(bound.settings.deadline_ns)}",
            analysis.system_tree.key_label(*owner.path, "tasks", bound.name),
            analysis.own_label(*owner.path, "budget", text="which it runs in"),
            help=advice.get(owner.path, ""),
            notes=notes,
        )
