"""What `check` says of drivers in enclaves, of regions and of the SMMU."""

import json
import re

import pytest
import yaml

from page_tables import translated
from ringmaster import compiler
from ringmaster.analysis.memory import footprint
from ringmaster.analysis.reach import linux_reach
from ringmaster.base.errors import UsageError
from ringmaster.compiler import make_plan
from ringmaster.features.drivers import DriverTables
from ringmaster.features.smmu import SmmuTables
from ringmaster.features.windows import WindowTables
from ringmaster.tools import verdicts
from ringmaster.tools.compare import Comparison, Side
from ringmaster.tools.drill.scenarios import chosen
from ringmaster.tools.report.page import render_page
from ringmaster.tools.report.subject import Subject
from support import EXAMPLES, ROOT, enclave, ringmaster, write_system

MOTOR = {"driver": "pwm", "base": 0x0B000000, "interrupt": 60, "secure": False}
DUTY = [{"offset": 8, "write": 0xFF}, {"offset": 0}]
MASTER = {
    "about": "a motor",
    "controls": ["dma"],
    "registers": [{"base": 0x0B000000, "size": 4096}],
}
LINUXS_RAM = [{"base": 0x40000000, "size": "1MiB"}]


@pytest.fixture
def judged(tmp_path):
    """A board that is no emulator's, with a motor, and the enclaves `a`, `b` and `c`."""

    def run(motor=None, a=None, b=None, *, board=None, devices=None, controller=None, **settings):
        own = yaml.safe_load((ROOT / "boards/qemu-virt-stage2.yaml").read_text())
        own = {key: each for key, each in own.items() if key != "qemu"} | (board or {})
        own["devices"] |= {"motor": MOTOR | (motor or {})} | (devices or {})
        own["controllers"] |= {"engine": controller} if controller else {}
        (tmp_path / "b.yaml").write_text(yaml.safe_dump(own))
        enclaves = {"a": enclave(**{"devices": ["motor"]} | (a or {})), "b": enclave(**b or {})}
        settings = {"board": "b.yaml", "linux": {"disable": ["fw-cfg", "virtio"]}} | settings
        return compiler.check(write_system(tmp_path, enclaves | {"c": enclave()}, **settings))

    return run


def rules(verdict):
    return [each.rule for each in verdict.diagnostics]


def windows(verdict):
    found = make_plan(verdict).tables(WindowTables).enclaves
    return {name: [(e.window.name, e.window.mapping) for e in own] for name, own in found.items()}


def test_a_device_is_mapped_unless_the_board_lists_its_registers(judged):
    checked = judged({"registers": DUTY})

    assert windows(judged()) == {"a": [("motor", "DEVICE")]}
    assert windows(checked) == {}
    assert make_plan(checked).tables(DriverTables).devices["motor"].rules == [
        (0, 0, 0xFFFFFFFF),
        (8, 0xFF, 0xFFFFFF00),
    ]


@pytest.mark.parametrize("motor", [{"size": 256}, {"reserved_pins": [8]}])
def test_a_device_that_could_harm_others_is_never_mapped(judged, motor):
    assert rules(judged(motor)) == ["device-needs-registers"]
    assert judged(motor | {"registers": DUTY}).ok


def test_checked_devices_of_two_owners_may_share_a_page(judged):
    small = {"size": 256, "registers": DUTY}
    second = MOTOR | small | {"base": MOTOR["base"] + 256, "interrupt": 61}

    assert judged(small, b={"devices": ["second"]}, devices={"second": second}).ok


@pytest.mark.parametrize(
    ("motor", "rule"),
    [
        ({"registers": [{"offset": 4096}]}, "out-of-range"),
        ({"registers": [{"offset": 2}]}, "out-of-range"),
        ({"registers": []}, "out-of-range"),
        ({"registers": None}, "out-of-range"),
        ({"registers": DUTY, "reserved_pins": [7]}, "keys-conflict"),
        ({"registers": [{"offset": 4}, {"offset": 4, "write": 1}]}, "keys-conflict"),
        ({"registers": DUTY, "driver": "pl061"}, "keys-conflict"),
        ({"registers": [{"offset": 4 * n} for n in range(1025)], "size": "8KiB"}, "too-many"),
    ],
)
def test_a_wrong_list_of_registers(judged, motor, rule):
    assert rules(judged(motor)) == [rule]


@pytest.mark.parametrize("word", ["pl61", "PL061", "pl016", "bcm2835_spi"])
def test_a_mistyped_driver_is_noticed(judged, word):
    assert rules(judged({"driver": word})) == ["driver-mistyped"]


def test_devices_need_no_interrupt_unless_one_is_awaited(judged):
    silent = {"interrupt": "none"}
    second = {"second": MOTOR | silent | {"base": 0x0C000000}}

    assert judged(silent, b={"devices": ["second"]}, devices=second).ok
    kept = linux_reach(judged(silent, devices=second).analysis).devices
    assert ("motor" in kept, "second" in kept) == (False, True)
    assert rules(judged(silent, a={"interrupts": ["motor"]})) == ["keys-conflict"]
    settings = bus({"wait": "interrupt"})
    settings["devices"]["spi"] |= silent
    assert rules(judged(**settings)) == ["bad-step"]


def test_one_interrupt_has_one_trigger(judged):
    second = {"second": MOTOR | {"base": 0x0C000000, "trigger": "edge"}}

    assert rules(judged(a={"devices": ["motor", "second"]}, devices=second)) == ["keys-conflict"]
    assert judged({"trigger": "edge"}, a={"devices": ["motor", "second"]}, devices=second).ok


def test_check_and_diff_show_regions_registers_and_risks(judged, tmp_path):
    before = Side(tmp_path, "base", judged({"registers": DUTY}, **region()))
    changed = judged(a={"accept_risk": ["motor"]}, controller=MASTER, **region(readers=["b", "c"]))

    changes = {
        e.figure: e.new for e in Comparison(before, Side(tmp_path, "base", changed)).changes()
    }
    assert {"readers": "b, c", "registers": "all", "risk": "accepted"}.items() <= changes.items()
    assert re.search(r"\n  r +8KiB +a +b, c +-$", verdicts.as_text(tmp_path, changed))


def test_the_reports_verdict_names_each_accepted_risk(judged, tmp_path):
    linux = {"disable": ["fw-cfg"], "accept_risk": ["virtio", "pcie"]}
    judged(a={"accept_risk": ["motor"]}, controller=MASTER, linux=linux)

    page = render_page(Subject(tmp_path / "system.yaml", None), None)

    assert b"misuse of virtio, motor, whose risk" in page


def test_a_bus_master_must_be_confined_or_accepted(judged):
    smmu = {"smmu": {"base": 0x09050000, "confines": ["pcie", "engine"]}}

    assert rules(judged(controller=MASTER)) == ["driver-unconfined"]
    assert rules(judged({"registers": DUTY}, controller=MASTER)) == ["driver-unconfined"]
    assert judged(a={"accept_risk": ["motor"]}, controller=MASTER).ok
    assert judged(controller=MASTER | {"reaches": LINUXS_RAM}).ok
    behind = judged(controller=MASTER, board=smmu, linux={"disable": ["fw-cfg", "virtio", "pcie"]})
    assert make_plan(behind).declares("smmu")


def test_a_list_of_registers_confines_a_clock_controller(judged):
    clocks = MASTER | {"controls": ["clocks"]}

    assert rules(judged(controller=clocks)) == ["driver-unconfined"]
    assert judged({"registers": DUTY}, controller=clocks).ok


def test_linux_keeps_no_part_of_an_owned_master(judged):
    wider = MASTER | {"registers": [{"base": 0x0B000000, "size": "8KiB"}], "reaches": LINUXS_RAM}

    assert rules(judged(controller=wider)) == ["controller-shared"]
    assert judged(controller=wider, linux={"disable": ["fw-cfg", "virtio", "engine"]}).ok


def test_a_confined_master_is_a_way_to_linux(judged):
    confined = MASTER | {"reaches": LINUXS_RAM}

    assert judged(a={"secrecy": ["key"]}, labels={"devices": {"motor": {"secrecy": ["key"]}}}).ok
    labels = {"devices": {"motor": {"secrecy": ["key"]}}}
    assert rules(judged(controller=confined, labels=labels)) == ["secret-leaks"]


def region(**settings):
    return {"regions": {"r": {"size": "8KiB", "writers": ["a"], "readers": ["b"]} | settings}}


def test_a_region_is_mapped_into_its_users_alone(judged):
    assert windows(judged(**region())) == {
        "a": [("r", "WRITE"), ("motor", "DEVICE")],
        "b": [("r", "READ")],
    }


@pytest.mark.parametrize(
    ("settings", "rule"),
    [
        ({"size": "5KiB"}, "not-aligned"),
        ({"size": "256MiB"}, "secure-memory-exceeded"),
        ({"writers": []}, "region-unwritten"),
        ({"readers": ["bb"]}, "unknown-name"),
        ({"readers": ["a"]}, "keys-conflict"),
        ({"devices": ["motor"]}, "region-out-of-reach"),
        ({"devices": ["rtc"]}, "region-out-of-reach"),
    ],
)
def test_a_wrong_region(judged, settings, rule):
    assert rules(judged(**region(**settings))) == [rule]


def test_only_an_unconfined_master_reaches_a_region(judged):
    buffer = region(devices=["motor"])
    accepted = judged(a={"accept_risk": ["motor"]}, controller=MASTER, **buffer)

    assert windows(accepted)["b"] == [("r", "DMA_READ")]
    confined = judged(controller=MASTER | {"reaches": LINUXS_RAM}, **buffer)
    assert rules(confined) == ["region-out-of-reach"]


def test_a_region_counts_once_however_many_use_it(judged):
    small, large = (footprint(judged(**region(size=n)).analysis) for n in ("1MiB", "5MiB"))

    assert large.kernel - small.kernel == 4 << 20
    assert large.page_tables - small.page_tables == 2 * 2 * 4096


def test_data_flows_from_writers_to_every_user_and_never_from_a_reader(judged):
    secret, public = {"secrecy": ["key"]}, {"secrecy": []}
    labels = {"devices": {"motor": secret}}

    (leak,) = judged(a=secret, b=public, labels=labels, **region()).diagnostics
    assert "region `r` -> enclave `b`" in leak.notes[0]
    assert judged(a=public, b=secret, **region()).ok
    assert rules(judged(a=public, b=secret, **region(writers=["a", "b"], readers=[]))) == [
        "secret-leaks"
    ]
    assert rules(judged(b={"integrity": ["flight"]}, **region())) == ["untrusted-input"]


def test_the_smmus_tables_give_linuxs_ram_and_the_msi_frame_and_nothing_else(judged):
    tables = make_plan(judged()).tables(SmmuTables).page_tables
    gic, uart, window, secure = 0x08000000, 0x09000000, 0x10000000, 0x70000000

    assert translated(tables, 0x40000000) == (0x40000000, "ram")
    assert translated(tables, secure - 1) == (secure - 1, "ram")
    assert translated(tables, 0x08020040) == (0x08020040, "registers")
    assert {translated(tables, at) for at in (gic, uart, window, secure, 0x09050000)} == {None}


@pytest.mark.parametrize(
    ("smmu", "rule"),
    [
        ({"confines": ["pcie", "pci"]}, "unknown-controller"),
        ({"base": 0x09000000}, "ranges-overlap"),
        ({"base": 0x09051000}, "not-aligned"),
        ({"msi_frames": [{"base": 0x70000000, "size": 4096}]}, "out-of-range"),
    ],
)
def test_a_wrong_smmu(judged, smmu, rule):
    board = {"smmu": {"base": 0x09050000, "confines": ["pcie"]} | smmu}

    assert set(rules(judged(board=board))) == {rule}


def test_without_an_smmu_pcie_needs_a_decision(judged):
    assert rules(judged(board={"smmu": None})) == ["dma-unconfined"]


def test_only_a_system_with_a_confined_master_has_the_smmus_code_and_scenario():
    kept, lost = (
        make_plan(compiler.check(EXAMPLES / f"systems/{name}.yaml"))
        for name in ("own-driver", "stage2")
    )

    assert (kept.declares("smmu"), lost.declares("smmu")) == (True, False)
    assert {*chosen(kept)} - {*chosen(lost)} == {chosen(kept, ["dma"])[1]}
    with pytest.raises(UsageError, match="behind an SMMU"):
        chosen(lost, ["dma"])


def bus(*steps):
    template = {"limit": "50us", "steps": list(steps)}
    own = {"device": "spi", "period": "1ms", "budget": "200us", "templates": {"t": template}}
    spi = MOTOR | {"base": 0x0C000000, "interrupt": 61, "registers": DUTY}
    return {"buses": {"spi": own}, "devices": {"spi": spi}}


@pytest.mark.parametrize(
    ("step", "found"),
    [
        ({"wait": "interrupt"}, []),
        ({"write": 8, "value": 1}, []),
        ({"wait": "interrupt", "value": 1}, ["bad-step"]),
        ({"read": 4}, ["register-out-of-range"]),
        ({"write": 0, "value": 0}, ["register-out-of-range"]),
        ({"write": 8, "put": "data", "mask": 0x1F0}, ["register-out-of-range"]),
    ],
)
def test_a_template_may_wait_for_the_interrupt_and_keeps_to_the_listed_registers(
    judged, step, found
):
    assert rules(judged(**bus(step))) == found


def test_the_map_and_the_diagram_show_what_lies_between_enclaves(tmp_path):
    system = yaml.safe_load((EXAMPLES / "systems/shared-bus.yaml").read_text())
    path = write_system(
        tmp_path,
        {name: enclave(period="20ms") for name in system["enclaves"]},
        buses=system["buses"],
        channels={"orders": {"senders": ["flight"], "receivers": ["payload"], "size": 8}},
        regions={"frames": {"size": "1MiB", "writers": ["payload"], "readers": ["flight"]}},
    )

    assert ringmaster("report", path, "-o", tmp_path / "page.html").returncode == 0
    rows = re.findall(r'(?s)<tr class="link">(.*?)</tr>', (tmp_path / "page.html").read_text())
    assert [" ".join(re.sub("<.*?>", " ", row).split()) for row in rows] == [
        "flight orders queue, 8B payload",
        "gpio1 pins bus flight payload transfers on pins root",
        "payload frames region of 1MiB flight",
    ]
    places = json.loads(ringmaster("map", path, "--format=json").stdout)["regions"]
    parts = {(e["kind"], e["name"]): e["size"] for place in places for e in place["parts"]}
    assert parts["region", "frames"] == 1 << 20 > parts["kernel", "kernel"]
