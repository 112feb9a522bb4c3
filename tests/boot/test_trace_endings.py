"""`run --trace` however the run ends, beside other options, and what it costs the machine."""

import dataclasses
import re
import resource
import signal
import socket
import subprocess
import time
from itertools import pairwise

import pytest

from ringmaster import compiler
from ringmaster.backends.quick_image.image import build_image
from ringmaster.compiler import make_plan
from ringmaster.tools.qemu.machine import QUICK_BOOT, boot
from ringmaster.tools.trace.recording import recording
from support import COMMAND, HELLO, enclave, meter, program, ringmaster, write_system
from traces import Tracks, read_trace

pytestmark = pytest.mark.campaign

MS = 1_000_000


@pytest.fixture
def path(tmp_path):
    return tmp_path / "my run, 1.pftrace"


def traced(lab, system, path, *options):
    return ["run", system, "-o", lab.output, "--lock", lab.lock, "--trace", path, *options]


def started(arguments):
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background job would hand SIGINT down ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def assert_whole(trace, least, name="spin", period=10 * MS):
    """It has every job up to its end, of which the last may be unfinished."""
    jobs = trace.on(f"{name}: jobs")

    assert len(jobs) >= least
    assert {second.start - first.start for first, second in pairwise(jobs)} == {period}
    assert jobs[-1].start > trace.end - 1.1 * period
    assert trace.on("core 0")[-1].end == trace.on("core 1")[-1].end == trace.end


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_it_is_whole_after_a_signal(lab, path, number):
    with started(traced(lab, HELLO, path, "--timeout", "120s")) as command:
        next(line for line in command.stdout if "of 256 jobs" in line)
        command.send_signal(number)
        said = command.communicate()[1]

    assert command.returncode == 128 + number
    assert re.search(r"^traced \d+ jobs", said, re.MULTILINE)
    assert_whole(read_trace(path), least=256)


def test_it_is_whole_at_the_timeout(lab, path):
    result = ringmaster(*traced(lab, HELLO, path, "--timeout", "5s"))

    assert result.returncode == 1
    assert "timeout of 5s" in result.stderr
    assert_whole(read_trace(path), least=2)


def test_it_has_its_tracks_if_the_kernel_never_started(lab, path):
    assert ringmaster(*traced(lab, HELLO, path, "--timeout", "1ns")).returncode == 1
    assert read_trace(path).on("spin: jobs") == []


def test_it_is_whole_when_the_machine_powers_off(lab, path, tmp_path):
    (tmp_path / "off").write_text("#!/bin/sh\npoweroff -f\n")
    (tmp_path / "off").chmod(0o755)
    linux = {"may": ["power-off"], "files": {"/etc/init.d/off": "off"}}
    linux["kernel_args"] = list(QUICK_BOOT)
    system = write_system(tmp_path, {"spin": enclave()}, linux=linux)

    result = ringmaster(*traced(lab, system, path, "--timeout", "120s"))

    seconds = float(re.search(r"([\d.]+)\] reboot: Power down", result.stdout)[1])
    assert "the machine has powered off" in result.stderr
    assert_whole(read_trace(path), least=100 * seconds)


def test_a_full_disk_stops_the_run_and_keeps_what_fitted(lab, path):
    with started(traced(lab, HELLO, path, "--timeout", "120s")) as command:
        command.stdout.readline()
        resource.prlimit(command.pid, resource.RLIMIT_FSIZE, (50_000, 50_000))
        said = command.communicate()[1]

    assert command.returncode == 1
    assert f"error: cannot write the trace to {path}: File too large" in said
    assert read_trace(path).on("spin: jobs")


def test_a_slow_reader_loses_nothing(lab, tmp_path):
    system = write_system(tmp_path, {"spin": enclave(period="1ms", budget="200us")})
    subprocess.run(["mkfifo", pipe := tmp_path / "pipe"], check=True)

    with started(traced(lab, system, pipe, "--until", "4096 of 4096", "--timeout", "240s")) as run:
        with pipe.open("rb") as reader:
            time.sleep(8)  # until every buffer on the way is full
            data = reader.read()
        run.communicate()

    assert run.returncode == 0
    assert_whole(Tracks(data), least=4096, period=MS)


def test_a_wired_uart_carries_only_its_owners_bytes(lab, path, tmp_path):
    system = write_system(tmp_path, {"spin": meter(10_000, 1000, devices=["uart1"])})
    arguments = traced(lab, system, path, "--wire", f"uart1={tmp_path}/s", "--timeout", "120s")
    assert ringmaster(*arguments).returncode == 2
    assert not path.exists()

    with socket.create_server(str(tmp_path / "s"), family=socket.AF_UNIX) as simulator:
        simulator.settimeout(120)
        with started(arguments) as command, simulator.accept()[0].makefile() as wire:
            heard = [wire.readline().partition(" least")[0] for _ in range(3)]
            command.terminate()
            command.communicate()

    assert heard == [f"spin: periods={count}" for count in (20, 40, 60)]
    assert_whole(read_trace(path), least=60)


def console_of(lab, plan, until, path=None, **options):
    image, chunks = build_image(plan, lab.output, lab.lock), []
    image = dataclasses.replace(image, kernel_args=(*QUICK_BOOT, "loglevel=7"))
    options |= {"until": until, "timeout": 240, "repeatable": True}
    if path:
        with recording(plan, image, path) as plugin:
            assert boot(plan.board, image, chunks.append, plugin=plugin, **options)
    else:
        assert boot(plan.board, image, chunks.append, **options)
    return b"".join(chunks).decode()


def test_the_machine_keeps_the_same_times_to_the_nanosecond(each_lab, path, tmp_path):
    enclaves = {
        "first": meter(1000, 200, every=100),
        "second": meter(7000, 2000, every=10, core=1),
        "once": enclave(program("once"), start="proxy", shared_memory="12KiB"),
    }
    plan = make_plan(compiler.check(write_system(tmp_path, enclaves, board=each_lab.board)))

    plain, watched = (console_of(each_lab, plan, "destructor ran", each) for each in (None, path))

    def times(console):
        lines = console.partition("destructor ran")[0].splitlines()
        return [line for line in lines if re.match(r"\[ +\d|\w+: \w+=", line)]

    assert times(plain) == times(watched)
    assert len(times(plain)) > 100
    assert "once: started_ns=" in "".join(times(plain))
    assert read_trace(path).on("first: jobs")


def test_an_overloaded_core_shows_its_misses(lab, path, tmp_path):
    enclaves = {
        "hog": enclave(budget="7ms", priority=2, core=1),
        "late": meter(10_000, 5000, priority=1, core=1, devices=["uart1"]),
    }
    plan = make_plan(compiler.despite_timing(compiler.check(write_system(tmp_path, enclaves))))

    console = console_of(lab, plan, "late: periods=20 ", path)

    trace = read_trace(path)
    releases = trace.times("late: events", "release")
    assert int(re.search(r"late: periods=20 .* misses=(\d+)", console)[1]) == 20
    assert trace.times("late: events", "deadline miss")[:20] == releases[2:22]
    assert {job.name for job in trace.on("late: jobs")[1:-1]} == {"miss"}
    assert not trace.on("hog: events", "deadline miss")
