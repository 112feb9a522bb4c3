"""One core as the kernel will run it, and the tests that it must pass."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from ringmaster.base.units import NANOSECONDS, divide_up
from ringmaster.timing import edf, fixed_priority
from ringmaster.timing.tasks import (
    Costs,
    Effort,
    Load,
    NotProven,
    Task,
    busy_period,
    load_exceeds,
    loads_of,
    settle,
)

_STEPS_TO_SET_UP_A_TASK = 60
_STEPS_TO_TIGHTEN_BOUNDS = 10_000_000


class Kernel(NamedTuple):
    """The defaults are the textbook's, where nothing has a cost and Linux needs nothing."""

    policy: Literal["fp", "edf"] = "fp"
    costs_with: Callable[[int], Costs] = lambda _: Costs()
    """From the number of tasks on the core."""
    hertz: int = NANOSECONDS
    minimum_budget: int = 1
    linux_percent: int = 0
    longest_gap: int | None = None
    longest_call: int = 0
    """A part of the costs."""
    switch: int = 0
    """The longest that entering or leaving a task takes of its budget."""
    thread_costs: Costs = Costs()

    def ticks(self, task: Task) -> Task:
        return _scaled(task, self.hertz, NANOSECONDS)

    def rounded(self, task: Task) -> Task:
        return _scaled(self.ticks(task), NANOSECONDS, self.hertz)

    def rounded_up(self, time: int) -> int:
        return divide_up(self.ticks_in(time) * NANOSECONDS, self.hertz)

    def ticks_in(self, time: int) -> int:
        return divide_up(time * self.hertz, NANOSECONDS)

    def price(self, donation: int, costs: Costs) -> int:
        """In ticks, what a parent gives up for a child's budget. It pays the child's overheads."""
        return self.ticks_in(donation) + self.ticks_in(costs.per_job)

    def least_budget(self, donations: Sequence[int], costs: Costs) -> int:
        """With which a task keeps the minimum while all its children run."""
        if not donations:
            return self.minimum_budget
        ticks = self.ticks_in(self.minimum_budget) + sum(self.price(d, costs) for d in donations)
        return (ticks - 1) * NANOSECONDS // self.hertz + 1  # the least that rounds up to them


class Request(NamedTuple):
    """A task as a user gives it."""

    budget: int
    period: int
    deadline: int
    priority: int | None = None
    for_linux: bool = False
    extra_interrupts: int = 0
    donations: tuple[int, ...] = ()
    """Its children's budgets, which are parts of its own."""
    section: int = 0
    headroom: int = 0
    """What it needs beyond the kernel's least budget."""
    is_server: bool = False
    """Whether other deadlines rest on its times, so that no remedy may change them."""
    polls: tuple[Load, ...] = ()

    def at(self, priority: int) -> Task:
        times = self.budget, self.period, self.deadline
        return Task(
            *times, priority, self.extra_interrupts, self.section, self.polls, self.for_linux
        )


class Core(NamedTuple):
    kernel: Kernel
    requests: tuple[Request, ...]
    tasks: tuple[Task, ...]
    """The requests, with priorities, and rounded to whole ticks."""
    costs: Costs

    @property
    def enclave_tasks(self) -> list[Task]:
        pairs = zip(self.tasks, self.requests, strict=True)
        return [task for task, request in pairs if not request.for_linux]

    def least_budget(self, index: int) -> int:
        request = self.requests[index]
        return self.kernel.least_budget(request.donations, self.costs) + request.headroom

    def with_budget(self, index: int, budget: int) -> Core:
        requests, tasks = list(self.requests), list(self.tasks)
        requests[index] = requests[index]._replace(budget=budget)
        tasks[index] = self.kernel.rounded(requests[index].at(tasks[index].priority))
        return Core(self.kernel, tuple(requests), tuple(tasks), self.costs)


Test = Callable[[Core, Effort], bool]


def priorities_are_usable(kernel: Kernel, requests: Sequence[Request]) -> bool:
    given = {request.priority for request in requests}
    distinct = None not in given and len(given) == len(requests)
    return kernel.policy == "edf" or given == {None} or distinct


def arrange(kernel: Kernel, requests: Sequence[Request], effort: Effort) -> Core:
    """Unless all priorities are given and distinct, it finds an order that fits if any does."""
    first, *others = rankings(kernel, requests)
    with suppress(NotProven):
        if others and not keeps_linux_alive(first, effort):
            return next((other for other in others if not failed_test(other, effort)), first)
    return first


def rankings(kernel: Kernel, requests: Sequence[Request]) -> list[Core]:
    """The orders of priority that are worth trying, the usual one first."""
    costs = kernel.costs_with(len(requests) + sum(len(each.donations) for each in requests))

    def ranked(priorities: Sequence[int]) -> Core:
        tasks = (kernel.rounded(r.at(p)) for r, p in zip(requests, priorities, strict=True))
        return Core(kernel, tuple(requests), tuple(tasks), costs)

    given = [request.priority for request in requests if request.priority is not None]
    if len(set(given)) == len(requests):
        return [ranked(given)]
    orders = [fixed_priority.deadline_monotonic([request.deadline for request in requests])]
    usual = ranked(orders[0])
    if kernel.policy == "fp" and kernel.longest_gap:
        # To close Linux's gap, a reserve may have to respond well before its own deadline.
        for index, response in _responses_that_close_the_gap(usual):
            deadlines = [task.deadline for task in usual.tasks]
            if usual.tasks[index].budget <= response < deadlines[index]:
                deadlines[index] = response
                if (order := fixed_priority.deadline_monotonic(deadlines)) not in orders:
                    orders.append(order)
    return [usual, *map(ranked, orders[1:])]


def response_bounds(core: Core, effort: Effort, quick: bool = False) -> Sequence[int | None]:
    """Under EDF the `quick` ones are looser, and cheap enough for a search to repeat."""
    if core.kernel.policy == "fp":
        return fixed_priority.response_times(core.tasks, core.costs, effort)
    deadlines = edf.response_times(core.tasks, core.costs, effort)
    if None in deadlines:
        return deadlines
    bounds = edf.slack_bounds if quick else edf.tighter_bounds
    return bounds(core.tasks, core.costs, Effort(_STEPS_TO_TIGHTEN_BOUNDS, effort))


def fits(kernel: Kernel, requests: Sequence[Request], effort: Effort) -> bool:
    """What can't be proven doesn't fit."""
    if not effort.is_spent and priorities_are_usable(kernel, requests):
        with suppress(NotProven):
            return not failed_test(arrange(kernel, requests, effort), effort)
    return False


def failed_test(core: Core, effort: Effort) -> Test | None:
    """One test that the core fails. It is much quicker to repeat than the whole analysis."""
    effort.spend(len(core.tasks) * _STEPS_TO_SET_UP_A_TASK)
    for test in (leaves_linux_its_share, _is_within_capacity, _covers_donations):
        if not test(core, effort):
            return test
    if core.kernel.policy == "edf":
        if time := edf.missed_deadline(core.tasks, core.costs, effort):
            return lambda other, e: edf.meets_deadline_at(other.tasks, time, other.costs, e)
    else:
        responses = fixed_priority.response_times(core.tasks, core.costs, effort)
        late = [i for i, r in enumerate(responses) if r is None or r > core.tasks[i].deadline]
        if late:
            return deadline_test(min(late, key=lambda index: core.tasks[index].priority))
    return None if keeps_linux_alive(core, effort) else keeps_linux_alive


def deadline_test(index: int) -> Test:
    return lambda core, effort: fixed_priority.meets_deadline(core.tasks, index, core.costs, effort)


def leaves_linux_its_share(core: Core, effort: Effort) -> bool:
    effort.spend(4 * len(core.tasks))
    return not load_exceeds(core.enclave_tasks, core.costs, 100 - core.kernel.linux_percent)


def _is_within_capacity(core: Core, effort: Effort) -> bool:
    effort.spend(4 * len(core.tasks))
    return not load_exceeds(core.tasks, core.costs, 100)


def _covers_donations(core: Core, _: Effort) -> bool:
    """Each task that joins a core makes the children there dearer."""
    return all(
        request.budget >= core.least_budget(index)
        for index, request in enumerate(core.requests)
        if request.donations
    )


def keeps_linux_alive(core: Core, effort: Effort) -> bool:
    """Whether Linux gets the core again within the longest gap that it survives."""
    limit, enclaves = core.kernel.longest_gap, core.enclave_tasks
    if limit is None or not enclaves:
        return True
    needed = _responses_that_close_the_gap(core)
    if any(core.tasks[index].deadline <= response for index, response in needed):
        return True
    if busy_period(core.tasks, core.costs, limit, effort) is not None:
        return True
    if not needed:
        return False
    # A reserve can leave a job of every enclave waiting, with the next ones close behind.
    loads = loads_of(enclaves, core.costs)
    waiting = core.costs.blocking + sum(cost for cost, _ in loads)
    if settle(waiting, loads, limit, effort) is not None:
        return True
    bounds = response_bounds(core, effort, quick=True)
    return any((bounds[index] or response + 1) <= response for index, response in needed)


def _responses_that_close_the_gap(core: Core) -> list[tuple[int, int]]:
    """For each reserve. The longest wait between two of its jobs is T + R - 2C."""
    return [
        (index, (core.kernel.longest_gap or 0) - task.period + 2 * task.budget)
        for index, task in enumerate(core.tasks)
        if core.requests[index].for_linux
    ]


def _scaled(task: Task, numerator: int, denominator: int) -> Task:
    """Rounds against the task set: budgets up, periods and deadlines down."""
    return Task(
        divide_up(task.budget * numerator, denominator),
        max(1, task.period * numerator // denominator),
        max(1, task.deadline * numerator // denominator),
        task.priority,
        task.extra_interrupts,
        divide_up(task.section * numerator, denominator),
        task.polls,
        task.is_linux,
    )
