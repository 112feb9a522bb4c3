"""The report's timelines, played job by job, against the analysis."""

import random
from itertools import pairwise

import pytest

from ringmaster import compiler
from ringmaster.timing import edf
from ringmaster.timing.core import Kernel, Request, arrange, response_bounds
from ringmaster.timing.tasks import Costs, Effort, utilisation
from ringmaster.tools.report import timeline as timelines
from ringmaster.tools.report.charts import bars, charts
from ringmaster.tools.report.timeline import Stretch, common_release, edf_worst_case, first_miss
from support import enclave, write_system

SEEDS = range(400)
COSTS = [Costs(), Costs(per_job=7, blocking=5), Costs(per_job=7, per_interrupt=2, blocking=5)]


def cores(policy, costs, sections=False):
    """From idle to overloaded. Periods that divide one another bring ties."""
    for seed in SEEDS:
        draw, requests = random.Random(seed), []
        count, load = draw.randint(1, 6), draw.uniform(0.3, 1.5)
        for _ in range(count):
            period = draw.choice([100, 200, 400, 1000, draw.randint(60, 1500)])
            budget = max(1, min(period, int(period * load / count * draw.uniform(0.3, 1.3))))
            deadline = draw.choice([period, draw.randint(budget, period)])
            requests.append(Request(budget, period, deadline, None, False, draw.choice([1, 1, 2])))
            if sections and draw.random() < 0.4:
                requests[-1] = requests[-1]._replace(section=draw.randint(1, budget))
            if sections and costs.per_interrupt and draw.random() < 0.2:
                requests[-1] = requests[-1]._replace(polls=((3, draw.randint(40, 300)),))
        core = arrange(Kernel(policy, lambda _: costs), requests, Effort())
        yield core, response_bounds(core, Effort())


def assert_is_a_schedule(timeline, core):
    """The core does one thing at a time, and each job that has ended has had all its time."""
    tracks = [each for track in timeline.tracks for each in (*track.budget, *track.overhead)]
    stretches = sorted([*timeline.kernel, *timeline.linux, *tracks])
    assert (stretches[0].start, stretches[-1].end) == (0, timeline.now)
    assert all(first.end == second.start for first, second in pairwise(stretches))
    for task, track in zip(core.tasks, timeline.tracks, strict=True):
        ended = sum(job.end is not None for job in track.jobs)
        assert sum(end - start for start, end in track.budget) // task.budget == ended
        assert {b.release - a.release for a, b in pairwise(track.jobs)} <= {task.period}


@pytest.mark.parametrize("costs", COSTS)
def test_under_fixed_priority_each_first_job_ends_at_its_bound(costs):
    kinds = set()
    for core, bounds in cores("fp", costs):
        timeline = common_release(core, range(len(bounds)))
        assert_is_a_schedule(timeline, core)
        for index, (task, bound) in enumerate(zip(core.tasks, bounds, strict=True)):
            end = timeline.shown_job(index).end
            assert (end if end and end <= task.period else None) == bound
            kinds.add(bound and bound <= task.deadline)

    assert kinds == {None, True, False}


@pytest.mark.parametrize("costs", COSTS)
def test_under_fixed_priority_a_job_that_waits_for_a_section_ends_at_its_bound(costs):
    blocked = 0
    for core, bounds in cores("fp", costs, sections=True):
        for index, bound in enumerate(bounds if None not in bounds else ()):
            timeline = common_release(core, [index])
            assert timeline.shown_job(index).end == bound
            blocked += timeline.blocker is not None

    assert blocked > 50


def test_each_task_behind_a_section_has_a_chart_with_its_bound(tmp_path):
    enclaves = {
        "a": enclave(period="10ms", budget="1ms"),
        "b": enclave(period="20ms", budget="2ms", atomic="900us"),
        "c": enclave(period="40ms", budget="2ms", atomic="300us"),
    }
    whole, _, others = charts(compiler.check(write_system(tmp_path, enclaves)).schedule[0])

    def exact(chart):
        return [lane.index for lane in chart.lanes if lane.response == lane.entry.response]

    assert [(chart.blocker.index, exact(chart)) for chart in (whole, *others)] == [
        (1, [0, 2]),
        (2, [1]),
    ]


@pytest.mark.parametrize("costs", COSTS)
@pytest.mark.parametrize("sections", [False, True])
def test_under_edf_each_task_has_a_timeline_that_reaches_its_bound(costs, sections):
    shortfalls, offsets = [], 0
    for core, bounds in cores("edf", costs, sections):
        for index, bound in enumerate(bounds if None not in bounds else ()):
            timeline = edf_worst_case(core, index, range(len(bounds)))
            assert_is_a_schedule(timeline, core)
            for track, limit in zip(timeline.tracks, bounds, strict=True):
                assert all(job.response <= limit for job in track.jobs if job.end)
            shortfalls.append(bound - timeline.shown_job(index).response)
            offsets += timeline.shown_job(index).release > 0

    assert offsets > 50
    assert set(shortfalls) == {0}


@pytest.mark.parametrize("costs", COSTS)
def test_a_rejected_edf_core_shows_the_miss_that_check_names(costs):
    named = 0
    for core, bounds in cores("edf", costs):
        if None in bounds:
            late = first_miss(core).first_late
            assert late.end > late.deadline
            if utilisation(core.tasks, costs) < 1:
                assert late.deadline == edf.first_missed_deadline(core.tasks, costs, Effort())
                named += 1

    assert named > 5


def test_a_worst_case_of_too_many_jobs_is_cut_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(timelines, "MOST_JOBS", 1000)
    enclaves = {"a": enclave(period="1ms", budget="100us"), "b": enclave(period="9s", budget="1s")}
    chart, [close_up], _ = charts(compiler.check(write_system(tmp_path, enclaves)).schedule[0])

    assert chart.is_cut
    assert chart.is_averaged
    assert [lane.end is None for lane in chart.lanes] == [False, True]
    assert close_up.lanes[0].end > 0.5


def test_averaged_bars_keep_the_share_of_the_core():
    drawn = bars([Stretch(start, start + 3) for start in range(0, 10_000, 10)], 20_001)

    assert len(drawn) < 100
    assert sum(bar.width * bar.height for bar in drawn) == pytest.approx(3000 / 20_001)
    assert max(bar.height for bar in drawn) == pytest.approx(0.3, abs=0.01)
