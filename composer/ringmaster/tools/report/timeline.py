"""Plays one core's worst case, job by job, with the costs that the analysis counts.

Under fixed priority, releasing everything at once is the worst for every task. Under EDF each task
has a worst case of its own, in which it is released later than the others and loses every tie.
"""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ringmaster.timing.core import Core
from ringmaster.timing.edf import hardest_release
from ringmaster.timing.tasks import MAX_STEPS, Effort, NotProven, Task, busy_period, interrupt_loads

MOST_JOBS = 20_000
_FOREVER = 1 << 96


class Stretch(NamedTuple):
    start: int
    end: int


@dataclass
class Job:
    task: int
    release: int
    deadline: int
    left: int
    overhead: int
    """What is left of that."""
    end: int | None = None

    @property
    def response(self) -> int | None:
        return None if self.end is None else self.end - self.release


@dataclass
class Track:
    """One task's use of the core."""

    jobs: list[Job] = field(default_factory=list)
    budget: list[Stretch] = field(default_factory=list)
    overhead: list[Stretch] = field(default_factory=list)


class Timeline:
    def __init__(self, core: Core, focus: int | None = None, focus_release: int = 0) -> None:
        self.focus = focus
        """Under EDF, the task whose worst case this is."""
        self.blocker: int | None = None
        """The task in whose section it starts."""
        self.now = 0
        self.tracks = [Track() for _ in core.tasks]
        self.kernel: list[Stretch] = []
        self.linux: list[Stretch] = []
        self.first_late: Job | None = None
        self.is_cut = False
        """Whether it took too many jobs to reach what it was to show."""
        self._core, self._focus_release = core, focus_release
        # The analysis counts a delayed task's interrupts from time 0, and so this does too.
        self._interrupts = interrupt_loads(core.tasks, core.costs)
        self._releases = sorted(
            [(0, False, index) for index in range(len(self._interrupts))]
            + [
                (focus_release % task.period if index == focus else 0, True, index)
                for index, task in enumerate(core.tasks)
            ]
        )
        self._ready: list[tuple[tuple[int, ...], Job]] = []
        self._kernel_work = self._jobs = 0
        self._is_idle = True
        self._release_due_jobs()
        if focus is not None:
            due = focus_release + core.tasks[focus].deadline
            self.play_section(lambda task: task.deadline > due)

    def shown_job(self, index: int) -> Job | None:
        """The one that this timeline is about, or else the task's first."""
        if self.first_late and self.first_late.task == index and self._core.kernel.policy == "edf":
            return self.first_late
        jobs, period = self.tracks[index].jobs, self._core.tasks[index].period
        number = self._focus_release // period if index == self.focus else 0
        return jobs[number] if number < len(jobs) else None

    def play_until(self, is_over: Callable[[], object], limit: int = _FOREVER) -> None:
        while not is_over() and self.now < limit and self._jobs <= MOST_JOBS:
            self._step(min(limit, self._releases[0][0]))
            self._release_due_jobs()
        self.is_cut |= not is_over() and self.now < limit

    def play_shown_job(self, index: int) -> None:
        """The kernel drops a job at its task's next release."""
        release = self._focus_release if index == self.focus else 0
        limit = release + self._core.tasks[index].period
        self.play_until(lambda: (job := self.shown_job(index)) and job.end, limit)

    def play_on(self, time: int) -> None:
        """For a margin, which may be cut short at no loss."""
        was_cut = self.is_cut
        self.play_until(lambda: False, time)
        self.is_cut = was_cut

    def play_section(self, is_less_urgent: Callable[[Task], bool]) -> None:
        """Such a job has just begun the longest part that nothing preempts."""
        later = [
            (t.section, index) for index, t in enumerate(self._core.tasks) if is_less_urgent(t)
        ]
        length, index = max(later, default=(0, 0))
        self.blocker = index if length else None
        while self.now < length:
            track = self.tracks[index]
            track.jobs[0].left -= self._spend(track.budget, length - self.now, self._releases[0][0])
            self._release_due_jobs()

    def _release_due_jobs(self) -> None:
        costs = self._core.costs
        while self._releases[0][0] == self.now:
            _, is_job, index = self._releases[0]
            if self._is_idle:
                self._kernel_work += costs.blocking
            self._is_idle = False
            if not is_job:
                cost, period = self._interrupts[index]
                heapq.heapreplace(self._releases, (self.now + period, is_job, index))
                self._kernel_work += cost
                self._jobs += 1  # it is as much to draw
                continue
            task = self._core.tasks[index]
            heapq.heapreplace(self._releases, (self.now + task.period, is_job, index))
            work = costs.of_job(task)
            job = Job(index, self.now, self.now + task.deadline, work, work - task.budget)
            urgency = -task.priority if self._core.kernel.policy == "fp" else job.deadline
            heapq.heappush(self._ready, ((urgency, index == self.focus, self.now, index), job))
            self.tracks[index].jobs.append(job)
            self._jobs += 1

    def _step(self, limit: int) -> None:
        if self._kernel_work:
            self._kernel_work -= self._spend(self.kernel, self._kernel_work, limit)
        elif self._ready:
            self._run(self._ready[0][1], limit)
        else:
            self._spend(self.linux, _FOREVER, limit)
        self._is_idle = not self._kernel_work and not self._ready

    def _run(self, job: Job, limit: int) -> None:
        track = self.tracks[job.task]
        if job.overhead:
            spent = self._spend(track.overhead, job.overhead, limit)
            job.overhead, job.left = job.overhead - spent, job.left - spent
        else:
            job.left -= self._spend(track.budget, job.left, limit)
        if not job.left:
            heapq.heappop(self._ready)
            job.end = self.now
            if job.end > job.deadline and not self.first_late:
                self.first_late = job

    def _spend(self, stretches: list[Stretch], wanted: int, limit: int) -> int:
        start, self.now = self.now, min(limit, self.now + wanted)
        is_joined = stretches and stretches[-1].end == start
        stretches.append(Stretch(stretches.pop().start if is_joined else start, self.now))
        return self.now - start


def common_release(core: Core, tasks: Sequence[int]) -> Timeline:
    """Until those tasks' first jobs end. Under fixed priority that is at their bounds, unless one
    waits for another section than the most urgent of them does."""
    timeline, highest = Timeline(core), max(core.tasks[index].priority for index in tasks)
    timeline.play_section(lambda task: task.priority < highest)
    return _with_shown_jobs(timeline, tasks)


def first_miss(core: Core) -> Timeline:
    """For an EDF core that the analysis rejects."""
    timeline = Timeline(core)
    timeline.play_until(lambda: timeline.first_late)
    return timeline


def edf_worst_case(core: Core, index: int, others: Iterable[int] = ()) -> Timeline:
    """Until that task's slowest job ends, and the first jobs of the others."""
    return _with_shown_jobs(Timeline(core, index, _hardest_release(core, index)), [index, *others])


def _with_shown_jobs(timeline: Timeline, tasks: Iterable[int]) -> Timeline:
    for index in tasks:
        timeline.play_shown_job(index)
    return timeline


def _hardest_release(core: Core, index: int) -> int:
    """The search knows no overheads, so they enter as tasks that are due at once."""
    costs = core.costs
    jobs = [replace(task, budget=costs.of_job(task)) for task in core.tasks]
    interrupts: Counter[int] = Counter({_FOREVER: costs.blocking})
    for cost, period in interrupt_loads(core.tasks, costs):
        interrupts[period] += cost
    overheads = [Task(cost, period, 1) for period, cost in interrupts.items()]
    busy = None
    with suppress(NotProven):
        busy = busy_period(core.tasks, costs, _FOREVER, Effort(MAX_STEPS // 100))
    return hardest_release([*jobs, *overheads], index, (busy or _FOREVER) + jobs[index].deadline)
