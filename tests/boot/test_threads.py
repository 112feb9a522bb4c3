"""Pthreads, and tasks that use the libraries."""

import errno
import json
import math
import re

import pytest

from support import enclave, program, ringmaster, write_system

PARTS = re.findall(r"RUN\((\w+)\);", (program("posix/threads") / "main.c").read_text())
AFTER = r"""
endings='^main has ended\|^creation:\|^chatter:\|^slow_start:\|^timed:'
for i in $(seq 100); do
    [ "$(cat /tmp/*.out | grep -c "$endings")" -eq 5 ] || sleep 0.1
done
cat /tmp/*.out
echo finished
"""


def writing_to_a_file(source, **settings):
    name = source.rpartition("/")[2]
    proxy = {"stdout": f"/tmp/{name}.out", "stderr": f"/tmp/{name}.err"}
    return enclave(program(source), **{"shared_memory": "64KiB", "proxy": proxy} | settings)


@pytest.fixture(scope="module")
def run(lab):
    posix = {"runtime": "posix", "memory": "512KiB"}
    tasks = {
        "fast": {"period": "4ms", "budget": "900us", "locks": {"state": "50us"}},
        "slow": {"period": "19ms", "budget": "700us", "locks": {"state": "50us"}},
    }
    light = {name: task | {"budget": "200us"} for name, task in tasks.items()}
    with_tasks = {"period": "2ms", "budget": "auto", "tasks": tasks}
    timed = {
        "waiter": {"period": "40ms", "budget": "600us"},
        "holder": {"period": "80ms", "budget": "200us"},
    }
    enclaves = {
        "threads": writing_to_a_file(
            "posix/threads", **posix, threads=4, core=1, period="4ms", budget="2ms"
        ),
        "tasks": writing_to_a_file("posix/tasks", **posix, **with_tasks, threads=1),
        "chatter": writing_to_a_file("chatter", memory="128KiB", **with_tasks | {"tasks": light}),
        "timed": writing_to_a_file(
            "posix/timed", **posix, threads=1, period="12ms", budget="1200us", tasks=timed
        ),
        "slow_start": writing_to_a_file(
            "posix/slow_start", **posix, core=1, period="10ms", budget="200us"
        ),
        "failing": enclave(
            program("posix/failing"), **posix, threads=1, core=1, on_fault="restart", budget="500us"
        ),
    }
    return lab.boot(enclaves, "finished", "", AFTER)


@pytest.mark.parametrize("part", PARTS)
def test_every_check_of_pthreads_holds(run, part):
    figures = run.figures(part)

    assert (figures["checks"] > 0, figures["failed_line"]) == (True, 0)


def test_a_loop_starts_promptly_beside_a_thread_that_waits_and_one_that_spins(run):
    assert run.figures("loop")["latest"] < 100_000


def test_the_program_ends_with_its_last_thread(run):
    assert "main has ended\n" in run.console
    assert "threads exited with status 0" in run.console


@pytest.mark.parametrize(("task", "jobs"), [("fast", 200), ("slow", 40)])
def test_a_task_uses_the_c_library_and_keeps_time_while_main_waits_for_linux(run, task, jobs):
    printed = re.findall(rf"(?m)^{task} (\d+) (\S+)$", run.console)

    assert run.figures("creation")["failed_line"] == 0
    assert run.figures(task) == {
        "jobs": jobs - 1,
        "overruns": 0,
        "misses": 0,
        "torn": 0,
        "linux": 0,
    }
    assert printed == [(str(n), f"{math.sin(n):.3f}") for n in range(10, jobs + 1, 10)]
    assert [run.console.count(x) for x in ("main waited for Linux\n", "written\n")] == [1, 2]


@pytest.mark.parametrize(
    ("holder", "result"),
    [
        *((each, errno.ETIMEDOUT) for each in ("sleeping_thread", "busy_thread", "busy_task")),
        ("obliging_thread", 0),
    ],
)
def test_a_tasks_short_wait_for_a_mutex_ends_within_its_job(run, holder, result):
    assert run.figures(holder) == {"result": result, "jobs": 1}
    assert run.figures("timed")["failed_line"] == 0


def test_tasks_print_and_do_io_beside_a_busy_main(run):
    figures = run.figures("chatter")

    for task in ("fast", "slow"):
        assert re.findall(rf"{task} line (\d+)\n", run.console) == list(map(str, range(100)))
    assert (figures["wrong"], figures["completed"] > 100, figures["writes"] > 10) == (0, True, True)


def test_start_up_is_not_an_overrun(run):
    assert run.figures("slow_start") == {"at_first": 0, "later": 1}


def test_each_way_of_failing_in_a_thread_is_named_at_its_line(run):
    source = (program("posix/failing") / "main.c").read_text().splitlines()
    marked = [(n, line.partition("// ")[2]) for n, line in enumerate(source, 1) if "// " in line]
    reports = re.findall(r"failing was restarted: (.*?) 0x.*\n  --> .*main.c:(\d+)", run.console)

    assert sorted((int(line), phrase) for phrase, line in reports) == marked


@pytest.mark.campaign
def test_nothing_that_threads_or_loans_do_moves_another_bound(lab):
    tasks = {
        "lender": {"period": "4ms", "budget": "500us"},
        "sound": {"period": "8ms", "budget": "200us"},
        "borrower": {"period": "16ms", "budget": "300us"},
    }
    unruly = {"runtime": "posix", "memory": "1MiB", "threads": 8, "expect": ["overruns"]}
    enclaves = {
        "unruly": enclave(
            program("posix/unruly"), **unruly, period="2ms", budget="auto", tasks=tasks
        ),
        "above": enclave(period="1ms", budget="100us"),
        "below": enclave(period="10ms", budget="1ms"),
    }
    options = ("-o", lab.output, "--lock", lab.lock, "--format", "json")

    result = ringmaster("drill", write_system(lab.folder, enclaves), *options)

    assert result.returncode == 0, result.stdout + result.stderr
    for scenario in json.loads(result.stdout)["scenarios"]:
        for name, figures in (scenario["enclaves"] | scenario["tasks"]).items():
            assert (figures["jobs"] > 0, figures["misses"]) == (True, 0)
            assert figures["worst_response_ns"] <= figures["bound_ns"]
            assert name != "unruly/sound" or figures["overruns"] == 0
