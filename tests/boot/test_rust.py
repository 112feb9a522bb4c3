"""Rust programs, from their Cargo.toml to the console."""

import functools
import json
import re

import pytest

from rust_support import copy_of_the_workspace
from support import enclave

pytestmark = pytest.mark.campaign

TOUR_PORTS = {"listen": ["tcp/7001"], "connect": ["tcp/7001"]}


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return copy_of_the_workspace(tmp_path_factory.mktemp("rust"))


def panic_line(package):
    main = package / "src/main.rs"
    lines = enumerate(main.read_text().splitlines(), 1)
    return next(f"{main}:{number}:" for number, line in lines if line.endswith("// panic"))


def report_of(console, name):
    """The secure console's, with the line that `run` adds."""
    return re.search(rf"\[secure\] {name} (.*\n(?:  --> .*)?)", console)[1]


def with_std(workspace, what, **settings):
    sizes = {"memory": "768KiB", "shared_memory": "128KiB", "period": "20ms", "budget": "3ms"}
    sizes |= {"threads": 3, "stack": "32KiB"}
    return enclave(workspace / "hosted", runtime="posix", args=[what], **sizes | settings)


@pytest.mark.headline
def test_programs_with_and_without_std_use_the_crate_and_panics_are_faults(stage2_lab, workspace):
    def bare(what, **settings):
        sizes = {"memory": "256KiB", "shared_memory": "44KiB", "period": "20ms"}
        return enclave(workspace / "bare", args=[what], **sizes | settings)

    ports = {"listen": ["tcp/7002", "udp/7002"], "connect": ["tcp/7002", "udp/7002"]}
    task = {"period": "40ms", "budget": "500us", "locks": {"sum": "300us"}}
    enclaves = {
        "tour": bare("tour", budget="4ms", env={"GAIN": 3}, devices=["gpio1"], proxy=ports),
        "sender": bare("send"),
        "tasks": bare("tasks", period="10ms", budget="2ms", tasks={"add": task, "copy": task}),
        "panic": bare("panic"),
        "fail": bare("fail"),
        "driver": bare("drive", devices=["rtc"]),
        "leap": bare("leap"),
        "hosted": with_std(workspace, "tour", core=1, proxy=TOUR_PORTS),
    }
    channels = {"answers": {"senders": ["sender"], "receivers": ["tour"], "size": "8B"}}
    settings = {"channels": channels, "linux": {"disable": ["fw-cfg", "virtio"]}}
    settings["regions"] = {"frames": {"size": "4KiB", "writers": ["driver"]}}
    console = stage2_lab.boot(enclaves, "bare: toured", **settings).console

    assert "hosted: toured" in console
    assert "bare: summed" in console
    assert "bare: drove" in console
    assert "Error: ENOENT" in console
    assert "panicked at bare/src/main.rs:" in console
    assert report_of(console, "panic").startswith("was stopped: panic at")
    assert f"--> {panic_line(workspace / 'bare')}" in report_of(console, "panic")
    assert "stack overflow" in report_of(console, "leap")
    assert "bare/src/main.rs:" in report_of(console, "leap")

    image = stage2_lab.output / "image"
    listed = json.loads((image / "manifest.json").read_text())["enclaves"]["tour"]["crates"]
    assert [(each["name"], each["version"]) for each in listed] == [("itoa", "1.0.15")]
    needs = json.loads((image / "sbom.cdx.json").read_text())["dependencies"]
    tour = next(each["dependsOn"] for each in needs if each["ref"] == "part:enclaves/tour")
    assert {"rust", "pkg:cargo/itoa@1.0.15"} <= set(tour)


def test_programs_with_std_have_files_sockets_and_threads(lab, workspace, capfd):
    hosted = functools.partial(with_std, workspace)
    talk = {"period": "10ms", "budget": "300us"}
    enclaves = {
        "tour": hosted("tour", proxy=TOUR_PORTS),
        "threads": hosted("threads"),
        "panic": hosted("panic", on_fault="restart"),
        "leap": hosted("leap"),
        "task": hosted("task", core=1, period="4ms", budget="1ms", tasks={"talk": talk}),
    }
    console = lab.boot(enclaves, "finished", after="sleep 2; echo finished").console

    assert "hosted: toured" in console
    assert "hosted: kept time true" in console
    assert "bytes of tasks' text were dropped" in console
    assert "hosted: joined" in console
    assert "hosted: restarted" in console
    assert report_of(console, "panic").startswith("was restarted: panic at")
    assert f"--> {panic_line(workspace / 'hosted')}" in report_of(console, "panic")
    assert "stack overflow" in report_of(console, "leap")
    assert "warning" not in capfd.readouterr().err
