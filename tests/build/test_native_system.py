"""`ringmaster native`, with a whole system. The programs in tests/c/native make most checks."""

import os
import re
import signal
import socket
import subprocess
from contextlib import suppress

import pytest
import yaml

from support import (
    COMMAND,
    EXAMPLES,
    ROOT,
    descendants,
    enclave,
    eventually,
    is_alive,
    program,
    ringmaster,
    write_program,
    write_system,
)

PROGRAMS = ROOT / "tests/c/native"
TASKS = {
    "high": {"period": "20ms", "budget": "200us", "locks": {"counter": "50us"}},
    "middle": {"period": "23ms", "budget": "200us"},
    "low": {"period": "26ms", "budget": "200us", "locks": {"counter": "50us"}},
}
POSIX = {"runtime": "posix", "memory": "512KiB"}


def ours(source, **settings):
    usual = {"period": "20ms", "budget": "200us", "shared_memory": "32KiB", "memory": "128KiB"}
    return enclave(PROGRAMS / source, **usual | settings)


def with_tasks(*args, **settings):
    timing = {"period": "5ms", "budget": "auto", "core": 1}
    return ours("tasks", tasks=TASKS, args=list(args), **timing, **settings)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    child = {"parent": "parent", "period": None}
    enclaves = {
        "left": ours("plant"),
        "right": ours("plant", **POSIX),
        "sink": ours("plant", atomic="50us"),
        "slow": ours("plant", period="60s"),
        "ring": with_tasks("preempts"),
        "posix": with_tasks(**POSIX),
        "race": with_tasks("race"),
        "parent": ours("family", budget="2ms", memory="1MiB"),
        "waiter": ours("family", **child),
        "sleeper": ours("family", **child, **POSIX),
        "crasher": ours("family", **child),
        "phoenix": ours("family", on_fault="restart"),
        "mortal": ours("family"),
        "overflower": ours("family", on_fault="restart"),
        "refuser": ours("family"),
        "serial": ours("serial", devices=["uart1", "gpio1"], interrupts=["uart1"], **POSIX),
        "spin": enclave(budget="200us"),
    }
    channels = {
        "queue": {"senders": ["left", "right"], "receivers": ["sink"], "size": "100B", "depth": 20},
        "latest": {"kind": "latest", "senders": ["sink"], "receivers": ["left", "right"]},
        "limited": {"senders": ["slow"], "receivers": ["sink"], "size": "1B", "per_job": 2},
    }
    channels["latest"]["size"] = "1B"
    # A device has one owner, so the bus is in a system of its own.
    bus = yaml.safe_load((EXAMPLES / "systems/shared-bus.yaml").read_text())["buses"]["pins"]
    bus["clients"] = {"slow": bus["clients"]["flight"]}
    variant = {"enclaves": {"serial": None}, "buses": {"pins": bus}}
    folder = tmp_path_factory.mktemp("system")
    return write_system(folder, enclaves, channels=channels, variants={"bus": variant}).parent


@pytest.fixture(scope="module")
def native(folder):
    def run(*arguments, sanitizer="--sanitize", **options):
        command = ["native", "system.yaml", *arguments, sanitizer, "-o", sanitizer.strip("-")]
        return ringmaster(*command, cwd=folder, timeout=120, **options)

    return run


def lines(result):
    return sorted(result.stdout.splitlines())


def test_channels_buses_and_tasks_work_until_all_have_ended(native):
    result = native("left", "right", "sink", "slow", "ring", "posix", "--variant", "bus")

    assert result.returncode == 0, result.stdout + result.stderr
    expected = ["[left] done", "[posix] hml 20", "[right] done", "[ring] hml 20", "[sink] done"]
    for name in ("posix", "ring"):
        expected += (f"[{name}] {task} job {job}" for task in TASKS for job in range(10))
    assert lines(result) == sorted(expected)


def test_children_and_restarts_lose_no_text(native):
    ends = ["--until-exit", "parent", "--until-exit", "phoenix"]

    result = native("parent", "phoenix", "spin", *ends, "--allow-faults")

    assert result.returncode == 0, result.stdout + result.stderr
    lives = [f"[phoenix] {text}" for n in range(3) for text in (f"life {n}", "last words")]
    assert lines(result) == sorted([*lives, "[crasher] life 0", "[crasher] last words"])
    assert result.stderr.count("[native] phoenix was restarted: ") == 2


@pytest.mark.campaign
@pytest.mark.headline
@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        (["phoenix"], 1, "error: `phoenix` has had 2 faults"),
        (["spin", "mortal"], 1, "error: `mortal` has faulted: "),
        (["spin", "refuser"], 3, "error: `refuser` has exited with status 3"),
        (["spin", "--until", "never", "--timeout", "10ms"], 1, "has not shown `never`"),
        (["serial", "--wire", "uart1=system.yaml"], 2, "give it with --input"),
    ],
)
def test_a_failure_is_named(native, arguments, status, complaint):
    result = native(*arguments)

    assert result.returncode == status
    assert complaint in result.stderr


def test_a_finding_fails_the_run_whatever_else_holds(native):
    result = native("spin", "overflower", "--allow-faults", "--until", "last words")

    assert result.returncode == 1
    assert lines(result) == ["[overflower] last words", "[overflower] life 0"]
    assert "[overflower] SUMMARY: AddressSanitizer: stack-buffer-overflow" in result.stderr
    assert "error: a sanitizer has stopped `overflower`" in result.stderr


@pytest.mark.campaign
@pytest.mark.headline
def test_the_thread_sanitizer_finds_only_the_programs_race(native):
    sound = native("left", "right", "sink", "posix", sanitizer="--sanitize-threads")
    racy = native("race", "spin", sanitizer="--sanitize-threads")

    assert (sound.returncode, "Sanitizer" in sound.stderr) == (0, False), sound.stderr
    assert racy.returncode == 1
    assert "[race]   Location is global 'counter'" in racy.stderr


def test_devices_read_files_and_an_unwired_uart_is_shown(native, folder):
    (folder / "line").write_text("hello\n")
    (folder / "levels").write_bytes(b"\x00\xa3")

    inputs = ["--input", "uart1=line", "--input", "gpio1=levels"]
    result = native("serial", "spin", *inputs, "--until", "hello")

    # Pins 0 and 1 are reserved, 2 and 3 are driven, and the rest are inputs.
    assert (result.returncode, result.stdout) == (0, "[uart1] ac hello\n"), result.stderr


@pytest.mark.campaign
@pytest.mark.headline
def test_devices_can_be_wired_to_a_socket_and_a_terminal(folder):
    ours, theirs = os.openpty()
    wires = ["--wire", "uart1=socket", "--wire", f"gpio1={os.ttyname(theirs)}"]
    command = [*COMMAND, "native", "system.yaml", "serial", "--sanitize", "-o", "sanitize", *wires]
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(folder / "socket"))
        listener.listen()
        listener.settimeout(60)
        with subprocess.Popen([*command, "--timeout", "60s"], cwd=folder) as run:
            with listener.accept()[0] as line:
                line.sendall(b"a\r\x03\n")
                assert os.read(ours, 1) == b"\x0c"
                os.write(ours, b"\x50")
                assert line.makefile("rb").read() == b"5c a\r\x03\n"
            assert run.wait() == 0


@pytest.mark.campaign
@pytest.mark.headline
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_the_command(folder, number):
    command = [*COMMAND, "native", "system.yaml", "spin", "phoenix", "--sanitize", "-o", "sanitize"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as run:
        assert run.stdout.readline() == b"[phoenix] life 0\n"
        processes = descendants(run.pid)
        run.send_signal(number)

    assert processes
    assert eventually(lambda: not any(map(is_alive, processes)))


@pytest.mark.campaign
@pytest.mark.headline
def test_gdb_stops_one_enclave_while_the_others_run(native):
    result = native("sink", "left", "right", "--gdb", input="break rm_atomic_begin\nrun\nup\n")

    # Their lines can come amid one of gdb's.
    assert "in receive (queue=" in re.sub(r"\[\w+\] done\n", "", result.stdout)


@pytest.mark.campaign
@pytest.mark.parametrize(
    ("name", "ending", "text"),
    [
        ("sensors", ["--variant", "rogue", "--until", "a: WARNING"], "[uart1] a: WARNING"),
        ("hierarchical", ["--until", "navigation: jobs="], "[autopilot] rates: jobs="),
        ("shared-bus", ["--until", "flight: chip"], "chip 1 took 13 values, up to 12"),
        ("flows", ["--duration", "3s"], "[summary] "),
    ],
)
def test_the_examples_run(tmp_path, name, ending, text):
    system = EXAMPLES / f"systems/{name}.yaml"

    result = ringmaster("native", system, "--sanitize", *ending, cwd=tmp_path)

    assert (result.returncode, text in result.stdout) == (0, True), result.stderr


def test_regions_and_a_drivers_registers(tmp_path):
    programs = {"shared_memory": "12KiB", "period": "2ms", "budget": "100us"}
    ends = {
        name: enclave(program("frames"), **programs) for name in ("sender", "receiver", "reader")
    }
    ends["sender"]["on_fault"] = "restart"
    ends["gpio0"] = enclave(program("driver"), devices=["gpio0"], **programs)
    regions = {
        "frames": {"size": "24KiB", "writers": ["sender", "receiver"], "readers": ["reader"]}
    }
    board = yaml.safe_load((ROOT / "boards/qemu-virt-stage2.yaml").read_text())
    board["devices"]["gpio0"] |= {
        "driver": "own",
        "registers": [{"offset": at, "write": 0x0F} for at in (0x3F8, 0x3FC)],
    }
    (tmp_path / "b.yaml").write_text(yaml.safe_dump(board))
    linux = {"disable": ["fw-cfg", "virtio"]}
    path = write_system(tmp_path, ends, regions=regions, board="b.yaml", linux=linux)

    result = ringmaster("native", path, "--allow-faults", cwd=tmp_path, timeout=120)

    assert "[receiver] receiver: intact=60 " in result.stdout, result.stderr
    assert "[gpio0] checked: mapped=0 kept=5 zeroed=5 strangers=0" in result.stdout
    assert "`reader` has faulted: Segmentation fault" in result.stderr


def test_keys_and_counters_have_stand_ins(tmp_path):
    code = r"""
    #include <ringmaster/vault.h>
    #include <string.h>
    int main(void)
    {
        uint8_t one[RM_KEY_SIZE], two[RM_KEY_SIZE];
        int boots = rm_counter_open("boots");

        return rm_derive_key("one", one) || rm_derive_key("two", two) || !memcmp(one, two, 32) ||
               rm_counter_raise(boots, 5) != 5 || rm_counter_raise(boots, 3) != 5 ||
               rm_counter_read(boots + 1) != -RM_EBADF || rm_calendar_keep(0);
    }
    """
    user = enclave(write_program(tmp_path / "a", code), keys=True, counters=["boots"])

    result = ringmaster("native", write_system(tmp_path, {"a": user}), cwd=tmp_path, timeout=120)

    assert result.returncode == 0, result.stdout + result.stderr


def test_a_networks_client_has_its_udp_port_on_the_loopback(tmp_path):
    with socket.socket(type=socket.SOCK_DGRAM) as free:
        free.bind(("127.0.0.1", 0))
        address = free.getsockname()
    lan = {"clients": {"valve": {"ports": [f"udp/{address[1]}"]}}}
    system = {"include": [str(EXAMPLES / "systems/shared-nic.yaml")], "networks": {"lan": lan}}
    (tmp_path / "system.yaml").write_text(yaml.dump(system))
    command = [*COMMAND, "native", tmp_path / "system.yaml", "valve", "--sanitize"]

    def is_at(position):
        peer.sendto(bytes([position]), address)
        with suppress(TimeoutError):
            return peer.recv(9) == bytes([position])

    with socket.socket(type=socket.SOCK_DGRAM) as peer, subprocess.Popen(command) as run:
        peer.settimeout(0.1)
        try:
            assert eventually(lambda: is_at(30), 120)
        finally:
            run.terminate()
