"""Drivers in enclaves, regions, and a bus that waits for an interrupt, all in one boot."""

import copy
import errno

import pytest
import yaml

from support import ROOT, marked_line, meter, talker

RTC, SMMU = 0x09010000, 0x09050000
BOARD = (ROOT / "boards/qemu-virt-stage2.yaml").read_text()
WINDOW = 0x6000000000
REGISTERS = [
    {"offset": 0x3C0, "write": 0xF0},
    {"offset": 0x3F8, "write": 0x02, "ignores_zeros": True},
    {"offset": 0x3FC, "write": 0x0F},
    {"offset": 0x400, "write": 0xFF},
    {"offset": 0xFE0},
]
# Pin 4 is an output, and interrupts while it is high.
BUS = {
    "device": "gpio1",
    "period": "2ms",
    "budget": "300us",
    "core": 1,
    "setup": [{"write": at, "value": 0x10} for at in (0x400, 0x404, 0x40C, 0x410)],
    "templates": {
        "wait": {
            "limit": "60us",
            "steps": [
                {"write": 0x40, "put": "data", "mask": 0x10},
                {"wait": "interrupt"},
                {"read": 0x418, "mask": 0xFF},
            ],
            "cleanup": [{"write": 0x40, "value": 0}, {"write": 0x41C, "value": 0x10}],
        }
    },
    "clients": {"client": {"priority": 1, "allow": {"wait": {}}}},
}
AFTER = f"""
for try in $(seq 60); do grep -q restarted /tmp/rtc.out && break; sleep 0.1; done
cat /tmp/rtc.out
for address in {RTC} {SMMU}; do devmem $address 32 >/dev/null 2>&1; echo "$address: read=$?"; done
echo "pci: cards=$(ls /sys/bus/pci/devices | wc -l)"
echo hung; sleep 0.4; echo finished
"""


def with_board(lab, board):
    (path := lab.folder / "own.yaml").write_text(yaml.safe_dump(board))
    lab = copy.copy(lab)
    lab.board = str(path)
    return lab


@pytest.fixture(scope="module")
def run(stage2_lab):
    board = yaml.safe_load(BOARD)
    board["devices"]["gpio0"] |= {"driver": "my-gpio", "registers": REGISTERS}
    board["devices"]["config"] = {"driver": "fw-cfg", "base": 0x09020000, "interrupt": "none"}
    board["devices"]["config"]["secure"] = False
    lab = with_board(stage2_lab, board)
    slow = {"period": "20ms", "budget": "500us"}
    restarts = {"on_fault": "restart", "period": "5ms", "budget": "500us"}
    enclaves = {
        "rtc": talker("driver", devices=["rtc"], interrupts=["rtc"], **restarts),
        "gpio0": talker("driver", devices=["gpio0"], **slow),
        "config": talker("driver", devices=["config"], accept_risk=["config"], **slow)
        | {"shared_memory": "16KiB"},
        "client": talker("driver", **slow),
        "sender": talker("frames", **restarts),
        "receiver": talker("frames", core=1, **slow),
        "reader": talker("frames", core=1, **slow),
        "stranger": talker("frames", core=1, **slow),
        "meter": meter(10_000, 1000),
    }
    enclaves["rtc"]["proxy"] = {"stdout": "/tmp/rtc.out"}
    regions = {
        "frames": {"size": "24KiB", "writers": ["sender", "receiver"], "readers": ["reader"]},
        "buffer": {"size": "4KiB", "writers": ["config"], "devices": ["config"]},
    }
    regions["frames"]["readers"].append("config")
    linux = {"disable": ["virtio"], "kernel_args": ["iomem=relaxed"]}
    settings = {"regions": regions, "buses": {"pins": BUS}, "linux": linux}
    return lab.boot(enclaves, "finished", after=AFTER, **settings)


def test_a_mapped_device_wakes_its_owner(run):
    expected = {"event": 1, "late": 0, "by_call": 1, "others": 0, "bytes": -errno.ENODEV}

    assert run.figures("alarm") == expected


def test_a_storm_wakes_its_owner_once_in_each_period(run):
    figures = run.figures("storm")

    assert figures["quiet"] == 0
    assert 19 <= figures["events"] <= 21


def test_a_driver_that_faults_restarts_with_its_device_and_its_interrupt(run):
    assert f"rtc was restarted: it cannot write to {WINDOW + 4096:#x}," in run.console
    assert run.figures("restarted") == {"event": 1, "raised": 1}


def test_its_storm_its_fault_and_its_hang_delay_nobody(run):
    assert "rtc was held to its budget" in run.console
    run.assert_kept_time("meter", after="hung")


def test_linux_loses_the_device_and_the_smmu_and_keeps_pci(run):
    assert [run.figures(each)["read"] for each in (RTC, SMMU)] == [135, 135]
    assert run.figures("pci")["cards"] > 0


def test_the_kernel_holds_each_access_to_the_boards_list(run):
    assert run.figures("checked") == {"mapped": 0, "kept": 0xA5, "zeroed": 0x03, "strangers": 0}
    assert set(run.figures("refused").values()) == {-errno.EACCES}


def test_a_bus_master_fills_its_buffers(run):
    assert "by DMA: QEMU in a region and QEMU in shared memory" in run.console
    assert run.figures("no address") == {"region": 0, "private": 0, "unshared": 0}


def test_a_transfer_waits_for_the_interrupt_or_its_limit(run):
    assert run.figures("bus") == {"raised": 0x10, "silent": -errno.ETIMEDOUT, "again": 0x10}


def test_every_frame_crosses_between_cores_and_outlasts_its_senders_fault(run):
    assert "sender was restarted" in run.console
    assert run.figures("sender") == {"capacity": 4, "was_full": 1, "too_long": -errno.EMSGSIZE}
    assert run.figures("receiver") == {
        "intact": 60,
        "empty": -errno.EAGAIN,
        "other_size": -errno.EINVAL,
        "huge": -errno.EMSGSIZE,
    }


@pytest.mark.parametrize(
    ("name", "error", "size"), [("reader", errno.EACCES, 24 << 10), ("stranger", errno.ENOENT, 0)]
)
def test_only_a_writer_can_write_a_region(run, name, error, size):
    report = f"{name} was stopped: it cannot write to {WINDOW:#x},"

    assert run.figures(name) == {"open": -error, "size": size}
    assert marked_line("frames", "trespass") in run.console.split(report)[1].splitlines()[1]


@pytest.mark.campaign
def test_an_edge_is_one_event_and_outlasts_a_sleep(stage2_lab):
    board = yaml.safe_load(BOARD)
    board["devices"]["rtc"]["trigger"] = "edge"
    sizes = {"runtime": "posix", "memory": "256KiB", "shared_memory": "64KiB"}
    enclaves = {"edge": talker("posix/edges", devices=["rtc"], interrupts=["rtc"], **sizes)}

    run = with_board(stage2_lab, board).boot(
        enclaves, "again=", linux={"disable": ["fw-cfg", "virtio"]}
    )

    assert run.figures("edge") == {"before": 0, "after_sleep": 1, "again": 0}
