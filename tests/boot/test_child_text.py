"""What a child has printed reaches Linux, however and whenever the child ends."""

import re

import pytest

from support import enclave, program

LINGERS = {"env": {"LINGER": "1"}}
# Each child's settings, the ways that its lives end, and how many of them print.
CHILDREN = {
    "stillborn": ({}, ["itself", "itself"], 2),
    "wordy": ({"args": ["wait", "long"]}, ["itself", "itself"], 2),
    "slain": (LINGERS, ["kill", "early"], 1),
    "waif": (LINGERS, ["orphan"], 1),
}
AFTER = """
for try in $(seq 100); do grep -q 'wordy 39' /tmp/wordy.out && break; sleep 0.1; done
sed 's/^ *//' /tmp/*.out; echo finished
"""


@pytest.fixture(scope="module")
def console(lab):
    enclaves = {}
    for name, (settings, ways, _) in CHILDREN.items():
        parent = {"args": [name, *ways], "memory": "256KiB", "period": "20ms", "budget": "2ms"}
        child = {"parent": f"{name}-parent", "period": None, "budget": "500us", **settings}
        output = {"shared_memory": "12KiB", "proxy": {"stdout": f"/tmp/{name}.out"}}
        enclaves[f"{name}-parent"] = enclave(program("bereaved"), **parent)
        enclaves[name] = enclave(program("last_words"), **child, **output)
    return lab.boot(enclaves, "finished", after=AFTER).console


@pytest.mark.parametrize("name", CHILDREN)
def test_each_line_arrives_once_and_in_order(console, name):
    lines = re.findall(rf"^{name} (\d+)$", console, re.MULTILINE)

    assert [*map(int, lines)] == [*range(20 * CHILDREN[name][2])]
    assert f"{name}-parent exited with status 0" in console


@pytest.mark.parametrize("name", ["stillborn", "slain", "waif"])
def test_no_parent_waits_for_linux(console, name):
    assert console.index(f"{name}-parent exited") < console.index("is up on")
