"""Enclaves that hang, exit and crash, under watchdogs, policies and a supervisor."""

import errno
import json
import re
from itertools import pairwise

import pytest

from boot.conftest import Lab
from support import IMX_LINUX, enclave, marked_line, meter, program, ringmaster, talker

pytestmark = pytest.mark.campaign

LINUX = {"disable": ["fw-cfg", "virtio"]}
MS = 1_000_000
SCRIPT = """
sleep 0.5
echo "<text=$(ringmaster-status | tr '\\n' '|')>" >/tmp/all
echo "<json=$(ringmaster-status --format json | tr -d '\\n')>" >>/tmp/all
cat /tmp/all
echo finished
"""


def role(**settings):
    return talker("supervised", **{"period": "5ms", "budget": "300us"} | settings)


def silent(**settings):
    return role(shared_memory=None, **settings)


@pytest.fixture(scope="module")
def run(stage2_lab):
    posix = {"runtime": "posix", "memory": "256KiB", "shared_memory": "64KiB", "watchdog": "50ms"}
    tasks = {name: {"period": "20ms", "budget": "100us"} for name in ("sound", "stuck")}
    enclaves = {
        "chief": role(supervises=["quitter", "dozer"]),
        "stranger": role(observes=["dozer"]),
        "spinner": role(
            devices=["gpio1"],
            safe_state={"gpio1": {"low": [2], "high": [3]}},
            watchdog="12ms",
            on_fault="restart",
            core=1,
        ),
        "clock": role(
            devices=["rtc"],
            safe_state={"rtc": {"writes": [{"offset": 4, "value": n} for n in range(70, 77)]}},
            on_fault="restart",
            period="10ms",
        ),
        "sleeper": silent(watchdog="20ms", start_timeout="2s", core=1),
        "dozer": silent(core=1),
        "quitter": role(
            on_exit="restart-on-failure",
            restart={"limit": 3, "delay": "40ms", "longest_delay": "100ms"},
        ),
        "crew": silent(tasks=tasks, watchdog="60ms", budget="500us", core=1),
        "bulky": silent(
            args=["relapser"],
            memory="2MiB",
            watchdog="20ms",
            start_timeout="20ms",
            on_fault="restart",
        ),
        "secret": silent(args=["crasher"], secrecy=["key"]),
        "napper": enclave(program("posix/watched"), **posix),
        "staller": enclave(program("posix/watched"), args=["stall"], core=1, **posix),
        "meter": meter(5000, 200, every=50, core=1),
    }
    return stage2_lab.boot(enclaves, "finished", after=SCRIPT, linux=LINUX)


@pytest.fixture(scope="module")
def status(run):
    return json.loads(re.search("<json=(.*)>", run.console)[1])["enclaves"]


def report_of(run, name):
    """Its cause, and the source lines after it."""
    lines = "\n".join(re.findall(r"^(?:\[secure\] |  --> |      from ).*", run.console, re.M))
    found = re.search(rf"\] {name} (was \w+: [a-z ]+) 0x.*((?:\n(?: .*|.*backtrace.*))*)", lines)
    return found[1], re.findall(r"(?:-->|from) (\S+),", found[2])


@pytest.mark.headline
class TestInOneBoot:
    def test_a_hang_makes_the_pins_safe_as_the_boot_does(self, run):
        assert run.figures("spinner0") == run.figures("spinner1") == {"before": 8, "driven": 4}
        cause, places = report_of(run, "spinner")
        assert cause == "was restarted: its watchdog expired at"
        assert places[0] == marked_line("supervised", "spins")

    def test_a_fault_writes_each_register_in_order(self, run):
        assert run.figures("clock0") == run.figures("clock1") == {"match": 76}

    def test_a_backtrace_has_each_caller(self, run):
        lines = [marked_line("supervised", mark) for mark in ("crashes", "descends", "starts")]

        assert report_of(run, "clock")[1][:3] == lines

    def test_a_hung_task_stops_its_enclave_and_is_named(self, run):
        cause, places = report_of(run, "crew")

        assert cause == "was stopped: its watchdog expired at"
        assert places == [marked_line("supervised", mark) for mark in ("spins", "sticks")]

    def test_a_sleep_past_the_watchdog_is_a_hang(self, status):
        assert (status["sleeper"]["state"], status["sleeper"]["last_stop"]) == (
            "stopped",
            "watchdog",
        )
        assert status["sleeper"]["jobs"] == 3  # it sleeps, is found out, and is put away

    def test_the_c_librarys_own_waits_feed_nothing(self, status, run):
        assert (status["napper"]["state"], status["napper"]["last_fault"]) == ("running", None)
        assert status["staller"]["last_stop"] == "watchdog"
        assert status["staller"]["jobs"] < 30
        assert report_of(run, "staller")[1][-1] == marked_line("posix/watched", "stalls")

    def test_restarts_back_off_before_linux_has_booted_and_lose_no_text(self, run):
        starts = [run.figures(f"quitter{life}")["at"] for life in range(4)]

        for (first, second), delay in zip(pairwise(starts), (40, 80, 100), strict=True):
            assert delay * MS < second - first < (delay + 20) * MS
        assert run.console.count("quitter exited with status 3, and was restarted") == 3

    def test_loading_the_program_again_is_no_hang(self, status):
        assert (status["bulky"]["state"], status["bulky"]["restarts"]) == ("running", 1)

    def test_a_supervisor_sees_its_peers_and_restarts_them(self, run, status):
        exited, requested = 1, 4
        assert run.figures("chief") == {
            "was_up": 0,
            "cause": exited,
            "status": 3,
            "later_status": 0,
            "dozer_cause": requested,
        }
        assert report_of(run, "dozer")[0] == "was restarted: its supervisor stopped it at"
        assert (status["quitter"]["restarts"], status["quitter"]["exit_status"]) == (4, 0)

    def test_no_right_is_had_unless_it_is_given(self, run):
        refused = dict.fromkeys(("stats", "restart", "reset", "off", "linux"), -errno.EPERM)

        assert run.figures("stranger") == {"open": -errno.ENOENT, **refused}

    def test_an_enclave_reads_its_own_time(self, run):
        times = run.figures("times")

        assert 100_000 < times["job"] < times["longest"] <= 330_000
        assert times["longest"] < times["all"]

    def test_status_keeps_what_the_labels_hide(self, run, status):
        hidden = status["secret"]

        assert {key for key, value in hidden.items() if value is not None} == {
            "state",
            "is_secret",
            "restarts",
        }
        assert (hidden["state"], hidden["is_secret"]) == ("stopped", True)
        assert "secret backtrace" not in run.console
        assert "secret: its labels keep the rest secret" in run.console

    @pytest.mark.parametrize("form", ["text", "json"])
    def test_one_command_turns_the_status_into_lines(self, run, stage2_lab, form):
        log = re.search(f"<{form}=(.*)>", run.console)[1].replace("|", "\n")
        places = "-o", stage2_lab.output, "--lock", stage2_lab.lock
        result = ringmaster("backtrace", stage2_lab.folder / "system.yaml", *places, input=log)
        of_clock = re.search(r"clock last fault: .*\n((?: .*\n)+)", result.stdout)[1]

        assert re.findall(r"(?:-->|from) (\S+),", of_clock) == report_of(run, "clock")[1]

    def test_none_of_it_delays_a_neighbour(self, run):
        run.assert_kept_time("meter", after="quitter exited")


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        (
            {"args": ["crasher"], "on_fault": "restart", "restart": {"limit": 1, "then": "reset"}},
            "was stopped",
        ),
        ({"args": ["switch"], "may": ["power-off"]}, "Ringmaster starts"),
    ],
)
def test_an_escalation_or_a_right_stops_the_machine(stage2_lab, settings, said):
    assert said in stage2_lab.boot({"a": silent(**settings)}, None, linux=LINUX).console


def test_no_enclave_undoes_a_safe_state_as_the_machine_stops(stage2_lab, break_kernel):
    """Here the kernel waits, and says what the pins are, in place of stopping the machine."""
    says = (
        "void panic(const char *, ...); "
        "for (uint64_t end = microseconds_from_now(20000); cpu_counter() < end;) {} uint8_t pins; "
        "const struct device *bank = system_config.enclaves[0].first_device; "
        'bank->driver->read(bank, &pins, 1); panic("motor: on=%d", pins & 4);'
    )
    stops = "monitor_call(RM_MONITOR_STOP, power, 0, 0, NULL);"
    break_kernel("secure-os/features/supervision.c", stops, says)
    motor = {"devices": ["gpio1"], "safe_state": {"gpio1": {"low": [2]}}}
    enclaves = {
        "driver": silent(core=1, budget="4ms", **motor),
        "switch": silent(may=["power-off"]),
    }

    assert stage2_lab.boot(enclaves, "halted", linux=LINUX).figures("motor") == {"on": 0}


def test_the_hardware_watchdog_resets_the_machine_only_after_a_hang(tmp_path):
    tiring = silent(devices=["uart4"], watchdog="20ms", start_timeout="100ms")
    run = Lab(tmp_path, "imx8mp-evk").boot(
        {"tiring": tiring},
        None,
        linux=IMX_LINUX,
        watchdog={"timeout": "1s", "requires": ["tiring"]},
    )

    assert "tired\n" in run.console
