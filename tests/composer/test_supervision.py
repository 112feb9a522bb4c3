"""What `check` makes of watchdogs, policies, safe states and restarts of Linux."""

import json

import pytest

from ringmaster import compiler
from ringmaster.compiler import make_plan
from support import IMX_LINUX, enclave, ringmaster, write_system

RESTARTING = {"disable": ["fw-cfg", "virtio"], "on_failure": "restart"}
GPIO, RTC = {"devices": ["gpio1"]}, {"devices": ["rtc"]}
FED = {"watchdog": "50ms", "start_timeout": "100ms"}


def errors(folder, own, board="qemu-virt-stage2", **settings):
    settings.setdefault("linux", {"disable": RESTARTING["disable"]})
    enclaves = {"a": enclave(**own), "peer": enclave(core=1)}
    verdict = compiler.check(write_system(folder, enclaves, board=board, **settings))
    return [each.message for each in verdict.diagnostics if each.severity == "error"]


def writes(*pairs):
    return {"writes": [{"offset": offset, "value": value} for offset, value in pairs]}


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ({"watchdog": "11ms"}, "two jobs of `a` can finish"),
        ({"watchdog": "50ms", "start_timeout": "5ms"}, "two jobs of `a` can finish"),
        ({"start_timeout": "1s"}, "`a` has no watchdog"),
        ({"restart": {"limit": 1}}, "`a` is never restarted"),
        ({"on_fault": "restart", "restart": {"then": "reset"}}, "the restarts never run out"),
        ({"on_exit": "restart", "restart": {"longest_delay": "1s"}}, "no wait to grow"),
        (
            {"on_exit": "restart", "restart": {"delay": "2s", "longest_delay": "1s"}},
            "`longest_delay` is shorter",
        ),
        ({"observes": ["pear"]}, "`pear`"),
        ({"may": ["restart-linux"]}, "keeps no copy of Linux"),
        ({"safe_state": {"gpio1": {"low": [2]}}}, "`a` doesn't own `gpio1`"),
        (GPIO | {"safe_state": {"gpio1": {"low": [8]}}}, "gpio1 has no pin 8"),
        (GPIO | {"safe_state": {"gpio1": {"low": [2], "high": [2]}}}, "both low and high"),
        (GPIO | {"safe_state": {"gpio1": writes((0, 0))}}, "drives gpio1 itself"),
        (RTC | {"safe_state": {"rtc": {"low": [2]}}}, "no driver for rtc"),
        (RTC | {"safe_state": {"rtc": writes((2, 0))}}, "no register at 0x2"),
        (RTC | {"safe_state": {"rtc": writes((0x1000, 0))}}, "no register at 0x1000"),
    ],
)
def test_a_protection_that_could_not_work_is_refused(tmp_path, own, message):
    (error,) = errors(tmp_path, own)

    assert message in error


@pytest.mark.parametrize(
    ("board", "linux", "message"),
    [
        ("qemu-virt", {"on_failure": "restart"}, "can't stop Linux's devices"),
        ("qemu-virt-stage2", RESTARTING | {"disable": ["fw-cfg"]}, "stop the DMA of `virtio`"),
        ("imx8mp-evk", IMX_LINUX | {"on_failure": "restart"}, "the DMA of"),
        ("raspberrypi4", {"on_failure": "restart"}, "the DMA of"),
        ("qemu-virt-stage2", RESTARTING | {"may": ["reset"]}, "can't both reset"),
        ("qemu-virt-stage2", RESTARTING | {"watchdog": "50ms"}, "can't be so regular"),
        ("qemu-virt-stage2", RESTARTING | {"boot_timeout": "9s"}, "Linux has no watchdog"),
        ("qemu-virt-stage2", RESTARTING | {"copy_size": "1MiB"}, "no Linux fits"),
        ("qemu-virt-stage2", RESTARTING | {"kernel_args": ["panic=0"]}, "might not restart"),
        ("qemu-virt-stage2", RESTARTING | {"kernel_args": ["maxcpus=1"]}, "on every core"),
        ("qemu-virt-stage2", RESTARTING | {"boot_timeout": "1ms"}, "no Linux boots so soon"),
        ("qemu-virt", {"copy_size": "64MiB"}, "Linux is never restarted"),
    ],
)
def test_a_restart_of_linux_that_could_not_work_is_refused(tmp_path, board, linux, message):
    assert any(message in each for each in errors(tmp_path, {}, board, linux=linux))


def test_linuxs_watchdog_outlasts_what_enclaves_can_take(tmp_path):
    greedy = {"period": "1s", "budget": "400ms"}
    found = [
        errors(tmp_path, greedy, linux=RESTARTING | {"watchdog": timeout})
        for timeout in ("500ms", "3s")
    ]

    assert found == [["enclaves can keep Linux off core 0 for over half of that"], []]


@pytest.mark.parametrize(
    ("own", "timeout", "messages"),
    [
        (FED, "1s", []),
        ({}, "1s", ["`a` has no watchdog of its own"]),
        (FED, "1200ms", ["this watchdog can't count 1.2s"]),
        (
            FED | {"on_fault": "restart", "restart": {"delay": "5s"}},
            "2s",
            ["`a` may take 5.1s to finish a job"],
        ),
        ({"watchdog": "50ms"}, "1s", ["`a` may take 1s to finish a job"]),
    ],
)
def test_the_hardware_watchdog_can_be_fed_in_time(tmp_path, own, timeout, messages):
    watchdog = {"timeout": timeout, "requires": ["a"]}

    assert errors(tmp_path, own, "imx8mp-evk", linux=IMX_LINUX, watchdog=watchdog) == messages


def test_the_bound_is_the_watchdog_a_period_and_a_response(tmp_path):
    system = write_system(tmp_path, {"a": enclave(**FED)})
    result = json.loads(ringmaster("check", system, "--format=json").stdout)
    rest = 10_000_000 + result["enclaves"]["a"]["response_ns"] + 16  # a tick

    assert result["watchdogs"]["a"] == {
        "timeout_ns": 50_000_000,
        "hang_to_safe_state_ns": 50_000_000 + rest,
        "in_start_up_ns": 100_000_000 + rest,
    }


def test_a_safe_state_is_in_a_neighbours_bound(tmp_path):
    def response(**more):
        enclaves = {"urgent": enclave(period="5ms"), "a": enclave(**GPIO, **more)}
        return compiler.check(write_system(tmp_path, enclaves)).schedule[0].entries[0].response

    assert response(safe_state={"gpio1": {"low": [2]}}) > response()


def test_a_system_carries_only_what_it_declares(tmp_path):
    def declared(**own):
        plan = make_plan(compiler.check(write_system(tmp_path, {"a": enclave(**own)})))
        return plan.declares("supervision"), plan.declares("linux_restart")

    assert declared(on_fault="restart") == (False, False)
    assert declared(**FED) == (True, False)


@pytest.mark.parametrize(
    ("own", "peer"),
    [
        ({"observes": ["peer"]}, {"secrecy": ["key"]}),
        ({"supervises": ["peer"], "secrecy": ["key"]}, {}),
    ],
)
def test_a_right_over_a_peer_is_a_flow(tmp_path, own, peer):
    def is_accepted(settings):
        both = {"a": settings, "peer": peer}
        talk = {n: {} if "secrecy" in s else {"shared_memory": "16KiB"} for n, s in both.items()}
        enclaves = {name: enclave(**each, **talk[name]) for name, each in both.items()}
        return not compiler.check(write_system(tmp_path, enclaves)).diagnostics

    assert not is_accepted(own)
    assert is_accepted({key: value for key, value in own.items() if key == "secrecy"})
