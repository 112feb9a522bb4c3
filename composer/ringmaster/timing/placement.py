"""Chooses cores for the tasks that name none."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ringmaster.timing.core import Kernel, Request, fits
from ringmaster.timing.tasks import Effort, loads_of, share_of

_STEPS_TO_SEARCH = 20_000_000


class Placement(NamedTuple):
    cores: dict[int, int]
    """By each task's position. A task that found no room is left out."""
    exhaustive: bool = True
    """If False, a longer search might have placed them all."""


class _Board:
    """The cores' tasks, part of the way through a placement."""

    def __init__(
        self, kernel: Kernel, fixed: Mapping[int, Sequence[Request]], free: Sequence[Request]
    ) -> None:
        self._kernel, self._free = kernel, free
        self._shares = [self._share([request]) for request in free]
        self._loads = {core: self._share(requests) for core, requests in fixed.items()}
        self.tasks = {core: list(requests) for core, requests in fixed.items()}
        self.chosen: dict[int, int] = {}
        self.heaviest_first = sorted(range(len(free)), key=lambda each: -self._shares[each])

    def _share(self, requests: Sequence[Request]) -> int:
        tasks = [request.at(0) for request in requests]
        return share_of(loads_of(tasks, self._kernel.costs_with(1)))

    def emptiest_first(self) -> list[int]:
        return sorted(self._loads, key=self._loads.__getitem__)

    def cores_with_room(self, task: int, effort: Effort) -> Iterator[int]:
        tried = set()
        for core in self.emptiest_first():
            # Cores that hold the same tasks are interchangeable.
            if (present := tuple(self.tasks[core])) not in tried:
                tried.add(present)
                if fits(self._kernel, (*present, self._free[task]), effort):
                    yield core

    def put(self, task: int, core: int) -> None:
        self.chosen[task] = core
        self.tasks[core].append(self._free[task])
        self._loads[core] += self._shares[task]

    def undo(self) -> None:
        task, core = self.chosen.popitem()
        self.tasks[core].pop()
        self._loads[core] -= self._shares[task]


def place(
    kernel: Kernel, fixed: Mapping[int, Sequence[Request]], free: Sequence[Request]
) -> Placement:
    """Balances the load if that fits, and otherwise tries every placement, up to a cap."""
    if not fixed:
        return Placement({})
    balanced = _Board(kernel, fixed, free)
    for task in balanced.heaviest_first:
        balanced.put(task, balanced.emptiest_first()[0])
    if all(fits(kernel, tasks, Effort()) for tasks in balanced.tasks.values()):
        return Placement(balanced.chosen)

    searched, effort = _Board(kernel, fixed, free), Effort(_STEPS_TO_SEARCH)
    if _search(searched, effort):
        return Placement(searched.chosen)
    return Placement(_as_many_as_fit(_Board(kernel, fixed, free)), not effort.is_spent)


def _search(board: _Board, effort: Effort) -> bool:
    """Depth first. A core that doesn't fit never will with more tasks, which prunes the tree."""
    order = board.heaviest_first
    choices: list[Iterator[int]] = []
    while len(board.chosen) < len(order) and not effort.is_spent:
        task = order[len(board.chosen)]
        if len(choices) == len(board.chosen):
            choices.append(board.cores_with_room(task, effort))
        if (core := next(choices[-1], None)) is not None:
            board.put(task, core)
        elif board.chosen:
            choices.pop()
            board.undo()
        else:
            break
    return len(board.chosen) == len(order)


def _as_many_as_fit(board: _Board) -> dict[int, int]:
    effort = Effort(_STEPS_TO_SEARCH)
    for task in board.heaviest_first:
        if (core := next(board.cores_with_room(task, effort), None)) is not None:
            board.put(task, core)
    return board.chosen
