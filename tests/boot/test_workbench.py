"""Services, and `run` with a shell, a disk that lasts and forwarded ports."""

import base64
import socket
import subprocess

import pytest

from ringmaster.tools.qemu.machine import QUICK_BOOT
from support import COMMAND, ringmaster, talker, write_system

pytestmark = pytest.mark.campaign

AWKWARD = 'it\'s "$HOME" `x` %n\\ \n*'
TELLER = """#!/bin/sh
printf '%s|' "$(id -un)" "$PWD" "$NOTE" "$1" "$(cat /run/ringmaster-talker.ready | wc -l)" >told
"""


@pytest.fixture(scope="module")
def arguments(lab):
    (teller := lab.folder / "teller").write_text(TELLER)
    teller.chmod(0o755)
    (lab.folder / "seed").write_text("from the image\n")
    own = {"user": "panel", "directory": "/var/lib/my panel", "env": {"NOTE": AWKWARD}}
    services = {
        "teller": {"command": ["/usr/bin/teller", AWKWARD], **own},
        "echo": {"command": ["nc", "-ll", "-p", "7", "-e", "cat"]},
        "flaky": {"command": ["sh", "-c", "echo x >>/run/tries; exit 3"]},
    }
    files = {"/usr/bin/teller": "teller", "/var/lib/seed": "seed"}
    linux = {"services": services, "files": files, "kernel_args": list(QUICK_BOOT)}
    description = write_system(lab.folder, {"talker": talker("tattler")}, linux=linux)
    places = "-o", lab.output, "--lock", lab.lock, "--state", lab.folder / "a, state"
    return ["run", description, *places, "--shell", "--clock=host", "--timeout=200s"]


@pytest.fixture(scope="module")
def first(arguments):
    """Its console, and what came back through a forwarded port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [*COMMAND, *map(str, arguments), f"--forward={port}:7"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as run:
        run.stdin.write("until netstat -ltn | grep -q :7; do sleep 0.1; done; echo list''ening\n")
        run.stdin.flush()
        next(line for line in run.stdout if "listening" in line)
        with socket.create_connection(("127.0.0.1", port), timeout=60) as link:
            link.sendall(b"ping\n")
            echoed = link.recv(100)
        console = run.communicate(
            "until [ \"$(wc -l </run/tries)\" -gt 1 ]; do sleep 0.1; done; echo re''started\n"
            "cat /var/lib/seed\n"
            "echo changed >/var/lib/seed; base64 -w0 '/var/lib/my panel/told'; echo\n"
        )[0]
    assert run.returncode == 0, console
    return console, echoed


@pytest.mark.headline
def test_a_service_starts_after_the_proxies_with_its_own_user_and_text(first):
    told = f"panel|/var/lib/my panel|{AWKWARD}|{AWKWARD}|1|"

    assert base64.b64encode(told.encode()).decode() in first[0]
    assert "restarted\n" in first[0]


@pytest.mark.headline
def test_a_port_is_forwarded(first):
    assert first[1] == b"ping\n"


@pytest.mark.headline
def test_a_new_disk_gets_the_images_files(first):
    assert "from the image\n" in first[0]


@pytest.mark.headline
@pytest.mark.usefixtures("first")
def test_var_lib_outlasts_a_run(arguments):
    result = ringmaster(*arguments, input='echo "<$(cat /var/lib/seed)>"\n')

    assert "<changed>" in result.stdout, result.stdout + result.stderr
