"""Children, and enclaves that a device wakes. The board has round overheads of its own."""

import json
import subprocess

import jsonschema
import pytest
import yaml

from ringmaster import compiler
from ringmaster.analysis.core import enclaves as entries_of
from ringmaster.analysis.memory import footprint
from ringmaster.analysis.programs import program_room
from ringmaster.analysis.schedule import Donation
from ringmaster.base.limits import PAGE
from ringmaster.checks.linked import program_can_be_loaded
from ringmaster.checks.registry import Level
from ringmaster.compiler import make_plan
from ringmaster.tools import compare, verdicts
from ringmaster.tools.manual.schemas import schema_files
from support import ROOT, enclave, write_system

US, KIB = 1000, 1024
OVERHEADS = {
    **dict.fromkeys(("switch", "interrupt", "kernel_call", "linux_call"), "10us"),
    "job_end": None,
    "preemption": None,
    "per_task": "2us",
    "minimum_budget": "50us",
}
NOT_FOR_A_CHILD = {
    "core": 0,
    "period": "10ms",
    "rate": "1Hz",
    "deadline": "5ms",
    "offset": "1ms",
    "priority": 1,
    "start": "boot",
    "on_fault": "stop",
    "interrupts": ["uart1"],
}


def per_job(levels=0):
    """In microseconds, as are the next two. Those are the levels of the tree that cost extra."""
    return 2 * per_interrupt(levels) + 20


def blocking(levels=0):
    return per_interrupt(levels) + 20


def per_interrupt(levels=0):
    return 10 + 2 * 2 * levels


def parent(**settings):
    return enclave(**{"budget": "3ms", "memory": "1MiB"} | settings)


def child(of="a", **settings):
    return enclave(**{"parent": of, "period": None} | settings)


def waker(**settings):
    return enclave(devices=["gpio1"], interrupts=["gpio1"], **settings)


@pytest.fixture
def write(tmp_path):
    board = yaml.safe_load((ROOT / "boards/qemu-virt.yaml").read_text())
    board["timer"]["frequency"] = "1MHz"
    board |= {"overheads": board["overheads"] | OVERHEADS, "qemu": None}
    (tmp_path / "board.yaml").write_text(yaml.safe_dump(board))
    return lambda enclaves, **more: write_system(tmp_path, enclaves, board="board.yaml", **more)


@pytest.fixture
def report(write):
    def run(enclaves, **settings):
        path = write(enclaves, **settings)
        return json.loads(verdicts.as_json({path: compiler.check(path)}))

    return run


def broken(report):
    return [each["rule"] for each in report["diagnostics"]]


def editor_accepts(path):
    schema = json.loads(schema_files()["system.schema.json"])
    return jsonschema.Draft202012Validator(schema).is_valid(yaml.safe_load(path.read_text()))


def test_a_child_has_its_parents_times(report, write):
    enclaves = {"b": child(), "a": parent(core=1, deadline="8ms", priority=7)}

    b, a = report(enclaves)["enclaves"].values()

    assert a["response_ns"] == (blocking() + 3000 + per_job() + per_interrupt()) * US
    assert "parent" not in a
    assert b.pop("activation_ns") == a["response_ns"] - 1000 * US > a.pop("activation_ns")
    assert b.pop("activation")["others_ns"] > a.pop("activation")["others_ns"] == 0
    assert b == a | {
        "parent": "a",
        "budget_ns": 1000 * US,
        "utilisation": 0.1,
        "largest_budget_ns": (3000 - 50 - per_job()) * US,
    }
    path = write(enclaves)
    _, heading, first, second, load = verdicts.as_text(path, compiler.check(path)).splitlines()
    assert (heading.split()[-1], first.split()[0], load.split()[0]) == ("parent", "a", "core")
    assert [*second.split()[:6], second.split()[-1]] == ["b", "1", "7", "10ms", "1ms", "8ms", "a"]
    assert editor_accepts(path)


def test_donations_are_in_ticks_and_in_order(write):
    verdict = compiler.check(write({"z": child(budget="100001ns"), "a": parent(), "b": child()}))

    (entry,) = verdict.schedule[0].entries
    assert entry.children == (
        Donation("z", 101, 101 + per_job()),
        Donation("b", 1000, 1000 + per_job()),
    )


@pytest.mark.parametrize("key", NOT_FOR_A_CHILD)
def test_a_child_has_no_times_of_its_own(report, write, key):
    settings = child(**{key: NOT_FOR_A_CHILD[key]})

    (fault,) = report({"a": parent(), "b": settings})["diagnostics"]

    assert fault["rule"] == "keys-conflict"
    assert f"remove `{key}`" in fault["help"]
    assert not editor_accepts(write({"a": parent(), "b": settings}))
    assert report({"a": parent(), "b": settings | {key: None}})["ok"]


@pytest.mark.parametrize(
    ("enclaves", "rule", "remedy"),
    [
        ({"alpha": parent(), "b": child("alpah"), "c": child("alpah")}, "unknown-parent", "alpha"),
        ({"a": parent(), "b": child(), "c": child("b")}, "parent-is-child", "`parent: a`"),
        ({"a": parent(), "b": child(["a"], memory="1GiB")}, "wrong-type", ""),
        ({"a": parent(), "b": child(None, parnet="a")}, "unknown-key", "`parent`"),
        ({"a": parent(), "b": child(period=10)}, "keys-conflict", ""),
        ({"a": parent(), "b": child(budget="1us")}, "budget-too-small", ""),
        ({"a": parent(budget="1us"), "b": child()}, "budget-too-small", ""),
        ({"a": parent(), "b": child(budget=1)}, "missing-unit", ""),
        ({"a": parent(budget=1), "b": child()}, "missing-unit", ""),
        ({"a": parent(core=5), "b": child()}, "unknown-core", ""),
        ({"a": parent(memory="4KiB"), "b": child()}, "memory-too-small", ""),
        ({"a": parent(), "b": child(memory="1MB")}, "unknown-unit", ""),
        ({"a": parent(), "b": child(memory="512GiB")}, "children-exceed-memory", ""),
        ({"a": parent(core="auto"), "b": child(budget="1s")}, "children-exceed-budget", ""),
        (
            {"a": parent()} | {f"c{n}": child(budget="50us") for n in range(9)},
            "too-many-children",
            "",
        ),
        ({"a": enclave(devices=["uart1"], interrupts=["uart"])}, "interrupt-not-owned", "`uart1`"),
        ({"a": enclave(devices=["urat1"], interrupts=["uart1"])}, "unknown-device", ""),
        ({"a": enclave(devices="uart1", interrupts=["uart1"])}, "wrong-type", ""),
        ({"a": enclave(on_fault="reboot")}, "unknown-choice", ""),
    ],
)
def test_a_fault_is_reported_once(report, enclaves, rule, remedy):
    (fault,) = report(enclaves)["diagnostics"]

    assert fault["rule"] == rule
    assert remedy in fault["help"]


def test_a_parent_may_be_in_a_file_that_is_missing(report):
    assert len(report({"b": child()}, include=["absent.yaml"])["diagnostics"]) == 1


def test_restarts_and_rights_draw_no_warning(report):
    enclaves = {"parent": enclave(on_fault="restart")}

    assert not broken(report(enclaves, linux={"may": ["power-off", "reset", "suspend", "unplug"]}))
    assert broken(report(enclaves, linux={"may": ["halt"]})) == ["unknown-choice"]


def test_donations_fit_to_the_tick_and_the_page(report):
    least = 50 + 8 * (100 + per_job())
    others = {"other": enclave()} | {f"c{n}": child(budget="100us") for n in range(8)}

    def with_parent(budget, memory):
        return report({"a": parent(budget=f"{budget}us", memory=f"{memory}KiB")} | others)

    assert not broken(with_parent(least, 32 + 8 * 68))
    budget, memory = with_parent(least - 1, 28 + 8 * 68)["diagnostics"]
    assert f"at least {least / 1000}ms" in budget["help"]
    assert "at least 576KiB" in memory["help"]


def test_a_childs_memory_lies_within_its_parents(write):
    def project(second):
        return compiler.check(write({"a": parent(), "b": second})).analysis

    family, peers = project(child()), project(enclave())
    together, apart = (footprint(each) for each in (family, peers))

    assert (together.kernel, together.page_tables) == (apart.kernel, apart.page_tables)
    assert together.enclaves == 1024 * KIB
    assert [program_room(family, each).own_memory for each in entries_of(family)] == [
        960 * KIB - PAGE,
        64 * KIB,
    ]
    assert compiler.check(write({"a": parent(memory="10MiB"), "b": child(memory="9MiB")})).ok


def test_a_parents_program_must_fit_what_its_children_leave(write, tmp_path):
    program = tmp_path / "program"
    options = ["-nostdlib", "-static", "-T", ROOT / "sdk/enclave.ld", "-o", program]
    code = "char big[40000]; void rm_start(void) { big[0]++; }"
    subprocess.run(
        ["aarch64-linux-gnu-gcc", *options, "-xc", "-"], input=code, text=True, check=True
    )

    def faults(memory):
        plan = make_plan(compiler.check(write({"a": parent(), "b": child(memory=memory)})))
        return list(program_can_be_loaded(plan.enclaves[0], program, ()))

    (fault,) = faults("988KiB")
    assert fault.rule == "program-too-large"
    assert "992KiB for its children" in fault.message
    assert not faults("64KiB")


def test_placement_keeps_a_donation_covered(report):
    family = {"a": parent(budget=f"{1050 + per_job(1)}us", core="auto"), "b": child()}
    light, heavy = enclave(core="auto", budget="100us"), enclave(core="auto", budget="5ms")

    placed = report(family | {"light": light, "heavy": heavy}, scheduler="edf")

    cores = {name: each["core"] for name, each in placed["enclaves"].items()}
    assert not broken(placed)
    assert cores["a"] == cores["b"] != cores["light"] == cores["heavy"]


@pytest.mark.parametrize("scheduler", ["fp", "edf"])
@pytest.mark.parametrize("rivals", [["7ms"], ["4ms"] * 3])
def test_no_advice_takes_what_the_children_need(report, scheduler, rivals):
    enclaves = {"a": parent(budget="4ms"), "b": child(budget="3500us")}
    enclaves |= {f"r{n}": enclave(budget=budget) for n, budget in enumerate(rivals)}

    late = report(enclaves, scheduler=scheduler)

    fixes = [fix for fault in late["diagnostics"] for fix in fault["fixes"]]
    assert fixes
    assert not [fix for fix in fixes if fix.get("enclave") == "a" and "budget_ns" in fix]
    assert [late["enclaves"][name]["largest_budget_ns"] for name in "ab"] == [None, None]
    if rivals[1:]:
        assert any("that its children need" in fault["help"] for fault in late["diagnostics"])


def test_schedule_needs_no_memory_and_can_leave_out_overheads(write):
    def judged(budget, overheads):
        enclaves = {
            "a": {"period": "10ms", "budget": "1ms"},
            "b": {"parent": "a", "budget": budget},
        }
        return [
            each.rule
            for each in compiler.check(write(enclaves), None, Level.TIMING, overheads).diagnostics
        ]

    assert judged("999us", overheads=False) == judged("1ns", overheads=False) == []
    assert judged("999us", True) == judged("1ms", False) == ["children-exceed-budget"]


def test_diff_shows_an_enclave_that_becomes_a_child(write):
    adopted = {"enclaves": {"b": {"parent": "a", "period": None, "budget": "2ms"}}}
    path = write({"a": parent(period="20ms"), "b": enclave()}, variants={"v": adopted})

    (comparison,) = compare.compare([path], ["v"])

    changes = {each.figure: each.new for each in comparison.changes() if each.name == "b"}
    assert changes.items() >= {"parent": "a", "period_ns": 20e6, "budget_ns": 2e6}.items()
    assert "parent" in compare.as_text([comparison])


@pytest.mark.parametrize("scheduler", ["fp", "edf"])
def test_an_enclave_that_a_device_wakes_costs_two_interrupts(report, scheduler):
    woken = report({"a": waker()}, scheduler=scheduler)

    work = 1000 + per_job() + 2 * per_interrupt()
    assert woken["enclaves"]["a"]["response_ns"] == (blocking() + work) * US
    assert woken["cores"][0]["utilisation"] == work / 10_000

    deadline = f"{blocking() + work - 1}us"
    assert not broken(report({"a": enclave(deadline=deadline)}, scheduler=scheduler))
    (miss,) = report({"a": waker(deadline=deadline)}, scheduler=scheduler)["diagnostics"]
    assert miss["overhead_ns"] == (blocking() + work - 1000) * US
    assert {"mends": "core", "enclave": "a", "budget_ns": 999 * US} in miss["fixes"]
    unplaced = report({"a": waker(deadline=deadline, core="auto")}, scheduler=scheduler)
    assert broken(unplaced) == ["no-core-fits"]


@pytest.mark.parametrize(
    ("scheduler", "count", "levels"),
    [("fp", 64, 0), ("fp", 65, 1), ("edf", 2, 1), ("edf", 3, 2), ("edf", 64, 6), ("edf", 65, 8)],
)
def test_a_decision_costs_more_only_when_the_tasks_double(report, scheduler, count, levels):
    crowd = {f"e{n}": enclave(period="1s", memory="32KiB") for n in range(count)}

    (core, *_) = report(crowd, scheduler=scheduler)["cores"]

    assert core["utilisation"] == pytest.approx(count * (1000 + per_job(levels)) / 1_000_000)


@pytest.mark.parametrize(
    ("keys", "settings", "hint"),
    [
        ({"restart": "always"}, {}, "did you mean `on_fault`?"),
        ({"devices": ["uart1"], "interrupts": [40]}, {}, "not an interrupt's number"),
        ({}, {"linux.may": ["reset"]}, "write `linux:`, and indent `may` under it"),
    ],
)
def test_a_slip_gets_a_hint_that_fits(report, keys, settings, hint):
    (fault,) = report({"a": enclave(**keys)}, **settings)["diagnostics"]

    assert hint in fault["help"]
