"""`schedule`: its figures, its choices and its advice, each tried on a changed description."""

import copy
import itertools
import json
import random

import pytest

from ringmaster import compiler
from ringmaster.base.units import DURATION
from ringmaster.checks.registry import Level
from ringmaster.compiler import make_plan
from ringmaster.timing.core import Kernel, Request, fits
from ringmaster.timing.placement import place
from ringmaster.timing.tasks import Costs, Effort
from ringmaster.tools import verdicts
from support import enclave, ringmaster, write_system

MS = 1_000_000


def task(budget, period, **more):
    return {"budget": f"{budget}ms", "period": f"{period}ms", **more}


@pytest.fixture
def schedule(tmp_path):
    def run(enclaves, overheads=True, **settings):
        path = write_system(tmp_path, enclaves, **settings)
        return json.loads(
            verdicts.as_json({path: compiler.check(path, None, Level.TIMING, overheads)})
        )

    return run


@pytest.fixture
def accepts(tmp_path):
    def run(enclaves, overheads=True, **settings):
        return compiler.check(
            write_system(tmp_path, enclaves, **settings), None, Level.TIMING, overheads
        ).ok

    return run


def rules_broken(report):
    return [each["rule"] for each in report["diagnostics"]]


def figure(report, key):
    return [each[key] for each in report["enclaves"].values()]


def random_system(seed, load):
    chance = random.Random(seed)
    count, enclaves = chance.randint(2, 4), {}
    for number in range(count):
        period = chance.choice([2, 3, 5, 8, 10, 20, 50]) * MS
        budget = max(50_000, int(period * load / count * chance.uniform(0.6, 1.4)))
        enclaves[f"e{number}"] = {"period": f"{period}ns", "budget": f"{budget}ns"}
        if chance.random() < 0.4:
            enclaves[f"e{number}"]["deadline"] = f"{chance.randint(min(budget, period), period)}ns"
    settings = {"scheduler": ["fp", "edf"][seed % 2], "overheads": seed % 4 < 2}
    if seed % 6 == 0:
        for priority, each in enumerate(enclaves.values()):
            each["priority"] = priority
    return enclaves, settings


def changed(enclaves, name, **values):
    return enclaves | {name: enclaves[name] | values}


def test_rt_tees_tasks_have_the_textbooks_responses(tmp_path):
    published = [(7, 51), (7, 65), (6, 142), (9, 214), (8, 285)]
    path = write_system(tmp_path, {f"t{n}": task(*each) for n, each in enumerate(published)})

    result = ringmaster("schedule", path, "--no-overheads", "--format", "json")

    report = json.loads(result.stdout)
    assert (result.returncode, report["diagnostics"]) == (0, [])
    assert figure(report, "response_ns") == [7 * MS, 14 * MS, 20 * MS, 29 * MS, 37 * MS]
    assert figure(report, "slack_ns") == [44 * MS, 51 * MS, 122 * MS, 185 * MS, 248 * MS]
    assert figure(report, "priority") == [5, 4, 3, 2, 1]


@pytest.mark.parametrize("scheduler", ["fp", "edf"])
def test_rt_tees_servers_are_refused(schedule, scheduler):
    linux = {"reserve": [task(12.8, 22)]}

    report = schedule({"secure": task(9.4, 20)}, False, linux=linux, scheduler=scheduler)

    assert rules_broken(report) == ["deadline-missed"]
    assert report["cores"][0]["utilisation"] == pytest.approx(1.0518, abs=1e-4)


def test_without_overheads_nothing_is_rounded_or_kept_back(schedule):
    enclaves = {"a": {"budget": "1ns", "period": "3ns"}, "b": {"budget": "6ns", "period": "9ns"}}

    assert figure(schedule(enclaves, overheads=False), "response_ns") == [1, 9]
    assert rules_broken(schedule(enclaves)) == ["budget-too-small"] * 2


def test_only_timing_is_judged(schedule):
    enclaves = {"a": task(1, 10, source="nowhere", memory="1GiB", devices=["uart0"])}

    assert schedule(enclaves)["ok"]
    assert rules_broken(schedule({"a": task(1, 10, dealine="1ms")})) == ["unknown-key"]


def test_the_table(tmp_path):
    path = write_system(tmp_path, {"a": task(2, 10, deadline="5ms"), "b": task(9, 30)})

    assert ringmaster("schedule", path, "--no-overheads").stdout.splitlines()[1:] == [
        "  enclave  core  priority  period  budget  deadline  utilisation  response  slack"
        "  largest budget",
        "  a           0         2    10ms     2ms       5ms        20.0%       2ms    3ms"
        "             5ms",
        "  b           0         1    30ms     9ms      30ms        30.0%      13ms   17ms"
        "            24ms",
        "  core 0: load 50.0%, leaving 50.0% to Linux",
        "",
        "  activation  section  call  interrupt  switch  others  total",
        "  a               0ns   0ns        0ns     0ns     0ns    0ns",
        "  b               0ns   0ns        0ns     0ns     2ms    2ms",
    ]


@pytest.mark.parametrize("seed", range(24))
def test_the_largest_budget_fits_and_one_more_nanosecond_does_not(schedule, accepts, seed):
    enclaves, settings = random_system(seed, load=0.8)

    for name, figures in schedule(enclaves, **settings)["enclaves"].items():
        largest, least = figures["largest_budget_ns"], 50_000 if settings["overheads"] else 1
        above = f"{largest + 1 if largest else least}ns"

        assert figures["largest_budget_is_exact"]
        assert not largest or accepts(changed(enclaves, name, budget=f"{largest}ns"), **settings)
        assert not accepts(changed(enclaves, name, budget=above), **settings)


def test_a_largest_budget_that_is_too_hard_to_prove_is_marked(schedule, accepts):
    periods = [999_983, 1_414_213, 1_732_051, 2_236_067]
    enclaves = {
        f"e{n}": {"budget": "200us", "period": f"{period}ns", "deadline": f"{period - 2000}ns"}
        for n, period in enumerate(periods)
    }

    figures = schedule(enclaves, False, scheduler="edf")["enclaves"]["e0"]

    assert not figures["largest_budget_is_exact"]
    assert 653_000 < figures["largest_budget_ns"] < 653_654
    largest = changed(enclaves, "e0", budget=f"{figures['largest_budget_ns']}ns")
    assert accepts(largest, False, scheduler="edf")


def test_on_a_crowded_core_largest_budgets_are_an_option(tmp_path):
    path = write_system(tmp_path, {f"e{n}": task(1, 100) for n in range(40)})

    def last(*options):
        result = ringmaster("schedule", path, "--no-overheads", "--format", "json", *options)
        return json.loads(result.stdout)["enclaves"]["e39"]

    assert "--largest-budgets" in ringmaster("schedule", path).stdout
    assert "largest_budget_ns" not in last()
    assert last("--largest-budgets")["largest_budget_ns"] == 61 * MS


def test_a_miss_names_who_interferes_and_the_smallest_change(schedule):
    enclaves = {"fast": task(2, 5), "mid": task(3, 15), "slow": task(7, 40, deadline="16ms")}

    (miss,) = schedule(enclaves, overheads=False)["diagnostics"]

    assert miss["message"] == "`slow` can take 23ms to respond, and its deadline is 16ms"
    assert miss["interference"] == [
        {"enclave": "fast", "jobs": 5, "time_ns": 10 * MS},
        {"enclave": "mid", "jobs": 2, "time_ns": 6 * MS},
    ]
    assert [each["message"] for each in miss["related"]] == [
        "`fast` takes 10ms, in 5 jobs",
        "`mid` takes 6ms, in 2 jobs",
    ]
    assert miss["fixes"][0] == {"mends": "core", "enclave": "slow", "budget_ns": 6 * MS}
    assert "a budget of 6ms for `slow` (the smallest change)" in miss["help"]


def applied(fix, enclaves, settings):
    enclaves, settings = copy.deepcopy(enclaves), dict(settings)
    for key, value in fix.items():
        if key.endswith("_ns"):
            enclaves[fix["enclave"]][key.removesuffix("_ns")] = f"{value}ns"
        elif key == "core":
            enclaves[fix["enclave"]]["core"] = value
        elif key == "scheduler":
            settings[key] = value
        for each in enclaves.values():
            if key == "cores":
                each["core"] = value
            elif key == "priorities":
                del each["priority"]
            elif key == "percent_of_every_budget":
                budget = DURATION.parse_whole(each["budget"]) * value // 100
                each["budget"] = f"{max(budget, 50_000 * settings['overheads'])}ns"
    return enclaves, settings


@pytest.mark.parametrize("seed", range(24))
def test_every_fix_works_and_no_smaller_one_does(schedule, accepts, seed):
    enclaves, settings = random_system(seed, load=1.3)
    report = schedule(enclaves, **settings)
    assert not report["ok"]

    for miss in report["diagnostics"]:
        assert miss["fixes"]
        for fix in miss["fixes"]:
            system, options = applied(fix, enclaves, settings)
            if fix["mends"] == "miss":
                after = schedule(system, **options)["diagnostics"]
                assert miss["enclave"] not in [each.get("enclave") for each in after]
                continue
            assert accepts(system, **options)
            less = {k: v + (1 if k == "budget_ns" else -1) for k, v in fix.items() if "_ns" in k}
            system, options = applied(fix | less, enclaves, settings)
            assert not less or not accepts(system, **options)


def test_the_parts_of_a_response_add_up_to_it(schedule):
    report = schedule({"a": task(1, 4), "b": task(3, 20, deadline="4.5ms")})

    (miss,) = report["diagnostics"]
    others = sum(each["time_ns"] for each in miss["interference"])
    assert 3 * MS + others + miss["overhead_ns"] == report["enclaves"]["b"]["response_ns"]


def test_other_priorities_another_core_or_edf_are_offered_where_they_fit(schedule):
    def advice(enclaves):
        return schedule(enclaves, overheads=False)["diagnostics"][0]["help"]

    tight = {"a": task(2, 5), "b": task(4, 7)}
    assert "no `priority`" in advice({"a": task(1, 2, priority=1), "b": task(3, 9, priority=2)})
    assert "`core: 1` for `b`" in advice(tight)
    assert "`scheduler: edf`" in advice(tight | {"c": task(9, 10, core=1)})


def test_a_faulty_enclave_hides_no_miss_and_leaves_no_false_bound(schedule):
    enclaves = {"a": task(6, 10), "b": task(6, 10), "c": task("x", 5), "d": task(1, 5, core=1)}

    report = schedule(enclaves, overheads=False)

    assert rules_broken(report) == ["deadline-missed", "bad-number"]
    assert figure(report, "response_ns") == [None, None, None, MS]


def test_a_proof_that_is_too_long_is_no_acceptance(schedule):
    primes = [999_983, 999_979, 999_961, 999_959]
    enclaves = {
        f"e{p}": {"budget": f"{p}ns", "period": f"{4 * p}ns", "deadline": f"{4 * p - 2}ns"}
        for p in primes
    }

    report = schedule(enclaves, overheads=False, scheduler="edf")

    assert rules_broken(report) == ["not-proven"]
    assert figure(report, "response_ns") == [None] * 4


def random_requests(chance, count, load):
    periods = [chance.randint(20, 200) for _ in range(count)]
    budgets = [max(1, int(period * load / count * chance.uniform(0.5, 1.5))) for period in periods]
    return [
        Request(
            min(budget, period),
            period,
            chance.randint(max(budget, period // 2), max(budget, period)),
        )
        for budget, period in zip(budgets, periods, strict=True)
    ]


def test_if_any_priorities_fit_so_do_the_chosen_ones():
    kernel = Kernel(costs_with=lambda _: Costs(1, 1, 2), longest_gap=60)
    outcomes = set()
    for chance in map(random.Random, range(300)):
        *enclaves, reserve = random_requests(chance, 4, load=0.55)
        requests = [*enclaves, reserve._replace(for_linux=True)]
        orders = (
            [
                each._replace(priority=priority)
                for each, priority in zip(requests, order, strict=True)
            ]
            for order in itertools.permutations(range(4))
        )
        possible = any(fits(kernel, order, Effort()) for order in orders)
        assert fits(kernel, requests, Effort()) == possible
        outcomes.add(possible)
    assert outcomes == {False, True}


def test_a_reserve_outranks_a_shorter_deadline_if_linux_needs_that(schedule):
    enclaves = {"a": task(900, 1400), "b": task(1500, 20_000)}

    report = schedule(enclaves, linux={"reserve": [task(100, 1500)]})

    assert (report["ok"], figure(report, "priority")) == (True, [2, 1])


def test_jobs_that_a_reserve_has_delayed_count_towards_linuxs_gap(schedule):
    enclaves = {"a": task(1200, 3000, priority=1)}
    linux = {"reserve": [task(1799.5, 60_000, priority=2)]}

    assert schedule(enclaves)["ok"]
    assert rules_broken(schedule(enclaves, linux=linux)) == ["linux-starved"]


@pytest.mark.parametrize("policy", ["fp", "edf"])
def test_if_any_placement_fits_one_is_found(policy):
    kernel, outcomes = Kernel(policy), set()
    for chance in map(random.Random, range(60)):
        pinned, *free = random_requests(chance, 6, load=2.1)
        free[0] = chance.choice(free)  # twins take a shortcut in the search
        fixed = {0: [], 1: [pinned], 2: []}

        def all_fit(cores, fixed=fixed, free=free):
            on = [[each for each, at in zip(free, cores, strict=True) if at == c] for c in fixed]
            return all(fits(kernel, fixed[core] + on[core], Effort()) for core in fixed)

        placement = place(kernel, fixed, free)
        possible = any(map(all_fit, itertools.product(fixed, repeat=len(free))))
        assert (len(placement.cores) == len(free), placement.exhaustive) == (possible, True)
        assert not possible or all_fit([placement.cores[index] for index in range(len(free))])
        outcomes.add(possible)
    assert outcomes == {False, True}


def test_auto_finds_the_placement_that_balancing_misses(tmp_path):
    budgets = dict(zip("abcde", ["4.5ms", "4.5ms", "3ms", "3ms", "3ms"], strict=True))
    enclaves = {name: enclave(core="auto", budget=budget) for name, budget in budgets.items()}

    plan = make_plan(compiler.check(write_system(tmp_path, enclaves)))

    assert [each.core for each in plan.enclaves] == [0, 0, 1, 1, 1]
    assert [plan.cores[each.core][each.task].enclave for each in plan.enclaves] == [0, 1, 2, 3, 4]


def test_auto_keeps_clear_of_cores_with_priorities(schedule):
    enclaves = {
        "a": task(1, 10, priority=1),
        "b": task(5, 10, core=1),
        "c": task(1, 10, core="auto"),
    }

    assert figure(schedule(enclaves), "core") == [0, 1, 1]
    (fault,) = schedule(changed(enclaves, "c", budget="6ms"), overheads=False)["diagnostics"]
    assert fault["notes"] == [
        "core 0 has tasks with priorities, and this enclave has none",
        "core 1 has a load of 50.0%, and has room for 5ms of its budget",
    ]


def test_auto_packs_where_spreading_leaves_no_room(schedule):
    small = {f"e{n}": task(0.2, 10, core="auto") for n in range(16)}

    assert schedule(small | {"tight": task(9.7, 1000, deadline="10ms", core="auto")})["ok"]


def test_one_enclave_that_fits_nowhere_is_one_fault_among_hundreds(schedule):
    small = {f"e{n}": task(0.1, 2000 + n, core="auto") for n in range(300)}

    (fault,) = schedule(small | {"huge": task(9.9, 10, core="auto")})["diagnostics"]

    assert (fault["rule"], fault["enclave"]) == ("no-core-fits", "huge")
    assert "cut short" not in "".join(fault["notes"])


def test_a_miss_hides_no_enclave_that_found_no_core(schedule):
    enclaves = {"a": task(6, 10), "b": task(5, 10), "c": task(6, 10, core=1)}

    report = schedule(enclaves | {"d": task(5, 10, core="auto")})

    assert rules_broken(report) == ["deadline-missed", "no-core-fits"]


def test_priorities_that_leave_no_room_are_named(schedule):
    enclaves = {f"e{core}": task(4, 20, core=core, priority=9) for core in (0, 1)}

    (fault,) = schedule(enclaves | {"c": task(0.2, 2, core="auto", priority=1)})["diagnostics"]

    assert fault["help"] == "it fits with no `priority` for it or on core 0"


def test_the_largest_budget_allows_for_moving_a_reserve_up(schedule, accepts):
    enclaves = {
        "a": task(69, 1000),
        "b": task(84, 1000),
        "c": task(462, 2000, deadline="558ms"),
        "d": task(1336, 8000, deadline="5860ms"),
    }
    linux = {"reserve": [task(76, 1318)]}

    largest = figure(schedule(enclaves, linux=linux), "largest_budget_ns")[0]

    assert largest > 375 * MS
    assert accepts(changed(enclaves, "a", budget=f"{largest}ns"), linux=linux)


def test_a_reserve_that_comes_too_seldom_is_offered_a_shorter_period(schedule, accepts):
    enclaves = {"a": task(9000, 20_000, priority=1)}

    (fault,) = schedule(enclaves, linux={"reserve": [task(100, 2101, priority=9)]})["diagnostics"]

    period = fault["fixes"][0]["period_ns"]
    assert (fault["fixes"][0]["reserve"], period // MS) == (0, 2099)
    assert accepts(enclaves, linux={"reserve": [task(100, period / MS, priority=9)]})


def test_edf_bounds_are_tighter_than_deadlines(schedule):
    report = schedule({"a": task(1, 4), "b": task(2, 10), "c": task(5, 40)}, False, scheduler="edf")

    assert figure(report, "response_ns") == [1 * MS, 3 * MS, 10 * MS]


@pytest.mark.parametrize("scheduler", ["fp", "edf"])
@pytest.mark.parametrize(("count", "would_fit"), [(14, True), (30, False)])
def test_an_overloaded_core_is_one_error(schedule, accepts, scheduler, count, would_fit):
    enclaves = {f"e{n}": task(10, 100 + n) for n in range(count)}
    spread = {name: each | {"core": "auto"} for name, each in enclaves.items()}

    (error,) = schedule(enclaves, scheduler=scheduler)["diagnostics"]

    assert (error["rule"], "at a load of" in error["message"]) == ("deadline-missed", True)
    assert ("`core: auto`" in error["help"]) == accepts(spread, scheduler=scheduler) == would_fit


@pytest.mark.parametrize(
    ("settings", "hint"),
    [
        (task(1, 10, jitter="2ms"), "their period less their jitter"),
        ({"budget": "1ms", "min_interarrival": "20ms"}, "write `period`"),
        (task(1, 10, deadline="12ms"), "at most 10ms, since jobs never overlap"),
    ],
)
def test_a_term_of_scheduling_theory_is_told_what_to_write(schedule, settings, hint):
    (error,) = schedule({"a": settings})["diagnostics"]

    assert hint in error["help"]


def test_a_misspelt_policy_hides_no_overload(schedule):
    report = schedule({"a": task(9, 10), "b": task(9, 10)}, scheduler="edff")

    assert rules_broken(report) == ["deadline-missed", "unknown-choice"]
