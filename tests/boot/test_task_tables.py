"""A real task table on one core, and enclaves that run in step."""

import pytest

from copter import TASKS
from ringmaster import compiler
from ringmaster.compiler import make_plan
from ringmaster.features.channels.analysis import chain_bounds
from ringmaster.tools.drill.judge import judge
from ringmaster.tools.drill.measure import measure
from ringmaster.tools.drill.scenarios import chosen
from ringmaster.tools.drill.script import write_script
from support import ROOT, enclave, write_system

PROGRAMS = ROOT / "tests/boot/enclaves"
MS = 1_000_000
FORMS = {
    "enclaves": {
        name: enclave(PROGRAMS / "mixed", period=None, args=["greedy"], **times)
        for name, times in TASKS.items()
    },
    "tasks": {
        "copter": enclave(
            PROGRAMS / "mixed",
            period="1250us",
            budget="auto",
            memory="1MiB",
            args=["tasks"],
            tasks=TASKS,
        )
    },
}


def drilled(lab, description, scenarios, duration):
    plan = make_plan(compiler.check(description))
    script = write_script(plan, chosen(plan, scenarios), duration)
    return judge(plan, script, measure(plan, script, lab.output, lab.lock))


@pytest.mark.campaign
@pytest.mark.parametrize(
    ("form", "scheduler"), [("enclaves", "fp"), ("enclaves", "edf"), ("tasks", "fp")]
)
def test_the_copters_table_keeps_its_bounds_on_one_core(lab, tmp_path, form, scheduler):
    description = write_system(tmp_path, FORMS[form], scheduler=scheduler)

    result = drilled(lab, description, (), 250 * MS)

    assert [each.failures for each in result.outcomes] == [()] * len(result.outcomes)
    assert result.ok


@pytest.mark.campaign
def test_a_chain_in_step_on_two_cores_is_as_quick_as_its_bound(lab):
    def stage(core, offset, *args, **more):
        return enclave(
            PROGRAMS / "stepper", budget="300us", core=core, offset=offset, args=list(args), **more
        )

    def channel(sender, receiver):
        return {"kind": "latest", "senders": [sender], "receivers": [receiver], "size": 8}

    run = lab.boot(
        {
            "actuator": stage(0, "1600us", "command", "none", shared_memory="32KiB"),
            "controller": stage(1, "800us", "sample", "command"),
            "sensor": stage(0, "0ms", "none", "sample"),
        },
        until="phase=",
        channels={
            "sample": channel("sensor", "controller"),
            "command": channel("controller", "actuator"),
        },
        chains={"loop": {"path": ["sensor", "controller", "actuator"], "deadline": "12.5ms"}},
    )

    (bound,) = chain_bounds(compiler.check(lab.folder / "system.yaml").analysis)
    assert run.figures("actuator")["phase"] == 1_600_000
    assert 1.5 * MS < run.figures("actuator")["oldest"] <= bound.latency - 10 * MS < 2.5 * MS
    result = drilled(lab, lab.folder / "system.yaml", ("smc-storm",), 200 * MS)
    assert result.ok, [each.failures for each in result.outcomes]
