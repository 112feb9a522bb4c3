"""Random systems that `check` barely accepts keep their bounds, and come close to them."""

import pytest
import yaml

from random_systems import TICK, barely_accepted, is_brisk, settings_of
from ringmaster import rules
from ringmaster.drill.judge import judge
from ringmaster.drill.measure import measure
from ringmaster.drill.scenarios import chosen
from ringmaster.drill.script import write_script
from ringmaster.plan import make_plan

SEEDS = range(56)
# Under EDF each is the worst case of another of a core's five tasks.
SCENARIOS = ("load", "interrupts-masked", "completions-forged", "smc-storm", "panic")


def has_room_for_a_tick(description, name):
    system = yaml.safe_load(description.read_text())
    budget = int(system["enclaves"][name]["budget"].removesuffix("ns"))
    system["enclaves"][name]["budget"] = f"{budget + TICK}ns"
    larger = description.with_name("larger.yaml")
    larger.write_text(yaml.safe_dump(system, sort_keys=False))
    return rules.check(larger).ok


@pytest.mark.campaign
@pytest.mark.parametrize("seed", SEEDS)
def test_a_barely_accepted_system_keeps_its_bounds(labs, tmp_path, seed):
    lab = labs[settings_of(seed)["board"]]
    description, critical = barely_accepted(seed, tmp_path)
    assert not any(has_room_for_a_tick(description, name) for name in critical)
    plan = make_plan(rules.check(description))
    longest = max(task.ticks.period for tasks in plan.cores for task in tasks) * TICK
    script = write_script(plan, chosen(SCENARIOS), max(3 * longest, 60_000_000))

    drilled = judge(plan, script, measure(plan, script, lab.output, lab.lock))

    assert [each.failures for each in drilled.outcomes] == [()] * len(script.scenarios)
    assert drilled.ok
    shares = {
        name: max(each.played.enclaves[name].worst_response for each in drilled.outcomes) / bound
        for name, bound in drilled.bounds.items()
    }
    pace = "brisk" if is_brisk(seed) else "slow"
    print(f"\nseed {seed}, {pace}:", *(f"{share:.1%}" for share in shares.values()))
    # A bound has room for the worst of every overhead, which is much of a short one.
    assert min(shares.values()) > (0 if is_brisk(seed) else 0.85)
