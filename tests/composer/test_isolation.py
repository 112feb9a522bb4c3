"""What Linux may reach on a `stage2` board, and what a description must decide."""

import json
import random
import re

import pytest
import yaml

from page_tables import translated
from ringmaster import compiler
from ringmaster.analysis.memory import _stage2_bytes
from ringmaster.analysis.reach import linux_reach
from ringmaster.base.limits import PAGE
from ringmaster.compiler import make_plan
from support import ROOT, enclave, ringmaster, write_system

PI, VIRT = "raspberrypi4", "qemu-virt-stage2"
TEXTS = {name: (ROOT / f"boards/{name}.yaml").read_text() for name in (PI, VIRT, "qemu-virt")}
CONTROLLERS = {name: list(yaml.safe_load(TEXTS[name])["controllers"]) for name in (PI, VIRT)}


@pytest.fixture
def judged(tmp_path):
    def run(board=PI, *changes, disable=(), accept=None, more=None, **devices):
        """By default, whatever is not disabled is accepted."""
        rest = [name for name in CONTROLLERS.get(board, ()) if name not in disable]
        linux = {"disable": list(disable), "accept_risk": rest if accept is None else accept}
        text = TEXTS[board].replace("overheads_estimated: true", "")
        for right, wrong in changes:
            assert right in text
            text = text.replace(right, wrong)
        (tmp_path / "b.yaml").write_text(text)
        enclaves = {name: enclave(devices=own) for name, own in devices.items()}
        settings = {"board": "b.yaml", "linux": linux} | (more or {})
        return compiler.check(write_system(tmp_path, enclaves, **settings))

    return run


def names(verdict):
    return [each.rule for each in verdict.diagnostics]


def test_check_names_every_bus_master_and_control_that_is_left(tmp_path):
    linux = {"disable": ["dma", "clocks"], "accept_risk": ["mailbox", "pins"]}
    path = write_system(tmp_path, {"a": enclave()}, board=PI, linux=linux)

    result = ringmaster("check", path, "--format", "json")

    found = {each["rule"]: each for each in json.loads(result.stdout)["diagnostics"]}
    assert result.returncode == 1
    assert list(found["dma-unconfined"]["controllers"]) == [
        *(
            "gpu-firmware",
            "sd-card",
            "wifi",
            "ethernet",
            "pcie",
            "usb-c",
            "camera",
            "display",
            "v3d",
        )
    ]
    assert found["control-unconfined"]["controllers"] == {
        "watchdog": ["voltage", "reset"],
        "pmic": ["voltage", "reset"],
        "avs": ["voltage"],
    }
    assert found["overheads-estimated"]["severity"] == "warning"


@pytest.mark.parametrize("board", [PI, VIRT])
def test_following_the_advice_is_enough(judged, board):
    advice = {"disable": [], "accept_risk": []}
    for fault in judged(board, accept=[]).diagnostics:
        for text in (part for part in fault.help.split("`") if ": [" in part):
            ((key, listed),) = yaml.safe_load(text).items()
            advice[key] += listed

    assert advice["disable"]
    assert not judged(board, disable=advice["disable"], accept=advice["accept_risk"]).diagnostics


def test_dma_that_cannot_reach_anything_secure_needs_no_decision(judged):
    def limited(size):
        window = f"about: the virtio-mmio slots\n    reaches: [{{base: 0x40000000, size: {size}}}]"
        changed = ("about: the virtio-mmio slots", window)
        return names(judged(VIRT, changed, disable=["fw-cfg", "pcie"], accept=[]))

    assert (limited("768MiB"), limited("769MiB")) == ([], ["dma-unconfined"])


def test_owning_the_gpio_block_takes_the_pins_from_linux(judged):
    rest = [name for name in CONTROLLERS[PI] if name != "pins"]

    assert names(judged(accept=rest)) == ["control-unconfined"]
    assert names(judged(accept=rest, a=["gpio"])) == []


def test_a_gicv3_is_a_bus_master_too(judged):
    gic = [
        ("version: 2", "version: 3"),
        ("cpu_interface: 0x08010000", "redistributors: 0x080a0000"),
    ]
    gic.append(("QEMU_GICV2", "QEMU_GICV3"))

    assert names(judged(VIRT, *gic)) == ["dma-unconfined"]
    assert names(judged(VIRT, *gic, accept=[*CONTROLLERS[VIRT], "gic"])) == []


def test_with_bus_security_a_risk_can_only_be_accepted(judged):
    regulator = "controllers:\n  pmic: {about: the supply, controls: [voltage], registers: [%s]}\n"
    change = ("firmware:\n", regulator % "{base: 0xa000000, size: 4KiB}" + "firmware:\n")

    assert names(judged("qemu-virt", change)) == ["control-unconfined"]
    assert names(judged("qemu-virt", change, disable=["pmic"])) == ["cannot-disable"]
    assert names(judged("qemu-virt", change, accept=["pmic"])) == []


@pytest.mark.parametrize(
    ("changes", "settings", "rule"),
    [
        ([], {"disable": ["gpu-firmware"]}, "cannot-disable"),
        ([], {"disable": ["dma"], "accept": CONTROLLERS[PI]}, "keys-conflict"),
        ([], {"disable": ["etherent"], "accept": []}, "unknown-controller"),
        ([], {"a": ["uart1"]}, "device-not-secure"),
        ([], {"a": ["uart2"], "b": ["uart5"]}, "page-owned-twice"),
        ([], {"a": ["i2c1"], "b": ["i2c6"]}, "interrupt-owned-twice"),
        ([], {"a": ["uart4"], "b": ["spi0"]}, "pin-owned-twice"),
        ([], {"a": ["spi5"]}, "pin-owned-twice"),
        ([], {"a": ["i2c3"]}, "pin-owned-twice"),
        ([], {"more": {"signed": True}}, "cannot-sign"),
        ([("interrupt: 125", "interrupt: 149")], {"a": ["i2c1"]}, "needed-by-linux"),
        ([("0xfe20c000", "0xfe215000")], {"disable": ["pwm"]}, "needed-by-linux"),
        ([("0xfe20c000", "0x100000")], {}, "ranges-overlap"),
        ([("0xfe20c000", "0xff841000")], {}, "ranges-overlap"),
        ([("0xfe20c000, size: 4KiB", "0xfe20c000, size: 0B")], {}, "out-of-range"),
        ([("0x80000, size: 65024KiB", "0x100000, size: 63MiB")], {}, "out-of-range"),
        ([("size: 512KiB", "size: 32KiB"), ("0x80000, size", "0x8000, size")], {}, "out-of-range"),
        ([("884MiB", "1984MiB")], {}, "ranges-overlap"),
        ([("gpu_mem: 76", "gpu_mem: 256")], {}, "ranges-overlap"),
        ([("gpu_mem: 76", "gpu_mem: 76M")], {}, "out-of-range"),
        ([("gpu_mem: 76", "arm_peri_high: 1")], {}, "option-reserved"),
        ([("start4.elf", "start.elf")], {}, "missing-key"),
        ([("platform: rpi4", "platform: rpi5")], {}, "keys-conflict"),
        ([("[12, 13], pin_function: a4", "[12, 13], pin_function: alt4")], {}, "bad-name"),
        ([("  sd_card:", "  flash_size: 1MiB\n  sd_card:")], {}, "keys-conflict"),
        ([("4KiB, pins: [2, 3]", "4KiB, pins: [2, 3], bit_rate: 100")], {}, "out-of-range"),
    ],
)
def test_one_slip_on_the_pi_is_one_fault(judged, changes, settings, rule):
    assert names(judged(PI, *changes, **settings)) == [rule]


@pytest.mark.parametrize(
    "change",
    [
        ("  staging: {base: 0x0e100000, size: 15MiB}\n", ""),
        ("0x70000000, size: 256MiB", "0x04000000, size: 15MiB"),
    ],
)
def test_an_emulated_stage2_board_must_be_qemus(judged, change):
    assert names(judged(VIRT, change)) == ["board-differs"]


def test_linux_loses_the_neighbours_of_an_owned_device(judged):
    def kept(**devices):
        verdict = judged(**devices)
        assert not verdict.diagnostics
        return " ".join(linux_reach(verdict.analysis).devices)

    assert kept() == "uart1 gpio spi0 spi3 spi4 spi5 spi6 i2c0 i2c1 i2c3 i2c4 i2c5 i2c6"
    assert kept(a=["spi6", "uart5"], b=["i2c1"]) == "uart1 gpio"


@pytest.mark.parametrize("seed", range(12))
def test_the_tables_map_what_is_left_to_linux_and_nothing_else(judged, seed):
    chance, name = random.Random(seed), (PI, VIRT)[seed % 2]
    choices = ["uart5", "gpio", "spi0", "i2c1"] if name == PI else ["gpio0", "gpio1"]
    owned = [each for each in choices if chance.random() < 0.5]
    disabled = [
        each for each in CONTROLLERS[name] if each != "gpu-firmware" and chance.random() < 0.5
    ]
    verdict = judged(name, disable=disabled, a=owned)
    plan = make_plan(verdict)
    board, tables = verdict.analysis.board, plan.stage2.tables

    def ends(region):
        return region.base, region.base + region.size - 1

    expected = {address: "ram" for each in board.memory.of_linux for address in ends(each)}
    expected |= dict.fromkeys((board.gic.distributor, board.gic.cpu_interface + PAGE), "registers")
    for key, controller in board.controllers.items():
        lost = "read-only" if controller.stays_readable else None
        access = lost if key in disabled else "registers"
        expected |= {address: access for each in controller.registers for address in ends(each)}
    hidden = [board.memory.secure, board.memory.firmware, board.devices[board.secure_console]]
    hidden += (board.devices[each] for each in owned)
    expected |= {address: None for each in hidden for address in ends(each)}
    if "i2c1" in owned:
        expected |= dict.fromkeys(ends(board.controllers["pmic"].registers[0]))
    if "gpio" in owned:
        expected[0xFE200FFF] = None
    expected |= dict.fromkeys((board.memory.normal.end, 0xFF800000, 0x47E200000))

    for address, access in expected.items():
        assert translated(tables, address) == (access and (address, access)), hex(address)
    assert (len(tables) + 1 + 3) * PAGE <= _stage2_bytes(board)


def test_the_staged_image_must_lie_outside_linuxs_ram(judged):
    changes = ("base: 0x0e100000", "base: 0x50000000"), ("qemu: {machine", "# {machine")

    assert names(judged(VIRT, *changes)) == ["ranges-overlap"]


def test_diff_and_map_show_the_controllers():
    pendulum, drone = (ROOT / f"examples/systems/{name}.yaml" for name in ("pendulum", "drone"))

    changes = ringmaster("diff", pendulum, drone, "--variant", "pi4").stdout
    places = ringmaster("map", drone, "--variant", "pi4").stdout

    assert re.findall(r"controller (\S+) +risk +disabled +-> +accepted", changes) == [
        *("mailbox", "sd-card", "pcie")
    ]
    assert re.search(r"0xfd500000 .* normal +pcie +Linux", places)
    assert re.search(r"0xfe007000 .* secure +dma\n", places)
