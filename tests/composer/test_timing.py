"""The analyses, against a simulator that shares no code with them."""

import math
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ringmaster import compiler
from ringmaster.timing import edf, fixed_priority
from ringmaster.timing.tasks import Costs, Effort, NotProven, Task
from support import enclave, write_system


def simulate(tasks, urgency):
    """Each task's worst response from a common start, or None if a job outlasts its period."""
    left, worst = [0] * len(tasks), [0] * len(tasks)
    for now in range(math.lcm(*(task.period for task in tasks)) + 1):
        for i, task in enumerate(tasks):
            if now % task.period == 0:
                worst[i] = math.inf if left[i] else worst[i]
                left[i] += task.budget
        if ready := [i for i in range(len(tasks)) if left[i]]:
            i = max(ready, key=lambda i: urgency(tasks[i], now - now % tasks[i].period))
            left[i] -= 1
            if not left[i]:
                worst[i] = max(worst[i], now % tasks[i].period + 1)
    return [None if response == math.inf else response for response in worst]


@st.composite
def task_sets(draw):
    tasks = []
    for priority in draw(st.permutations(range(draw(st.integers(1, 4))))):
        period = draw(st.sampled_from([4, 5, 6, 8, 10, 12, 15, 20, 24, 30]))
        budget = draw(st.integers(1, period // 2))
        tasks.append(Task(budget, period, draw(st.integers(budget, period)), priority))
    return tasks


@settings(max_examples=400)
@given(task_sets())
def test_fixed_priority_responses_are_exact(tasks):
    assert fixed_priority.response_times(tasks, Costs()) == simulate(tasks, lambda t, _: t.priority)


@settings(max_examples=400)
@given(task_sets())
def test_the_edf_verdict_is_exact(tasks):
    seen = simulate(tasks, lambda task, release: -(release + task.deadline))
    met = all(r is not None and r <= task.deadline for r, task in zip(seen, tasks, strict=True))

    expected = [task.deadline if met else None for task in tasks]
    assert edf.response_times(tasks, Costs()) == expected


def test_overheads_enter_as_documented():
    high, low = Task(10, 50, 50, priority=2), Task(40, 200, 200, priority=1, extra_interrupts=2)
    costs = Costs(per_job=4, per_interrupt=1, blocking=3)

    # The high task also pays for the low one's interrupts, but not for its release.
    assert fixed_priority.response_times([high, low], costs) == [
        3 + 14 + 2,
        3 + 44 + 2 * 14 + 2,
    ]
    assert edf.response_times([replace(high, deadline=19), low], costs) == [19, 200]
    assert edf.response_times([replace(high, deadline=18), low], costs) == [None, None]


def test_work_is_capped():
    primes = [999_983, 999_979, 999_961, 999_959]
    tasks = [Task(prime, 4 * prime, 4 * prime - 2) for prime in primes]

    with pytest.raises(NotProven):
        edf.response_times(tasks, Costs(), Effort(100_000))


def test_a_nearly_full_core_takes_few_steps():
    tasks = [Task(10**9 - 1, 10**9, 10**9, 2), Task(10**8, 10**18, 10**18, 1)]

    assert fixed_priority.response_times(tasks, Costs(), Effort(1000)) == [10**9 - 1, 10**17]


def test_priorities_left_out_follow_deadlines():
    assert fixed_priority.deadline_monotonic([30, 10, 30, 20]) == [2, 4, 1, 3]


def test_times_are_rounded_to_ticks_against_the_system(tmp_path):
    description = write_system(tmp_path, {"a": enclave(period="10000015ns", budget="1000001ns")})

    (entry,) = compiler.check(description).schedule[0].entries

    assert (entry.ticks.period, entry.ticks.budget) == (625_000, 62_501)
    assert (entry.task.period, entry.task.budget) == (10_000_000, 1_000_016)


def test_a_reserve_gives_linux_time_during_a_long_job(tmp_path):
    enclaves = {"long": enclave(period="10s", budget="3s")}
    reserve = {"reserve": [{"period": "100ms", "budget": "10ms"}]}

    assert not compiler.check(write_system(tmp_path, enclaves)).ok
    assert compiler.check(write_system(tmp_path, enclaves, linux=reserve)).ok
