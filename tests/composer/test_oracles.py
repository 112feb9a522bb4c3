"""The analyses against pyRTA and a simulator, on sets that one more nanosecond would break."""

import math
import random
from dataclasses import asdict, replace

import pytest
from response_time_analysis import edf as oracle_edf
from response_time_analysis import fp as oracle_fp
from response_time_analysis import model as oracle

from ringmaster.timing import edf, fixed_priority
from ringmaster.timing.tasks import Costs, Effort, Task, busy_period, utilisation
from simulator import worst_responses

SEEDS = range(60)
HYPERPERIOD = 7200
PERIODS = [period for period in range(60, 1500) if HYPERPERIOD % period == 0]
ANALYSES = {"fp": fixed_priority, "edf": edf}


def all_met(tasks, responses):
    return all(r is not None and r <= t.deadline for t, r in zip(tasks, responses, strict=True))


def at_the_edge(seed, policy, costs, periods=PERIODS, most=7):
    """Two sets, a unit of one budget apart, on either side of our verdict."""
    chance = random.Random(seed)
    while True:
        tasks = []
        for priority in chance.sample(range(1, 50), chance.randint(2, most)):
            period = chance.choice(periods)
            deadline = chance.choice([period, chance.randint(period // 2, period)])
            budget, interrupts = chance.randint(1, period // most), chance.choice([0, 0, 1, 2])
            tasks.append(
                Task(budget, period, deadline, priority, interrupts, is_linux=priority % 5 == 0)
            )
        if all_met(tasks, ANALYSES[policy].response_times(tasks, costs)):
            break
    for step in (256, 16, 1):
        while True:
            grown, index = list(tasks), chance.randrange(len(tasks))
            grown[index] = replace(tasks[index], budget=tasks[index].budget + step)
            if not all_met(grown, ANALYSES[policy].response_times(grown, costs)):
                break
            tasks = grown
    return tasks, grown


def some_costs(seed):
    return Costs(*(random.Random(seed + n).randint(0, 3) for n in range(4)))


def pyrta(tasks, analysis, costs=None):
    """Extra interrupts become tasks above all others, and blocking one below them."""
    costs = costs or Costs()

    def modelled(period, execution, deadline, priority):
        arrivals = oracle.Sporadic(period)
        return oracle.Task(
            arrivals, execution, oracle.Deadline(deadline), oracle.Priority(priority)
        )

    def preemptive(budget):
        return oracle.FullyPreemptive(oracle.WCET(budget))

    ours = [
        modelled(
            t.period,
            preemptive(t.budget + costs.per_job + t.is_linux * costs.leaving_linux),
            t.deadline,
            t.priority,
        )
        for t in tasks
    ]
    kernel = [
        modelled(task.period, preemptive(costs.per_interrupt), task.period, 100 * n + task.priority)
        for task in tasks
        for n in range(1, task.extra_interrupts + 1)
        if costs.per_interrupt
    ]
    if costs.blocking:
        kernel.append(
            modelled(10**9, oracle.FullyNonPreemptive(oracle.WCET(costs.blocking + 1)), 10**9, 0)
        )
    everything = oracle.taskset(*ours, *kernel)
    horizon = 200 * max(task.period for task in tasks)
    return [
        analysis.rta(everything, task, oracle.IdealProcessor(), horizon=horizon).response_time_bound
        for task in ours
    ]


def within_periods(tasks, responses):
    """The kernel drops a job that outlasts its period, so such a response is no bound."""
    return [r if r and r <= t.period else None for t, r in zip(tasks, responses, strict=True)]


@pytest.mark.parametrize("seed", SEEDS)
def test_fixed_priority_responses_are_pyrtas(seed):
    for costs in (Costs(), some_costs(seed)):
        for tasks in at_the_edge(seed, "fp", costs, range(100, 20_000), most=12):
            expected = within_periods(tasks, pyrta(tasks, oracle_fp, costs))
            assert fixed_priority.response_times(tasks, costs) == expected
            assert [
                fixed_priority.meets_deadline(tasks, index, costs, Effort())
                for index in range(len(tasks))
            ] == [all_met([task], [r]) for task, r in zip(tasks, expected, strict=True)]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_edf_verdict_and_bounds_are_pyrtas(seed):
    sound, broken = at_the_edge(seed, "edf", Costs(), most=5)

    exact = pyrta(sound, oracle_edf)
    bounds = edf.slack_bounds(sound, Costs(), Effort())

    assert edf.tighter_bounds(sound, Costs(), Effort()) == exact
    assert all(r <= bound <= t.deadline for r, bound, t in zip(exact, bounds, sound, strict=True))
    assert not all_met(broken, pyrta(broken, oracle_edf))


@pytest.mark.parametrize("seed", SEEDS)
def test_edf_bounds_are_pyrtas_with_room_to_spare(seed):
    """At the edge, most bounds are near their deadlines, and a loose one would not show."""
    full, _ = at_the_edge(seed, "edf", Costs(), range(100, 5000), most=8)
    tasks = [replace(task, budget=max(1, task.budget * (5 + seed % 5) // 10)) for task in full]

    assert edf.tighter_bounds(tasks, Costs(), Effort()) == pyrta(tasks, oracle_edf)


def spuri(tasks, costs, own):
    """The textbook's search, over every offset of one task's job, with the kernel's costs."""

    def end(offset):
        def jobs(task, time):
            due = len(range(task.deadline, offset + own.deadline + 1, task.period))
            return due if task is own else min(due, math.ceil(time / task.period))

        time, work = 0, 1
        while work > time:
            time, work = work, costs.blocking
            for task in tasks:
                work += jobs(task, time) * (
                    task.budget + costs.per_job + task.is_linux * costs.leaving_linux
                )
                work += math.ceil(time / task.period) * task.extra_interrupts * costs.per_interrupt
        return time

    return max(end(offset) - offset for offset in range(busy_period(tasks, costs, 10**6)))


@pytest.mark.parametrize("seed", SEEDS)
def test_edf_bounds_with_overheads_are_spuris_and_never_passed(seed):
    costs = some_costs(seed)
    full, _ = at_the_edge(seed, "edf", costs, PERIODS[:20], most=5)
    tasks = [replace(task, budget=max(1, task.budget * (5 + seed % 5) // 10)) for task in full]

    bounds = edf.tighter_bounds(tasks, costs, Effort())

    assert bounds == [spuri(tasks, costs, task) for task in tasks]
    for other in (None, *range(4)):
        seen = worst_responses(tasks, "edf", HYPERPERIOD, **asdict(costs), seed=other)
        assert all(map(int.__le__, seen, bounds))


def test_edf_bounds_only_loosen_as_the_effort_runs_out():
    tasks, costs = [Task(1, 4, 4), Task(3, 25, 20), Task(300, 1000, 1000), Task(5, 90, 70)], Costs()
    tight, loose = (f(tasks, costs, Effort()) for f in (edf.tighter_bounds, edf.slack_bounds))

    found = [edf.tighter_bounds(tasks, costs, Effort(steps)) for steps in range(0, 3000, 20)]

    assert tight != loose
    assert loose in found
    assert found[-1] == tight
    assert all(all(map(int.__le__, tight, bounds)) and all_met(tasks, bounds) for bounds in found)


@pytest.mark.parametrize("seed", SEEDS)
def test_fixed_priority_responses_are_seen_and_never_passed(seed):
    costs = some_costs(seed)
    sound, broken = at_the_edge(seed, "fp", costs)
    bounds = fixed_priority.response_times(sound, costs)

    def simulated(tasks, seed=None):
        return worst_responses(tasks, "fp", 2 * HYPERPERIOD, **asdict(costs), seed=seed)

    assert simulated(sound) == bounds
    assert not all_met(broken, simulated(broken))
    for other in range(3):
        assert all(map(int.__le__, simulated(sound, other), bounds))


@pytest.mark.parametrize("seed", SEEDS)
def test_edf_misses_are_seen_and_bounds_are_never_passed(seed):
    costs = some_costs(seed)
    sound, broken = at_the_edge(seed, "edf", costs)
    bounds = edf.tighter_bounds(sound, costs, Effort())

    def simulated(tasks, seed=None):
        return worst_responses(tasks, "edf", 2 * HYPERPERIOD, **asdict(costs), seed=seed)

    assert not all_met(broken, simulated(broken))
    for other in (None, *range(6)):
        assert all(
            seen <= bound for seen, bound in zip(simulated(sound, other), bounds, strict=True)
        )
    assert all_met(sound, bounds)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_first_missed_deadline_is_the_first(seed):
    _, broken = at_the_edge(seed, "edf", Costs())

    def due_by(time):
        return sum(len(range(t.deadline, time + 1, t.period)) * t.budget for t in broken)

    first = next(time for time in range(HYPERPERIOD + 1) if due_by(time) > time)
    if utilisation(broken, Costs()) <= 1:
        assert edf.first_missed_deadline(broken, Costs(), Effort()) == first
    else:
        assert edf.response_times(broken, Costs()) == [None] * len(broken)


def test_qpa_passes_over_no_deadline_that_matters():
    """With tiny periods, deadlines are a unit apart, so a stride that is too long shows."""
    for chance in map(random.Random, range(3000)):
        periods = chance.choices([4, 5, 6, 8, 10, 12, 15, 20, 24, 30], k=chance.randint(2, 5))
        tasks = [Task(chance.randint(1, p // 4), p, chance.randint(p // 4, p)) for p in periods]
        if utilisation(tasks, Costs()) > 1:
            continue
        due = [(time, t.budget) for t in tasks for time in range(t.deadline, 241, t.period)]
        slacks = {time: time - sum(c for at, c in due if at <= time) for time, _ in due}

        met = min(slacks.values()) >= 0
        assert (edf.missed_deadline(tasks, Costs(), Effort()) is None) == met
        if not met:
            continue
        busy = busy_period(tasks, Costs(), HYPERPERIOD)
        for task, bound in zip(tasks, edf.slack_bounds(tasks, Costs(), Effort()), strict=True):
            least = min(slack for time, slack in slacks.items() if time >= task.deadline)
            assert bound >= min(task.deadline - least, busy)
        expected = [spuri(tasks, Costs(), task) for task in tasks]
        assert edf.tighter_bounds(tasks, Costs(), Effort()) == expected


def test_a_full_core_needs_no_hyperperiod():
    primes = [999_983, 999_979, 999_961, 999_959]
    tasks = [Task(prime, 4 * prime, 4 * prime) for prime in primes]
    assert math.lcm(*primes) > 10**23

    assert all_met(tasks, edf.response_times(tasks, Costs(), Effort(1000)))
    assert edf.tighter_bounds(tasks, Costs(), Effort(1000)) == [task.deadline for task in tasks]
    assert edf.response_times(tasks, Costs(blocking=1), Effort(1000)) == [None] * 4
    tasks[0] = replace(tasks[0], budget=primes[0] + 1)
    assert edf.response_times(tasks, Costs(), Effort(1000)) == [None] * 4
