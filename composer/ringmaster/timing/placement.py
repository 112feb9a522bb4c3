"""Chooses cores for the tasks that name none."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, product
from typing import NamedTuple

from ringmaster.timing.core import Kernel, Request, fits, rankings
from ringmaster.timing.sensitivity import last_passing
from ringmaster.timing.tasks import WHOLE_CORE, Effort, loads_of, poll_slack, share_of

_STEPS_PER_PASS = 3_000_000
_STEPS_TO_SEARCH = 12_000_000

_Pinned = Mapping[int, Sequence[Request]]
_Fits = Callable[[Kernel, Sequence[Request], Effort], bool]


class Placement(NamedTuple):
    cores: dict[int, int]
    """By each task's position. A task that found no room is left out."""
    exhaustive: bool = True
    """If False, a longer search might have placed more."""


class _Problem:
    def __init__(
        self, kernel: Kernel, fixed: _Pinned, free: Sequence[Request], test: _Fits
    ) -> None:
        self.kernel, self.fixed, self.free = kernel, fixed, free
        self.fits = partial(test, kernel)
        self.shares = [self.share([request]) for request in free]

    def share(self, requests: Sequence[Request]) -> int:
        return share_of(loads_of([each.at(0) for each in requests], self.kernel.costs_with(1)))

    def heaviest_first(self, tasks: Sequence[int]) -> list[int]:
        return sorted(tasks, key=lambda task: -self.shares[task])

    def tightest_first(self, tasks: Sequence[int]) -> list[int]:
        """Equal tasks end up together."""

        def tightness(task: int) -> tuple[int, ...]:
            each = self.free[task]
            return -each.budget * WHOLE_CORE // each.deadline, each.budget, each.period

        return sorted(tasks, key=tightness)


class _Attempt:
    """The cores' tasks, part of the way through a placement."""

    def __init__(self, problem: _Problem) -> None:
        self._problem = problem
        self._loads = {core: problem.share(requests) for core, requests in problem.fixed.items()}
        self.tasks = {core: list(requests) for core, requests in problem.fixed.items()}
        self.chosen: dict[int, int] = {}

    def emptiest_first(self) -> list[int]:
        return sorted(self._loads, key=self._loads.__getitem__)

    def with_room(self, task: int, cores: Sequence[int], effort: Effort) -> Iterator[int]:
        tried = set()
        for core in cores:
            # Cores that hold the same tasks are interchangeable.
            if not effort.is_spent and (present := tuple(self.tasks[core])) not in tried:
                tried.add(present)
                if self._problem.fits((*present, self._problem.free[task]), effort):
                    yield core

    def put(self, task: int, core: int) -> None:
        self.chosen[task] = core
        self.tasks[core].append(self._problem.free[task])
        self._loads[core] += self._problem.shares[task]

    def undo(self) -> None:
        task, core = self.chosen.popitem()
        self.tasks[core].pop()
        self._loads[core] -= self._problem.shares[task]

    def fill(self, order: Sequence[int], spread: bool) -> bool:
        """Puts each task on the first core with room. Returns False if it ran out of effort."""
        effort = Effort(_STEPS_PER_PASS)
        for task in (each for each in order if each not in self.chosen):
            cores = self.emptiest_first() if spread else list(self.tasks)
            if (core := next(self.with_room(task, cores, effort), None)) is not None:
                self.put(task, core)
        return not effort.is_spent


def place(kernel: Kernel, fixed: _Pinned, free: Sequence[Request]) -> Placement:
    """If only a FIFO stands in the way it places them even so, and the FIFO's rule explains."""
    if not fixed:
        return Placement({})
    if any(each.polls for each in chain(free, *fixed.values())):
        placement = _solve(_Problem(kernel, fixed, free, _fits_with_its_polls))
        if len(placement.cores) == len(free):
            return placement
    return _solve(_Problem(kernel, fixed, free, fits))


def spreads_evenly(kernel: Kernel, fixed: _Pinned, free: Sequence[Request]) -> bool:
    """Whether the first and quickest attempt of `place` finds room for all."""
    problem, effort = _Problem(kernel, fixed, free, fits), Effort(_STEPS_PER_PASS)
    even = _by_load(problem, range(len(free)))
    return all(problem.fits(requests, effort) for requests in even.tasks.values())


def _fits_with_its_polls(kernel: Kernel, requests: Sequence[Request], effort: Effort) -> bool:
    if periods := [period for each in requests for _, period in each.polls]:
        core = rankings(kernel, requests)[0]
        if poll_slack(min(periods), core.tasks, core.costs) < max(t.section for t in core.tasks):
            return False
    return fits(kernel, requests, effort)


def _solve(problem: _Problem) -> Placement:
    """Balances the load if that fits, then tries quick passes, and then every placement."""
    free, everyone = problem.free, range(len(problem.free))
    if len((best := _balanced(problem, everyone)).chosen) == len(free):
        return Placement(best.chosen)

    if len(tasks := _with_room_alone(problem)) < len(free):
        best = _balanced(problem, tasks)
    orders = problem.heaviest_first(tasks), problem.tightest_first(tasks)
    best.fill(orders[0], spread=True)
    for order, spread in product(orders, (True, False)):
        if len(best.chosen) < len(tasks):
            attempt = _Attempt(problem)
            if attempt.fill(order, spread) and len(attempt.chosen) > len(best.chosen):
                best = attempt
    if len(best.chosen) == len(tasks):
        return Placement(best.chosen)

    effort = Effort(_STEPS_TO_SEARCH)
    found = _search(problem, orders[1], effort)
    return Placement((found or best).chosen, exhaustive=bool(found) or not effort.is_spent)


def _by_load(problem: _Problem, tasks: Sequence[int]) -> _Attempt:
    even = _Attempt(problem)
    for task in problem.heaviest_first(tasks):
        even.put(task, even.emptiest_first()[0])
    return even


def _balanced(problem: _Problem, tasks: Sequence[int]) -> _Attempt:
    """By load alone. A core that then doesn't fit sheds its heaviest tasks until it does."""
    even, kept = _by_load(problem, tasks), _Attempt(problem)
    for core, pinned in problem.fixed.items():
        lightest_first = [task for task, at in reversed(even.chosen.items()) if at == core]
        requests = [problem.free[task] for task in lightest_first]
        for task in lightest_first[: _most_that_fit(problem, pinned, requests)]:
            kept.put(task, core)
    return kept


def _most_that_fit(problem: _Problem, pinned: Sequence[Request], more: Sequence[Request]) -> int:
    effort = Effort()

    def fit(count: int) -> bool:
        return problem.fits((*pinned, *more[:count]), effort)

    return len(more) if fit(len(more)) else last_passing(1, len(more) - 1, fit)


def _with_room_alone(problem: _Problem) -> list[int]:
    """One that fits nowhere would make the search try everything else in vain."""
    empty, effort = _Attempt(problem), Effort(_STEPS_PER_PASS)
    return sorted(
        task
        for task in problem.tightest_first(range(len(problem.free)))
        if next(empty.with_room(task, list(problem.fixed), effort), None) is not None
        or effort.is_spent
    )


def _search(problem: _Problem, order: Sequence[int], effort: Effort) -> _Attempt | None:
    """Depth first. A core that doesn't fit never will with more tasks, which prunes the tree."""
    attempt = _Attempt(problem)
    choices: list[Iterator[int]] = []
    while (depth := len(attempt.chosen)) < len(order):
        task = order[depth]
        if len(choices) == depth:
            # Equal tasks are interchangeable too, so they take the cores in order.
            is_twin = depth and problem.free[task] == problem.free[order[depth - 1]]
            lowest = attempt.chosen[order[depth - 1]] if is_twin else 0
            cores = [core for core in attempt.emptiest_first() if core >= lowest]
            choices.append(attempt.with_room(task, cores, effort))
        if (core := next(choices[-1], None)) is not None:
            attempt.put(task, core)
        elif depth:
            choices.pop()
            attempt.undo()
        else:
            return None
    return attempt
