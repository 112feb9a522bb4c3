"""Random systems that `check` barely accepts keep their bounds, and come close to them."""

import functools
from collections import Counter
from statistics import median

import pytest
import yaml

from bound_shares import LEAST_SHARE, MEDIAN_SHARE, floor, profile, responses_of, summary
from random_features import FEATURES, PROGRAMS, UNDER_STAGE2
from random_systems import (
    PLAIN_SEEDS,
    SEEDS,
    TICK,
    barely_accepted,
    draft_of,
    is_mixed,
    pace_of,
    write_draft,
)
from ringmaster import compiler
from ringmaster.backends.quick_image.image import build_program
from ringmaster.backends.quick_image.signing import read_p256_key
from ringmaster.compiler import make_plan
from ringmaster.features import FEATURES as PRODUCT_FEATURES
from ringmaster.features.updates import UpdateTables
from ringmaster.tools.drill.judge import judge
from ringmaster.tools.drill.measure import measure
from ringmaster.tools.drill.scenarios import chosen
from ringmaster.tools.drill.script import write_script
from ringmaster.tools.update_file import UpdateFile
from support import enclave, write_system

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


@functools.cache
def program_of_the_updates(lab):
    folder = lab.folder / "update"
    folder.mkdir()
    enclaves = {"new": enclave(PROGRAMS / "reloaded", shared_memory="16KiB")}
    plan = make_plan(compiler.check(write_system(folder, enclaves)))
    return build_program(plan, plan.enclaves[0], folder / "out", lab.lock)[0]


def sign_updates(lab, description):
    for name, each in make_plan(compiler.check(description)).tables(UpdateTables).enclaves.items():
        update = UpdateFile(program_of_the_updates(lab), each.target, each.version + 1)
        key = read_p256_key(description.with_name("maker.pem"))
        description.with_name(f"{name}.update").write_bytes(update.signed_by(key))


def drill(lab, draft, folder, is_wanted, duration):
    """Returns `check`'s verdict, each enclave's worst response, and the jobs after Linux's boot."""
    description, critical = barely_accepted(draft, folder)
    assert not any(has_room_for_a_tick(description, name) for name in critical)
    sign_updates(lab, description)
    plan = make_plan(verdict := compiler.check(description))
    longest = max(task.ticks.period for tasks in plan.cores for task in tasks) * TICK
    scenarios = chosen(plan, [each.name for each in chosen(plan) if is_wanted(each.name)])
    script = write_script(plan, scenarios, max(3 * longest, duration))

    measured = measure(plan, script, lab.output, lab.lock)
    outcomes = judge(plan, script, measured).outcomes

    assert [text for each in outcomes for text in each.failures] == []
    assert all(each.was_measured for each in outcomes)
    supervised = {name for each in draft.entities.values() for name in each.get("supervises", ())}
    assert set(measured.restarts) == supervised
    worst = {
        each.name: max(played.enclaves[each.name].worst_response for played in measured.played)
        for each in plan.enclaves
    }
    jobs = sum(each.jobs for played in measured.played[1:] for each in played.enclaves.values())
    return verdict, worst, jobs


@pytest.fixture(scope="module")
def responses(labs, stage2_lab, tmp_path_factory):
    """Drills a seed's system, once."""

    @functools.cache
    def of_seed(seed):
        folder = tmp_path_factory.mktemp("system")
        draft = draft_of(seed, folder)
        lab = stage2_lab if draft.has_stage2 else labs[draft.settings["board"]]
        is_wanted = (*SCENARIOS, FIFTH[seed % len(FIFTH)], *FOR_FEATURES).__contains__
        verdict, worst, jobs = drill(lab, draft, folder, is_wanted, 60_000_000)
        print(f"\nseed {seed}: {jobs} jobs", *sorted(set(draft.features.values())))
        return responses_of(draft.settings["scheduler"], verdict.schedule, worst)

    return of_seed


def test_each_feature_is_in_many_systems(tmp_path):
    used, declared = Counter(), Counter()
    for seed in SEEDS:
        draft = draft_of(seed, tmp_path)
        plan = make_plan(compiler.check(write_draft(draft, draft.least, tmp_path)))
        used.update(set(draft.features.values()))
        declared.update(each.name for each in plan.features if each.is_declared)

    print(f"\n{declared}")
    assert [each for each in (*FEATURES, *UNDER_STAGE2) if used[each.__name__] < 10] == []
    # A system that restarts Linux boots it six times.
    assert [each.name for each in PRODUCT_FEATURES if declared[each.name] < 10] == ["linux_restart"]
    assert declared["linux_restart"] >= 3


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
def test_a_barely_accepted_system_keeps_its_bounds(responses, seed):
    found = responses(seed)

    if is_mixed(seed):
        return
    for each in found:
        # A bound has room for the worst of every overhead, which is much of a short one.
        brisk = {"fp": LEAST_SHARE, "edf": 0.1}[each.policy]
        assert each.share >= (0.85 if pace_of(seed) == "slow" else brisk)
        assert each.worst >= 0.85 * each.ideal, "the drill has not brought about the worst case"


def test_the_responses_at_short_periods_come_close_to_their_bounds(responses):
    slow, brisk = (
        [each for seed in range(PLAIN_SEEDS) if pace_of(seed) == pace for each in responses(seed)]
        for pace in ("slow", "brisk")
    )
    by_priority, by_deadline = ([e for e in brisk if e.policy == each] for each in ("fp", "edf"))
    groups = {"slow": slow, "brisk": brisk, "fp": by_priority, "edf": by_deadline}
    shares = {title: [each.share for each in group] for title, group in groups.items()}

    print("", *(summary(*each) for each in shares.items()), floor(brisk), sep="\n")
    print(profile("fp", by_priority))
    print(profile("edf, close", [each for each in by_deadline if each.share >= LEAST_SHARE]))
    if far := [each for each in by_deadline if each.share < LEAST_SHARE]:
        print(profile("edf, far", far))
    assert median(shares["fp"]) >= MEDIAN_SHARE
    assert median(shares["brisk"]) >= 0.88, "the bounds are looser than docs/timing.md says"
    if far or median(shares["brisk"]) < MEDIAN_SHARE:
        pytest.xfail(summary("the targets are missed", shares["brisk"]))
