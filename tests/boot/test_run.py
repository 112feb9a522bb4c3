"""`ringmaster run` on the example, as a user runs it."""

import re
import signal
import subprocess

import pytest

from support import COMMAND, HELLO, descendants, eventually, is_alive, ringmaster

GREETING = "Hello from the secure world"


def run_hello(lab, *options):
    return ["run", HELLO, "-o", lab.output, "--lock", lab.lock, *options]


def test_hello_prints_beside_a_spinner_that_is_held_to_its_budget(lab):
    until = "--until", GREETING, "--until", "in 256 of 256 jobs"
    result = ringmaster(*run_hello(lab, *until, "--timeout", "240s"))

    assert result.returncode == 0, result.stdout + result.stderr
    assert "is up on 2 cores" in result.stdout
    assert GREETING in result.stdout.splitlines()
    held = re.search(r"spin was held .* in 256 of 256 jobs; longest run (\d+) us", result.stdout)
    assert 2000 <= int(held[1]) <= 2030


@pytest.mark.campaign
def test_it_also_boots_on_the_hosts_clock(lab):
    result = ringmaster(*run_hello(lab, "--until", GREETING, "--clock", "host"))

    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("until", [[], ["--until", "never said"]])
def test_the_timeout_is_a_failure(lab, until):
    result = ringmaster(*run_hello(lab, *until, "--timeout", "1.5s"))

    assert result.returncode == 1
    assert "error: the timeout of 1.5s" in result.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_qemu_is_left_behind(lab, number):
    with subprocess.Popen(
        [*COMMAND, *map(str, run_hello(lab, "--timeout", "120s"))],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # A shell's background job would hand SIGINT down ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        assert b"Trusted Firmware" in command.stdout.readline()
        (qemu,) = descendants(command.pid)
        command.send_signal(number)
        _, complaints = command.communicate()

    assert eventually(lambda: not is_alive(qemu))
    assert command.returncode in (128 + number, -signal.SIGKILL)
    assert b"Traceback" not in complaints
