"""Random systems that `check` barely accepts keep their bounds, and come close to them."""

import pytest
import yaml

from random_systems import TICK, barely_accepted, is_brisk, is_mixed, settings_of
from ringmaster import compiler
from ringmaster.checks.registry import Level
from ringmaster.compiler import make_plan
from ringmaster.tools.drill.judge import judge
from ringmaster.tools.drill.measure import measure
from ringmaster.tools.drill.scenarios import chosen
from ringmaster.tools.drill.script import write_script

SEEDS = range(300)
IN_CI = (0, 7)  # both paces, policies and GICs
# Under EDF each is the worst case of another of a core's five tasks.
SCENARIOS = ("load", "interrupts-masked", "completions-forged", "smc-storm", "panic")


def has_room_for_a_tick(description, name):
    system = yaml.safe_load(description.read_text())
    budget = int(system["enclaves"][name]["budget"].removesuffix("ns"))
    system["enclaves"][name]["budget"] = f"{budget + TICK}ns"
    larger = description.with_name("larger.yaml")
    larger.write_text(yaml.safe_dump(system, sort_keys=False))
    return compiler.check(larger).ok


@pytest.mark.campaign
@pytest.mark.parametrize(
    "seed", [pytest.param(seed, marks=[pytest.mark.headline] * (seed in IN_CI)) for seed in SEEDS]
)
def test_a_barely_accepted_system_keeps_its_bounds(labs, tmp_path, seed):
    lab = labs[settings_of(seed)["board"]]
    description, critical = barely_accepted(seed, tmp_path)
    assert not any(has_room_for_a_tick(description, name) for name in critical)
    plan = make_plan(compiler.check(description))
    longest = max(task.ticks.period for tasks in plan.cores for task in tasks) * TICK
    script = write_script(plan, chosen(plan, SCENARIOS), max(3 * longest, 60_000_000))

    measured = measure(plan, script, lab.output, lab.lock)
    drilled = judge(plan, script, measured)

    assert [each.failures for each in drilled.outcomes] == [()] * len(script.scenarios)
    assert drilled.ok
    jobs = sum(each.jobs for played in measured.played for each in played.enclaves.values())
    print(f"\nseed {seed}: {jobs} jobs, longest paths {list(measured.costs.values())}")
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
    pace = "brisk" if is_brisk(seed) else "slow"
    print(
        f"\nseed {seed}, {pace}:", *(f"{share:.1%}" for share in shares), f"({min(of_ideal):.1%})"
    )
    # A bound has room for the worst of every overhead, which is much of a short one.
    assert min(shares) >= (0.1 if is_brisk(seed) else 0.85)
    assert min(of_ideal) >= 0.85, "the drill has not brought about the worst case"
