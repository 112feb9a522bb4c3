"""`board import`, on Debian's device trees and on small ones of our own."""

import random
import re
import subprocess
import sys

import pytest
import yaml
from click.testing import CliRunner

from ringmaster.backends.quick_image.inputs import obtain_inputs
from ringmaster.base.errors import RingmasterError
from ringmaster.base.host import cache_folder
from ringmaster.base.units import SIZE
from ringmaster.cli.board import import_board
from ringmaster.model.board import Board
from ringmaster.model.validate import validate
from ringmaster.syntax.document import read_document
from ringmaster.tools.dt_import.draft import draft_board
from support import ROOT, enclave, ringmaster

PI = "broadcom/bcm2711-rpi-4-b"
SYSTEM = {"format": 1, "name": "t", "board": "board.yaml"}
LIKE_QEMU = """/dts-v1/;
/ {
    model = "Like QEMU";
    #address-cells = <1>; #size-cells = <1>;
    interrupt-parent = <&gic>;
    aliases { serial0 = "/pl011@9000000"; serial1 = "/pl011@9040000"; };
    chosen { stdout-path = "serial0:9600n8"; };
    cpus {
        #address-cells = <1>; #size-cells = <0>;
        cpu@0 { device_type = "cpu"; compatible = "arm,cortex-a72"; reg = <0>; };
        second: cpu@1 { device_type = "cpu"; compatible = "arm,cortex-a72"; reg = <1>; };
    };
    memory@40000000 { device_type = "memory"; reg = <0x40000000 0x40000000>; };
    secram@e000000 {
        device_type = "memory"; reg = <0xe000000 0x1000000>;
        status = "disabled"; secure-status = "okay";
    };
    timer: timer {
        compatible = "arm,armv8-timer"; clock-frequency = <62500000>;
        interrupts = <1 13 4>, <1 14 4>, <1 11 4>, <1 10 4>;
    };
    gic: intc@8000000 {
        compatible = "arm,gic-v3"; reg = <0x8000000 0x10000>, <0x80a0000 0xf60000>;
        interrupt-controller; #interrupt-cells = <3>;
    };
    clock: clock { compatible = "fixed-clock"; #clock-cells = <0>; clock-frequency = <24000000>; };
    pl011@9000000 { compatible = "arm,pl011"; reg = <0x9000000 0x1000>; interrupts = <0 1 4>; };
    uart: pl011@9040000 {
        compatible = "arm,pl011"; reg = <0x9040000 0x1000>; interrupts = <0 8 4>;
        clocks = <&clock>; status = "disabled"; secure-status = "okay";
    };
    gpio: pl061@90b0000 {
        compatible = "arm,pl061"; reg = <0x90b0000 0x1000>; interrupts = <0 0 4>;
        gpio-controller; #gpio-cells = <2>; status = "disabled"; secure-status = "okay";
    };
    gpio-restart { compatible = "gpio-restart"; gpios = <&gpio 1 0>; };
};
"""


@pytest.fixture(scope="module")
def debian(tmp_path_factory):
    inputs = obtain_inputs(cache_folder(), tmp_path_factory.mktemp("inputs") / "system.lock")
    (folder,) = inputs.folders["linux"].glob("usr/lib/linux-image-*")
    return folder


@pytest.fixture
def compiled(tmp_path):
    """The tree above, with more source after it."""

    def run(more="", source=LIKE_QEMU):
        command = ["dtc", "-q", "-f", "-O", "dtb", "-o", tmp_path / "small.dtb"]
        subprocess.run(command, input=(source + more).encode(), check=True, capture_output=True)
        return tmp_path / "small.dtb"

    return run


def imported(*arguments):
    return CliRunner().invoke(import_board, list(map(str, arguments)))


def drafted(path):
    return yaml.safe_load(draft_board(path).text)


def built_in(name):
    return yaml.safe_load((ROOT / f"boards/{name}.yaml").read_text())


def decided(draft, answers):
    """Only the markers change, to what `answers` has in their place."""
    if isinstance(draft, dict):
        return {key: decided(each, (answers or {}).get(key)) for key, each in draft.items()}
    return answers if draft == "TODO" else draft


def test_the_pi_4s_draft_agrees_with_its_board_file(debian):
    draft = drafted(debian / f"{PI}.dtb")
    board = validate(Board, read_document(ROOT / "boards/raspberrypi4.yaml"))

    devices = {
        (each["driver"], each["base"], SIZE.parse_whole(str(each["size"])), each["interrupt"])
        for each in draft["devices"].values()
    }
    assert {(d.driver, d.base, d.size, d.interrupt) for d in board.devices.values()} <= devices
    assert (draft["cores"], draft["timer"]["interrupt"]) == (board.cores, board.timer.interrupt)
    assert draft["gic"] | {"doorbell": board.gic.doorbell} == board.gic.model_dump(
        exclude_unset=True
    )
    assert draft["gic"]["doorbell"] not in {interrupt for *_, interrupt in devices}
    assert draft["linux"]["console"] == board.linux.console
    assert [name for name, d in draft["devices"].items() if d.get("linux_needs")] == ["uart1"]


def test_it_finds_each_bus_master_of_the_pi_4(debian):
    controllers = drafted(debian / f"{PI}.dtb")["controllers"].values()
    masters = [each for each in controllers if "dma" in each["controls"]]
    pages = {region["base"] & -4096 for each in masters for region in each["registers"]}

    for name, each in built_in("raspberrypi4")["controllers"].items():
        if "dma" in each["controls"] and "registers" in each:
            assert each["registers"][0]["base"] in pages, name
    assert 0x600000000 in pages  # the PCI window


def test_the_pi_4s_draft_passes_once_it_is_decided(debian, check):
    draft = drafted(debian / f"{PI}.dtb")
    answers = built_in("raspberrypi4") | {
        "devices": {name: {"secure": False} for name in draft["devices"]},
        "controllers": {name: {"controls": []} for name in draft["controllers"]},
        "secure_console": "uart-fe201600",
    }
    board = decided(draft, answers) | {"firmware": answers["firmware"]}
    risks = [name for name, each in board["controllers"].items() if each["controls"]]
    system = SYSTEM | {"linux": {"accept_risk": risks}, "enclaves": {"a": enclave("p")}}

    verdict = check(yaml.dump(system), board=yaml.dump(board))

    assert [each.rule for each in verdict.diagnostics] == ["overheads-estimated"]


def test_a_tree_with_a_secure_world_leaves_less_to_decide(compiled, check):
    draft = draft_board(compiled())
    board = decided(yaml.safe_load(draft.text), built_in("qemu-virt") | {"isolation": "bus"})
    system = SYSTEM | {"enclaves": {"a": enclave("p", devices=["uart1", "gpio"])}}

    verdict = check(yaml.dump(system), board=yaml.dump(board))

    assert [each.rule for each in verdict.diagnostics] == ["overheads-estimated"]
    assert {path[0] for path in draft.undecided} == {
        *("isolation", "memory", "firmware", "linux", "yocto")
    }
    assert draft.unsupported == []
    assert "secure RAM: 16MiB at 0xe000000" in draft.text
    assert board["timer"] == built_in("qemu-virt")["timer"]
    assert board["devices"]["uart1"]["clock"] == "24MHz"
    assert board["devices"]["gpio"]["reserved_pins"] == [1]
    assert (board["secure_console"], board["linux"]["console"]) == ("uart1", "ttyAMA0,9600")


@pytest.mark.parametrize(
    ("tree", "console", "device", "entry", "unsupported"),
    [
        (
            "allwinner/sun50i-a64-pine64-plus",
            "ttyS0,115200",
            "uart0",
            ("ns16550-32", 0x1C28000, 32),
            "",
        ),
        ("arm/juno", "ttyAMA0,115200", "uart0", ("pl011", 0x7FF80000, 115), ""),
        (
            "broadcom/bcm2837-rpi-3-b",
            "ttyS1,115200",
            "uart0",
            ("pl011", 0x3F201000, "TODO"),
            "no GIC",
        ),
        ("freescale/imx8mq-evk", "ttymxc0", "uart0", ("imx-uart", 0x30860000, 58), ""),
        ("nvidia/tegra210-p3450-0000", "ttyS0,115200", "uart0", ("ns16550-32", 0x70006000, 68), ""),
        ("rockchip/rk3568-rock-3a", "ttyS2,1500000", "uart2", ("ns16550-32", 0xFE660000, 150), ""),
        ("ti/k3-am625-sk", "ttyS2,115200", "uart2", ("ns16550-ti", 0x2800000, 210), ""),
    ],
)
def test_other_vendors(debian, check, tree, console, device, entry, unsupported):
    draft = draft_board(debian / f"{tree}.dtb")
    board = yaml.safe_load(draft.text)

    found = check(yaml.dump(SYSTEM), board=draft.text).diagnostics

    errors = [each.rule for each in found if each.severity == "error"]
    assert errors == ["undecided"] * len(draft.undecided)
    assert board["linux"]["console"] == console
    assert tuple(board["devices"][device][key] for key in ("driver", "base", "interrupt")) == entry
    assert len(draft.unsupported) == bool(unsupported)
    assert unsupported in draft.summary
    assert unsupported in draft.text.partition("\nformat:")[0]


@pytest.mark.campaign
def test_most_of_debians_trees_draft_whole_and_the_manual_says_how_many():
    command = [sys.executable, ROOT / "tools/count_boards.py"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)

    total, whole = re.search(r"(\d+) device trees\n +(\d+) ", result.stdout).groups()
    assert f"{whole} of the {int(total):,} " in (ROOT / "docs/boards.md").read_text()


def test_reservations_clusters_and_high_addresses_are_kept(compiled, check):
    source = LIKE_QEMU.replace("/dts-v1/;", "/dts-v1/; /memreserve/ 0x50000000 0x200000;")
    source = source.replace("#address-cells = <1>; #size-cells = <1>;", "#size-cells = <1>;", 1)
    source = re.sub(r"<(0x[1-9a-f]\w{6,7} 0x)", r"<0 \1", source)
    more = """/ {
        reserved-memory { ranges; tee@6e000000 { reg = <0 0x6e000000 0x2000000>; }; };
        memory@1100000000 { device_type = "memory"; reg = <0x11 0 0x40000000>; };
    };
    &second { reg = <0x100>; };
    &uart { reg = <0x10 0x7d002000 0x1000>; interrupts = <0 8 1>; };"""
    draft = draft_board(compiled(more, source))
    board = decided(yaml.safe_load(draft.text), built_in("qemu-virt") | {"isolation": "bus"})

    verdict = check(yaml.dump(SYSTEM | {"enclaves": {"a": enclave("p")}}), board=yaml.dump(board))

    assert [each.rule for each in verdict.diagnostics] == ["overheads-estimated"]
    assert (draft.unsupported, board["mpidrs"], board["secure_console"]) == ([], [0, 256], "uart1")
    assert board["devices"]["uart1"].items() >= {"base": 0x107D002000, "trigger": "edge"}.items()
    assert board["memory"]["extra"] == [{"base": 0x1100000000, "size": "1GiB"}]
    assert board["memory"]["reserved"] == [
        {"base": 0x50000000, "size": "2MiB"},
        {"base": 0x6E000000, "size": "32MiB"},
    ]
    assert "/memreserve/, tee@6e000000." in draft.text


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ('compatible = "acme,uart";', "the secure OS has no driver for `acme,uart`"),
        ('compatible = "ns16550a"; reg-shift = <3>;', "no driver for `ns16550a` as it is wired"),
        ("reg = <0x9040ff0 0x100>;", "/serial@9040000 is not aligned, or lies across two pages"),
        ("/delete-property/ reg;", "/serial@9040000 has no address that the cores can reach"),
    ],
)
def test_a_board_with_no_spare_uart_is_told_the_true_reason(compiled, change, reason):
    source = LIKE_QEMU.replace("pl011@9040000", "serial@9040000")

    draft = draft_board(compiled(f"&uart {{ {change} }};", source))

    assert (draft.unsupported, "secure_console" in yaml.safe_load(draft.text)) == ([], False)
    assert "go to Linux's log, since uart0 is Linux's console, " in draft.summary
    assert reason in draft.summary


@pytest.mark.parametrize(
    ("more", "reason"),
    [
        ('&second { compatible = "arm,cortex-a510"; };', "its arm,cortex-a510 have SVE"),
        ('&second { compatible = "arm,armv8"; };', "not known to be Armv8.0 or 8.2: arm,armv8"),
        ("&second { reg = <0x1000000>; };", "MPIDRs take over 24 bits"),
        ("&gic { #redistributor-regions = <2>; };", "not all in one region"),
        ("/delete-node/ &timer;", "no generic timer"),
    ],
)
def test_what_is_unsupported_is_named(compiled, more, reason):
    (found,) = draft_board(compiled(more)).unsupported

    assert reason in found


def test_a_cpu_interface_that_repeats_is_taken_where_linux_takes_it(debian):
    gic = drafted(debian / "xilinx/zynqmp-zcu102-rev1.0.dtb")["gic"]

    assert (gic["distributor"], gic["cpu_interface"]) == (0xF9010000, 0xF902F000)


def test_addresses_and_interrupts_are_followed_through_buses(compiled):
    more = """/ {
        bus {
            #address-cells = <1>; #size-cells = <1>; ranges = <0x1000 0x30303000 0x4000>;
            #interrupt-cells = <1>; interrupt-map-mask = <0 7>;
            interrupt-map = <0 1 &gic 0 20 4>, <0 2 &gic 0 21 4>;
            spi@1000 { compatible = "acme,pl011"; reg = <0x1000 0x1800>; interrupts = <2>; };
            i2c@3000 { reg = <0x3000 0x100>; interrupts-extended = <&gic 0 21 4>; };
            serial@3100 { reg = <0x3100 0x100>; interrupts-extended = <&mux 3>; };
            serial@9000 { reg = <0x9000 0x100>; interrupts = <1>; };
        };
        mux: mux { interrupt-controller; #interrupt-cells = <1>; };
    };"""
    text = draft_board(compiled(more)).text

    devices = yaml.safe_load(text)["devices"]
    assert {name: list(each.values())[:4] for name, each in devices.items()} == {
        "uart0": ["pl011", 0x9000000, "4KiB", 33],
        "uart1": ["pl011", 0x9040000, "4KiB", 40],
        "uart": ["uart", 0x30305100, 256, "TODO"],
        "gpio": ["pl061", 0x90B0000, "4KiB", 32],
        "spi": ["other-pl011", 0x30303000, "8KiB", 53],
        "i2c": ["i2c", 0x30305000, 256, 53],
    }
    assert "Shares a page with i2c. Its interrupt leads to /mux" in text
    assert "Shares an interrupt with spi." in text
    assert yaml.safe_load(text)["gic"]["doorbell"] == 51


def test_controllers_have_the_powers_of_what_lies_behind_them(compiled):
    more = """/ {
        i2c@a000000 {
            reg = <0xa000000 0x1000>; interrupts = <0 9 4>;
            #address-cells = <1>; #size-cells = <0>;
            pmic@20 { reg = <0x20>; #clock-cells = <0>; buck { regulator-name = "core"; }; };
        };
        syscon@a001000 { reg = <0xa001000 0x1000>; clocks { #clock-cells = <1>; }; };
        gic@a002000 { reg = <0xa002000 0x1000>; dma-coherent; status = "disabled"; };
        rng@a003000 { reg = <0xa003000 0x1000>; };
        widget@a004000 { reg = <0xa004000 0x1000>; };
        unused@a005000 { reg = <0xa005000 0x1000>; status = "disabled"; };
        firmware { scmi { #power-domain-cells = <1>; }; };
    };"""
    controllers = drafted(compiled(more))["controllers"]

    assert {name: each["controls"] for name, each in controllers.items()} == {
        "i2c": ["voltage"],
        "syscon": ["clocks"],
        "gic-a002000": ["dma"],
        "firmware": ["voltage"],
        "rng": [],
        "widget": "TODO",
    }
    assert "registers" not in controllers["firmware"]


@pytest.mark.parametrize(
    ("more", "path"),
    [
        ("&second { reg = <0>; };", ("mpidrs",)),
        ('&timer { interrupt-names = "phys", "virt"; };', ("timer", "interrupt")),
        ('&gic { compatible = "acme,intc"; };', ("gic",)),
        ("&uart { /delete-property/ secure-status; };", ("devices", "uart1", "secure")),
        ("&uart { interrupt-parent = <&uart>; };", ("devices", "uart1", "interrupt")),
        ("&{/memory@40000000} { reg = <0 0x40000000>; };", ("memory", "normal", "size")),
        ("/ { /delete-node/ chosen; };", ("linux", "console")),
    ],
)
def test_what_the_tree_does_not_tell_is_not_guessed(compiled, more, path):
    assert path not in draft_board(compiled()).undecided
    assert path in draft_board(compiled(more)).undecided


def test_text_from_the_tree_stays_text(compiled):
    text = r"x\"\n}\x1b[2J\xc2\x85\nqemu: 1\n# yaml-language-server: $schema=x"
    more = f"""/ {{
        model = "{text}";
        serial@a000000 {{
            compatible = "{text}"; reg = <0xa000000 0x100>; interrupts = <0 9 4>; dma-coherent;
        }};
    }};
    &second {{ compatible = "{text}"; }};"""
    path = compiled(more)
    path.write_bytes(path.read_bytes().replace(b"serial@a000000", b"serial@\nqemu: "))

    result = imported(path)

    assert yaml.safe_load(result.stdout).keys() == drafted(compiled()).keys()
    assert all(line.isprintable() for line in (result.stdout + result.stderr).split("\n"))
    assert "$schema" not in result.stdout


def test_a_damaged_tree_is_drafted_or_refused(compiled):
    path, chance, outcomes = compiled(), random.Random(1), set()
    whole = path.read_bytes()
    for _ in range(100):
        damaged = bytearray(whole)
        for _ in range(2):
            damaged[chance.randrange(len(whole))] = chance.choice([0, 1, 3, 10, 58, 255])
        path.write_bytes(damaged)
        try:
            outcomes.add(drafted(path)["format"])
        except RingmasterError:
            outcomes.add("refused")

    assert outcomes == {1, "refused"}


def test_the_command_writes_a_new_file_and_never_an_old_one(compiled, tmp_path):
    arguments = (compiled(), "--name", "mine")

    printed = imported(*arguments)
    written = imported(*arguments, "-o", tmp_path / "board.yaml")
    again = ringmaster("board", "import", compiled(), "-o", tmp_path / "board.yaml")

    assert (printed.exit_code, written.exit_code, again.returncode) == (0, 0, 2)
    assert (tmp_path / "board.yaml").read_text() == printed.stdout
    assert yaml.safe_load(printed.stdout)["name"] == "mine"
    assert printed.stderr.startswith("12 values to decide, each marked TODO:\n  isolation\n")
    assert "exists already" in again.stderr


def test_bad_input_gets_a_plain_error(compiled, tmp_path):
    overlay = "/dts-v1/; /plugin/; &uart { a; };"
    inputs = {
        "is not a compiled device tree": b"",
        "is a device tree's source": LIKE_QEMU.encode(),
        "is cut short": compiled().read_bytes()[:500],
        "is an overlay": compiled(source=overlay).read_bytes(),
        "has no cores": compiled(source="/dts-v1/; / { };").read_bytes(),
        "nested over 64 deep": compiled(f"/ {{ {'a {' * 99} {'};' * 99} }};").read_bytes(),
    }
    for message, content in inputs.items():
        (tmp_path / "bad.dtb").write_bytes(content)
        with pytest.raises(RingmasterError, match=message):
            draft_board(tmp_path / "bad.dtb")

    result = ringmaster("board", "import", tmp_path / "bad.dtb", "-o", tmp_path / "out")

    assert (result.returncode, result.stderr[:7]) == (1, "error: ")
    assert not (tmp_path / "out").exists()


def test_wrong_usage(compiled, tmp_path):
    folder = imported(tmp_path)
    name = imported(compiled(), "--name", "a: b")

    assert (folder.exit_code, name.exit_code) == (2, 2)
    assert "is a directory" in folder.stderr
    assert "--name" in name.stderr
