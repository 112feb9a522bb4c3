"""Pthreads, and tasks that use the libraries."""

import math
import re

import pytest

from support import enclave, program

PARTS = re.findall(r"RUN\((\w+)\);", (program("posix/threads") / "main.c").read_text())
AFTER = r"""
endings='^main has ended\|^creation:\|^chatter:\|^slow_start:'
for i in $(seq 100); do
    [ "$(cat /tmp/*.out | grep -c "$endings")" -eq 4 ] || sleep 0.1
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
        "fast": {"period": "4ms", "budget": "600us"},
        "slow": {"period": "20ms", "budget": "600us"},
    }
    with_tasks = {"period": "2ms", "budget": "auto", "tasks": tasks}
    enclaves = {
        "threads": writing_to_a_file(
            "posix/threads", **posix, threads=4, core=1, period="4ms", budget="2ms"
        ),
        "tasks": writing_to_a_file("posix/tasks", **posix, **with_tasks, threads=1),
        "chatter": writing_to_a_file("chatter", memory="128KiB", **with_tasks),
        "slow_start": writing_to_a_file(
            "posix/slow_start", **posix, core=1, period="10ms", budget="200us"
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
    assert run.console.count("main waited for Linux\n") == 1


def test_tasks_print_and_do_io_beside_a_busy_main(run):
    figures = run.figures("chatter")

    for task in ("fast", "slow"):
        assert re.findall(rf"{task} line (\d+)\n", run.console) == list(map(str, range(100)))
    assert (figures["wrong"], figures["completed"] > 100, figures["writes"] > 10) == (0, True, True)


def test_start_up_is_not_an_overrun(run):
    assert run.figures("slow_start") == {"at_first": 0, "later": 1}
