"""libm, abort and assert under `runtime: ring`."""

import re

from support import marked_line, talker

WAYS = {"a": "first abort", "b": "second abort", "c": "first assert", "d": "second assert"}


def test_a_task_has_libm_and_each_abort_and_assert_has_its_own_line(lab):
    tasks = {"wave": {"period": "100ms", "budget": "200us"}}
    enclaves = {"maths": talker("maths", tasks=tasks, memory="96KiB")}
    enclaves |= {way: talker("maths", args=[way], memory="96KiB", core=1) for way in WAYS}

    console = lab.boot(enclaves, "Linux is done", after="sleep 1; echo Linux is done").console

    assert "sin 0.500, exp 1.649, atan2f 0.464" in console
    for way, mark in WAYS.items():
        report, place = re.search(rf" {way} was stopped: (.*)\n  --> (.*)", console).groups()
        assert mark.split()[1] in report
        assert place == f"{marked_line('maths', mark)}, in give_up"
    assert "Assertion failed: way != 'd'" in console
