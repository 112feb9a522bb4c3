"""Calls through Debian's libteec, and the drill's flood of them."""

import pytest

from ringmaster import compiler
from ringmaster.tools.drill.judge import judge
from ringmaster.tools.drill.measure import measure
from ringmaster.tools.drill.scenarios import chosen
from ringmaster.tools.drill.script import write_script
from support import ROOT, enclave, program, write_system

pytestmark = pytest.mark.campaign

CASES = (
    *("parameters", "empty_buffers", "short_buffers", "large_buffers", "refusals", "identities"),
    *("two_clients", "killed_client", "restart", "stop"),
)
LEAVING_AMID_CALL = 1  # as in the probe's enum cost


def called(number, who, **settings):
    calls = {"uuid": f"{number:08}-0000-0000-0000-{0:012}", "size": 6000, **who}
    defaults = {"period": "5ms", "shared_memory": "20KiB", "calls": calls}
    return enclave(program("called"), **defaults | settings)


@pytest.fixture(scope="module")
def client(lab):
    enclaves = {
        "restarting": called(1, {"callers": ["other", "client"]}, on_fault="restart", core=1),
        "mortal": called(2, {"public": True}),
        "closed": called(3, {"callers": ["other"]}),
    }
    services = {
        "client": {"source": str(ROOT / "tests/boot/linux/client"), "libraries": ["teec"]},
        "other": {"command": ["true"]},
    }
    return lab.boot(enclaves, "all cases have run", linux={"services": services})


@pytest.mark.parametrize("case", CASES)
def test_a_client_on_libteec(client, case):
    assert client.figures(case) == {"failures": 0}, client.console


def storm(lab):
    """Each core has a called enclave above one that takes its whole budget."""
    enclaves = {}
    for core in range(2):
        enclaves[f"called{core}"] = called(
            core, {"public": True}, period="2ms", budget="600us", core=core
        )
        enclaves[f"spin{core}"] = enclave(period="4ms", core=core)
    # With a reserve, Linux can also call while a less urgent enclave is amid a job.
    linux = {"reserve": [{"period": "1ms", "budget": "100us"}]}
    verdict = compiler.check(write_system(lab.folder, enclaves, board=lab.board, linux=linux))
    plan = compiler.make_plan(verdict)
    script = write_script(plan, chosen(plan, ["call-storm"]), 200_000_000)
    measured = measure(plan, script, lab.output, lab.lock)
    return judge(plan, script, measured), measured.costs, verdict.analysis.board.overheads


def test_a_flood_gives_one_job_a_period_and_breaks_no_bound(lab):
    drilled, costs, overheads = storm(lab)
    played = drilled.outcomes[1].played

    assert drilled.ok, drilled.outcomes
    assert (played.tried > 1000, played.left_out) == (True, "")
    for core in range(2):
        periods = 2 * played.enclaves[f"spin{core}"].jobs
        assert 0.7 * periods <= played.enclaves[f"called{core}"].jobs <= periods + 2
    assert costs[LEAVING_AMID_CALL] <= overheads.switch + overheads.linux_call


@pytest.mark.parametrize(
    ("file", "right", "wrong", "failure"),
    [
        (
            "secure-os/features/calls.c",
            "cpu_counter()",
            "enclave->task->next_release = cpu_counter()",
            "first more than one job of an enclave in a period",
        ),
        (
            "secure-os/features/calls.c",
            ": -RM_EPERM",
            ": 0",
            "first a call to an enclave that takes none",
        ),
        ("sdk/lib/tee.c", "= check_request(room)", "= check_request(room) * 0", "fault"),
    ],
    ids=["early-release", "any-enclave", "unchecked-sizes"],
)
def test_the_drill_finds_a_planted_fault(lab, break_kernel, file, right, wrong, failure):
    break_kernel(file, right, wrong)

    drilled, *_ = storm(lab)

    assert any(failure in each for each in drilled.outcomes[1].failures), drilled.outcomes
