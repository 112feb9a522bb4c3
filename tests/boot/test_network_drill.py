"""The drill of a shared NIC, with each driver, and the faults that it must find."""

import pytest

from boot.conftest import Lab
from ringmaster import compiler
from ringmaster.features import networks
from ringmaster.tools.drill.judge import judge
from ringmaster.tools.drill.measure import measure
from ringmaster.tools.drill.scenarios import chosen
from ringmaster.tools.drill.script import write_script
from support import EXAMPLES, IMX_LINUX, enclave, write_system

pytestmark = pytest.mark.campaign

SCENARIOS = ["network-flood", "network-forged", "network-corrupted", "panic"]
LEAK = """client->first = next[buffer];
if (index != LINUX && clients[LINUX].link)
    copy(clients[LINUX].link->slots[0].frame, frame_in(buffer), sizes[buffer]);"""


def drill(lab, of_linux=None, **settings):
    lan = {"device": "eth0", "period": "4ms", "budget": "auto", "address": "10.0.2.20/24"}
    lan |= {"gateway": "10.0.2.2", "linux": {"frames": 12}, "core": 1}
    lan["clients"] = {"valve": {"ports": ["udp/5000"], "frames": 1}}
    enclaves = {"valve": enclave(EXAMPLES / "enclaves/valve", period="5ms", budget="300us")}
    system = {
        "linux": of_linux or {"disable": ["fw-cfg", "virtio"]},
        "networks": {"lan": lan | settings},
    }
    plan = compiler.make_plan(
        compiler.check(write_system(lab.folder, enclaves, board=lab.board, **system))
    )
    script = write_script(plan, chosen(plan, SCENARIOS), 200_000_000)
    return judge(plan, script, measure(plan, script, lab.output, lab.lock))


def assert_the_peer_is_answered_in_time(drilled):
    assert [each.failures for each in drilled.outcomes] == [()] * (1 + len(SCENARIOS))
    for each in drilled.outcomes[1:]:
        answered = {part.name: figures.jobs for part, figures in each.played.parts.items()}
        assert min(answered["lan"], answered["lan/valve"]) > 0


@pytest.mark.headline
def test_an_enclave_keeps_the_network_whatever_linux_does(stage2_lab):
    assert_the_peer_is_answered_in_time(drill(stage2_lab))


@pytest.mark.parametrize(
    "settings",
    [
        {"period": "6ms", "linux": {"frames": 70}},
        {"clients": {"valve": {"ports": [f"udp/{5000 - n}" for n in range(16)], "frames": 1}}},
    ],
    ids=["a long ring", "the most rules"],
)
def test_the_boards_frame_costs_hold(stage2_lab, settings):
    assert_the_peer_is_answered_in_time(drill(stage2_lab, **settings))


def test_it_does_on_the_fec_too(tmp_path):
    assert_the_peer_is_answered_in_time(drill(Lab(tmp_path, "imx8mp-evk"), IMX_LINUX))


@pytest.mark.parametrize(
    ("file", "right", "wrong", "failure"),
    [
        ("routing.c", ": owner == sender", ": true", "forged frame"),
        ("routing.c", "&& !routing_is_an_enclaves(address)", "", "forged frame"),
        ("main.c", "client->first = next[buffer];", LEAK, "a frame that was for an enclave"),
        (
            "main.c",
            "    neighbours_tick();",
            "for (volatile int i = 0; i < 1 << 17; i++);",
            "of budget",
        ),
    ],
    ids=["any-port", "any-arp", "leak", "slow"],
)
def test_the_drill_finds_a_planted_fault(stage2_lab, monkeypatch, file, right, wrong, failure):
    def altered(sizing, unaltered=networks.server_files):
        files = dict(unaltered(sizing))
        assert right.encode() in files[file]
        return (files | {file: files[file].replace(right.encode(), wrong.encode())}).items()

    monkeypatch.setattr(networks, "server_files", altered)

    failures = [text for each in drill(stage2_lab).outcomes for text in each.failures]

    assert any(failure in each for each in failures), failures
