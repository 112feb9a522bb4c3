"""Flow labels."""

import random

import pytest

from ringmaster import compiler
from ringmaster.checks.registry import Level
from ringmaster.compiler import make_plan
from ringmaster.features.channels.tables import ChannelTables
from support import EXAMPLES, enclave, write_system

TALKS = {"shared_memory": "16KiB"}


def holders_of_secrets(plan):
    return next(each.tables for each in plan.features if each.name == "labels")


@pytest.fixture
def judged(tmp_path):
    def run(enclaves, links=(), **settings):
        channels = {a + b: {"senders": [a], "receivers": [b], "size": 8} for a, b in links}
        described = {name: enclave(budget="100us", **each) for name, each in enclaves.items()}
        return compiler.check(
            write_system(tmp_path, described, **{"channels": channels} | settings)
        )

    return run


def paths(verdict):
    return [
        (each.rule, " ".join(place["name"] or "Linux" for place in each.details["path"]))
        for each in verdict.diagnostics
    ]


@pytest.mark.parametrize(
    ("right", "rule", "path"),
    [
        (
            "declassify: [patient]",
            "secret-leaks",
            "device `gpio1` -> enclave `pump` -> channel `vitals` -> enclave `summary` -> Linux",
        ),
        ("endorse: [therapy]", "untrusted-input", "Linux -> enclave `orders` -> channel `dose`"),
    ],
)
def test_the_example_without_a_right_shows_the_whole_path(tmp_path, right, rule, path):
    text = (EXAMPLES / "systems/flows.yaml").read_text().replace(f"    {right}\n", "")
    (tmp_path / "system.yaml").write_text(text)

    [fault] = compiler.check(tmp_path / "system.yaml", level=Level.RESOURCES).diagnostics

    assert (fault.rule, fault.notes) == (rule, (f"the path: {path}",))
    assert f"`{right}`" in fault.help


def test_a_system_without_labels_needs_none(judged):
    assert judged({"a": TALKS | {"devices": ["gpio1"]}, "b": {}}, ["ab", "ba"]).diagnostics == ()


def test_an_empty_secrecy_is_public_and_none_passes_on(judged):
    enclaves = {"a": {"secrecy": ["s"]}, "b": {}, "c": {"secrecy": []}}

    assert paths(judged(enclaves, ["ab", "bc"])) == [("secret-leaks", "a ab b bc c")]
    assert judged(enclaves, ["ab", "cb"]).ok


def test_a_right_covers_its_own_tag_alone(judged):
    enclaves = {"a": {"secrecy": ["s", "t"]}, "b": TALKS | {"declassify": ["s"]}}

    [fault] = judged(enclaves, ["ab"]).diagnostics

    assert fault.details["tags"] == ["t"]


def test_devices_and_families_carry_data_both_ways(judged):
    child = {"parent": "a", "period": None, "devices": ["uart1"]}
    parent = {"secrecy": ["s"], "memory": "256KiB"}
    described = {"a": parent, "b": child}

    found = [each for each in judged(described).diagnostics if each.rule == "secret-leaks"]

    assert [each.notes[0] for each in found] == [
        "the path: enclave `a` -> enclave `b` -> device `uart1`"
    ]
    assert paths(judged({"a": {"integrity": ["i"], "devices": ["gpio1"]}})) == [
        ("untrusted-input", "gpio1 a")
    ]


@pytest.mark.parametrize(
    ("step", "found"),
    [
        ({"read": 0x3F0}, [("secret-leaks", "gpio1 Linux")]),
        ({"wait": 0x3F0, "value": 0}, [("secret-leaks", "gpio1 Linux")]),
        ({"write": 0x3F0, "value": 0}, []),
    ],
)
def test_a_bus_tells_a_client_only_what_its_templates_read(judged, step, found):
    bus = {"device": "gpio1", "period": "5ms", "budget": "200us", "linux": {"allow": {"t": {}}}}
    bus["templates"] = {"t": {"limit": "50us", "steps": [step]}}
    labels = {"devices": {"gpio1": {"secrecy": ["s"]}}}

    assert paths(judged({}, buses={"pins": bus}, labels=labels)) == found


@pytest.mark.parametrize(
    ("proxy", "label", "rule"),
    [
        ({"read": ["/srv"]}, "secrecy", "secret-leaks"),
        ({"read": ["/srv/keys/a"]}, "secrecy", "secret-leaks"),
        ({"connect": ["/srv/keys/socket"]}, "secrecy", "secret-leaks"),
        ({"listen": ["/srv/keys/socket"]}, "integrity", "untrusted-input"),
        ({"stdin": "/srv/keys"}, "secrecy", "secret-leaks"),
        ({"read": ["/srv/keystore"]}, "secrecy", None),
        ({"read": ["/srv/keys"]}, "integrity", None),
        ({"write": ["/srv/keys"]}, "integrity", "untrusted-input"),
        ({"directory": "/srv/keys"}, "integrity", "untrusted-input"),
    ],
)
def test_a_labelled_path_limits_the_proxies_that_reach_it(judged, proxy, label, rule):
    verdict = judged(
        {"a": TALKS | {"proxy": proxy}}, labels={"paths": {"/srv//keys/": {label: ["t"]}}}
    )

    assert [each.rule for each in verdict.diagnostics if "path" in each.details] == [rule] * bool(
        rule
    )


def test_a_full_queue_is_hidden_where_the_labels_forbid_the_way_back(judged):
    enclaves = {"a": {}, "b": {"secrecy": ["s"]}, "c": {"integrity": ["i"]}, "d": {}}

    plan = make_plan(judged(enclaves, ["ab", "cd", "ad"]))

    assert [each.lanes[0].is_one_way for each in plan.tables(ChannelTables).channels] == [
        True,
        True,
        False,
    ]
    assert holders_of_secrets(plan) == ("b",)


@pytest.mark.parametrize("seed", range(40))
def test_the_verdict_is_that_of_running_the_flows(judged, seed):
    chance, names = random.Random(seed), "abcde"
    roles = [{}, {}, TALKS, {"secrecy": ["s"]}, TALKS | {"declassify": ["s"]}, {"secrecy": []}]
    enclaves = {name: chance.choice(roles) for name in names}
    links = [a + b for a in names for b in names if a != b and chance.random() < 0.2]
    knows = {name for name, role in enclaves.items() if role.get("secrecy")}
    for a, b in links * len(names):
        if a in knows and "declassify" not in enclaves[a]:
            knows.add(b)

    leaks = any(enclaves[name] in (TALKS, {"secrecy": []}) for name in knows)

    assert judged(enclaves, links).ok != leaks


def test_a_declassifiers_crash_tells_nothing_either(judged):
    verdict = judged({"a": {"secrecy": ["key"], "declassify": ["key"]}})

    assert holders_of_secrets(make_plan(verdict)) == ("a",)


def test_a_device_that_linux_has_can_keep_no_label(judged):
    verdict = judged({}, labels={"devices": {"gpio0": {"secrecy": ["s"], "integrity": ["i"]}}})

    assert sorted(paths(verdict)) == [
        ("secret-leaks", "gpio0 Linux"),
        ("untrusted-input", "Linux gpio0"),
    ]
