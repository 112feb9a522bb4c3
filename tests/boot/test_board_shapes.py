"""One board with all that QEMU's own lacks: two clusters of Armv8.2 cores, three ranges of RAM,
RAM and registers above 64GiB, and no UART for the secure OS."""

import re

import pytest

from boot.conftest import Lab
from boot.test_drill import assert_kept_its_promise, drill
from support import changed_board, enclave, meter, write_program, write_system

pytestmark = pytest.mark.campaign

GIB = 1 << 30
PCIE_CONFIGURATION, HOST_BRIDGE = 0x4010000000, 0x00081B36
BRIDGE = {"driver": "bridge", "base": PCIE_CONFIGURATION, "interrupt": 35, "secure": False}
UNUSUAL = {
    "mpidrs": [0, 0x100],
    "gic": {"version": 3, "distributor": 0x08000000, "redistributors": 0x080A0000, "doorbell": 232},
    "gic.redistributor_count": 17,
    "firmware.options": {"QEMU_USE_GIC_DRIVER": "QEMU_GICV3"},
    "memory.extra": [{"base": 2 * GIB, "size": "128MiB"}, {"base": 65 * GIB, "size": "256MiB"}],
    "devices.bridge": BRIDGE | {"registers": [{"offset": 0}]},
    "secure_console": None,
    "smmu": None,
    "qemu.cpu": "cortex-a55",
}
LINUX = {"disable": ["fw-cfg", "virtio", "pcie"], "accept_risk": ["gic"]}
READER = """#include <ringmaster.h>
int main(void)
{
    uint32_t id = 0;

    rm_register_read(rm_device_open("bridge"), 0, &id);
    rm_printf("bridge: id=%u\\n", id);
    for (;;)
        rm_wait_period();
}
"""
SLEEPER = """#include <ringmaster.h>
int main(void)
{
    int uart = rm_device_open("uart1");
    char byte = 0;

    rm_device_write(uart, "type\\n", 5);
    while (rm_wait_event(RM_NEVER) == RM_EVENT_INPUT && rm_device_read(uart, &byte, 1) == 0) {
    }
    return byte;
}
"""
FAULTY = "int main(void) { return *(volatile int *)0x5ec2e7; }\n"
SCRIPT = """
echo "cores $(nproc)"
grep 'System RAM' /proc/iomem
awk '/^Node/ { zone = $4 } /nr_zone_inactive_anon|nr_zone_active_anon/ { used[zone] += $2 }
    END { print "zones: high=" used["Normal"] " low=" used["DMA"] }' /proc/zoneinfo
sleep 1
echo finished
"""


@pytest.fixture(scope="module")
def unusual(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    return Lab(folder, changed_board(folder, "qemu-virt-stage2", UNUSUAL))


@pytest.fixture(scope="module")
def run(unusual):
    def source(name, code):
        return write_program(unusual.folder / name, code)

    uart = {"devices": ["uart1"], "interrupts": ["uart1"], "core": 1}
    bridge = {"devices": ["bridge"], "accept_risk": ["bridge"], "shared_memory": "16KiB"}
    enclaves = {
        "meter": meter(10_000, 1000, core=1),
        "reader": enclave(source("reader", READER), **bridge),
        "sleeper": enclave(source("sleeper", SLEEPER), **uart),
        "faulty": enclave(source("faulty", FAULTY)),
        "spin": enclave(core=0),
    }
    options = {"answer": lambda lines: b"A" if b"type" in lines else None}
    return unusual.boot(enclaves, "finished", after=SCRIPT, linux=LINUX, options=options)


def test_both_clusters_run_linux_and_enclaves_and_take_interrupts(run):
    assert "cores 2" in run.console
    assert "sleeper exited with status 65" in run.console
    run.assert_kept_time("meter", after="cores 2")


def test_linux_has_each_range_and_shares_pages_from_the_highest(run):
    assert re.findall(r"(\S+) : System RAM", run.console) == [
        *("40000000-6fffffff", "80000000-87ffffff", "1040000000-104fffffff")
    ]
    # So the meter's reports have come through pages up there.
    assert run.figures("zones")["high"] > run.figures("zones")["low"] == 0


def test_the_kernel_reaches_a_register_above_64gib(run):
    assert run.figures("bridge") == {"id": HOST_BRIDGE}


def test_the_secure_oss_messages_are_in_linuxs_log_without_a_faults_address(run):
    assert re.search(r"(?m)^\[ *[\d.]+\] \[secure\] Ringmaster starts test$", run.console)
    assert re.search(r"(?m)^\[ *[\d.]+\] \[secure\] spin was held to its budget", run.console)
    assert "ringmaster: faulty was stopped: it faulted" in run.console
    assert "5ec2e7" not in run.console


def test_it_passes_the_drill_whose_results_come_on_linuxs_console(unusual):
    enclaves = {f"on{core}": meter(10_000, 1000, core=core) for core in range(2)}
    description = write_system(unusual.folder, enclaves, board=unusual.board, linux=LINUX)

    assert_kept_its_promise(drill(unusual, description, "--format=json"), enclaves)


def test_another_armv8_2_core_passes_the_drill_behind_a_secure_bus(tmp_path):
    lab = Lab(tmp_path, changed_board(tmp_path, "qemu-virt", {"qemu.cpu": "cortex-a76"}))
    enclaves = {"meter": meter(10_000, 1000)}

    result = drill(lab, write_system(tmp_path, enclaves, board=lab.board), "--format=json")

    assert_kept_its_promise(result, enclaves)
