"""`run --trace`, held against the description, `check`, and enclaves that time themselves."""

import json
import re
import subprocess
from itertools import pairwise

import pytest

from ringmaster.base.host import CROSS
from ringmaster.tools.qemu.machine import QUICK_BOOT
from support import enclave, marked_line, meter, program, ringmaster, write_system
from traces import read_trace

US = 1000
# Period and budget in microseconds. Linux's reserve lies between the two.
METERS = {"high": (5000, 500), "low": (40000, 3000)}
PERIODS = {"high": 5000, "low": 40000, "witness": 400, "mother": 50000, "phoenix": 200_000}
# The kernel's longest way out of a turn, which the job pays for.
LEAVING = 48 * US

# A Linux program that passes through every address of the kernel's code, on each of its stacks.
IMPOSTOR = """
.global _start
_start:
    adr x1, _start
1:  add x1, x1, 4096
    mov sp, x1
    .fill 16384, 4, 0xd503201f  // nop
    tbz x1, 21, 2f
    mov x0, 0
    mov x8, 93  // exit
    svc 0
2:  b 1b
"""
SCRIPT = """#!/bin/sh
/impostor && echo "the impostor has run"
sleep 0.1
echo c >/proc/sysrq-trigger
"""


def describe(folder, board):
    link = [f"{CROSS}gcc", "-static", "-nostdlib", "-Wl,-Ttext=0x0e100000", "-xassembler", "-"]
    subprocess.run([*link, "-o", folder / "impostor"], input=IMPOSTOR, text=True, check=True)
    (folder / "script").write_text(SCRIPT)
    (folder / "script").chmod(0o755)
    witness = {"period": "400us", "budget": "95us", "devices": ["uart1"], "shared_memory": "12KiB"}
    enclaves = {
        "high": meter(*METERS["high"], priority=3, shared_memory=None),
        "low": meter(*METERS["low"], every=2, priority=1),
        "witness": enclave(program("witness"), core=1, **witness),
        "mother": meter(
            50000, 1500, children=["child"], core=1, memory="192KiB", shared_memory=None
        ),
        "child": enclave(parent="mother", period=None, budget="400us"),
        "phoenix": enclave(program("crash"), core=1, period="200ms", on_fault="restart"),
        "riser": enclave(program("riser"), core=1, period="60ms", budget="200us"),
    }
    linux = {
        "reserve": [{"core": 0, "period": "10ms", "budget": "2ms", "priority": 2}],
        "files": {"/impostor": "impostor", "/etc/init.d/z-crash": "script"},
        "kernel_args": list(QUICK_BOOT),
    }
    return write_system(folder, enclaves, board=board, linux=linux)


class Traced:
    """The witness owns uart1, and speaks once Linux has been dead for 0.6 s."""

    def __init__(self, lab, folder):
        system, path = describe(folder, lab.board), folder / "run.pftrace"
        self.lab, self.building = lab, [system, "-o", lab.output, "--lock", lab.lock]
        ending = ["--until", "witness: ", "--timeout", "240s"]
        self.result = ringmaster("run", *self.building, *ending, "--trace", path)
        assert self.result.returncode == 0, self.result.stdout + self.result.stderr
        self.flash = (lab.output / "image/flash.bin").read_bytes()
        self.trace = read_trace(path)
        verdict = json.loads(ringmaster("check", system, "--format", "json").stdout)
        self.bounds = {name: each["response_ns"] for name, each in verdict["enclaves"].items()}

    def figure(self, name, key):
        """From the last line that the crash has left whole."""
        lines = re.findall(rf"^{name}:((?: \w+=\d+){{5}})$", self.result.stdout, re.MULTILINE)
        return int(re.search(rf" {key}=(\d+)", lines[-1])[1])

    def ended_jobs(self, name):
        return [job for job in self.trace.on(f"{name}: jobs") if job.name != "unfinished"]

    def turns_in(self, job, name):
        turns = self.trace.on(self.trace.parents[f"{name}: jobs"], name)
        return [turn for turn in turns if job.start <= turn.start < job.end]


@pytest.fixture(
    scope="module",
    params=["qemu-virt", pytest.param("qemu-virt-gicv2", marks=pytest.mark.campaign)],
)
def run(labs, request, tmp_path_factory):
    return Traced(labs[request.param], tmp_path_factory.mktemp("traced"))


def test_the_image_is_the_one_that_build_makes(run):
    assert ringmaster("build", *run.building).returncode == 0
    assert (run.lab.output / "image/flash.bin").read_bytes() == run.flash


def test_it_outlasts_a_linux_that_poses_as_the_kernel_and_crashes(run):
    crash = re.search(r"(\d+\.\d+)\] Kernel panic", run.result.stdout)
    # Linux's clock starts shortly before it joins the second core.
    joined = run.trace.on("core 1", "[Linux]")[0].start

    assert "the impostor has run" in run.result.stdout
    assert run.trace.end > joined + (float(crash[1]) + 0.3) * 1e9


@pytest.mark.parametrize(
    ("core", "names"),
    [
        (0, {"high", "low"}),
        (1, {"witness", "mother", "child", "phoenix", "riser", "[idle]"}),
    ],
)
def test_every_moment_of_a_core_is_someones(run, core, names):
    turns = run.trace.on(f"core {core}")

    assert {turn.name for turn in turns} == {"[kernel]", "[Linux]", *names}
    assert all(first.end == second.start for first, second in pairwise(turns))
    assert turns[-1].end == run.trace.end


def test_the_second_core_is_idle_only_until_linux_joins_it(run):
    last_idle = run.trace.on("core 1", "[idle]")[-1]

    assert run.trace.on("core 0", "[Linux]")[0].end < last_idle.end
    assert last_idle.end <= run.trace.on("core 1", "[Linux]")[0].start


@pytest.mark.parametrize("name", PERIODS)
def test_no_period_lacks_its_release_or_its_job(run, name):
    releases = run.trace.times(f"{name}: events", "release")

    assert {second - first for first, second in pairwise(releases)} == {PERIODS[name] * US}
    assert releases[0] == run.trace.on(run.trace.parents[f"{name}: jobs"])[0].start
    assert releases[-1] > run.trace.end - 1.1 * PERIODS[name] * US or name == "witness"
    assert [job.start for job in run.trace.on(f"{name}: jobs")] == releases


@pytest.mark.parametrize("name", [*PERIODS, "child"])
def test_each_response_stands_beside_the_bound_from_check(run, name):
    jobs, bound = run.ended_jobs(name), run.bounds["mother" if name == "child" else name]

    assert run.trace.points[f"{name}: bound"] == [(0, bound)]
    assert run.trace.points[f"{name}: response"] == [(j.end, j.end - j.start) for j in jobs]
    assert jobs
    for job in jobs:
        assert job.end - job.start == job.details["response_ns"] <= job.details["bound_ns"] == bound


@pytest.mark.parametrize(("name", "budget"), [("high", 500), ("low", 3000), ("child", 400)])
def test_a_spinners_turns_add_up_to_its_budget(run, name, budget):
    jobs = run.ended_jobs(name)[1:]  # a meter yields its first

    assert {job.name for job in jobs} == {"overrun"}
    assert run.trace.times(f"{name}: events", "budget overrun")[-len(jobs) :] == [
        job.end for job in jobs
    ]
    for job in jobs[::10]:
        ran = sum(turn.end - turn.start for turn in run.turns_in(job, name))
        assert budget * US <= ran == job.details["ran_ns"] <= budget * US + LEAVING


def test_a_lower_priority_waits_for_linuxs_reserve_and_is_preempted(run):
    job = run.ended_jobs("low")[5]
    first, second = run.turns_in(job, "low")

    assert first.start - job.start >= (500 + 2000) * US
    assert second.start - first.end >= 500 * US
    assert {job.name for job in run.ended_jobs("Linux's reserve")} == {"job"}


def test_a_child_is_released_with_its_parent(run):
    mothers, childs = (run.trace.times(f"{n}: events", "release") for n in ("mother", "child"))

    assert childs == mothers[1:]


def test_a_meter_finds_by_the_counter_what_the_trace_shows(run):
    jobs = run.ended_jobs("low")[1 : 1 + run.figure("low", "periods")]
    traced = max(job.details["response_ns"] for job in jobs)

    assert 0 <= traced - run.figure("low", "response") <= LEAVING


def test_the_kernels_account_agrees(run):
    worst = max(job.details["response_ns"] for job in run.ended_jobs("witness")[:-1])

    assert worst == run.figure("witness", "response")


def test_start_up_is_no_overrun_here_or_in_the_kernel(run):
    names = [job.name for job in run.ended_jobs("riser")]
    (ending,) = run.trace.on("riser: events", "exit")
    overruns = sum(len(run.trace.on(f"{name}: jobs", "overrun")) for name in run.bounds)

    assert names == ["start-up"] * 3 + ["job"] + ["overrun"] * 2 + ["job"]
    assert len(run.trace.on("riser: events", "budget overrun")) == ending.details["status"] == 2
    assert f"(overruns: {overruns}, " in run.result.stderr


def test_faults_restarts_and_exits_are_marked(run):
    faults = run.trace.on("phoenix: events", "fault")
    ends = [job.end for job in run.ended_jobs("phoenix")]

    assert (
        [fault.start for fault in faults] == run.trace.times("phoenix: events", "restart") == ends
    )
    assert {fault.details["at"] for fault in faults} == {f"{marked_line('crash', 'own')}, in main"}
    assert [event.details for event in run.trace.on("riser: events", "exit")] == [{"status": 2}]
    assert f"misses: 0, over the bound: 0, faults: {len(faults)})" in run.result.stderr
