"""Stage-2 tables keep Linux from enclaves that lie in ordinary RAM, and from their devices."""

import json
import re

import pytest

from support import EXAMPLES, enclave, meter, ringmaster, talker, write_program

CROWD = 30
SECURE_RAM, LAST_WORD = 0x70000000, 0x7FFFFFFC
GPIO0, VIRTIO, RTC = 0x09030000, 0x0A000000, 0x09010000
HIDDEN = [SECURE_RAM, LAST_WORD, GPIO0 + 0x3FC, VIRTIO]
LINUX = {"disable": ["fw-cfg", "virtio", "pcie"], "may": ["unplug"]}
LINUX["kernel_args"] = ["iomem=relaxed"]

# Each fills and checks 1MiB, which two of them couldn't if their pages were the same.
FILLER = """#include <ringmaster.h>
static volatile uint64_t words[1 << 17];
int main(void)
{
    uint64_t mark = rm_now_ns();

    for (size_t i = 0; i < 1 << 17; i += 512)
        words[i] = mark;
    rm_wait_period();
    for (size_t i = 0; i < 1 << 17; i += 512)
        if (words[i] != mark)
            return 1;
    return 0;
}
"""
SCRIPT = rf"""
try() {{
    for address in {" ".join(map(str, [*HIDDEN, RTC]))}; do
        taskset "$2" devmem "$address" 32 >/dev/null 2>&1
        reading=$?
        taskset "$2" devmem "$address" 32 0 >/dev/null 2>&1
        echo "$1 $address: read=$reading write=$?"
    done
}}
try first 1
try second 2
echo 0 >/sys/devices/system/cpu/cpu1/online
echo 1 >/sys/devices/system/cpu/cpu1/online
try rejoined 2
cd /proc/device-tree
for node in pl061@9030000 pl031@9010000 virtio_mmio@a003e00 pcie@10000000 fw-cfg@9020000; do
    echo "$node is $(cat "$node/status" 2>/dev/null)"
done
echo "reserved $(hexdump -ve '1/1 "%02x"' reserved-memory/ringmaster/reg)"
grep 'System RAM' /proc/iomem
sleep 0.5
echo finished
"""


@pytest.fixture(scope="module")
def run(stage2_lab):
    filler = write_program(stage2_lab.folder / "filler", FILLER)
    crowd = {"period": "50ms", "budget": "200us", "memory": "1088KiB"}
    enclaves = {f"e{n}": enclave(filler, core=n % 2, **crowd) for n in range(CROWD)}
    enclaves["blinker"] = talker("blinker", period="20ms", devices=["gpio0"])
    enclaves["meter"] = meter(10_000, 1000, core=1)
    return stage2_lab.boot(enclaves, after=SCRIPT, until="finished", linux=LINUX)


def test_32_enclaves_run_in_twice_the_secure_ram_of_the_bus(run):
    ended = re.findall(r"\[secure\] (e\d+) exited with status 0", run.console)

    assert len(set(ended)) == CROWD == len(run.bounds) - 2
    run.assert_kept_time("meter", after="System RAM")


@pytest.mark.parametrize("core", ["first", "second", "rejoined"])
def test_linux_gets_a_bus_error_on_every_core(run, core):
    killed_by_sigbus = {"read": 135, "write": 135}

    assert [run.figures(f"{core} {each}") for each in HIDDEN] == [killed_by_sigbus] * len(HIDDEN)
    assert run.figures(f"{core} {RTC}") == {"read": 0, "write": 0}


def test_an_enclave_owns_a_device_that_the_bus_leaves_open(run):
    assert run.console.rindex("blinker: ") > run.console.rindex("rejoined")
    assert run.figures("blinker")["disturbed"] == 0


def test_linuxs_tree_loses_the_same_devices_and_reserves_the_same_memory(run):
    statuses = dict(re.findall(r"(\S+)@\w+ is (\w*)", run.console))

    assert statuses == {"pl031": ""} | dict.fromkeys(
        ("pl061", "virtio_mmio", "pcie", "fw-cfg"), "disabled"
    )
    assert f"reserved {SECURE_RAM:016x}{256 << 20:016x}" in run.console
    assert re.findall(r"(\S+) : System RAM", run.console) == ["40000000-6fffffff"]


@pytest.mark.campaign
def test_the_programs_must_fit_where_the_port_loads_them(stage2_lab, tmp_path):
    source = "const char blob[16 << 20] = {1};\nint main(int n) { return blob[n]; }\n"
    write_program(tmp_path / "big", source.replace("int n)", "int n, char **v)"))
    changes = {"source": "big", "memory": "20MiB"}
    description = tmp_path / "system.yaml"
    base = str(EXAMPLES / "systems/stage2.yaml")
    description.write_text(json.dumps({"include": [base], "enclaves": {"spin": changes}}))

    result = ringmaster("build", description, "-o", stage2_lab.output, "--lock", stage2_lab.lock)

    assert (result.returncode, "exceed the board's firmware.staging" in result.stderr) == (1, True)
