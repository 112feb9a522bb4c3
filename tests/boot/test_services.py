"""Private memory, alarms and children. Linux has core 0 alone, and enclaves have both."""

import errno
import re
import signal

import pytest

from support import enclave, marked_line, meter, program, talker

EVENT_SIGNAL = 2
TICK = 16
HEAP_QUOTA = 256 * 1024
STORMS = {"map-storm": 5, "alarm-storm": 5000, "spawn-storm": 100}  # the fewest rounds
FAMILY = {"spinner": 4000, "spinner-a": 1000, "spinner-b": 1500}  # budgets in microseconds


def child(parent, source="child", **settings):
    defaults = {"period": None, "budget": "300us", "parent": parent}
    return enclave(program(source), **defaults | settings)


@pytest.fixture(scope="module")
def services(lab):
    enclaves = {
        "heap": talker("heap", memory=HEAP_QUOTA, period="20ms", budget="2ms"),
        "quick": meter(1000, 150, every=200),
        "map-storm": talker("storm", memory="5MiB", period="20ms", budget="4ms"),
        "slow": meter(40_000, 1000, every=5),
        "alarm": talker("alarm", core=1, deadline="4ms", budget="3ms", period="20ms"),
        "alarm-storm": talker("storm", core=1, budget="2ms"),
        "below": meter(20_000, 3000, every=10, core=1),
    }
    linux = {"kernel_args": ["maxcpus=1"]}
    return lab.boot(enclaves, after="sleep 1; echo finished", until="finished", linux=linux)


@pytest.fixture(scope="module")
def families(lab):
    talking = {"shared_memory": "12KiB"}
    enclaves = {
        "parent": talker("parent", memory="384KiB", budget="2500us", period="20ms"),
        **{name: child("parent") for name in ("exits", "faults", "obeys", "lingers")},
        "prying": talker("prying", memory="192KiB", period="20ms"),
        "orphan": child("prying", **talking),
        "spinner": meter(20_000, 4000, 10, ["spinner-a", "spinner-b"], memory="256KiB"),
        **{
            name: child("spinner", "meter", budget=f"{budget}us", args=[20_000, 10], **talking)
            for name, budget in FAMILY.items()
            if name != "spinner"
        },
        "quick": meter(1000, 150, every=200, core=1),
        "spawn-storm": talker("storm", core=1, memory="192KiB", budget="3ms"),
        "spawn-storm-child": child("spawn-storm"),
        "below": meter(20_000, 2000, every=10, core=1),
    }
    return lab.boot(enclaves, after="sleep 1.5; echo finished", until="finished")


def assert_stormed_within_its_bound(run, name):
    figures = run.figures(name)

    assert figures["rounds"] >= STORMS[name]
    assert figures["misses"] == 0
    assert figures["response"] <= run.bounds[name]


def test_memory_comes_zeroed_up_to_the_quota_and_no_further(services):
    figures = services.figures("heap")

    assert HEAP_QUOTA - 64 * 1024 < figures["size"] < HEAP_QUOTA
    assert figures["unclean"] == 0
    assert figures["full"] == figures["huge"] == -errno.ENOMEM


def test_unmapped_pages_are_used_again_and_go_back_to_the_stack(services):
    figures = services.figures("heap")

    assert (figures["reused"], figures["deep"], figures["whole"]) == (1, -errno.ENOMEM, 0)


def test_only_mapped_pages_can_be_unmapped_or_protected(services):
    assert set(services.figures("misuse").values()) == {-errno.EINVAL}
    assert services.figures("protected") == {"kept": 1}


def test_large_maps_delay_nobody(services):
    assert_stormed_within_its_bound(services, "map-storm")
    services.assert_kept_time("quick", after="is up on")
    services.assert_kept_time("slow", after="is up on")


def test_an_alarm_interrupts_a_loop_on_time_and_leaves_its_registers(services):
    figures = services.figures("loops")

    assert (figures["inside"], figures["changes"]) == (20, 0)
    assert figures["latest"] < 50_000


def test_a_masked_alarm_waits_and_a_cancelled_one_never_rings(services):
    mask = 1 << signal.SIGALRM

    assert services.figures("masking") == {"masked": 0, "mask": mask, "unmasked": 1, "cancelled": 0}


def test_an_alarm_ends_a_wait(services):
    figures = services.figures("sleep")

    assert (figures["events"], figures["alarms"]) == (EVENT_SIGNAL, 1)
    assert 0 <= figures["late"] <= TICK


def test_a_storm_of_alarms_delays_nobody(services):
    assert_stormed_within_its_bound(services, "alarm-storm")
    services.assert_kept_time("below", after="is up on")


def test_enclaves_keep_time_on_a_core_that_linux_never_starts(services):
    services.assert_kept_time("below", after="is up on 1 cores")


@pytest.mark.parametrize(
    ("ending", "number", "status"),
    [
        ("exited", 0, 42),
        ("respawned", 0, 42),
        ("faulted", signal.SIGSEGV, 0),
        ("signalled", 0, signal.SIGUSR1),
        ("killed", signal.SIGKILL, 0),
    ],
)
def test_a_parent_learns_how_its_child_ended(families, ending, number, status):
    assert families.figures(ending) == {"signal": number, "status": status}


def test_each_end_signals_the_parent(families):
    assert families.figures("parent") == {"notices": 5}


def test_a_childs_fault_is_reported_with_its_line(families):
    place = re.escape(marked_line("child", "child"))

    assert re.search(f"faults was stopped: .*\n  --> {place}, in main\n", families.console)


def test_a_parent_has_power_over_its_own_live_children_alone(families):
    assert families.figures("misuse") == {
        "twice": -errno.EBUSY,
        "running": -errno.EAGAIN,
        "no_signal": -errno.EINVAL,
        "strangers": 0,
        "reaped": -errno.ECHILD,
        "not_ours": -errno.ENOENT,
    }


def test_a_spinning_family_gets_no_more_than_the_parents_budget(families):
    members = {name: families.figures(name) for name in FAMILY}

    assert sum(figures["most"] for figures in members.values()) <= 1000 * FAMILY["spinner"]
    for name, figures in members.items():
        assert figures["least"] >= 900 * (1000 if name == "spinner" else FAMILY[name])
        assert figures["response"] <= families.bounds["spinner"]
        assert figures["misses"] == 0


def test_a_parent_cannot_touch_the_memory_that_it_gave(families):
    figures = families.figures("prying")

    assert figures["unmap"] == figures["protect"] == -errno.EINVAL
    assert f"prying was stopped: it cannot read {figures['page']:#x}," in families.console


def test_a_child_prints_through_its_own_proxy_until_its_parent_stops(families):
    last_words, parents_end = (families.figures(name)["now"] for name in ("orphan", "prying"))

    assert families.console.count("orphan: now=") > 5
    assert parents_end - 60_000_000 < last_words < parents_end


def test_a_storm_of_spawns_delays_nobody(families):
    assert_stormed_within_its_bound(families, "spawn-storm")
    families.assert_kept_time("quick", after="prying: ")
    families.assert_kept_time("below", after="prying: ")
