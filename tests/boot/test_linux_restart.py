"""A fresh Linux, while the enclaves run on."""

import json
import os
import re
import shutil

import pytest

import tutorial
from ringmaster import compiler
from ringmaster.compiler import make_plan
from ringmaster.tools.drill.judge import judge
from ringmaster.tools.drill.measure import measure
from ringmaster.tools.drill.scenarios import chosen
from ringmaster.tools.drill.script import write_script
from studies.drone import Study
from support import EXAMPLES, TOOLS, meter, ringmaster, talker

pytestmark = pytest.mark.campaign

PUMP = EXAMPLES / "systems/pump.yaml"
LINUX = {"disable": ["fw-cfg", "virtio"], "on_failure": "restart", "watchdog": "500ms"}
LIFE = "life=$(sed -n 's/^linux - restarts=\\([0-9]*\\).*/\\1/p' /proc/ringmaster)"
SCRIPT = rf"""
{LIFE}
until [ -s /tmp/written ]; do sleep 0.05; done
sleep 0.2
echo "life $life has $(cat /tmp/written), and $(ls /altered 2>/dev/null || echo nothing else)"
touch /altered
rm /usr/bin/ringmaster-proxy
case $life in
0) echo c >/proc/sysrq-trigger ;;
1) reboot -f ;;
2) # Linux's last core goes on running its threads.
    taskset -p 1 "$(grep -l ringmaster-beat /proc/[0-9]*/comm | cut -d/ -f3)"; sleep 0.2
    poweroff -f ;;
3) ;;
*) # A meter hands its text to a new proxy only when it next prints, which is every 0.4 s.
    sleep 1; echo finished ;;
esac
"""
KERNEL, EDU_BUFFER = 0x60000000, 0x40000
# The card writes 100 ms later, which is after the kernel's first page has been put back.
AIM = rf"""
{LIFE}
[ "$life" = 0 ] || {{ echo "life $life is up"; exit; }}
card=$(dirname "$(grep -l 0x11e8 /sys/bus/pci/devices/*/device)")
echo 1 >"$card/enable"
printf '\006' | dd of="$card/config" bs=1 seek=4 conv=notrunc 2>/dev/null
base=$(head -c 18 "$card/resource")
devmem $((base + 0x80)) 64 {EDU_BUFFER}
devmem $((base + 0x88)) 64 {KERNEL}
devmem $((base + 0x90)) 64 64
devmem $((base + 0x98)) 64 3
echo b >/proc/sysrq-trigger
"""


@pytest.fixture(scope="module")
def run(stage2_lab):
    own = {"shared_memory": "24KiB", "period": "2ms", "budget": "200us", "core": 1}
    enclaves = {
        "steadfast": talker(
            "steadfast", args=[3], may=["restart-linux"], proxy={"write": ["/tmp"]}, **own
        ),
        "first": meter(2000, 150, every=200),
        "second": meter(2000, 150, every=200, core=1),
    }
    return stage2_lab.boot(enclaves, "finished", after=SCRIPT, linux=LINUX)


def test_a_panic_a_reboot_a_silence_and_a_request_each_bring_a_fresh_linux(run):
    lives = re.findall(r"life (\d) has /tmp/written, and nothing else", run.console)
    causes = re.findall(r"restart \d of Linux, after a (\w+)", run.console)

    assert lives == list("01234")
    assert causes == ["panic", "panic", "silence", "panic"]


def test_shared_memory_keeps_its_contents_and_serves_each_linux(run):
    for life in range(1, 5):
        figures = run.figures(f"life{life}")
        assert (figures["torn"], figures["wrote"]) == (0, 12)
        assert figures["down"] > 100


def test_no_printed_line_is_lost(run):
    numbers = [int(number) for number in re.findall(r"line (\d+)\n", run.console)]

    assert len(numbers) > 50
    assert sorted(set(numbers)) == list(range(numbers[-1] + 1))


@pytest.mark.parametrize("name", ["first", "second"])
def test_the_enclaves_keep_time(run, name):
    run.assert_kept_time(name, after="restart 4 of Linux")


@pytest.mark.parametrize(
    ("is_stopped", "life"), [pytest.param(True, 1, marks=pytest.mark.headline), (False, 2)]
)
def test_a_card_cannot_write_over_the_fresh_linux(stage2_lab, break_kernel, is_stopped, life):
    """If it can, that Linux never boots, and `boot_timeout` brings another."""
    if not is_stopped:
        break_kernel("secure-os/features/restart.c", "mmio_write(card + COMMAND, 0);", "")
    linux = LINUX | {"boot_timeout": "8s", "kernel_args": ["iomem=relaxed"]}
    options = {"cards": ["edu,dma_mask=0xffffffffff"]}
    run = stage2_lab.boot({}, " is up\n", after=AIM, linux=linux, options=options)

    assert f"life {life} is up" in run.console


def test_the_pump_passes_five_restarts_and_a_hang_of_each_watched_enclave(stage2_lab):
    places = "-o", stage2_lab.output, "--lock", stage2_lab.lock
    scenarios = "--scenario=restarts", "--scenario=hang"
    result = ringmaster("drill", PUMP, *places, *scenarios, "--strict", "--format=json")
    assert result.returncode == 0, result.stdout + result.stderr
    _, restarts, hang = json.loads(result.stdout)["scenarios"]

    assert (restarts["attacks"], restarts["granted"]) == (5, 0)
    assert restarts["enclaves"]["dosing"]["jobs"] > 5000
    for name, timeout in (("dosing", 3_000_000), ("supervisor", 50_000_000)):
        assert (
            timeout <= hang["hangs"][name]["worst_response_ns"] <= hang["hangs"][name]["bound_ns"]
        )


@pytest.mark.parametrize(
    ("file", "right", "wrong", "scenario", "failure"),
    [
        (
            "restart.c",
            "else if (shared->committed)",
            "else if (shared->committed > 1)",
            "restarts",
            "an enclave's hold on a page of the last Linux",
        ),
        (
            "supervision.c",
            "now + own->watchdogs[index]",
            "now + 2 * own->watchdogs[index]",
            "hang",
            "`hang of dosing` took 6",
        ),
    ],
)
def test_the_drill_finds_a_page_that_is_kept_and_a_late_stop(
    stage2_lab, break_kernel, file, right, wrong, scenario, failure
):
    break_kernel(f"secure-os/features/{file}", right, wrong)
    plan = make_plan(compiler.check(PUMP, "base"))
    script = write_script(plan, chosen(plan, [scenario]), None)
    drilled = judge(plan, script, measure(plan, script, stage2_lab.output, stage2_lab.lock))

    assert any(failure in each for each in drilled.outcomes[1].failures), drilled.outcomes[1]


def test_the_tutorials_second_part(tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    environment = os.environ | {"PATH": f"{TOOLS}:{os.environ['PATH']}"}

    tutorial.follow(tmp_path / "examples/systems", "tutorial-pump.md", env=environment)


def test_linux_crashes_in_flight_and_the_ground_stations_link_resumes(lab):
    flight = Study(lab.folder / "drone", lab.output).recovered()
    vehicle, moments = flight.vehicle, flight.attacks

    assert list(moments) == ["Linux crashes", "Linux is back", "the link resumes"]
    assert moments["Linux crashes"] < vehicle.obstacles[0].appeared_at < moments["Linux is back"]
    assert (vehicle.fate, flight.has_arrived) == (None, True)
    assert all(vehicle.clearance(obstacle) > 1 for obstacle in vehicle.obstacles)
    assert "objectives 3" in flight.ground.reports
