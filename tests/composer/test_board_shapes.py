"""Boards with clusters, several ranges of RAM, high addresses or no spare UART, and the i.MX."""

import re

import pytest
import yaml

from composer.test_yocto import oelint, words_of
from page_tables import translated
from ringmaster import compiler
from ringmaster.backends.compose import render_system
from ringmaster.backends.quick_image.u_boot import read_ddr_firmware
from ringmaster.base.errors import UsageError
from ringmaster.boot_flows.u_boot import PARTITION_OFFSET
from ringmaster.compiler import make_plan
from ringmaster.tools.drill.measure import measure
from support import IMX_LINUX, PI_LINUX, ROOT, changed_board, composed, enclave, write_system

GIB = 1 << 30
VIRT, IMX, PI = "qemu-virt", "imx8mp-evk", "raspberrypi4"
LINUX = {VIRT: {}, IMX: IMX_LINUX, PI: PI_LINUX}
HIGH_UART = {"driver": "ns16550", "base": 0x107D001000, "interrupt": 99, "secure": True}


@pytest.fixture
def described(tmp_path):
    def run(name, changes, devices=(), **settings):
        board, enclaves = changed_board(tmp_path, name, changes), {"a": enclave(devices=[*devices])}
        return write_system(tmp_path, enclaves, board=board, **{"linux": LINUX[name]} | settings)

    return run


def errors(description):
    found = compiler.check(description).diagnostics
    return [f"{each.rule}: {each.message}" for each in found if each.severity == "error"]


def rendered(description, name):
    return render_system(make_plan(compiler.check(description)))[name].read().decode()


def ram(base, size):
    return {"base": base, "size": size}


@pytest.mark.parametrize(
    ("name", "changes", "error"),
    [
        (VIRT, {"mpidrs": [0]}, "keys-conflict: there must be 2 MPIDRs"),
        (VIRT, {"mpidrs": [0, 0], "qemu": None}, "keys-conflict: there must be 2 MPIDRs"),
        (VIRT, {"mpidrs": [1, 0]}, "board-differs: on qemu-virt, core 0 boots"),
        (VIRT, {"mpidrs": [0, 0x100]}, "board-differs: QEMU needs 17 cores"),
        (VIRT, {"gic.redistributor_count": 1}, "keys-conflict: some core has no redistributor"),
        (VIRT, {"memory.extra": [ram(0x7FFFF000, "8KiB")]}, "ranges-overlap: extra RAM"),
        (VIRT, {"memory.extra": [ram(2 * GIB + 1, "8KiB")]}, "not-aligned: extra RAM"),
        (VIRT, {"memory.extra": [ram(2 * GIB, 0)]}, "out-of-range: extra RAM"),
        (VIRT, {"memory.extra": [ram(256 * GIB, "1MiB")]}, "board-differs: on qemu-virt, RAM"),
        (
            VIRT,
            {"memory.extra": [ram(at * GIB, "1MiB") for at in range(2, 10)]},
            "out-of-range: there are too many",
        ),
        (VIRT, {"memory.reserved": [ram(0x60000000, 4)]}, "ranges-overlap: `kernel_address` lies"),
        (VIRT, {"memory.reserved": [ram(0x0E200000, 4)]}, "ranges-overlap: `secure` lies in"),
        (VIRT, {"memory.secure.base": 64 * GIB, "qemu": None}, "out-of-range: secure RAM"),
        (
            VIRT,
            {
                f"devices.far{n}": HIGH_UART | {"base": (64 + n) * GIB, "interrupt": 100 + n}
                for n in range(64)
            },
            "out-of-range: the devices lie in more gigabytes",
        ),
        (PI, {"memory.extra": [ram(0x3FF00000, "2MiB")]}, "ranges-overlap: extra RAM overlaps the"),
        (PI, {"memory.extra": [ram(0xFD580000, "4KiB")]}, "ranges-overlap: the registers of"),
        (IMX, {"firmware.flash_size": "1MiB"}, "keys-conflict: `u_boot` and `flash_size`"),
        (IMX, {"firmware.platform": "rk3399", "qemu": None}, "keys-conflict: only an i.MX"),
        (IMX, {"firmware.u_boot.ddr_firmware": ["a"]}, "out-of-range: SPL takes 4 files"),
        (IMX, {"firmware.u_boot.set_up.uart9": []}, "unknown-device: there is no device `uart9`"),
        (IMX, {"firmware.u_boot.address": 0x40B00000}, "images-overlap: U-Boot, the device tree"),
        (IMX, {"linux.device_tree.base": 0x40E00000}, "images-overlap: U-Boot, the device tree"),
        (IMX, {"firmware.u_boot.address": 0x920000}, "outside-ram: U-Boot"),
        (IMX, {"memory.extra": [], "memory.secure.base": 4 * GIB}, "out-of-range: SPL and TF-A"),
        (IMX, {"firmware.options": {"RINGMASTER_BEHIND_U_BOOT": 0}}, "option-reserved"),
        (IMX, {"firmware.u_boot.address": 0x40400000}, "out-of-range: TF-A's port"),
        (IMX, {"memory.extra": []}, "images-overlap: U-Boot would move itself"),
        (
            IMX,
            {"memory.extra": [], "memory.secure.base": 0xF0000000, "qemu": None},
            "images-overlap",
        ),
        *(
            (IMX, {"firmware.u_boot.set_up.uart1": [{"address": at, "value": 0}]}, "out-of-range")
            for at in (0x30330222, 0xB0000000)
        ),
        (IMX, {"cores": 2}, "board-differs: on imx8mp-evk, `cores` is 4"),
        (IMX, {"memory.extra": [ram(3 * GIB, "5GiB")]}, "board-differs: QEMU's imx8mp-evk has"),
        (IMX, {"devices.uart4.base": 0x30A70000}, "board-differs: imx8mp-evk has no UART"),
    ],
)
def test_a_fault_in_the_board_file_is_found(described, name, changes, error):
    assert [each[: len(error)] for each in errors(described(name, changes))] == [error]


def test_each_model_of_the_pi_has_tables_with_its_own_ram_and_no_more(described):
    plan = make_plan(compiler.check(described(PI, {})))
    starts = [each.base for each in plan.board.linux_ram]
    ends = [each.end - 1 for each in plan.board.linux_ram]

    for count, root in enumerate((*plan.stage2.smaller_roots, 0), 1):
        for addresses in (starts, ends):
            found = [translated(plan.stage2.tables, each, root) for each in addresses]
            assert found == [(each, "ram") for each in addresses[:count]] + [None] * (4 - count)
        assert translated(plan.stage2.tables, 0xFE215040, root) == (0xFE215040, "registers")
    assert sum(each.size for each in plan.board.linux_ram) == (8192 - 64 - 76 - 64) << 20


def test_registers_above_64gib_are_mapped_where_nothing_else_is(described):
    gic = {"gic.distributor": 65 * GIB - 0x10000, "gic.redistributors": 65 * GIB}
    near = HIGH_UART | {"base": 63 * GIB, "interrupt": 98}
    changes = {
        "devices.far": HIGH_UART,
        "devices.near": near,
        "secure_console": "far",
        "qemu": None,
    }

    config = rendered(described(VIRT, changes | gic), "secure-os/config.c")

    for physical in (65 * GIB - 0x10000, 65 * GIB, 0x107D001000):
        assert f"{{{physical - 3 * GIB:#x}, {physical:#x}, " in config
    assert f".distributor = {62 * GIB - 0x10000:#x}," in config
    assert f".base = {0x107D001000 - 3 * GIB:#x}," in config


def test_without_a_secure_console_the_kernel_has_a_log_and_a_drill_needs_linuxs(
    described, tmp_path
):
    silent = described(VIRT, {"secure_console": None})
    assert "#define WITH_LOG 1" in rendered(silent, "secure-os/declared.h")
    with pytest.raises(UsageError, match="no UART on which to give the results"):
        measure(make_plan(compiler.check(silent)), None, tmp_path, tmp_path)

    borrowed = described(VIRT, {"secure_console": None, "devices.uart0.linux_needs": True})
    assert "{.driver = &pl011_driver, .base = 0x9000000}" in rendered(
        borrowed, "secure-os/config.c"
    )
    assert "#define WITH_LOG 0" in rendered(described(VIRT, {}), "secure-os/declared.h")


def test_the_imx_has_no_seed_and_no_signature_though_qemu_runs_it(described):
    assert ".seed_is_fresh = false" in rendered(described(IMX, {}), "secure-os/config.c")
    assert errors(described(IMX, {}, signed=True))[0].startswith("cannot-sign")


def test_u_boot_sets_up_only_the_devices_that_the_secure_world_has(described):
    def clocks(*devices):
        script = rendered(described(IMX, {}, devices), "u-boot/boot.cmd")
        return re.findall(r"mw.l 0x3038(\w+)", script)

    assert (clocks(), clocks("uart3")) == (["b080"], ["b080", "b000"])


def test_ddr_firmware_that_is_named_must_be_there(described, tmp_path, monkeypatch):
    u_boot = make_plan(compiler.check(described(IMX, {}))).boot.u_boot
    monkeypatch.setenv("RINGMASTER_DDR_FIRMWARE", str(tmp_path))

    with pytest.raises(UsageError, match=f"cannot read .*{u_boot.ddr_firmware[0]}"):
        read_ddr_firmware(u_boot)


@pytest.mark.parametrize("has_disk", [False, True])
def test_yocto_gets_the_quick_builds_script_and_layout(described, tmp_path, has_disk):
    kept = yaml.safe_load((ROOT / f"boards/{IMX}.yaml").read_text())["yocto"]["disk_needs"]
    kept = kept if has_disk else []
    linux = {"disable": [each for each in IMX_LINUX["disable"] if each not in kept]}
    linux |= {"accept_risk": ["gic", *kept], "kernel_args": ["loglevel=3"]}

    out = composed(described(IMX, {}, linux=linux), tmp_path / "out")

    layer = out / "meta-test"
    for name in ("boot.cmd", "u-boot.its"):
        assert next(layer.rglob(name)).read_bytes() == (out / "u-boot" / name).read_bytes()
    machine = layer / "conf/machine/include/ringmaster-u-boot.inc"
    root = ["root=/dev/mmcblk1p2", "rootwait"] if has_disk else []
    assert words_of("RINGMASTER_COMMAND_LINE:ringmaster", machine) == [
        *("console=ttymxc1,115200", *root, "clk_ignore_unused", "loglevel=3")
    ]
    assert not list(layer.rglob("ringmaster-qemu.inc"))
    layouts = list((ROOT / "meta-ringmaster/files/wic").glob("ringmaster-imx8m*"))
    assert [f"--offset {PARTITION_OFFSET >> 20}M " in e.read_text() for e in layouts] == [True] * 3
    if has_disk:
        assert oelint(layer / "conf", layer / "recipes-bsp") == (0, [])
