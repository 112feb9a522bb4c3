"""Channels, sections, tasks, a bus, labels and a statement, beside a vandal and a hostile Linux."""

import errno
import json
import re

import pytest

from support import EXAMPLES, enclave, program, ringmaster, talker

NONCE = "00c0ffee"
DRIVE = [
    {"write": 0x030, "put": "select", "mask": 0x0C},
    {"write": 0x3C0, "put": "data", "mask": 0xF0},
    {"wait": 0x400, "mask": 0x80, "value": 0x80},
    {"delay": "3us"},
    {"read": 0x3F0},
    {"read": 0x400, "mask": 0xFC, "bit": 10},
]
STUCK = [
    {"write": 0x030, "put": "select", "mask": 0x0C},
    {"wait": 0x400, "mask": 0x80, "value": 0},
]
DESELECT = [{"write": 0x030, "value": 0}]
BUS = {
    "device": "gpio1",
    "core": 1,
    "period": "3ms",
    "budget": "250us",
    "setup": [{"write": 0x400, "value": 0xFC}],
    "templates": {
        "drive": {"limit": "50us", "steps": DRIVE, "cleanup": DESELECT},
        "stuck": {"limit": "150us", "steps": STUCK, "cleanup": DESELECT},
        "selected": {"limit": "50us", "steps": [{"read": 0x030, "mask": 0x0C}]},
    },
    "clients": {
        "rider": {"priority": 2, "allow": {"drive": {"selects": [1], "min": 2, "max": 12}}},
        "vandal": {"priority": 1, "deadline": "1s", "allow": {"stuck": {"selects": [2]}}},
    },
    "linux": {
        "allow": {"drive": {"selects": [3], "max": 7}, "stuck": {"selects": [3]}, "selected": {}}
    },
}
CHANNELS = {
    "queue": {
        "senders": ["vandal", "sender"],
        "receivers": ["receiver"],
        "size": 104,
        "per_job": 2,
    },
    "latest": {"kind": "latest", "senders": ["sender"], "receivers": ["receiver", "vandal"]}
    | {"size": 104},
    **{
        name: {"senders": ["informer"], "receivers": [to], "size": 0, "depth": 4, "may_fill": True}
        for name, to in (("private", "tattler"), ("public", "gossip"))
    },
}
TASKS = {
    "fast": {"period": "11ms", "budget": "200us", "locks": {"state": "90us", "spare": "60us"}},
    "greedy": {"period": "23ms", "budget": "700us"},
    "slow": {"period": "47ms", "budget": "1200us", "locks": {"state": "300us"}},
    "miser": {"period": "97ms", "budget": "1500us", "locks": {"spare": "100us"}},
}
SCRIPT = r"""
ask() { exec 3<>/dev/ringmaster-bus; echo "<$1=$( { echo "$1" >&3 && cat <&3; } 2>&1)>"; }
for line in "drive 3 7" "drive 3 8" "drive 1 5" "stuck 3" selected absent "drive 3 x"; do
    ask "pins/$line"
done
while :; do echo pins/stuck 3; done >/dev/ringmaster-bus 2>/dev/null &
sleep 1
echo finished
"""


@pytest.fixture(scope="module", params=["fp", pytest.param("edf", marks=pytest.mark.campaign)])
def run(lab, request):
    rarely = {"period": "100ms", "budget": "300us", "core": 1}
    enclaves = {
        "prompt": talker("prompt", period="2300us", budget="150us"),
        "sender": talker("post", args=["send"], period="5ms", budget="400us"),
        "vandal": enclave(program("vandal"), period="17ms", budget="1ms", atomic="500us"),
        "sections": talker("sections", period="19ms", budget="1200us", atomic="400us"),
        "rider": talker("rider", period="13ms", budget="200us"),
        "receiver": talker("post", args=["receive"], core=1, period="7ms", budget="700us"),
        "crew": talker("crew", core=1, period="4ms", budget="auto", memory="128KiB", tasks=TASKS),
        "notary": enclave(EXAMPLES / "enclaves/notary", args=[NONCE], attest=True, period="20ms")
        | {"shared_memory": "12KiB", "budget": "3ms"},
        "informer": talker("informer", **rarely),
        "tattler": enclave(program("tattler"), secrecy=["key"], **rarely),
        "gossip": enclave(program("tattler"), **rarely),
    }
    return lab.boot(
        enclaves,
        after=SCRIPT,
        until="finished",
        scheduler=request.param,
        channels=CHANNELS,
        chains={"post": {"path": ["sender", "receiver"], "deadline": "20ms"}},
        buses={"pins": BUS},
    )


@pytest.fixture(scope="module")
def promised(run, lab):
    return json.loads(ringmaster("check", lab.folder / "system.yaml", "--format=json").stdout)


def test_a_flood_costs_another_sender_no_message(run, promised):
    sent, received = run.figures("sender"), run.figures("receiver")
    receiving = promised["chains"]["post"]["stages"][-1]

    assert (sent["refused"], received["wrong"]) == (0, 0)
    assert min(received["got"], received["junk"], received["newest"]) > 100
    assert 0 < received["age"] <= receiving["period_ns"] + receiving["response_ns"]


def test_a_channel_gives_only_what_was_declared(run):
    assert run.figures("sender") | {"queued": 0} == {
        "queued": 0,
        "refused": 0,
        "extra": -errno.EDQUOT,
        "large": -errno.EMSGSIZE,
        "backwards": -errno.EACCES,
        "foreign": -errno.ENOENT,
    }


def test_sections_that_never_end_delay_a_release_by_one_at_most(run, promised):
    figures, bounds = run.figures("prompt"), promised["enclaves"]["prompt"]

    assert bounds["activation"]["section_ns"] == 500_000
    assert 400_000 < figures["latency"] <= bounds["activation_ns"]
    assert figures["undeclared"] == -errno.EPERM
    run.assert_kept_time("prompt", after="<pins/absent")


def test_a_section_is_whole_until_its_time_is_up(run):
    figures = run.figures("sections")

    assert figures["whole"] == figures["jobs"]
    assert figures["inside"] < 40_000 < figures["outside"]
    statuses = [-figures[key] for key in ("nested", "overstayed", "late")]
    assert statuses == [errno.EBUSY, errno.ETIMEDOUT, errno.EAGAIN]


@pytest.mark.parametrize("name", TASKS)
def test_each_task_keeps_its_bound_on_the_least_budget(run, promised, name):
    figures = run.figures(name)

    assert figures["jobs"] > 10
    assert figures["misses"] == 0
    assert figures["overruns"] == figures["jobs"] * (name in ("greedy", "miser"))
    assert 0 < figures["response"] <= promised["tasks"][f"crew/{name}"]["response_ns"]


def test_a_lock_excludes_and_its_abuse_is_refused(run):
    figures = run.figures("crew")

    assert figures.pop("holds") > 100
    assert {key: errno.errorcode.get(-status, status) for key, status in figures.items()} == {
        "clashes": 0,
        "spoiled": 0,
        "early": "ENOENT",
        "twice": "EBUSY",
        "unlisted": "EPERM",
        "nested": errno.errorcode[errno.EDEADLK],
        "stolen": "EBUSY",
        "overstayed": "ETIMEDOUT",
    }


def test_a_transfer_keeps_its_bound_while_others_jam_the_bus(run, promised):
    figures = run.figures("rider")

    assert run.console.rindex("rider: ") > run.console.index("<pins/absent")
    assert figures["wrong"] == 0
    assert 0 < figures["latency"] <= promised["transfers"]["pins/rider"]["latency_ns"]
    statuses = [-figures[key] for key in ("foreign", "high", "low", "chip")]
    assert statuses == [errno.ENOENT, errno.ERANGE, errno.ERANGE, errno.EACCES]


@pytest.mark.parametrize(
    ("line", "answer"),
    [
        ("drive 3 7", str(0xFC7C)),
        ("drive 3 8", "out of range"),
        ("drive 1 5", "Permission denied"),
        ("stuck 3", "timed out"),
        ("selected", "0"),
        ("absent", "No such file or directory"),
        ("drive 3 x", "Invalid argument"),
    ],
)
def test_linux_has_its_own_part_of_the_bus(run, line, answer):
    assert re.search(rf"<pins/{line}=(.*[ :])?{answer}>", run.console)


def test_a_secret_shows_neither_in_an_exit_status_nor_in_a_full_queue(run):
    assert "gossip exited with status 77" in run.console
    assert "tattler has ended; its labels keep the cause secret" in run.console
    assert "tattler exited" not in run.console
    assert run.figures("informer") == {"private": 0, "public": 6}


def test_a_statement_verifies_against_the_manifest(run, lab):
    statement = re.search(r"statement: (\w+) signed", run.console)[1]
    command = ["verify", "-", "--manifest", lab.output / "image/manifest.json", "--enclave=notary"]

    fresh, old = (ringmaster(*command, "--nonce", each, input=statement) for each in (NONCE, "01"))

    assert (fresh.returncode, old.returncode) == (0, 1), fresh.stdout + fresh.stderr
