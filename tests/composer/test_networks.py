"""What `check` accepts of a shared NIC, and the bounds that it gives."""

import json
import math
from functools import reduce
from operator import getitem

import pytest
import yaml

from ringmaster import compiler
from ringmaster.features.networks.tables import NetworkTables
from ringmaster.tools.qemu import nics
from ringmaster.tools.report.page import render_page
from ringmaster.tools.report.subject import Subject
from support import EXAMPLES, ROOT, enclave, ringmaster

MS = 1_000_000
STAGE2 = {"board": "qemu-virt-stage2", "linux": {"disable": ["fw-cfg", "virtio"]}}
CLIENTS = {"a": {"ports": ["udp/5000"], "frames": 2}, "b": {"ports": ["tcp/443"], "frames": 3}}


def described(network=(), enclaves=(), **more):
    lan = {"device": "eth0", "period": "2ms", "budget": "auto", "address": "10.0.2.20/24"}
    lan |= {"clients": CLIENTS, "linux": {"frames": 4}, **dict(network)}
    own = {
        name: enclave("p", period="10ms", budget="1ms") | dict(enclaves).get(name, {})
        for name in ("a", "b")
    }
    system = {"format": 1, "name": "t", **STAGE2, "enclaves": own, **more}
    return yaml.dump(system | {"networks": {"lan": {k: v for k, v in lan.items() if v}}})


def with_client(name, **keys):
    return {"clients": CLIENTS | {name: CLIENTS[name] | keys}}


def rules(verdict):
    return [each.rule for each in verdict.diagnostics]


@pytest.fixture
def schedule(check, tmp_path):
    def run(text, **others):
        check(text, **others)
        return json.loads(ringmaster("schedule", tmp_path / "system.yaml", "--format=json").stdout)

    return run


def own_board(**nic):
    board = yaml.safe_load((ROOT / "boards/qemu-virt-stage2.yaml").read_text())
    board["devices"]["eth0"] |= nic
    return yaml.dump(board)


def windows(figures):
    return {name: e["period_ns"] + e["response_ns"] for name, e in figures["enclaves"].items()}


def test_a_frame_waits_for_the_server_and_then_for_its_client(schedule):
    chains = {"echo": {"path": ["lan", "a", "lan"], "deadline": "50ms"}}
    figures = schedule(described(chains=chains))
    window, own = windows(figures), figures["network_clients"]["lan/a"]

    assert (own["receive_ns"], own["send_ns"]) == (window["lan"] + window["a"], window["lan"])
    assert own["most_waiting"] == 2 * math.ceil(own["receive_ns"] / (2 * MS)) <= own["queue"]
    assert figures["chains"]["echo"]["latency_ns"] == own["receive_ns"] + own["send_ns"]


def test_a_line_adds_the_time_of_all_that_one_job_sends(schedule):
    figures = schedule(described(board="own.yaml"), own=own_board(bit_rate=100_000_000))
    # Nine frames of the shares, and four of ARP, each of 1538 bytes on the line.
    on_the_line = 13 * 1538 * 8 * 10

    assert figures["network_clients"]["lan/a"]["send_ns"] == windows(figures)["lan"] + on_the_line


def test_the_least_queue_and_budget_that_it_names_are_accepted(check, schedule):
    needed = schedule(described())["network_clients"]["lan/a"]["most_waiting"]
    (error,) = check(described({"budget": "100us"})).diagnostics
    least = error.help.split("`")[1].removeprefix("budget: ")

    assert rules(check(described(with_client("a", queue=needed)))) == []
    assert rules(check(described(with_client("a", queue=needed - 1)))) == [
        "network-queue-too-short"
    ]
    assert rules(check(described(with_client("a", queue=1, may_fill=True)))) == []
    assert rules(check(described({"budget": least}))) == []
    assert rules(check(described({"budget": f"{int(least[:-2]) - 1}us"}))) == [error.rule]


def test_more_budget_buys_a_longer_ring(schedule):
    rings = [schedule(described({"budget": e}))["networks"]["lan"] for e in ("450us", "1500us")]

    assert rings[0]["ring"] < rings[1]["ring"]
    assert rings[0]["arrivals_per_second"] < rings[1]["arrivals_per_second"]


@pytest.mark.parametrize(
    ("nic", "expected"),
    [
        ({"bit_rate": 10**9}, ["network-can-overflow"]),
        ({"bit_rate": 10**7}, ["network-oversubscribed"]),
        ({"linux_controls": ["clock"]}, ["network-conditional"]),
        ({"driver": "other"}, ["not-a-nic"]),
    ],
)
def test_what_the_board_says_of_its_nic(check, nic, expected):
    assert rules(check(described(board="own.yaml"), own=own_board(**nic))) == expected


def test_the_guarantee_is_conditional_while_linux_keeps_the_clock(schedule):
    kept = schedule(described(board="own.yaml"), own=own_board(linux_controls=["clock"]))

    assert kept["networks"]["lan"]["guarantee"] == "conditional"
    assert schedule(described())["networks"]["lan"]["guarantee"] == "unconditional"


@pytest.mark.parametrize(
    ("network", "rule"),
    [
        ({"address": "10.0.2.0/24"}, "bad-address"),
        ({"address": "10.0.2.020/24"}, "bad-address"),
        ({"address": "127.0.0.1/8"}, "bad-address"),
        ({"address": "fe80::1/64"}, "bad-address"),
        ({"gateway": "10.0.3.1"}, "bad-address"),
        ({"gateway": "10.0.2.20"}, "bad-address"),
        ({"mac": "01:00:00:00:00:01"}, "bad-address"),
        (with_client("a", address="10.0.2.255"), "bad-address"),
        (with_client("a", ports=["5000"]), "bad-address"),
        (with_client("a", ports=[5000]), "bad-address"),
        (with_client("a", ports=["udp/9-8"]), "bad-address"),
        (with_client("a", ports=["tcp/400-500"]), "ports-overlap"),
        ({"linux": {"frames": 1, "ports": ["udp/5000"]}}, "ports-overlap"),
        ({"clients": {"linux": {"frames": 1}}}, "keys-conflict"),
        ({"clients": {"c": {"frames": 1}}}, "unknown-name"),
        ({"clients": None, "linux": None}, "keys-conflict"),
        ({"device": "eth1"}, "not-a-nic"),
        (with_client("a", ports=[]), "bad-address"),
        ({"linux": {"frames": 1, "ports": []}}, "bad-address"),
        ({"linux": {"frames": 9, "queue": 8}}, "network-queue-too-short"),
        ({"period": "300us"}, "network-budget-too-small"),
    ],
    ids=str,
)
def test_a_mistake_has_one_error(check, network, rule):
    assert rules(check(described(network))) == [rule]


@pytest.mark.parametrize(
    "more",
    [
        {"channels": {"c": {"senders": ["a"], "receivers": ["lan"], "size": "8B"}}},
        {"regions": {"r": {"writers": ["lan"], "readers": ["a"], "size": "4KiB"}}},
    ],
    ids=["channel", "region"],
)
def test_the_server_can_be_given_no_other_work(check, more):
    assert rules(check(described(**more))) == ["keys-conflict"]


def test_a_variant_can_remove_a_client(check):
    lite = {"enclaves": {"a": None}, "networks": {"lan": {"clients": {"a": None}}}}

    assert rules(check(described(variants={"lite": lite}))) == []


def test_a_bus_master_of_linuxs_puts_the_guarantee_at_risk(schedule):
    linux = {"disable": ["fw-cfg"], "accept_risk": ["virtio"]}

    assert schedule(described(linux=linux))["networks"]["lan"]["guarantee"] == "at-risk"


def places(tree, path=()):
    yield path
    inner = (
        tree.items()
        if isinstance(tree, dict)
        else enumerate(tree if isinstance(tree, list) else ())
    )
    for key, value in inner:
        yield from places(value, (*path, key))


def test_any_value_in_the_wrong_shape_is_one_error_and_has_a_report(check, tmp_path):
    text = described({"gateway": "10.0.2.2", "congestion": "drop-own", "mac": "02:00:00:00:00:01"})
    for *parents, key in places(yaml.safe_load(text)["networks"], ("networks",)):
        system = yaml.safe_load(text)
        reduce(getitem, parents, system)[key] = [[["x"]]]

        assert len(check(yaml.dump(system)).diagnostics) == 1, (*parents, key)
        assert render_page(Subject(tmp_path / "system.yaml", None), None)


def test_no_enclave_can_own_the_nic_too(check):
    own = {"devices": ["eth0"], "accept_risk": ["eth0"]}

    assert "device-owned-twice" in rules(check(described(enclaves={"a": own})))


def test_a_program_has_its_own_sockets_or_its_proxys(check):
    posix = {"runtime": "posix", "memory": "1MiB", "shared_memory": "64KiB"}

    def with_proxy(**proxy):
        return rules(check(described(enclaves={"b": posix | {"proxy": proxy}})))

    assert with_proxy(listen=["tcp/8443"]) == ["keys-conflict"]
    assert with_proxy(connect=["/run/log.socket"]) == []


@pytest.mark.parametrize(
    ("path", "client", "expected"),
    [
        (["lan", "a"], {"direction": "in"}, []),
        (["a", "lan"], {"direction": "out"}, []),
        (["lan", "a"], {"direction": "out"}, ["chain-broken"]),
        (["a", "lan"], {"direction": "in"}, ["chain-broken"]),
        (["lan", "a"], {"may_fill": True}, ["chain-broken"]),
        (["a", "lan", "b"], {}, ["chain-broken"]),
        (["lan", "lan"], {}, ["chain-broken"]),
    ],
    ids=str,
)
def test_a_chain_starts_or_ends_at_a_network(check, path, client, expected):
    chains = {"c": {"path": path, "deadline": "90ms"}}

    assert rules(check(described(with_client("a", **client), chains=chains))) == expected


@pytest.mark.parametrize(
    ("label", "direction", "more", "is_refused"),
    [
        ("secrecy", "both", {}, True),
        ("secrecy", "out", {}, True),
        ("secrecy", "in", {}, False),
        ("secrecy", "in", {"congestion": "drop-linux-too"}, True),
        ("integrity", "both", {}, True),
        ("integrity", "in", {}, True),
        ("integrity", "out", {}, False),
    ],
    ids=str,
)
def test_the_wire_is_public_and_untrusted(check, label, direction, more, is_refused):
    network = with_client("a", direction=direction) | more
    found = check(described(network, {"a": {label: ["x"]}})).diagnostics
    rule = {"secrecy": "secret-leaks", "integrity": "untrusted-input"}[label]

    assert {each.rule for each in found} == ({rule} if is_refused else set())
    assert all("if enclave `a`" in each.help for each in found), "the server can have no right"


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("udp/9000:5000", "10.0.2.20"),
        ("9000:443", "10.0.2.21"),
        ("9000:b:80", "10.0.2.21"),
        ("9000:5000", None),
    ],
)
def test_a_forward_goes_to_the_ports_owner_or_else_to_linux(check, text, address):
    plan = compiler.make_plan(check(described(with_client("b", address="10.0.2.21"))))
    forward = nics.Forward.parse(text)

    assert nics.routed(plan, [forward]) == {forward: ("lan", address)}


def test_every_command_that_reads_a_description_takes_the_example(tmp_path):
    example = EXAMPLES / "systems/shared-nic.yaml"
    other = {"include": [str(example)], "networks": {"lan": {"linux": {"frames": 10}}}}
    (tmp_path / "other.yaml").write_text(yaml.dump(other))
    plan = compiler.make_plan(compiler.check(example))

    assert ringmaster("report", example, "-o", tmp_path / "r.html").returncode == 0
    report = (tmp_path / "r.html").read_text()
    assert "lan/valve" in report
    assert "whose risk the description accepts" not in report
    assert "lan/valve" in ringmaster("diff", example, tmp_path / "other.yaml").stdout
    assert set(yaml.safe_load(ringmaster("show", example).stdout)["enclaves"]) == {
        "valve",
        "manager",
    }
    assert "queues of lan" in ringmaster("map", example).stdout
    assert plan.tables(NetworkTables).networks["lan"].mac == 0x02520A000214
