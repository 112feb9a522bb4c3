"""An owned UART's input is buffered, at a cost that `check` counts; and the drill's input."""

import pytest

from ringmaster import compiler
from ringmaster.base.errors import UsageError
from ringmaster.compiler import make_plan
from ringmaster.features.receivers import ReceiverTables
from ringmaster.tools.drill.inputs import inputs_of
from support import board_with_a_real_line, enclave, ringmaster, write_system

OWNER = {"devices": ["uart1"], "period": "500ms", "budget": "10ms"}


def checked(folder, enclaves=None, scheduler="fp", **uart):
    board = board_with_a_real_line(folder, **uart)
    enclaves = {"owner": enclave(**OWNER)} | (enclaves or {})
    return compiler.check(write_system(folder, enclaves, board=board, scheduler=scheduler))


def response(verdict):
    return verdict.schedule[0].entries[0].response


@pytest.mark.parametrize("scheduler", ["fp", "edf"])
def test_each_poll_is_in_the_bound(tmp_path, scheduler):
    polled = response(checked(tmp_path, scheduler=scheduler, fifo=32))
    waiting = response(checked(tmp_path, scheduler=scheduler, flow_control=True))

    # One comes every 1.345 ms, with an interrupt and two calls.
    assert polled - waiting == 8 * (19_000 + 2 * 21_000)


def test_the_buffer_holds_two_periods_and_is_in_the_memory_plan(tmp_path):
    plan, plain = (make_plan(checked(tmp_path, flow_control=waits)) for waits in (False, True))

    assert plan.tables(ReceiverTables).receivers["uart1"].buffer == 11520 + 16
    assert plan.footprint.kernel - plain.footprint.kernel in (8192, 12288)
    assert not plain.declares("receivers")


def test_the_buffer_serves_the_slowest_task(tmp_path):
    tasks = {"reader": {"period": "2s", "budget": "1ms"}}
    plan = make_plan(checked(tmp_path, {"owner": enclave(tasks=tasks, **OWNER)}))

    assert plan.tables(ReceiverTables).receivers["uart1"].buffer == 4 * 11520 + 16


def test_a_childs_uart_is_polled_on_its_parents_core(tmp_path):
    family = {
        "owner": enclave(core=1, memory="256KiB", period="500ms", budget="10ms"),
        "child": enclave(parent="owner", period=None, budget="1ms", devices=["uart1"]),
    }
    verdict = checked(tmp_path, family)

    assert make_plan(verdict).tables(ReceiverTables).polled == [[], [0]]
    assert make_plan(verdict).tables(ReceiverTables).receivers["uart1"].buffer == 11536
    assert len(verdict.schedule[1].entries[0].task.polls) == 1


@pytest.mark.parametrize(
    ("neighbour", "uart", "remedy"),
    [
        ({"atomic": "500us"}, {}, None),
        ({"atomic": "600us"}, {}, "move `other` to another core"),
        ({"atomic": "600us", "core": 1}, {}, None),
        ({}, {"bit_rate": 1500000}, "lower the UART's `bit_rate`"),
        ({}, {"bit_rate": 921600, "flow_control": True}, None),
    ],
)
def test_a_fifo_that_could_overflow_is_refused(tmp_path, neighbour, uart, remedy):
    other = enclave(period="100ms", budget="1ms", **neighbour)
    found = checked(tmp_path, {"other": other}, **uart).diagnostics

    assert [(each.rule, remedy in each.help) for each in found] == [("fifo-overrun", True)] * bool(
        remedy
    )


@pytest.mark.parametrize(("budget", "found"), [("20ms", []), ("94ms", ["fifo-overrun"])])
def test_a_long_section_is_placed_away_from_a_uart_if_there_is_room(tmp_path, budget, found):
    others = {
        "busy": enclave(core=1, period="100ms", budget=budget),
        "other": enclave(core="auto", period="100ms", budget="2ms", atomic="600us"),
    }

    assert [each.rule for each in checked(tmp_path, others).diagnostics] == found


def test_an_owner_is_not_told_to_move_away_from_its_own_section(tmp_path):
    (found,) = checked(tmp_path, {"owner": enclave(atomic="600us", **OWNER)}).diagnostics

    assert found.help.startswith("cut the sections of `owner` to ")


@pytest.fixture
def plan(tmp_path):
    return make_plan(
        compiler.check(write_system(tmp_path, {"a": enclave(devices=["uart1", "gpio1"])}))
    )


@pytest.mark.parametrize(("content", "given"), [(b"\0\r\n", b"\0\r\n"), (b"", None)])
def test_a_drill_plays_a_file_as_it_is(plan, tmp_path, content, given):
    (tmp_path / "input").write_bytes(content)

    assert inputs_of(plan) == (b"drill\n", b"")
    assert inputs_of(plan, [("uart1", tmp_path / "input")]) == (given, b"")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ([("gpio1", "small")], "not an enclave's UART"),
        ([("uart1", "small")] * 2, "twice"),
        ([("uart1", "large")], "over 16KiB"),
        ([("uart1", "absent")], "cannot read"),
    ],
)
def test_unusable_input_is_refused(plan, tmp_path, files, message):
    (tmp_path / "small").write_bytes(b"x")
    (tmp_path / "large").write_bytes(bytes(16385))

    with pytest.raises(UsageError, match=message):
        inputs_of(plan, [(name, tmp_path / file) for name, file in files])


@pytest.mark.parametrize(("period", "rules_broken"), [("45s", []), ("46s", ["fifo-overrun"])])
def test_a_period_that_no_buffer_covers_is_refused(tmp_path, period, rules_broken):
    verdict = checked(tmp_path, {"owner": enclave(**OWNER | {"period": period})})

    assert [each.rule for each in verdict.diagnostics] == rules_broken


def test_check_says_what_the_polls_take(tmp_path):
    checked(tmp_path, fifo=32)

    assert "(4.5% for devices)" in ringmaster("check", tmp_path / "system.yaml").stdout
