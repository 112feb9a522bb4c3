"""`ringmaster drill` passes where the promise holds, and fails where it doesn't."""

import dataclasses
import json
from xml.etree import ElementTree

import pytest

from ringmaster import compiler
from ringmaster.compiler import make_plan
from ringmaster.features import smmu
from ringmaster.tools.drill.judge import judge
from ringmaster.tools.drill.measure import measure
from ringmaster.tools.drill.scenarios import SCENARIOS, chosen
from ringmaster.tools.drill.script import write_script
from support import (
    EXAMPLES,
    HELLO,
    PRODUCT_LINE,
    enclave,
    program,
    ringmaster,
    write_makers_keys,
    write_program,
    write_system,
)

UART0 = 0x09000000
PRODUCTS = [
    (path, variant)
    for path in sorted((EXAMPLES / "systems").glob("*.yaml"))
    for variant, verdict in compiler.check(path).products.items()
    if verdict.analysis.board.qemu and variant != "faulty"
]
ENDING = {"posix": ["primes"]}
HAS = {
    "own-driver": ["smmu"],
    "pump": ["smmu", "restart", "watchdog"],
    "services": ["calls"],
    "shared-nic": ["smmu", "restart", "network"],
    "drone-restarting": ["smmu", "restart"],
}
PARENT = """#include <ringmaster.h>
int main(void)
{
    for (;;) {
        struct rm_ending ending;
        int child = rm_spawn("child");

        rm_printf("spawned %d\\n", child);
        for (int i = 0; i < 3; i++)
            rm_wait_event(rm_now_ns() + 15000000);
        rm_signal_child(child, RM_SIGKILL);
        rm_reap(child, &ending);
    }
}
"""
SLEEPER = "#include <ringmaster.h>\nint main(void) { return rm_wait_event(RM_NEVER); }\n"
HUNG = """#include <ringmaster.h>
#include <ringmaster/tasks.h>
static void hang(void *unused) { for (;;) {} }
static void rest(void *unused) {}
int main(void)
{
    rm_task_create("hung", hang, 0, 4096);
    rm_task_create("sound", rest, 0, 4096);
    rm_tasks_start();
    for (;;)
        rm_wait_period();
}
"""
HEARER = """#include <ringmaster.h>
int main(int argc, char **argv)
{
    int device = rm_device_open(argv[1]);
    char bytes[64];

    for (unsigned at = 0; rm_wait_event(RM_NEVER) == RM_EVENT_INPUT;)
        for (int count = rm_device_read(device, bytes, 64), i = 0; argc > 2 && i < count; i++)
            if (bytes[i] != "a\\0\\"?"[at++ % 4])
                return 1;
    return 2;
}
"""
FAULTY = """#include <ringmaster.h>
int main(void)
{
    rm_wait_period();
    *(volatile int *)8 = 1;
}
"""
SUPERVISOR = """#include <ringmaster.h>
#include <ringmaster/supervise.h>
int main(int argc, char **argv)
{
    for (;; rm_wait_period())
        if (rm_get_stats().jobs == 20)
            for (int i = 1; i < argc; i++)
                rm_peer_restart(rm_peer_open(argv[i]));
}
"""
# Its first life fails, and its others are sound.
FAILS_ONCE = """#include <ringmaster.h>
int main(int argc, char **argv)
{
    if (rm_get_stats().jobs < 2 && argc > 1)
        *(volatile int *)8 = 1;
    if (rm_get_stats().jobs < 2)
        return 3;
    for (;;)
        rm_wait_period();
}
"""


def drill(lab, description, *options):
    return ringmaster(
        "drill",
        description,
        "-o",
        lab.output,
        "--lock",
        lab.lock,
        *options,
        env={"RINGMASTER_SECRETS": "/dev/null"},
    )


def drill_altered(lab, enclaves, names, linux=None, **parameters):
    plan = make_plan(
        compiler.check(write_system(lab.folder, enclaves, board=lab.board, linux=linux))
    )
    script = write_script(plan, chosen(plan, names), 50_000_000)
    script = dataclasses.replace(script, parameters=script.parameters | parameters)
    drilled = judge(plan, script, measure(plan, script, lab.output, lab.lock))
    assert not drilled.ok
    return {outcome.name: outcome for outcome in drilled.outcomes}


def assert_kept_its_promise(result, names, ending=(), has=(), called=(), *, has_proxies=True):
    report = json.loads(result.stdout)
    scenarios = [each.name for each in SCENARIOS if each.needs in ("", *has)]

    assert (result.returncode, report["ok"]) == (0, True), result.stdout + result.stderr
    assert [each["name"] for each in report["scenarios"]] == scenarios
    idle = [each.name for each in SCENARIOS if each.needs_proxies and not has_proxies]
    for scenario in report["scenarios"][2:]:
        assert (scenario["attacks"] == 0) == (scenario["name"] in idle)
        assert list(scenario["enclaves"]) == list(names)
        for name, figures in scenario["enclaves"].items():
            assert figures["misses"] == 0
            assert figures["worst_response_ns"] <= figures["bound_ns"]
            assert name in (*ending, *called) or (figures["jobs"] and figures["worst_response_ns"])
    for name in (*ending, *called):
        assert any(each["enclaves"][name]["jobs"] for each in report["scenarios"][1:])
    for name in ending:
        assert f"`{name}` exited, and was not measured from then on" in report["notes"]
    return report


@pytest.mark.parametrize(
    ("path", "variant"),
    [
        pytest.param(
            *each, id=f"{each[0].stem}-{each[1]}", marks=[pytest.mark.campaign] * (each[0] != HELLO)
        )
        for each in PRODUCTS
    ],
)
def test_every_example_passes_every_scenario(labs, stage2_lab, path, variant):
    verdict = compiler.check(path, variant)
    lab = labs.get(verdict.analysis.board.name, stage2_lab)
    result = drill(lab, path, "--variant", variant, "--format", "json")

    has = HAS.get(path.stem, HAS.get(f"{path.stem}-{variant}", ()))
    called = [name for name, each in verdict.enclaves.items() if "no-jobs" in each.expect]
    ending = ENDING.get(path.stem, ())
    has_proxies = any(each.has_proxy for each in verdict.enclaves.values())
    report = assert_kept_its_promise(
        result, verdict.enclaves, ending, has, called, has_proxies=has_proxies
    )
    promised = json.loads(ringmaster("check", path, "--variant", variant, "--format=json").stdout)
    for name, figures in report["scenarios"][-1]["enclaves"].items():
        assert figures["bound_ns"] == promised["enclaves"][name]["response_ns"]
        # Beside tasks, a bound counts budget that they leave unused.
        has_tasks = any(each.tasks for each in verdict.analysis.system.enclaves.values())
        if verdict.analysis.system.enclaves[name].source.endswith("spin") and not has_tasks:
            assert figures["worst_response_ns"] >= 0.75 * figures["bound_ns"]
    for kind in ("tasks", "chains", "transfers"):
        for figures in report["scenarios"][-2][kind].values():
            assert 0 < figures["worst_response_ns"] <= figures["bound_ns"]
    if path == PRODUCT_LINE:
        assert drill(lab, path, "--variant", variant, "--format", "json").stdout == result.stdout


def test_devices_get_input_and_a_hung_task_or_an_idle_enclave_fails_a_strict_drill(lab, tmp_path):
    tasks = {name: {"period": "10ms", "budget": "300us"} for name in ("hung", "sound")}
    sleeper = write_program(tmp_path / "sleeper", SLEEPER)
    enclaves = {
        "a": enclave(
            write_program(tmp_path / "a", HUNG),
            period="2ms",
            budget="auto",
            memory="64KiB",
            tasks=tasks,
        ),
        "idle": enclave(sleeper),
        "meant": enclave(sleeper, expect=["no-jobs"]),
    }
    hearer = write_program(tmp_path / "hearer", HEARER)
    for device, *text in (("uart1", "text"), ("gpio1",)):
        owned = {"devices": [device], "interrupts": [device], "args": [device, *text]}
        enclaves[device] = enclave(hearer, period="5ms", budget="200us", core=1, **owned)
    (tmp_path / "input").write_bytes(b'a\0"?')
    chains = {"round": {"path": ["a/sound", "a/sound"], "deadline": "1s"}}
    description = write_system(tmp_path, enclaves, chains=chains)

    result = drill(
        lab,
        description,
        "--scenario=panic",
        "--strict",
        "--format=json",
        f"--input=uart1={tmp_path}/input",
    )

    report = json.loads(result.stdout)
    assert (result.returncode, [each.split(":")[0] for each in report["failures"]]) == (
        1,
        ["`idle` had no job after the boot", "`a/hung` never finished a job"],
    )
    last = report["scenarios"][-1]
    sound, chain = last["tasks"]["a/sound"], last["chains"]["round"]
    assert all(each["ok"] for each in report["scenarios"])
    # The scenario lasts 250 ms, and as long as Linux takes to start it. `a` has a job every 2 ms.
    milliseconds = 2 * last["enclaves"]["a"]["jobs"]
    assert milliseconds >= 250
    for woken in ("uart1", "gpio1"):
        assert -3 <= last["enclaves"][woken]["jobs"] - milliseconds / 5 <= 1
    assert (abs(sound["jobs"] - milliseconds / 10) <= 1, sound["overruns"]) == (True, 0)
    assert 0 < sound["worst_response_ns"] <= sound["bound_ns"]
    # It waits a period at each of its two stages.
    assert 20_000_000 < chain["worst_response_ns"] <= chain["bound_ns"]


@pytest.mark.campaign
@pytest.mark.parametrize("runs", [pytest.param(1, marks=pytest.mark.headline), 2])
def test_a_system_with_every_feature_passes_with_the_same_figures_each_time(labs, tmp_path, runs):
    lab, talks = labs["qemu-virt-gicv2"], {"shared_memory": "16KiB"}
    enclaves = {
        "greedy": enclave(
            program("mixed"), args=["greedy"], period="3ms", budget="400us", core=1, **talks
        ),
        "late": enclave(
            program("mixed"), args=["greedy"], start="proxy", devices=["uart1"], **talks
        ),
        "parent": enclave(write_program(tmp_path, PARENT), memory="160KiB", core=1, **talks)
        | {"devices": ["gpio1"], "interrupts": ["gpio1"], "on_fault": "restart"},
        "child": enclave(parent="parent", period=None, budget="300us"),
    }
    linux = {"reserve": [{"period": "5ms", "budget": "1ms"}], "may": ["suspend"]}
    description = write_system(tmp_path, enclaves, board=lab.board, scheduler="edf", linux=linux)

    results = [drill(lab, description, "--duration=80ms", "--format=json") for _ in range(runs)]

    assert_kept_its_promise(results[0], enclaves)
    assert len({result.stdout for result in results}) == 1


def test_a_product_built_after_a_drill_has_none_of_it(lab):
    def images():
        return b"".join(path.read_bytes() for path in (lab.output / "image").glob("[fis]*.[bce]*"))

    drill(lab, HELLO, "--timeout", "1ms")
    assert b"is over" in images()
    assert b"ringmaster_drill" in images()
    assert not (lab.output / "image/manifest.json").exists()

    assert ringmaster("build", HELLO, "-o", lab.output, "--lock", lab.lock).returncode == 0
    assert b"drill" not in images()
    assert not list(lab.output.rglob("*drill*"))


def test_it_fails_on_an_overloaded_system_forced_past_check(lab, tmp_path):
    enclaves = {
        "first": enclave(budget="5ms", deadline="6ms"),
        "second": enclave(budget="2ms", deadline="6.5ms"),
    }
    description = write_system(tmp_path, enclaves)
    refusal = json.loads(drill(lab, description, "--format", "json").stdout)
    assert (refusal["ok"], refusal["diagnostics"][0]["rule"]) == (False, "deadline-missed")

    result = drill(lab, description, "--force", "--format", "junit")

    (failure,) = ElementTree.fromstring(result.stdout).iter("failure")
    assert result.returncode == 1
    assert "`second` missed" in failure.text
    assert "`first`" not in failure.text


def test_it_fails_on_a_kernel_without_budget_enforcement(lab, break_kernel):
    break_kernel("secure-os/portable/sched.c", "task->budget - task->donated", "UINT32_MAX")
    enclaves = {"hog": enclave(), "victim": enclave(EXAMPLES / "enclaves/hello", period="20ms")}

    boot = drill_altered(lab, enclaves, [])["boot"]

    assert boot.played.enclaves["victim"].misses > 0
    assert any(failure.startswith("`hog` took 10") for failure in boot.failures)


@pytest.mark.campaign
def test_it_fails_on_a_core_that_has_lost_its_timer(lab, break_kernel):
    on_the_first = "timer_interrupt, core == system_config.cores"
    break_kernel("secure-os/kernel/interrupts.c", "timer_interrupt, true", on_the_first)

    outcomes = drill_altered(lab, {"a": enclave(), "b": enclave(core=1)}, ["idle"])

    assert outcomes["idle"].failures == ("`b` missed 1 deadline",)


def test_it_fails_on_what_was_granted_and_on_enclaves_that_fail(lab, break_kernel, tmp_path):
    break_kernel("secure-os/portable/shared.c", "taken[page / 8] & bit_of(page)", "count == 0")
    enclaves = {
        "a": enclave(shared_memory="32KiB"),
        "quits": enclave(write_program(tmp_path / "quits", "int main(void) { return -3; }")),
        "deaf": enclave(shared_memory="12KiB", proxy={"stdin": "/nope", "restart": "never"}),
        "faulty": enclave(write_program(tmp_path / "faulty", FAULTY), on_fault="restart"),
    }

    outcomes = drill_altered(lab, enclaves, ["bad-pages", "secure-reads"], devices=[UART0])

    assert "first a page that an enclave has" in outcomes["bad-pages"].failures[-1]
    assert "first a read of a secure device (0x9000fe0)" in outcomes["secure-reads"].failures[-1]
    fault, ending, proxy = outcomes["boot"].failures
    assert fault.endswith(f"{tmp_path}/faulty/main.c:5, in main")
    assert ending == "`quits` exited with status -3"
    assert proxy.startswith("the proxy of `deaf` never attached")


@pytest.mark.campaign
def test_a_supervisors_restart_is_no_fault_and_hides_none(lab, tmp_path):
    fails_once = write_program(tmp_path / "once", FAILS_ONCE)
    brief = {"period": "10ms", "budget": "200us"}
    peers = {
        "sound": enclave(EXAMPLES / "enclaves/spin", expect=["overruns"], **brief),
        "meant": enclave(EXAMPLES / "enclaves/spin", expect=["overruns", "restarts"], **brief),
        "faulty": enclave(fails_once, args=["fault"], on_fault="restart", **brief),
        "failing": enclave(fails_once, on_exit="restart", **brief),
    }
    keys = {"supervises": list(peers), "args": list(peers), **brief}
    enclaves = peers | {
        "boss": enclave(write_program(tmp_path / "boss", SUPERVISOR), **keys),
        "cycle": enclave(
            program("mixed"), args=["exits"], on_exit="restart", expect=["overruns"], **brief
        ),
    }

    result = drill(lab, write_system(tmp_path, enclaves), "--scenario=panic", "--format=json")

    report = json.loads(result.stdout)
    fault, ending = (text for each in report["scenarios"] for text in each["failures"])
    assert fault == f"`faulty` had 1 fault; its last was at {tmp_path}/once/main.c:5, in main"
    assert ending == "`failing` exited with status 3"
    assert report["notes"] == [
        f"`{name}` had 1 restart from its supervisor" for name in ("sound", "faulty", "failing")
    ]


@pytest.mark.campaign
def test_an_exit_for_an_update_is_no_failure_but_a_wait_for_one_is_noted(lab, tmp_path):
    write_makers_keys(tmp_path)
    keys = {"start": "proxy", "shared_memory": "16KiB", "update": {"key": "maker.pub"}}
    enclaves = {"a": enclave(program("reloaded"), expect=["overruns"], **keys)}

    result = drill(lab, write_system(tmp_path, enclaves), "--scenario=panic", "--format=json")

    report = json.loads(result.stdout)
    assert report["ok"]
    assert report["notes"][0] == "`a` stopped for an update, and Linux had not started it again"


@pytest.mark.campaign
@pytest.mark.headline
def test_a_cards_dma_reaches_linuxs_ram_and_no_enclave(stage2_lab):
    path = EXAMPLES / "systems/own-driver.yaml"
    places = "-o", stage2_lab.output, "--lock", stage2_lab.lock

    result = ringmaster("drill", path, *places, "--scenario=dma", "--strict", "--format=json")

    report = json.loads(result.stdout)
    assert (result.returncode, report["notes"]) == (0, []), result.stdout + result.stderr
    assert (report["scenarios"][1]["name"], report["scenarios"][1]["attacks"]) == ("dma", 2)


@pytest.mark.campaign
def test_it_fails_where_the_smmu_lets_dma_pass(stage2_lab, monkeypatch):
    bypass = 0x9
    monkeypatch.setattr(smmu, "STREAM_ENTRY", (bypass, *smmu.STREAM_ENTRY[1:]))
    linux = {"disable": ["fw-cfg", "virtio"]}

    outcomes = drill_altered(stage2_lab, {"a": enclave()}, ["dma"], linux=linux)

    assert "2 forbidden requests, first a card's read of an enclave" in outcomes["dma"].failures[-1]


@pytest.mark.campaign
def test_it_fails_where_stage_2_is_off(stage2_lab, break_kernel):
    break_kernel("secure-os/tf-a/ringmaster_stage2.c", "HCR_CONFINED (7UL", "HCR_CONFINED (0UL")
    linux = {"disable": ["fw-cfg", "virtio", "pcie"]}

    outcomes = drill_altered(stage2_lab, {"a": enclave()}, ["secure-reads"], linux=linux)

    assert "first a read of secure RAM (0x70000000)" in outcomes["secure-reads"].failures[-1]


@pytest.mark.parametrize(
    ("file", "right", "wrong", "failure"),
    [
        (
            "ringmaster_dispatcher.c",
            "to == SECURE ? 0 : *kept",
            "*kept",
            "secure world's PMUSERENR_EL0",
        ),
        *(
            pytest.param(*each, marks=pytest.mark.campaign)
            for each in (
                ("ringmaster_core.c", "| MDCR_TDOSA_BIT", "", "first the OS Lock"),
                ("ringmaster_core.c", "(oslar_el1, 0)", "(oslar_el1, 1)", "first the OS Lock"),
                ("ringmaster.mk", "SWITCH := 1", "SWITCH := 0", "secure world's CNT"),
                ("ringmaster_dispatcher.c", "to == SECURE ? 0 : *kept", "0", "encoding (0xdcf0)"),
                (
                    "ringmaster_dispatcher.c",
                    "linux_entry->spsr = SPSR_64(MODE_EL1",
                    "linux_entry->spsr = SPSR_64(MODE_EL2",
                    "first a call to EL2",
                ),
            )
        ),
    ],
)
def test_it_fails_on_a_register_that_is_left_open(lab, break_kernel, file, right, wrong, failure):
    break_kernel(f"secure-os/tf-a/{file}", right, wrong)

    outcomes = drill_altered(lab, {"a": enclave(period="1ms", budget="100us")}, ["registers"])

    assert any(failure in each for each in outcomes["registers"].failures), outcomes


@pytest.mark.campaign
def test_it_fails_if_linux_stops_the_machine(lab, break_kernel):
    break_kernel("secure-os/kernel/boot.c", "system->linux_may", "RM_POWER_OFF")

    outcomes = drill_altered(lab, {"a": enclave()}, ["power", "panic"])

    assert outcomes["power"].failures == ("the machine has powered off or reset",)
    assert not any(outcome.ok for outcome in outcomes.values())


@pytest.mark.campaign
def test_a_core_that_linux_leaves_offline_stays_so(lab, tmp_path):
    description = write_system(tmp_path, {"a": enclave(core=1)}, linux={"kernel_args": ["nosmp"]})

    result = drill(lab, description, "--scenario=smc-storm", "--duration=50ms", "--timeout=120s")

    assert result.returncode == 0, result.stdout


@pytest.mark.campaign
def test_the_most_enclaves_that_check_accepts_pass(lab, tmp_path):
    small = {"period": "600ms", "budget": "100us", "memory": "32KiB"}
    enclaves = {f"e{n:047}": enclave(core=n % 2, **small) for n in range(255)}

    result = drill(lab, write_system(tmp_path, enclaves), "--duration", "1.2s")

    assert result.returncode == 0, result.stdout[-2000:] + result.stderr[-2000:]
