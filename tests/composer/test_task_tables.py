"""Large task tables, and offsets."""

import json
import random

import pytest

from copter import TASKS
from ringmaster.timing.phases import Phase, longest_handover
from support import ROOT, enclave, ringmaster, write_system

MS = 1_000_000


def checked(folder, enclaves, **settings):
    path = write_system(folder, enclaves, **settings)
    return json.loads(ringmaster("schedule", path, "--format=json").stdout)


def codes(report):
    return [each["rule"] for each in report["diagnostics"]]


def test_the_copters_table_fits_one_core_in_both_forms(tmp_path):
    apart = {name: enclave(period=None, **times) for name, times in TASKS.items()}
    together = {"copter": enclave(period="1250us", budget="auto", memory="1MiB", tasks=TASKS)}

    assert len(TASKS) == 45
    assert checked(tmp_path, apart)["ok"]
    assert checked(tmp_path, apart, scheduler="edf")["ok"]
    assert checked(tmp_path, together)["ok"]


def test_less_urgent_enclaves_cost_the_most_urgent_nothing(tmp_path):
    def response(others):
        rest = {f"e{n}": enclave(period="100ms", budget="100us") for n in range(others)}
        return checked(tmp_path, {"a": enclave()} | rest)["enclaves"]["a"]["response_ns"]

    assert response(0) == response(63) < response(64)


def test_at_most_eight_tasks_are_watched(tmp_path):
    tasks = {f"t{n}": {"period": "100ms", "budget": "100us"} for n in range(9)}

    report = checked(tmp_path, {"a": enclave(memory="1MiB", watchdog="1s", tasks=tasks)})

    assert codes(report) == ["too-many"]
    assert "9 watched tasks" in report["diagnostics"][0]["message"]


@pytest.mark.parametrize("seed", range(20))
def test_a_handover_is_the_longest_that_any_job_waits(seed):
    chance = random.Random(seed)
    for _ in range(20):
        periods = chance.choices([6, 8, 12, 15, 24], k=2)
        sender, receiver = (Phase(t, chance.randrange(t), 10**9, 0, 0) for t in periods)
        response = chance.randint(1, sender.period)
        releases = range(receiver.offset, 500, receiver.period)

        assert longest_handover(sender, response, receiver) == max(
            next(each for each in releases if each >= sent + response) - sent
            for sent in range(sender.offset, 360, sender.period)
        )


@pytest.mark.parametrize(
    ("scheduler", "offsets", "whole_periods"),
    [
        ("fp", (None, None, None), 3),
        ("fp", ("0ms", "0ms", "0ms"), 1),
        ("fp", ("0ms", None, "0ms"), 3),
        ("fp", ("9ms", "0ms", "1ms"), 1),
        ("fp", ("2ms", "1ms", "0ms"), 2),
        ("edf", ("0ms", "0ms", "0ms"), 3),
        ("edf", ("0ms", "2ms", "4ms"), 1),
    ],
)
def test_a_chain_in_step_saves_whole_periods(tmp_path, scheduler, offsets, whole_periods):
    stages = {n: enclave(budget="200us", offset=at) for n, at in zip("abc", offsets, strict=True)}
    channels = {
        s + r: {"kind": "latest", "senders": [s], "receivers": [r], "size": 8}
        for s, r in ("ab", "bc")
    }
    chains = {"loop": {"path": list("abc"), "deadline": "1s"}}

    report = checked(tmp_path, stages, scheduler=scheduler, channels=channels, chains=chains)

    assert report["chains"]["loop"]["latency_ns"] // (10 * MS) == whole_periods


@pytest.mark.parametrize(
    ("keys", "code"),
    [
        ({"offset": "10ms"}, "offset-past-period"),
        ({"offset": "1ms", "devices": ["uart1"], "interrupts": ["uart1"]}, "keys-conflict"),
    ],
)
def test_an_offset_that_cannot_be_kept_is_refused(tmp_path, keys, code):
    assert codes(checked(tmp_path, {"a": enclave(**keys)})) == [code]


def test_an_offset_of_zero_needs_no_unit(tmp_path):
    def plan(offset):
        return ringmaster("plan", write_system(tmp_path, {"a": enclave(offset=offset)})).stdout

    assert plan(0) == plan("0ms") != plan(None)


def test_a_phase_is_taken_for_an_offset(tmp_path):
    (error,) = checked(tmp_path, {"a": enclave(phase="1ms")})["diagnostics"]

    assert error["help"] == "did you mean `offset`?"


def test_a_call_to_a_less_urgent_enclave_costs_an_interrupt(tmp_path):
    def response(**keys):
        callee = enclave(period="100ms", shared_memory="64KiB", **keys)
        return checked(tmp_path, {"a": enclave(), "b": callee})["enclaves"]["a"]["response_ns"]

    assert response(calls={"public": True}) - response() == 19_000


def test_stopping_a_parents_children_can_delay_a_more_urgent_enclave(tmp_path):
    def response(count):
        children = {f"c{n}": enclave(parent="b", period=None, budget="50us") for n in range(count)}
        enclaves = {"a": enclave(), "b": enclave(period="100ms")} | children
        return checked(tmp_path, enclaves)["enclaves"]["a"]["response_ns"]

    assert response(8) - response(0) == 8 * 19_000


def test_a_long_call_is_in_the_bound_whatever_the_whole_paths_say(tmp_path):
    board = (ROOT / "boards/qemu-virt.yaml").read_text()
    (tmp_path / "slow.yaml").write_text(board.replace("kernel_call: 21us", "kernel_call: 400us"))

    report = checked(tmp_path, {"a": enclave()}, board="slow.yaml")

    assert report["enclaves"]["a"]["response_ns"] == MS + 2 * 400_000
