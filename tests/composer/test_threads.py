"""The key `threads`, and the memory that threads need."""

import re

import pytest

from ringmaster import compiler
from support import enclave, write_system

TASKS = {"t": {"period": "100ms", "budget": "1ms"}}


def checked(folder, **settings):
    given = enclave(**{"runtime": "posix", "memory": "1MiB"} | settings)
    return compiler.check(write_system(folder, {"a": given}))


@pytest.mark.parametrize(
    ("settings", "rule"),
    [
        ({"threads": 1, "runtime": "ring"}, "keys-conflict"),
        ({"threads": 256}, "out-of-range"),
        ({"threads": 100}, "memory-too-small"),
        ({"threads": 1, "memory": "64KiB"}, "memory-too-small"),
        ({"threads": 1, "stack": "2MiB"}, "memory-too-small"),
        ({"env": {"RINGMASTER_THREADS": "3"}}, "keys-conflict"),
    ],
)
def test_one_slip_is_one_fault(tmp_path, settings, rule):
    assert [each.rule for each in checked(tmp_path, **settings).diagnostics] == [rule]


@pytest.mark.parametrize("settings", [{"threads": 6}, {"threads": 2, "tasks": TASKS}])
def test_the_advice_on_memory_is_exact(tmp_path, settings):
    (fault,) = checked(tmp_path, memory="128KiB", **settings).diagnostics
    stack, least = re.fullmatch(
        r"with `stack: (\w+)`, give it at least (\d+)KiB", fault.help
    ).groups()

    assert checked(tmp_path, memory=f"{least}KiB", stack=stack, **settings).ok
    assert not checked(tmp_path, memory=f"{int(least) - 4}KiB", stack=stack, **settings).ok


@pytest.mark.parametrize(
    ("settings", "kibibytes"),
    [
        ({}, None),
        ({"threads": 3}, 64),
        ({"threads": 30}, 16),
        ({"threads": 1, "memory": "8MiB"}, 128),
        ({"threads": 1, "stack": "200KiB"}, 200),
        ({"tasks": TASKS}, 128),
        ({"tasks": TASKS, "runtime": "ring"}, None),
    ],
)
def test_a_program_with_pthreads_has_a_fixed_stack(tmp_path, settings, kibibytes):
    (planned,) = compiler.make_plan(checked(tmp_path, **settings)).enclaves

    assert planned.room.stack == (kibibytes and kibibytes << 10)
    assert planned.env.get("RINGMASTER_THREADS", "0") == str(settings.get("threads", 0))
