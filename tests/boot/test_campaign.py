"""Random systems that `check` barely accepts keep their bounds, and come close to them."""

import re
from collections import Counter

import pytest
import yaml

from random_features import FEATURES, STAGE2
from random_systems import SEEDS, TICK, barely_accepted, draft_of, is_mixed, pace_of
from ringmaster import compiler
from ringmaster.checks.registry import Level
from ringmaster.compiler import make_plan
from ringmaster.tools.drill.judge import judge
from ringmaster.tools.drill.measure import measure
from ringmaster.tools.drill.scenarios import chosen
from ringmaster.tools.drill.script import write_script

pytestmark = [pytest.mark.campaign, pytest.mark.boots_in_process]

IN_CI = (7, 8)  # both paces, policies and GICs
# Under EDF each of five is the worst case of another of a core's five tasks.
SCENARIOS = ("load", "interrupts-masked", "smc-storm", "panic")
FIFTH = ("completions-forged", "bad-pages", "heat", "broadcasts", "gic-contention")
FOR_FEATURES = ("call-storm", "network-flood", "restarts", "hang")


def has_room_for_a_tick(description, name):
    system = yaml.safe_load(description.read_text())
    budget = int(system["enclaves"][name]["budget"].removesuffix("ns"))
    system["enclaves"][name]["budget"] = f"{budget + TICK}ns"
    larger = description.with_name("larger.yaml")
    larger.write_text(yaml.safe_dump(system, sort_keys=False))
    return compiler.check(larger).ok


def drill(lab, draft, folder, is_wanted, duration):
    """Returns the description, its plan, the outcomes, and the jobs after Linux's boot."""
    description, critical = barely_accepted(draft, folder)
    assert not any(has_room_for_a_tick(description, name) for name in critical)
    plan = make_plan(compiler.check(description))
    longest = max(task.ticks.period for tasks in plan.cores for task in tasks) * TICK
    scenarios = chosen(plan, [each.name for each in chosen(plan) if is_wanted(each.name)])
    script = write_script(plan, scenarios, max(3 * longest, duration))

    measured = measure(plan, script, lab.output, lab.lock)
    drilled = judge(plan, script, measured)

    # The drill takes a supervisor's restart for a fault.
    peers = "|".join(
        peer for each in draft.entities.values() for peer in each.get("supervises", ())
    )
    failures = [text for each in drilled.outcomes for text in each.failures]
    assert [text for text in failures if not re.match(rf"`({peers})` had \d+ fault", text)] == []
    assert all(each.was_measured for each in drilled.outcomes)
    jobs = sum(each.jobs for played in measured.played[1:] for each in played.enclaves.values())
    return description, plan, drilled, jobs


def test_each_feature_is_in_many_systems(tmp_path):
    drafts = [draft_of(seed, tmp_path) for seed in SEEDS]
    systems = Counter(name for each in drafts for name in set(each.features.values()))
    systems["restart"] = sum("on_failure" in each.settings["linux"] for each in drafts)

    print(systems)
    assert systems["restart"] >= 3
    assert all(systems[each.__name__] >= 10 for each in FEATURES)


def test_a_million_jobs_under_every_attack_keep_their_bounds(labs, tmp_path):
    total = 0
    for seed in (1, 2):  # both policies and GICs
        draft = draft_of(seed, tmp_path, "dense")
        *_, jobs = drill(labs[draft.settings["board"]], draft, tmp_path, bool, 3_500_000_000)
        total += jobs

    print(f"\n{total} jobs")
    assert total >= 1_000_000


@pytest.mark.parametrize(
    "seed", [pytest.param(seed, marks=[pytest.mark.headline] * (seed in IN_CI)) for seed in SEEDS]
)
def test_a_barely_accepted_system_keeps_its_bounds(labs, stage2_lab, tmp_path, seed):
    draft = draft_of(seed, tmp_path)
    lab = (labs | {STAGE2: stage2_lab})[draft.settings["board"]]
    is_wanted = (*SCENARIOS, FIFTH[seed % len(FIFTH)], *FOR_FEATURES).__contains__

    description, plan, drilled, jobs = drill(lab, draft, tmp_path, is_wanted, 60_000_000)

    print(f"\nseed {seed}: {jobs} jobs", *sorted(set(draft.features.values())))
    if is_mixed(seed):
        return
    bounds = {each.name: plan.cores[each.core][each.task].bound for each in plan.enclaves}
    worst = {
        name: max(each.played.enclaves[name].worst_response for each in drilled.outcomes)
        for name in bounds
    }
    shares = [worst[name] / bound for name, bound in bounds.items()]
    ideal = compiler.check(description, None, Level.TIMING, overheads=False).schedule
    of_ideal = [
        worst[entry.entity.enclave] / entry.response
        for core in ideal
        for entry in core.entries
        if entry.entity.enclave
    ]
    pace = pace_of(seed)
    print(
        f"\nseed {seed}, {pace}:", *(f"{share:.1%}" for share in shares), f"({min(of_ideal):.1%})"
    )
    # A bound has room for the worst of every overhead, which is much of a short one.
    assert min(shares) >= (0.85 if pace == "slow" else {"fp": 0.6, "edf": 0.1}[plan.policy])
    assert min(of_ideal) >= 0.85, "the drill has not brought about the worst case"
