"""A system's tasks as the kernel will run them, and what the analysis says of each core."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, partial
from typing import NamedTuple

from ringmaster.load.node import Key
from ringmaster.model.board import Board, Overheads
from ringmaster.model.fields import where_known
from ringmaster.model.project import Project
from ringmaster.model.system import Periodic, System
from ringmaster.timing.core import (
    Core,
    Kernel,
    Request,
    arrange,
    fits,
    priorities_are_usable,
    response_bounds,
)
from ringmaster.timing.tasks import Costs, Effort, NotProven, Task, utilisation


class Member(NamedTuple):
    """An enclave, or one of Linux's reserves."""

    enclave: str | None
    path: tuple[Key, ...]
    settings: Periodic

    def __str__(self) -> str:
        return f"`{self.enclave}`" if self.enclave else "Linux's reserve"

    @property
    def period_key(self) -> str:
        return "period" if self.settings.period else "rate"


@dataclass(frozen=True)
class Scheduled:
    member: Member
    ticks: Task
    """What the kernel is given."""
    task: Task
    """The same, in nanoseconds."""
    response: int | None

    @property
    def is_late(self) -> bool:
        return self.response is None or self.response > self.task.deadline

    @property
    def slack(self) -> int | None:
        return None if self.response is None else self.task.deadline - self.response


@dataclass(frozen=True)
class CoreSchedule:
    core: int
    entries: tuple[Scheduled, ...]
    costs: Costs
    proven: bool
    timing: Core = field(default=Core(Kernel(), (), (), Costs()), compare=False)
    """The entries, for asking what would happen if they changed."""
    is_whole: bool = True
    """If not, a faulty task is left out. A miss is still a miss, but no bound is final."""
    turned_away: tuple[tuple[Member, Request], ...] = ()
    """Enclaves with `core: auto` that found no room, here or elsewhere."""
    search_was_exhaustive: bool = True

    @property
    def enclave_tasks(self) -> list[Task]:
        return [entry.task for entry in self.entries if entry.member.enclave]

    @cached_property
    def load(self) -> Fraction:
        return utilisation([entry.task for entry in self.entries], self.costs)

    @property
    def left_for_linux(self) -> Fraction:
        reserves = [entry.task for entry in self.entries if not entry.member.enclave]
        return 1 - self.load + utilisation(reserves, self.costs)


Schedule = tuple[CoreSchedule, ...]


def members(system: System) -> Iterator[Member]:
    with where_known:
        for name, enclave in system.enclaves.items():
            yield Member(name, ("enclaves", name), enclave)
    with where_known:
        for position, reserve in enumerate(system.linux.reserve):
            yield Member(None, ("linux", "reserve", position), reserve)


def members_by_core(project: Project) -> list[list[Member]]:
    """Those that name their core. Only other programs call this."""
    everyone = list(members(project.system))
    return [[m for m in everyone if m.settings.core == core] for core in range(project.board.cores)]


def kernel_costs(overheads: Overheads, task_count: int) -> Costs:
    scan = task_count * overheads.per_task
    switch, interrupt = overheads.switch + scan, overheads.interrupt + scan
    longest_call = max(overheads.kernel_call, overheads.linux_call)
    return Costs(
        per_job=2 * switch + interrupt + longest_call,
        per_release=interrupt,
        # The interrupt is the one with which Linux joins the core, once.
        blocking=longest_call + switch + interrupt,
    )


def analyse(project: Project, overheads: bool = True) -> Schedule:
    # If the policy is unknown: what misses under EDF misses under any.
    kernel, is_whole = Kernel("edf"), False
    with where_known:
        kernel = Kernel(project.system.scheduler)
        _ = project.system.enclaves, project.system.linux.reserve  # either may be Unknown
        is_whole = True
    seating = _Seating(project, _on_board(kernel, project.board) if overheads else kernel, is_whole)
    if seating.unseated:
        seating.place_the_rest()
    return tuple(seating.analysed(core) for core in seating.cores)


def _on_board(kernel: Kernel, board: Board) -> Kernel:
    return Kernel(
        kernel.policy,
        partial(kernel_costs, board.overheads),
        board.timer.frequency,
        board.overheads.minimum_budget,
        board.linux.minimum_share,
        board.linux.longest_gap,
    )


class _Seating:
    """Which tasks are on which core. Tasks go by their position in the description."""

    def __init__(self, project: Project, kernel: Kernel, is_whole: bool) -> None:
        self._kernel = kernel
        self._members = list(members(project.system))
        self._requests: dict[int, Request] = {}
        self._exhaustive = True
        self.cores: dict[int, list[int]] = {core: [] for core in range(project.board.cores)}
        self.unseated: list[int] = []
        self._whole = set(self.cores if is_whole else ())
        for position, member in enumerate(self._members):
            self._seat(position, member)

    def _seat(self, position: int, member: Member) -> None:
        core = None
        with where_known:
            core = member.settings.core
            if (core == "auto" or core in self.cores) and (request := self._request(member)):
                self._requests[position] = request
                (self.unseated if core == "auto" else self.cores[core]).append(position)
                return
        self._whole -= {core} if core in self.cores else set(self.cores)

    def _request(self, member: Member) -> Request | None:
        """None if a rule refuses its times."""
        given = member.settings
        if not self._kernel.minimum_budget <= given.budget <= given.deadline_ns <= given.period_ns:
            return None
        priority = given.priority if self._kernel.policy == "fp" else None
        return Request(
            given.budget, given.period_ns, given.deadline_ns, priority, not member.enclave
        )

    def _requests_of(self, positions: list[int]) -> list[Request]:
        return [self._requests[position] for position in positions]

    def place_the_rest(self) -> None:
        from ringmaster.timing.placement import place

        fixed = {core: self._requests_of(positions) for core, positions in self.cores.items()}
        usable = {core: on for core, on in fixed.items() if fits(self._kernel, on, Effort())}
        placement = place(self._kernel, usable, self._requests_of(self.unseated))
        for index, core in placement.cores.items():
            self.cores[core].append(self.unseated[index])
        self._exhaustive = placement.exhaustive
        left = [each for index, each in enumerate(self.unseated) if index not in placement.cores]
        # A core's priorities can be mended at no cost in time, and there may be room after that.
        if all(priorities_are_usable(self._kernel, on) for on in fixed.values()):
            self.unseated = left
        else:
            self.unseated, self._whole = [], set() if left else self._whole

    def analysed(self, number: int) -> CoreSchedule:
        positions = sorted(self.cores[number])
        kernel, requests = self._kernel, self._requests_of(positions)
        core = arrange(kernel, requests, Effort())
        try:
            responses, proven = response_bounds(core, Effort()), True
        except NotProven:
            responses, proven = [None] * len(requests), False
        entries = (
            Scheduled(self._members[position], kernel.ticks(given.at(task.priority)), task, bound)
            for position, given, task, bound in zip(
                positions, requests, core.tasks, responses, strict=True
            )
        )
        return CoreSchedule(
            number,
            tuple(entries),
            core.costs,
            proven,
            core,
            number in self._whole and priorities_are_usable(kernel, requests),
            tuple((self._members[each], self._requests[each]) for each in self.unseated),
            self._exhaustive,
        )
