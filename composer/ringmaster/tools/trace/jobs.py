"""One task's tracks: its jobs, what befell them, and their responses beside the bound."""

from collections import Counter
from typing import NamedTuple

from ringmaster.plan.enclaves import EnclavePlan, TaskPlan
from ringmaster.tools.trace.perfetto import Packets
from ringmaster.tools.trace.records import Account

RESERVE = "Linux's reserve"  # no enclave can have this name


class _Span(NamedTuple):
    start: int
    end: int
    details: dict[str, int]
    is_late: bool = False


class Jobs:
    """Times come as ticks."""

    def __init__(
        self, packets: Packets, parent: int, task: TaskPlan, enclave: EnclavePlan | None
    ) -> None:
        self._packets, self._task = packets, task
        self.enclave = enclave
        self.is_linux = task.is_linux
        name = task.name if enclave else f"server of {task.name}"
        self.name = name = RESERVE if task.is_linux else name
        self.counts: Counter[str] = Counter()
        self._jobs = packets.track(f"{name}: jobs", parent)
        self._events = packets.track(f"{name}: events", parent)
        self._responses = packets.track(f"{name}: response", parent, axis=name)
        self._limits = {
            "budget_ns": packets.nanoseconds(task.ticks.budget),
            "deadline_ns": packets.nanoseconds(task.ticks.deadline),
        }
        if task.bound is not None:
            self._limits["bound_ns"] = task.bound
            packets.point(packets.track(f"{name}: bound", parent, axis=name), 0, task.bound)
        self._account = Account()
        self._ran = 0
        self._drawn_until = 0
        # The jobs that have used up their budgets, until the kernel says whether they count.
        self._exhausted: list[_Span] = []

    def charge(self, ticks: int) -> None:
        self._ran += ticks

    def update(self, account: Account, now: int) -> None:
        """Between two accounts, at most one job has ended, and then at most one is released."""
        before = self._account
        lost = account.misses - before.misses
        is_released = account.is_ready and (not before.is_ready or account.release > before.release)
        if account.jobs > before.jobs:
            self._end(account.last_response, overran=account.overruns > before.overruns)
            if account.last_response > self._task.ticks.deadline:
                lost -= 1
        elif before.is_ready and (is_released or not account.is_ready):
            self._draw("abandoned", self._span(now))
        if not account.undecided:
            self._settle(is_startup=account.excused > before.excused)
        if lost:
            self.counts["deadline miss"] += lost
            self._packets.instant(self._events, now, "periods lost", count=lost)
        self._account = account
        if is_released:
            self._ran = 0
            self._packets.instant(self._events, account.release, "release")

    def note(self, time: int, event: str, **details: int | str) -> None:
        self.counts[event] += 1
        self._packets.instant(self._events, time, event, **details)

    def finish(self, now: int) -> None:
        self._settle(is_startup=True)
        if self._account.is_ready:
            self._draw("unfinished", self._span(now))

    def _end(self, response: int, overran: bool) -> None:
        release, deadline = self._account.release, self._task.ticks.deadline
        end, response_ns = release + response, self._packets.nanoseconds(response)
        self.counts["job"] += 1
        span = self._span(end, response_ns=response_ns)._replace(is_late=response > deadline)
        if self._task.bound is not None and response_ns > self._task.bound:
            self.note(end, "bound exceeded")
        if span.is_late:
            self.note(release + deadline, "deadline miss")
            self._draw("miss", span)
        # Linux never yields its reserve.
        if overran and self.enclave:
            self._exhausted.append(span)
        elif not span.is_late:
            self._draw("job", span)
        self._packets.point(self._responses, end, response_ns)

    def _settle(self, is_startup: bool) -> None:
        for span in self._exhausted:
            if not is_startup:
                self.note(span.end, "budget overrun")
            if not span.is_late:
                self._draw("start-up" if is_startup else "overrun", span)
        self._exhausted.clear()

    def _span(self, end: int, **details: int) -> _Span:
        # A late job ends after the next release, and slices on one track can't overlap.
        start = max(self._account.release, self._drawn_until)
        self._drawn_until = max(start, end)
        details |= {"ran_ns": self._packets.nanoseconds(self._ran), **self._limits}
        return _Span(start, self._drawn_until, details)

    def _draw(self, outcome: str, span: _Span) -> None:
        self._packets.slice(self._jobs, span.start, span.end, outcome, "job", **span.details)
