"""What `check` says of channels, chains, atomic sections, tasks and buses."""

import copy
import json

import pytest
import yaml

from ringmaster import compiler
from ringmaster.backends.compose import render_system
from ringmaster.checks.registry import Level
from ringmaster.compiler import make_plan
from ringmaster.tools import verdicts
from support import EXAMPLES, enclave, ringmaster, write_system

MS = 1_000_000
TASKS = {"fast": {"period": "7ms", "budget": "3ms"}, "slow": {"period": "12ms", "budget": "3ms"}}
LIGHT = {"t": {"period": "1s", "budget": "1ms"}}
BUS = yaml.safe_load((EXAMPLES / "systems/shared-bus.yaml").read_text())["buses"]["pins"]


@pytest.fixture
def figures(tmp_path):
    def run(enclaves, overheads=False, **settings):
        path = write_system(tmp_path, enclaves, **settings)
        return json.loads(
            verdicts.as_json({path: compiler.check(path, None, Level.TIMING, overheads)})
        )

    return run


@pytest.fixture
def faults(tmp_path):
    return lambda enclaves, **more: (
        compiler.check(write_system(tmp_path, enclaves, **more)).diagnostics
    )


def names(found):
    return [each["rule"] if isinstance(each, dict) else each.rule for each in found]


def queue(**settings):
    return {"c": {"senders": ["a"], "receivers": ["b"], "size": "8B"} | settings}


def test_a_queue_needs_all_that_can_come_between_two_looks(figures):
    # b looks at 0 and at 10 + 3. Jobs of a that are released from -1 to 12 can send meanwhile.
    enclaves = {"a": enclave(period="2ms", budget="1ms"), "b": enclave(budget="1500us")}
    enclaves["b"]["core"], enclaves["b"]["budget"] = 1, "3ms"

    enough, short = (figures(enclaves, channels=queue(per_job=2, depth=d)) for d in (14, 13))

    assert (enough["ok"], enough["channels"]) == (True, {"c": {"depth": 14, "most_waiting": 14}})
    assert names(short["diagnostics"]) == ["queue-overflow"]
    assert figures(enclaves, channels=queue(per_job=2, depth=1, may_fill=True))["ok"]
    assert figures(enclaves, channels=queue(per_job=2))["channels"]["c"]["depth"] == 22


def test_a_queue_is_sized_for_the_slowest_task_of_its_receiver(figures):
    enclaves = {"a": enclave(), "b": enclave(core=1, tasks=LIGHT)}

    assert figures(enclaves, channels=queue())["channels"]["c"]["most_waiting"] == 102


def test_a_queue_that_outgrows_secure_ram_is_named(faults):
    enclaves = {"a": enclave(), "b": enclave()}

    [fault] = faults(enclaves, channels=queue(size="1KiB", depth=20_000))

    assert fault.rule == "secure-memory-exceeded"
    assert any(label.text.startswith("the kernel keeps 2") for label in fault.also)


@pytest.mark.parametrize(("deadline", "found"), [("33ms", []), ("32999999ns", ["chain-too-slow"])])
def test_a_chain_takes_a_period_and_a_response_at_each_stage(figures, deadline, found):
    enclaves = {"a": enclave(), "b": enclave(period="20ms")}
    chains = {"act": {"path": ["a", "b"], "deadline": deadline}}

    result = figures(enclaves, channels=queue(kind="latest"), chains=chains)

    assert (result["chains"]["act"]["latency_ns"], names(result["diagnostics"])) == (33 * MS, found)


@pytest.mark.parametrize(
    ("path", "channel", "rule"),
    [
        (["b", "a"], {}, "chain-broken"),
        (["a", "b"], {"may_fill": True}, "chain-broken"),
        ([], {}, "chain-broken"),
        (["a", "b/u"], {}, "unknown-name"),
        (["a", "bb"], {}, "unknown-name"),
        (["a", "b/t"], {"receivers": ["bb"]}, "unknown-name"),
        (["a", "b/t"], {"kind": "latest", "depth": 2}, "keys-conflict"),
        (["b"], {"senders": []}, "channel-ends"),
    ],
)
def test_one_slip_along_a_chain_is_one_fault(faults, path, channel, rule):
    enclaves = {"a": enclave(), "b": enclave(tasks=LIGHT)}
    chains = {"act": {"path": path, "deadline": "9s"}}

    assert names(faults(enclaves, channels=queue(**channel), chains=chains)) == [rule]


@pytest.mark.parametrize("scheduler", ["fp", "edf"])
def test_a_section_blocks_the_more_urgent_and_is_named_in_a_miss(figures, scheduler):
    def with_section(atomic):
        enclaves = {"a": enclave(deadline="2ms"), "b": enclave(budget="3ms", atomic=atomic)}
        return figures(enclaves, scheduler=scheduler)

    fitting, [fault] = with_section("1ms"), with_section("1001us")["diagnostics"]

    assert [each["response_ns"] for each in fitting["enclaves"].values()] == [2 * MS, 4 * MS]
    assert fitting["enclaves"]["a"]["activation"]["section_ns"] == MS
    assert (fault["rule"], fault["section_ns"]) == ("deadline-missed", 1_001_000)
    assert "`b` can keep the core for 1.001ms" in [each["message"] for each in fault["related"]]


def test_a_childs_section_blocks_too_and_a_parents_must_fit_beside_its_children(figures):
    child = enclave(parent="b", period=None, atomic="500us")
    family = {"a": enclave(period="5ms"), "b": enclave(budget="2ms"), "c": child}

    assert figures(family)["enclaves"]["a"]["response_ns"] == 1_500_000
    family["b"]["atomic"] = "1ms"
    assert names(figures(family)["diagnostics"]) == ["children-exceed-budget"]


def test_the_stages_of_an_activation_add_up_to_less_than_the_response():
    path = EXAMPLES / "systems/sensors.yaml"

    shown = json.loads(ringmaster("schedule", path, "--variant=rogue", "--format=json").stdout)

    for each in shown["enclaves"].values():
        assert sum(each["activation"].values()) == each["activation_ns"]
        assert each["activation_ns"] <= each["response_ns"] - each["budget_ns"]
    assert shown["enclaves"]["io"]["activation"]["section_ns"] == 500_000


@pytest.mark.parametrize("scheduler", ["fp", "edf"])
@pytest.mark.parametrize("overheads", [False, True])
def test_auto_is_the_least_budget_that_is_accepted(figures, scheduler, overheads):
    def system(a, b, linux):
        locking = {"u": {"period": "30ms", "budget": "2ms", "locks": {"m": "1ms"}}}
        locking["v"] = {"period": "90ms", "budget": "3ms", "locks": {"m": "2ms"}}
        enclaves = {
            "a": enclave(period="3ms", budget=a, tasks=locking),
            "b": enclave(period="7ms", budget=b, tasks=locking),
        }
        reserve = [{"period": "5ms", "budget": linux, "tasks": locking}]
        return figures(enclaves, overheads, scheduler=scheduler, linux={"reserve": reserve})

    found = system("auto", "auto", "auto")

    budgets = [each["budget_ns"] for each in (*found["enclaves"].values(), found["reserves"]["0"])]
    assert found["ok"]
    assert system(*(f"{each}ns" for each in budgets))["tasks"] == found["tasks"]
    for short in range(3):
        less = system(*(f"{each - (at == short)}ns" for at, each in enumerate(budgets)))
        assert set(names(less["diagnostics"])) == {"task-deadline-missed"}


def test_a_budget_that_can_come_at_any_time_needs_what_carts_says(figures):
    enclaves = {"first": enclave(period="5ms", budget="750us")}
    enclaves["a"] = enclave(period="5ms", budget="auto", tasks=TASKS)

    assert figures(enclaves)["enclaves"]["a"]["budget_ns"] == 4_250_000


def test_a_missed_inner_deadline_comes_with_the_budget_that_mends_it(figures):
    [*_, fault] = figures({"a": enclave(period="5ms", budget="3ms", tasks=TASKS)})["diagnostics"]

    assert "need a budget of 4ms" in fault["help"]


def test_no_remedy_takes_from_a_budget_that_tasks_need(figures):
    enclaves = {"a": enclave(period="5ms", budget="auto", tasks=TASKS), "b": enclave(budget="3ms")}

    [fault] = figures(enclaves)["diagnostics"]

    assert fault["rule"] == "deadline-missed"
    assert {fix["enclave"] for fix in fault["fixes"] if "core" not in fix} == {"b"}


def task(**settings):
    return {"period": "1s", "budget": "1ms"} | settings


@pytest.mark.parametrize("budget", ["2ms", "auto"])
@pytest.mark.parametrize(
    ("settings", "rule"),
    [
        ({"tasks": {f"t{n}": task() for n in range(65)}}, "too-many"),
        ({"tasks": {"t": task(locks=dict.fromkeys("abcdefghi", "1us"))}}, "too-many"),
        ({"tasks": {"t": task(locks={"m": "2ms"})}}, "section-over-budget"),
        ({"tasks": {"t": task(priority=1), "u": task()}}, "priority-missing"),
        ({"tasks": {"t": task(priority=1), "u": task(priority=1)}}, "priority-shared"),
        ({"tasks": {"t": task(deadline="2s")}}, "deadline-after-period"),
        ({"tasks": {"t": task(budget="1us")}}, "budget-too-small"),
        ({"tasks": {"t": task(rate="1Hz")}}, "keys-conflict"),
        ({"tasks": {"t": task(period="1ms")}}, "task-deadline-missed"),
        ({"tasks": LIGHT, "atomic": "10us"}, "keys-conflict"),
        ({"tasks": LIGHT, "devices": ["gpio1"], "interrupts": ["gpio1"]}, "keys-conflict"),
        ({"tasks": LIGHT, "runtime": "posix", "memory": "128KiB"}, "memory-too-small"),
    ],
)
def test_one_slip_among_tasks_is_one_fault(faults, settings, rule, budget):
    assert names(faults({"a": enclave(budget=budget, **settings)})) == [rule]


def with_bus(faults, *edits, **settings):
    bus = copy.deepcopy(BUS)
    for (*parents, key), value in edits:
        place = bus
        for parent in parents:
            place = place[parent]
        place[key] = value
    return faults({"flight": enclave(**settings), "payload": enclave()}, buses={"pins": bus})


DELAY = ("templates", "drive", "steps", 2)
MOTOR = ("clients", "flight", "allow", "drive")


@pytest.mark.parametrize(
    ("place", "value", "rule"),
    [
        (DELAY, {"read": 0xFFC}, None),
        (DELAY, {"read": 0xFFE}, "register-out-of-range"),
        (DELAY, {"wait": 0x090B0000, "value": 0}, "register-out-of-range"),
        (DELAY, {"write": 0x004, "value": 0}, "pin-reserved"),
        (DELAY, {"write": 0x400, "put": "data", "mask": 0x06}, "pin-reserved"),
        (("setup", 0, "value"), 0xFF, "pin-reserved"),
        (("templates", "drive", "cleanup", 0, "write"), 0x1000, "register-out-of-range"),
        (DELAY, {"write": 0x030}, "bad-step"),
        (DELAY, {"write": 0x030, "value": 1, "mask": 1}, "bad-step"),
        (DELAY, {"wait": 0x030, "value": 3, "mask": 1}, "bad-step"),
        (DELAY, {"read": 0x030, "mask": 3, "bit": 31}, "bad-step"),
        (DELAY, {"delay": "60us"}, "bad-step"),
        ((*MOTOR, "max"), 16, "range-not-carried"),
        ((*MOTOR, "min"), 13, "range-not-carried"),
        ((*MOTOR, "selects"), [1, 5], "range-not-carried"),
        (("templates", "drive", "limit"), "5001ns", "bad-step"),
        (("templates", "drive", "limit"), "330us", "section-over-budget"),
        (("templates", "drive", "cleanup"), [{"write": 0x30, "value": 0}] * 9, "too-many"),
        (("clients", "flight", "deadline"), "2ms", "transfer-too-slow"),
        (("clients", "flight", "priority"), 1, "priority-shared"),
        (("clients", "flight", "allow"), {"driev": {}}, "unknown-name"),
        (("device",), "gpio0", "device-not-secure"),
        (("device",), "spi0", "unknown-device"),
    ],
)
def test_one_slip_in_a_bus_is_one_fault(faults, place, value, rule):
    assert names(with_bus(faults, (place, value))) == [rule] * bool(rule)


def test_a_bus_and_an_enclave_cannot_share_a_device(faults):
    assert names(with_bus(faults, devices=["gpio1"])) == ["device-owned-twice"]


def test_steps_of_one_key_each_are_steps(faults):
    template = {"limit": "50us", "steps": [{"delay": "1us"}, {"read": 0x3F0}]}

    assert with_bus(faults, (("templates", "peek"), template)) == ()


def test_a_monitor_is_secure_time_and_blocks_the_more_urgent(figures):
    enclaves = {
        "flight": enclave(),
        "payload": enclave(),
        "a": enclave(period="1ms", budget="100us"),
    }

    result = figures(enclaves, buses={"pins": BUS})

    assert result["enclaves"]["a"]["response_ns"] == 160_000
    assert result["cores"][0]["left_for_linux"] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("example", "declared"),
    [
        ("hello", []),
        ("sensors", ["NAMES", "CHANNELS", "VAULT", "ATTESTATION", "ATOMIC"]),
        ("hierarchical", ["NAMES", "THREADS"]),
        ("shared-bus", ["NAMES", "BUS"]),
        ("flows", ["NAMES", "CHANNELS"]),
    ],
)
def test_a_system_declares_only_what_it_uses(example, declared):
    files = render_system(make_plan(compiler.check(EXAMPLES / f"systems/{example}.yaml")))

    lines = files["secure-os/declared.h"].content.decode().splitlines()
    assert [line for line in lines if line.endswith(" 1")] == [
        f"#define WITH_{each} 1" for each in declared
    ]


def test_diff_shows_a_chain_and_a_queue():
    shown = ringmaster("diff", EXAMPLES / "systems/sensors.yaml", "--variant=rogue").stdout

    rows = [line.split() for line in shown.splitlines()]
    assert ["channel", "output", "depth", "1", "->", "2", "+1"] in rows
    assert ["chain", "warning", "latency"] in [row[:3] for row in rows]


def test_a_chain_needs_a_quota_for_every_job_of_a_sending_task(faults):
    tasks = {"t": {"period": "2ms", "budget": "100us"}}
    enclaves = {"a": enclave(budget="9ms", tasks=tasks), "b": enclave(core=1, period="1500us")}
    chains = {"k": {"path": ["a/t", "b"], "deadline": "9ms"}}

    (fault,) = faults(enclaves, channels=queue(), chains=chains)

    assert (fault.rule, "`per_job: 6`" in fault.help) == ("chain-broken", True)
    assert not faults(enclaves, channels=queue(per_job=6), chains=chains)
    assert not faults(enclaves, channels=queue(kind="latest"), chains=chains)


def test_linuxs_tasks_pay_for_every_turn_of_their_reserve(tmp_path):
    def budget(enclaves):
        tasks = {"t": {"period": "100ms", "budget": "10ms"}}
        reserve = {"period": "1ms", "budget": "auto", "tasks": tasks, "priority": 9}
        verdict = compiler.check(write_system(tmp_path, enclaves, linux={"reserve": [reserve]}))
        return verdict.analysis.system.linux.reserve[0].budget

    alone, below_one = budget({}), budget({"a": enclave(budget="50us", priority=10)})

    # A tenth of the period, and two switches and a call for each turn.
    assert 175_000 < alone < 185_000
    assert 75_000 < below_one - alone < 85_000
    assert budget({"a": enclave(priority=1)}) == alone


def test_memory_must_hold_each_tasks_stack(faults):
    tasks = {f"t{n}": LIGHT["t"] for n in range(8)}

    (fault,) = faults({"a": enclave(tasks=tasks, memory="32KiB")})

    assert fault.rule == "memory-too-small"
    assert not faults({"a": enclave(tasks=tasks, memory=fault.help.split()[-1])})
