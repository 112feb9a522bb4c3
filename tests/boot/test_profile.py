"""`ringmaster profile` finds what programs use, and its proposals hold."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from ringmaster import compiler
from ringmaster.backends.quick_image.image import Image
from ringmaster.backends.quick_image.inputs import obtain_inputs
from ringmaster.base.host import cache_folder, supervised
from ringmaster.tools.qemu.machine import QUICK_BOOT, boot
from support import COMMAND, enclave, program, ringmaster, talker, write_system

pytestmark = [pytest.mark.campaign, pytest.mark.headline]

KIB = 1024
# Its longest job takes three budgets, which its watchdog would not wait for.
HUNGRY = talker("hungry", memory="256KiB", shared_memory="64KiB", watchdog="15ms")
TASKS = {"deep": {"period": "20ms", "budget": "1ms"}}
ENCLAVES = {
    "hungry": HUNGRY,
    "crew": enclave(program("hungry"), args=["tasks"], tasks=TASKS, budget="2ms", core=1),
    "spin": enclave(core=1),
}


def run(lab, command, enclaves, *options):
    places = "-o", lab.output, "--lock", lab.lock
    result = ringmaster(
        command, write_system(lab.folder, enclaves), *places, "--format=json", *options
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return json.loads(result.stdout)


@pytest.fixture(scope="module")
def profile(lab):
    return run(lab, "profile", ENCLAVES, "--duration=300ms")


def test_a_job_is_followed_past_its_budget(profile):
    hungry = profile["enclaves"]["hungry"]

    assert 2_500_000 < hungry["longest_run_ns"] < 2_550_000
    assert hungry["start_up_ns"] > 300_000
    assert (hungry["granted"]["budget_ns"], hungry["proposed"]["budget_ns"]) == (
        1_000_000,
        3_200_000,
    )


def test_the_marks_are_those_of_the_program(profile):
    hungry = profile["enclaves"]["hungry"]

    assert 40_000 < hungry["stack_bytes"] < 41_000
    assert (hungry["heap_bytes"], hungry["shared_bytes"]) == (80 * KIB, 20 * KIB)


def test_a_task_has_its_own_figures(profile):
    task = profile["tasks"]["crew/deep"]

    assert 120_000 < task["longest_run_ns"] < 150_000
    assert 6000 < task["stack_bytes"] < 6500
    assert profile["enclaves"]["crew"]["proposed"]["budget_ns"] is None


def test_it_proposes_no_budget_that_it_has_not_seen_and_says_what_it_is(profile):
    assert profile["enclaves"]["spin"]["proposed"]["budget_ns"] is None
    assert "not a WCET" in profile["notes"][0]
    assert any("`spin` finished no job" in note for note in profile["notes"])


def test_the_report_shows_it_and_knows_when_it_is_stale(profile, tmp_path):
    (tmp_path / "p.json").write_text(json.dumps(profile))
    pages = []
    for enclaves in (ENCLAVES, ENCLAVES | {"spin": enclave(core=1, budget="2ms")}):
        description = write_system(tmp_path, enclaves)
        pages.append(
            ringmaster("report", description, "--profile", tmp_path / "p.json", "-o", "-").stdout
        )

    assert all("3.2ms" in page and "not a WCET" in page for page in pages)
    assert ["an earlier form" in page for page in pages] == [False, True]


def test_the_proposals_pass_a_strict_drill(profile, lab):
    proposed = profile["enclaves"]["hungry"]["proposed"]
    keys = {key: proposed[f"{key}_bytes"] for key in ("stack", "memory", "shared_memory")}
    hungry = HUNGRY | keys | {"budget": f"{proposed['budget_ns']}ns"}

    assert keys["memory"] < 200 * KIB
    assert run(lab, "drill", {"hungry": hungry}, "--scenario=idle", "--strict")["ok"]


def test_a_board_is_profiled_through_its_serial_port(lab, profile):
    """QEMU is the board, and its secure console is the far end of a pseudo-terminal."""
    description = write_system(lab.folder, ENCLAVES)
    board = compiler.make_plan(compiler.check(description)).board
    line, port = os.openpty()
    command = [*COMMAND, "profile", description, "-o", lab.output, "--lock", lab.lock]
    command += ["--format=json", "--duration=300ms", "--serial", os.ttyname(port), "--timeout=200s"]

    with supervised(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as child:
        asked = next(filter(None, (re.match("load (.*), and start", e) for e in child.stderr)))
        files = [Path(asked[1], name) for name in ("flash.bin", "Image", "initramfs.cpio")]
        image = Image(*files, obtain_inputs(cache_folder(), lab.lock), lab.output, QUICK_BOOT)
        until, send = "the secure OS has halted", lambda text: os.write(line, text) and None
        assert boot(board, image, lambda _: None, until, 200, answer=send)
        wired = json.loads(child.communicate()[0])["enclaves"]["hungry"]

    direct = profile["enclaves"]["hungry"]
    assert wired["longest_run_ns"] == pytest.approx(direct["longest_run_ns"], rel=0.02)
    assert wired["proposed"] == direct["proposed"]
