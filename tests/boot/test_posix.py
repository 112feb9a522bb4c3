"""Plain C programs as enclaves of `runtime: posix`."""

import re
import signal

import pytest

from support import enclave, program, write_program

PORT = 7000
MS = 1_000_000
PERIOD = 5 * MS
PARTS = ["start", "streams", "heap", "mathematics", "folders", "tcp", "udp", "calendar"]
PARTS += ["errors", "jumps", "nothing_is_lost"]

BEFORE = """
date -s 2030-01-01
mkfifo -m 666 /tmp/stalled
sleep 1000 <>/tmp/stalled &
"""
# The loop's launcher waits a second before it starts another proxy.
AFTER = """
sleep 0.5
until [ "$(dmesg | grep -c 'exited with')" -eq 4 ]; do sleep 0.1; done
cat /tmp/*.out
kill -9 "$(cat /run/ringmaster-loop.pid)"
echo killed
sleep 0.4
echo draining
head -c 120000 /tmp/stalled | awk '{ print $2 }' | uniq | awk '
    $1 != NR - 1 { wrong++ }
    END { print "output: lines=" NR " wrong=" wrong + 0 }'
echo drained
sleep 0.2
echo finished
"""


def posix(name, proxy=None, **settings):
    """Each has a file for its output, since their lines would mingle on the console."""
    defaults = {"period": f"{PERIOD}ns", "budget": "500us", "memory": "192KiB"}
    defaults |= {"runtime": "posix", "shared_memory": "32KiB"}
    if "shared_memory" not in settings:
        defaults["proxy"] = dict.fromkeys(("stdout", "stderr"), f"/tmp/{name}.out") | (proxy or {})
    return enclave(program(f"posix/{name}"), **defaults | settings)


@pytest.fixture(scope="module")
def run(lab):
    ports = [f"tcp/{PORT}", f"udp/{PORT}"]
    enclaves = {
        "tour": posix(
            "tour",
            core=1,
            budget="2ms",
            memory="1MiB",
            args=[PORT],
            env={"RINGMASTER_CALENDAR": "linux"},
            proxy={"listen": ports, "connect": ports},
        ),
        "patient": posix("patient", core=1, env={"RINGMASTER_TIMEOUT_US": "30000"}),
        "alone": posix("alone", shared_memory=None),
        "asserting": posix("asserting", on_fault="restart"),
        "loop": posix(
            "loop",
            period="2ms",
            budget="300us",
            devices=["uart1"],
            proxy={"stdout": "/tmp/stalled"},
        ),
    }
    options = {"answer": lambda lines: b"!" * (b"typed=0 proxy=1" in lines)}
    return lab.boot(enclaves, "finished", BEFORE, AFTER, options=options)


@pytest.mark.parametrize("part", PARTS)
def test_every_check_of_the_c_library_holds(run, part):
    figures = run.figures(part)

    assert figures["checks"] > 0
    assert figures["failed_line"] == 0


def test_exit_runs_handlers_then_destructors_and_flushes(run):
    assert "<first atexit, then the destructor>\n" in run.console


@pytest.mark.parametrize(
    ("name", "status"),
    [("tour", 3), ("patient", 128 + signal.SIGTERM), ("alone", 0), ("asserting", 0)],
)
def test_exit_status(run, name, status):
    assert re.findall(rf"{name} exited with status (\d+)", run.console) == [str(status)]


def test_a_wait_ends_on_time(run):
    waits = run.figures("waits")

    assert 30 * MS <= waits["environment"] < 30 * MS + 2 * PERIOD
    assert 19 * MS <= waits["alarm"] < 20 * MS + 2 * PERIOD
    assert MS // 10 <= waits["own"] < MS // 2, "it is within the job"


def test_a_failed_assertion_is_heard_and_restarts_the_enclave(run):
    events = re.findall(r"asserting: life=(\d)|Assertion failed: (rm_restarts)", run.console)

    assert ["".join(event) for event in events] == ["0", "rm_restarts", "1", "rm_restarts", "2"]


def loop_before(run, mark):
    return type(run)(run.console[: run.console.index(f"{mark}\n")], run.bounds).figures("loop")


def test_a_control_loop_keeps_time_while_its_output_is_stalled_and_its_proxy_is_dead(run):
    stalled, orphaned, last = (loop_before(run, x) for x in ("killed", "draining", "finished"))

    assert 0 < stalled["printed"] == orphaned["printed"] < last["printed"]
    assert stalled["refused"] < orphaned["refused"]
    assert (orphaned["proxy"], last["proxy"]) == (1, 2)
    assert last["overruns"] == 0
    run.assert_kept_time("loop", after="drained")


def test_what_the_loop_printed_outlives_its_proxy_in_order(run):
    figures = run.figures("output")

    assert figures["lines"] > loop_before(run, "draining")["printed"]
    assert figures["wrong"] == 0


def test_an_owned_device_is_read_as_a_file(run):
    assert run.figures("loop")["typed"] == ord("!")


THRICE = """#include <ringmaster.h>
int main(void)
{
    struct rm_ending ending;

    for (int life = 0; life < 3; life++)
        for (int child = rm_spawn("child"); rm_reap(child, &ending) == -RM_EAGAIN;)
            rm_wait_period();
}
"""


def test_a_child_that_is_spawned_again_keeps_its_streams(lab, tmp_path):
    greeter = '#include <stdio.h>\nint main(void) { puts("alive again"); }'
    child = {"runtime": "posix", "memory": "192KiB", "shared_memory": "32KiB", "period": None}
    enclaves = {
        "parent": enclave(write_program(tmp_path / "p", THRICE), budget="3ms", memory="512KiB"),
        "child": enclave(write_program(tmp_path / "c", greeter), parent="parent", **child),
    }

    run = lab.boot(enclaves, "parent exited")

    assert run.console.count("alive again") == 3
