"""Which timelines a core gets, and where their marks go. Places are shares of a chart's width."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from ringmaster.report.responses import by_urgency
from ringmaster.report.timeline import (
    Stretch,
    Timeline,
    common_release,
    edf_worst_case,
    first_miss,
)
from ringmaster.rules.schedule import CoreSchedule, Scheduled
from ringmaster.timing.tasks import divide_up

MOST_WORST_CASES = 8
"""An EDF core with more tasks than this shows only its tightest one's."""

_MOST_STEPS = 8
_MOST_BARS = 250
_MOST_RELEASES = 60


class Bar(NamedTuple):
    start: float
    width: float
    height: float = 1.0


@dataclass(frozen=True)
class Lane:
    entry: Scheduled
    budget: list[Bar]
    overhead: list[Bar]
    releases: list[float]
    pending: Bar | None
    """From the release of the job that is shown, until its end."""
    end: float | None
    deadline: float | None
    response: int | None
    is_late: bool
    is_focus: bool


@dataclass(frozen=True)
class Chart:
    length: int
    ticks: list[int]
    kernel: list[Bar]
    lanes: list[Lane]
    linux: list[Bar]
    focus: Lane | None
    focus_release: int
    missed_at: int | None
    is_cut: bool

    @property
    def is_averaged(self) -> bool:
        rows = (self.kernel, self.linux, *(lane.budget for lane in self.lanes))
        return any(bar.height < 1 for bars in rows for bar in bars)


def charts(core: CoreSchedule) -> list[Chart]:
    """The one that matters most comes first."""
    if not core.entries or not core.proven:
        return []
    if core.timing.kernel.policy == "fp":
        return [_chart(core, common_release(core.timing))]
    if any(entry.is_late for entry in core.entries):
        return [_chart(core, first_miss(core.timing))]
    shares = [(entry.response or 0) / entry.task.deadline for entry in core.entries]
    tightest = sorted(range(len(shares)), key=lambda index: -shares[index])
    shown = tightest if len(tightest) <= MOST_WORST_CASES else tightest[:1]
    return [_chart(core, edf_worst_case(core.timing, index)) for index in shown]


def _chart(core: CoreSchedule, timeline: Timeline) -> Chart:
    step = _round_step(timeline.now)
    timeline.play_on(divide_up(timeline.now + step // 4, step) * step)
    length = timeline.now
    lanes = [_lane(timeline, index, entry) for index, entry in enumerate(core.entries)]
    focus = None if timeline.focus is None else timeline.shown_job(timeline.focus)
    return Chart(
        length=length,
        ticks=list(range(0, length + 1, step)),
        kernel=bars(timeline.kernel, length),
        lanes=[lanes[index] for index in by_urgency(core)],
        linux=bars(timeline.linux, length),
        focus=None if timeline.focus is None else lanes[timeline.focus],
        focus_release=focus.release if focus else 0,
        missed_at=timeline.first_late.deadline if timeline.first_late else None,
        is_cut=timeline.is_cut,
    )


def _round_step(length: int) -> int:
    steps: Iterator[int] = (digit * 10**power for power in count() for digit in (1, 2, 5))
    return next(step for step in steps if step * _MOST_STEPS >= length)


def _lane(timeline: Timeline, index: int, entry: Scheduled) -> Lane:
    track, job, length = timeline.tracks[index], timeline.shown_job(index), timeline.now
    releases = [each.release / length for each in track.jobs if each.release < length]
    return Lane(
        entry=entry,
        budget=bars(track.budget, length),
        overhead=bars(track.overhead, length) if len(track.overhead) <= _MOST_BARS else [],
        releases=releases if len(releases) <= _MOST_RELEASES else [],
        pending=bars([Stretch(job.release, job.end or length)], length)[0] if job else None,
        end=job.end / length if job and job.end else None,
        deadline=job.deadline / length if job and job.deadline <= length else None,
        response=job.response if job else None,
        is_late=bool(job and (job.end or length + 1) > job.deadline),
        is_focus=index == timeline.focus,
    )


def bars(stretches: Sequence[Stretch], length: int) -> list[Bar]:
    """More than can be told apart would merge and look like a full core, so those are averaged."""
    if len(stretches) <= _MOST_BARS:
        return [Bar(start / length, (end - start) / length) for start, end in stretches]
    return list(_averaged(stretches, length))


def _averaged(stretches: Sequence[Stretch], length: int) -> Iterator[Bar]:
    slots = _MOST_BARS // 5
    busy = [0] * slots
    # Scaled by the number of slots, each slot is exactly `length` long.
    for start, end in ((start * slots, end * slots) for start, end in stretches):
        for slot in range(start // length, divide_up(end, length)):
            busy[slot] += min(end, (slot + 1) * length) - max(start, slot * length)
    return (Bar(slot / slots, 1 / slots, time / length) for slot, time in enumerate(busy) if time)
