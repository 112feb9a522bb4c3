"""The i.MX 8M Plus's SD card: how it is laid out, and how it boots in QEMU's model."""

import dataclasses
import json
import re
import shutil
import struct
import subprocess

import pytest

from boot.conftest import Lab
from ringmaster import compiler
from ringmaster.backends.quick_image.image import build_image
from ringmaster.boot_flows.u_boot import FIRMWARE_OFFSET, PARTITION_OFFSET
from ringmaster.compiler import make_plan
from ringmaster.tools.qemu.machine import boot
from support import IMX_LINUX, enclave, meter, write_program, write_system

pytestmark = pytest.mark.campaign

HIDDEN = {
    "secure": 0xB0000000,
    "firmware": 0x970000,
    "uart4": 0x30A60098,
    "reset": 0x30390008,
    "sd-card": 0x30B500FC,
    "counter": 0x306C0000,
}
UART4_CLOCK = 0x3038B080
SCRIPT = f"""
try() {{
    for core in 1 2 4 8; do
        taskset $core devmem "$1" 32 >/dev/null 2>&1
        printf ' %s' $?
    done
}}
echo "cores $(nproc) of $(cat /proc/device-tree/model)"
{"".join(f'echo "{name}:$(try {address})"; ' for name, address in HIDDEN.items())}
devmem {UART4_CLOCK} 32 0
echo "clock $(devmem {UART4_CLOCK})"
grep 'System RAM' /proc/iomem
sleep 0.3
echo finished
"""
ECHO = """#include <ringmaster.h>
int main(void)
{
    int uart = rm_device_open("uart4");
    char reply[] = "heard ?\\n";

    rm_device_write(uart, "type\\n", 5);
    while (rm_device_read(uart, reply + 6, 1) == 0)
        rm_wait_event(RM_NEVER);
    return rm_device_write(uart, reply, sizeof reply - 1);
}
"""


@pytest.fixture(scope="module")
def evk(tmp_path_factory):
    return Lab(tmp_path_factory.mktemp("lab"), "imx8mp-evk")


@pytest.fixture(scope="module")
def run(evk):
    echo = write_program(evk.folder / "echo", ECHO)
    enclaves = {
        "meter": meter(10_000, 1000, core=3),
        "echo": enclave(echo, devices=["uart4"], interrupts=["uart4"], core=2),
    }
    linux = IMX_LINUX | {"kernel_args": ["iomem=relaxed"]}
    options = {"answer": lambda lines: b"x" if b"type" in lines else None}
    return evk.boot(enclaves, "finished", after=SCRIPT, linux=linux, options=options)


@pytest.mark.headline
def test_u_boot_starts_linux_on_four_cores_with_the_stock_tree_and_all_the_ram(run):
    assert re.search(
        r"(?s)BL31.*U-Boot 20.*Starting kernel.*cores 4 of NXP i.MX8MPlus", run.console
    )
    ranges = re.findall(r"(\w+)-(\w+) : System RAM", run.console)
    # Less the secure world's, and the DSP's buffers.
    assert sum(int(b, 16) + 1 - int(a, 16) for a, b in ranges) == ((6144 - 256) << 20) - 0x110000
    run.assert_kept_time("meter", after="cores 4")


@pytest.mark.headline
def test_no_core_of_linuxs_reaches_what_is_hidden_or_sets_a_clock(run):
    for name in HIDDEN:
        assert f"{name}: 135 135 135 135" in run.console
    assert "clock 0x10000000" in run.console


def test_an_enclave_talks_on_its_uart(run):
    assert "heard x" in run.console


def built(evk, enclaves):
    description = write_system(evk.folder, enclaves, board=evk.board, linux=IMX_LINUX)
    plan = make_plan(compiler.check(description))
    return plan, build_image(plan, evk.output, evk.lock)


def test_the_enclaves_start_though_the_card_has_lost_linux(evk, tmp_path):
    plan, image = built(evk, {"spin": enclave(core=3)})
    card, console = shutil.copy(image.card, tmp_path), []
    subprocess.run(["mdel", "-i", f"{card}@@{PARTITION_OFFSET}", "::Image"], check=True)

    image = dataclasses.replace(image, card=tmp_path / image.card.name)

    assert boot(plan.board, image, console.append, "[secure] spin was held to its budget", 240)
    assert b"Linux cannot be started" in b"".join(console)


def test_a_damaged_secure_os_is_reported(evk, tmp_path):
    plan, image = built(evk, {"spin": enclave(core=3)})
    card = tmp_path / image.card.name
    card.write_bytes(image.card.read_bytes().replace(b"Ringmaster starts", b"Ringmaster stalls"))

    image = dataclasses.replace(image, card=card)

    assert boot(plan.board, image, lambda _: None, "The secure OS is damaged", 120)


def test_only_a_card_with_ddr_firmware_has_the_plain_name_and_spl_finds_it(
    evk, tmp_path, monkeypatch
):
    plan, image = built(evk, {"spin": enclave()})
    assert image.card.name == "sdcard-no-ddr.img"
    for number, name in enumerate(plan.boot.u_boot.ddr_firmware):
        (tmp_path / name).write_bytes(b"DDR file %d" % number)
    monkeypatch.setenv("RINGMASTER_DDR_FIRMWARE", str(tmp_path))

    _, image = built(evk, {"spin": enclave()})

    firmware = image.flash.read_bytes()
    assert sorted(path.name for path in image.card.parent.glob("sdcard*")) == ["sdcard.img"]
    assert image.card.read_bytes()[FIRMWARE_OFFSET:].startswith(firmware)
    # The boot ROM's header, with where SPL starts.
    assert struct.unpack_from("<4sI", firmware) == (b"\xd1\x00\x20\x41", 0x920000)
    first, *others = (firmware.index(b"DDR file %d" % number) for number in range(4))
    assert [each - first for each in others] == [32 << 10, 48 << 10, 80 << 10]
    bill = json.loads((image.card.parent / "sbom.cdx.json").read_text())
    needs = {each["ref"]: each["dependsOn"] for each in bill["dependencies"]}
    assert needs["part:u-boot/spl"] == ["u-boot"]
