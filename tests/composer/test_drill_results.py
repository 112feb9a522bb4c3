"""What `drill`, `calibrate` and `profile` make of their measurements, with no QEMU."""

import json
import re
from xml.etree import ElementTree

import pytest

from ringmaster import compiler
from ringmaster.base.errors import RingmasterError
from ringmaster.checks.emulation import least_overheads
from ringmaster.compiler import make_plan
from ringmaster.timing.edf import hardest_release
from ringmaster.timing.tasks import Task
from ringmaster.tools.drill import formats
from ringmaster.tools.drill.board_file import find_board, write_overheads
from ringmaster.tools.drill.calibrate import Calibration, overheads_from
from ringmaster.tools.drill.judge import judge
from ringmaster.tools.drill.measure import Figures, Measurements, Played, Usage
from ringmaster.tools.drill.scenarios import chosen
from ringmaster.tools.drill.script import write_script
from ringmaster.tools.profile.proposals import Proposer
from support import HELLO, ROOT, enclave, ringmaster, write_system

BOARD = (ROOT / "boards/qemu-virt.yaml").read_text()
MEASURED = {"switch": 30_001, "interrupt": 900, "per_task": 101, "kernel_call": 1}
MEASURED |= {"linux_call": 2000, "minimum_budget": 40_000, "job_end": 9000, "preemption": 9500}


@pytest.fixture
def judged(tmp_path):
    plan = make_plan(compiler.check(write_system(tmp_path, {"a": enclave()})))
    bound = plan.cores[0][0].bound

    def judge_second(name="load", breakdown="", tried=1, granted=0, over=0, **figures):
        good = Figures(jobs=5, misses=0, faults=0, worst_response=bound)
        second = good._replace(worst_response=bound + over, **figures)
        played = [Played(enclaves={"a": good}), Played(tried, granted, "", {"a": second})]
        script = write_script(plan, chosen(plan, [name, *["panic"] * bool(breakdown)]), None)
        return judge(plan, script, Measurements(played, breakdown, {"a": "<main.c>\x1b:3"}))

    return judge_second


def test_a_response_at_the_bound_passes(judged):
    assert judged().ok
    assert formats.as_text(judged()).startswith("test: ok (emulated)\n")


@pytest.mark.parametrize(
    ("what", "failure"),
    [
        ({"over": 1}, "to respond, and its bound is"),
        ({"misses": 1}, "`a` missed 1 deadline"),
        ({"granted": 2}, "granted 2 forbidden requests"),
        ({"faults": 1}, "had 1 fault; its last was at <main.c>"),
        ({"tried": 0}, "proves nothing"),
        ({"breakdown": "the machine is gone"}, "the machine is gone"),
    ],
)
def test_each_broken_promise_fails_in_every_format(judged, what, failure):
    drilled = judged(**what)
    report, suite = json.loads(formats.as_json(drilled)), formats.as_junit(drilled)
    suite = ElementTree.fromstring(suite).find("testsuite")

    assert not report["ok"]
    assert [each["ok"] for each in report["scenarios"][:2]] == [True, False]
    assert failure in report["scenarios"][1]["failures"][0]
    assert failure in formats.as_text(drilled)
    assert failure in suite.find("testcase[@name='load']/failure").text
    assert (suite.get("failures"), suite.get("skipped")) == ("1", str(int("breakdown" in what)))


@pytest.mark.parametrize(
    ("expect", "is_strict", "notes", "failures"),
    [([], False, 1, 0), ([], True, 0, 1), (["restarts"], True, 0, 0)],
)
def test_a_supervisors_restart_fails_only_a_strict_drill_that_does_not_expect_it(
    tmp_path, expect, is_strict, notes, failures
):
    plan = make_plan(compiler.check(write_system(tmp_path, {"a": enclave(expect=expect)})))
    played = [Played(enclaves={"a": Figures(5, 0, 0, 1)})]
    script = write_script(plan, chosen(plan, ["boot"]), None)

    drilled = judge(plan, script, Measurements(played, restarts={"a": 2}), is_strict)

    text = "`a` had 2 restarts from its supervisor"
    assert (list(drilled.notes), drilled.failures) == ([text] * notes, [text] * failures)
    assert drilled.ok == (not failures)


def test_a_profile_notes_a_supervisors_restarts_and_calls_them_no_fault(tmp_path):
    verdict = compiler.check(write_system(tmp_path, {"a": enclave(), "b": enclave()}))
    played = [Played(enclaves=dict.fromkeys("ab", Figures(5, 0, 0, 1)))]
    usage = dict.fromkeys("ab", Usage(5, 1000, 1000, 0, 100))
    measured = Measurements(played, restarts={"a": 2}, is_emulated=False, usage=usage)

    profile = Proposer(make_plan(verdict), verdict.analysis.board.overheads, measured, 25).profile()

    assert profile.notes[1:] == ["`a` had 2 restarts from its supervisor"]


def test_a_pass_says_what_it_does_not_show(judged):
    drilled = judged("rings-corrupted", tried=0, jobs=0)

    assert drilled.ok
    assert "nothing to try in `rings-corrupted`" in drilled.notes[0]
    assert "`a` had no job" in drilled.notes[1]
    assert judged(overruns=2).notes == ("`a` was stopped by its budget in 2 of 5 jobs",)


def test_edfs_hardest_release_makes_the_deadlines_meet():
    tasks = [Task(2, 10, 4), Task(5, 20, 7)]

    assert [hardest_release(tasks, index, 100) for index in (0, 1)] == [3, 0]
    assert hardest_release(tasks, 0, 6) == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["drill", HELLO, "--scenario", "panik"], "panic"),
        (["drill", HELLO, "--duration", "5"], "60s"),
        (["drill", HELLO, "--duration", "1us"], "from 1ms"),
        (["drill", HELLO, "--duration", "19ms"], "give it 20ms"),
        (["drill", HELLO, "--input", "uart1"], "uart1=commands.bin"),
        (["drill", HELLO, "--input", "uart1=~nobody-at-all/x"], "not an enclave's UART"),
        (["calibrate", "qemu-vert"], "qemu-virt-gicv2"),
        (["calibrate", "qemu-virt", "--write"], "is built in"),
        (["calibrate", HELLO, "--write"], "is built in"),
    ],
)
def test_wrong_usage_is_explained(arguments, message):
    result = ringmaster(*arguments)

    assert result.returncode == 2
    assert message in result.stderr


def test_a_board_that_qemu_lacks_is_refused(tmp_path):
    (tmp_path / "real.yaml").write_text(BOARD.replace("\nqemu:", "\n#"))
    description = write_system(tmp_path, {"a": enclave()}, board="real.yaml")

    for command in ("drill", "calibrate"):
        assert "QEMU can't emulate" in ringmaster(command, description, cwd=tmp_path).stderr


def test_a_rare_preemption_under_edf_is_allowed_for_under_either_policy():
    by_priority = dict(enumerate((23_872, 28_064, 15_520, 16_768, 30_032, 30_176)))
    by_deadline = dict(enumerate((24_320, 25_936, 17_088, 16_272, 30_080, 42_992)))

    measured = overheads_from(by_priority, by_deadline)

    assert (measured["per_task"], measured["preemption"]) == (131, 41_424)
    assert Calibration(find_board("qemu-virt")[1], measured).proposed.preemption == 46_000
    assert Calibration(find_board("qemu-virt")[1], measured).too_low == []


def flowing(text):
    head, _, rest = text.partition("overheads:\n")
    entries, _, tail = rest.partition("\n\n")
    pairs = (line.strip().replace(": ", ': "') + '"' for line in entries.splitlines())
    return f"{head}overheads: {{{', '.join(pairs)}}} # µs\n\n{tail}"


@pytest.mark.parametrize(
    "text", [BOARD, re.sub(r"  (job_end|preemption): .*\n", "", BOARD)], ids=["all", "some"]
)
@pytest.mark.parametrize(
    "typed", [str, flowing, lambda text: "\N{BYTE ORDER MARK}" + text.replace("\n", "\r\n")]
)
def test_writing_changes_only_the_figures(tmp_path, typed, text):
    path = tmp_path / "board.yaml"
    path.write_bytes(typed(text).encode())
    calibration = Calibration(find_board(str(path))[1], MEASURED)

    write_overheads(path, calibration.proposed)

    written = find_board(str(path))[1].overheads
    assert calibration.too_low == ["switch"]
    assert (written.switch, written.per_task, written.kernel_call) == (34_000, 120, 1000)
    assert (written.job_end, written.preemption) == (10_000, 11_000)
    before, after = typed(BOARD), path.read_bytes().decode()
    assert before.partition("overheads:")[0] == after.partition("overheads:")[0]
    assert before.partition("\nqemu:")[2] == after.partition("\nqemu:")[2]


def test_check_has_no_warning_about_what_was_written(tmp_path):
    path = tmp_path / "board.yaml"
    path.write_text(BOARD.replace("cores: 2", "cores: 4"))
    board = find_board(str(path))[1]

    write_overheads(path, Calibration(board, MEASURED, least_overheads(board)).proposed)

    assert not compiler.check(write_system(tmp_path, {"a": enclave()}, board=path.name)).diagnostics


def test_figures_that_share_an_anchor_are_left_alone(tmp_path):
    path = tmp_path / "board.yaml"
    head = BOARD.partition("overheads:")[0] + "overheads: {switch: &all 60us"
    keys = "".join(f", {key}: *all" for key in list(MEASURED)[1:])
    path.write_text(text := f"{head}{keys}}}\nqemu:" + BOARD.partition("\nqemu:")[2])

    with pytest.raises(RingmasterError, match="cannot replace"):
        write_overheads(path, Calibration(find_board(str(path))[1], MEASURED).proposed)
    assert path.read_text() == text


@pytest.mark.parametrize(
    "flag", ["", "overheads_estimated: false\n", "overheads_estimated: true\n"]
)
@pytest.mark.parametrize(("seconds", "stays"), [(599, True), (600, False)])
def test_hardwares_overheads_are_estimates_until_a_full_soak(tmp_path, flag, seconds, stays):
    path = tmp_path / "board.yaml"
    path.write_text(BOARD.replace("\nqemu: ", f"\n{flag}# ").replace("\n", "\r\n"))
    result = Calibration(find_board(str(path))[1], MEASURED, soak=seconds * 10**9)

    write_overheads(path, result.proposed, result.is_estimate)

    assert find_board(str(path))[1].overheads_estimated == stays
    assert ("only estimates" in result.as_text()) == stays


def test_the_soak_reaches_linux_and_the_probe_waits_for_it():
    plan = make_plan(compiler.check(HELLO))
    plain, soaked = (
        write_script(plan, chosen(plan, []), None, soak_ns=n * 10**9) for n in (0, 600)
    )

    assert soaked.parameters["soak"] == [600 * 62_500_000] == [soaked.patience - plain.patience]
