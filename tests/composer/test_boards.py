"""Users' own board files, and the rules that hold a system against one."""

import re

import pytest
import yaml

from ringmaster.compiler import make_plan
from support import ROOT, enclave

QEMU = (ROOT / "boards/qemu-virt.yaml").read_text()
OWN = QEMU.replace("qemu: {machine", "# {machine").replace("name: qemu-virt", "name: mine")


def with_devices(*lines, board=OWN):
    return board.replace(
        "secure_console:", "".join(f"  {line}\n" for line in lines) + "secure_console:"
    )


def uart(name, base, interrupt, more="", secure="true"):
    return (
        f"{name}: {{driver: pl011, base: {base}, interrupt: {interrupt}, secure: {secure}{more}}}"
    )


@pytest.fixture
def on_board(check):
    def run(board, **enclaves):
        system = {"format": 1, "name": "t", "board": "board.yaml"}
        system["enclaves"] = {name: enclave("p", **keys) for name, keys in enclaves.items()}
        return check(yaml.dump(system), board=board)

    return run


def only_fault(verdict):
    (diagnostic,) = verdict.diagnostics
    return diagnostic.rule, [each.span.file.stem for each in (diagnostic.at, *diagnostic.also)]


def test_a_device_whose_clock_linux_gates_needs_acceptance(on_board):
    board = with_devices(uart("u2", 0x0A000000, 50, ", linux_controls: [clock]"))

    refused = on_board(board, a={"devices": ["u2"]})

    assert only_fault(refused) == ("device-depends-on-linux", ["system", "board"])
    assert "`accept_unavailable: [u2]`" in refused.diagnostics[0].help
    assert not on_board(board, a={"devices": ["u2"], "accept_unavailable": ["u2"]}).diagnostics


@pytest.mark.parametrize(
    ("rule", "first", "second"),
    [
        ("interrupt-owned-twice", (0x0A000000, 50), (0x0A001000, 50)),
        ("page-owned-twice", (0x0A000000, 50, ", size: 512"), (0x0A000200, 51, ", size: 512")),
        ("page-owned-twice", (0x0A000000, 50, ", size: 512"), (0x0A000200, 50, ", size: 512")),
    ],
)
def test_devices_that_share_a_page_or_an_interrupt_share_an_owner(on_board, rule, first, second):
    board = with_devices(uart("u2", *first), uart("u3", *second))
    beside_linux = with_devices(uart("u2", *first), uart("u3", *second, secure="false"))

    split = on_board(board, a={"devices": ["u2"]}, b={"devices": ["u3"]})

    assert only_fault(split) == (rule, ["system", "system", "board", "board"])
    assert only_fault(on_board(beside_linux, a={"devices": ["u2"]}))[0] == rule
    assert on_board(board, a={"devices": ["u3"]}).ok
    plan = make_plan(on_board(board, a={"devices": ["u2", "u3"]}))
    assert [each.base for each in plan.devices[1:]] == [first[0], second[0]]


@pytest.mark.parametrize(
    ("right", "wrong"), [("0x09010000, interrupt", "0x09f00000, interrupt"), ("t: 34", "t: 35")]
)
def test_an_owner_drives_only_a_device_that_qemu_has(check, right, wrong):
    board = (ROOT / "boards/qemu-virt-stage2.yaml").read_text()
    system = {"format": 1, "name": "t", "board": "board.yaml"}
    system |= {
        "linux": {"disable": ["fw-cfg", "virtio"]},
        "enclaves": {"a": enclave("p", devices=["rtc"])},
    }

    assert check(yaml.dump(system), board=board).ok
    changed = check(yaml.dump(system), board=board.replace(right, wrong))
    assert only_fault(changed) == ("board-differs", ["board"])


@pytest.mark.parametrize(
    ("right", "wrong", "device"),
    [("33, secure: false", "33, secure: true", "uart0"), (", reserved_pins: [0, 1]", "", "gpio1")],
)
def test_a_board_file_cannot_make_qemus_devices_safer(on_board, right, wrong, device):
    board = QEMU.replace(right, wrong)

    assert on_board(board, a={}).ok
    assert only_fault(on_board(board, a={"devices": [device]}))[0] == "board-differs"


def test_more_emulated_cores_need_larger_overheads(on_board):
    (warning,) = on_board(QEMU.replace("cores: 2", "cores: 4")).diagnostics

    least = int(re.search(r"switch: (\d+)us", QEMU)[1]) + 5
    assert (warning.rule, warning.at.text) == (
        "overheads-optimistic",
        f"should be at least {least}us",
    )


@pytest.mark.parametrize("board", [QEMU, OWN], ids=["emulated", "own"])
def test_ram_that_covers_secure_ram_is_one_fault(on_board, board):
    verdict = on_board(board.replace("base: 0x40000000, size: 1GiB", "base: 0x0, size: 2GiB"), a={})

    (diagnostic,) = verdict.diagnostics
    assert (diagnostic.rule, diagnostic.at.text) == (
        "ranges-overlap",
        "normal RAM (0x0..0x80000000)",
    )
    assert "secure RAM (0xe100000..0xf000000)" in [each.text for each in diagnostic.also]


def test_faults_of_the_board_and_of_the_system_come_in_one_run(on_board):
    board = OWN.replace("62.5MHz", "62.5").replace("doorbell: 232", "doorbell: 40\n  doorbel: 1")

    verdict = on_board(board, a={"devices": ["uart0"], "core": 2, "memory": "20MiB", "period": 1})

    assert [each.rule for each in verdict.diagnostics] == [
        *("missing-unit", "interrupt-owned-twice", "unknown-key"),
        *("unknown-core", "device-not-secure", "secure-memory-exceeded", "missing-unit"),
    ]


def test_the_two_built_in_boards_differ_only_in_their_gic():
    other = (ROOT / "boards/qemu-virt-gicv2.yaml").read_text()

    pairs = zip(QEMU.splitlines(), other.splitlines(), strict=True)

    assert [line.split()[0] for line, twin in pairs if line != twin] == [
        *("#", "name:", "version:", "redistributors:", "options:", "yocto:")
    ]


def test_the_secure_console_shares_no_page_with_linux(on_board):
    board = OWN.replace("base: 0x09040000", "base: 0x09000200, size: 512")

    verdict = on_board(board.replace("base: 0x09000000", "base: 0x09000000, size: 512"), a={})

    assert only_fault(verdict) == ("page-owned-twice", ["board", "board"])


def test_statements_need_a_seed(on_board):
    seeded = OWN.replace("  flash_size:", "  renews_seed: true\n  flash_size:")

    assert only_fault(on_board(OWN, a={"attest": True}))[0] == "seed-missing"
    assert not on_board(seeded, a={"attest": True}).diagnostics


def test_no_option_replaces_what_the_dispatchers_makefile_sets(on_board):
    """make lets its command line win over both `:=` and `+=`."""
    makefile = (ROOT / "secure-os/tf-a/ringmaster.mk").read_text()
    names = set(re.findall(r"^(\w+) :=", makefile, re.MULTILINE))
    names |= {*re.findall(r"^(BL31_\w+) \+=", makefile, re.MULTILINE), "ENABLE_ASSERTIONS"}
    options = "".join(f"{name}: 0, " for name in names)

    verdict = on_board(OWN.replace("options: {", "options: {" + options), a={})

    refused = (each.message for each in verdict.diagnostics if each.rule == "option-reserved")
    assert {message.split("`")[1] for message in refused} == names >= {"NS_TIMER_SWITCH"}
