"""shared-nic.yaml's remote recovery, and ordinary sockets over the same NIC."""

import dataclasses
import errno
import hashlib
import os
import random
import re
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from unittest import mock

import pytest
import yaml
from cryptography.hazmat.primitives.serialization import Encoding

from ringmaster import compiler
from ringmaster.backends.quick_image.image import build_image
from ringmaster.tools.qemu import nics
from ringmaster.tools.qemu.machine import QUICK_BOOT, boot
from ringmaster.tools.qemu.workbench import with_state
from studies.keys import Identity
from support import EXAMPLES, TOOLS, enclave, eventually, program, ringmaster

pytestmark = [pytest.mark.campaign, pytest.mark.headline]

BULK = 300 * 1024
# Root floods the gateway, and says how many replies it has had.
LINUX = r"""
until ip address show eth0 | grep -q 'inet '; do sleep 0.1; done
nc -ll -p 22 -e cat &
until grep -qs ":0016 " /proc/net/tcp /proc/net/tcp6; do sleep 0.1; done
echo "Linux has its lease"
for _ in 1 2 3; do ping -q -A -s 1400 10.0.2.2 >/dev/null 2>&1 & done
cd /sys/class/net/eth0
while sleep 0.2; do
    echo "linux: carrier=$(cat carrier) got=$(cat statistics/rx_packets)"
done
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def describe(folder, operator):
    sockets = enclave(program("posix/sockets"), runtime="posix", threads=2, memory="1536KiB")
    sockets |= {"args": [7, "10.0.2.9", 7], "shared_memory": "64KiB", "core": 1, "budget": "3ms"}
    fingerprint = hashlib.sha256(operator.certificate()).hexdigest()
    system = {
        "include": [str(EXAMPLES / "systems/shared-nic.yaml")],
        "enclaves": {"sockets": sockets, "manager": {"env": {"OPERATOR": fingerprint}}},
        "networks": {"lan": {"clients": {"sockets": {"ports": ["tcp/7-9"], "frames": 4}}}},
        "chains": {"command": {"deadline": "20ms"}},
        "linux": {"services": {"intruder": {"command": ["sh", "-c", LINUX]}}},
    }
    (folder / "system.yaml").write_text(yaml.safe_dump(system))
    return folder / "system.yaml"


@pytest.fixture(scope="module")
def device(stage2_lab):
    lab, console, stop = stage2_lab, bytearray(), threading.Event()
    people = {name: Identity(name) for name in ("operator", "stranger")}
    for name, each in people.items():
        (lab.folder / name).write_bytes(each.key(Encoding.PEM) + each.certificate(Encoding.PEM))
    description, state = describe(lab.folder, people["operator"]), lab.folder / "nic-device"
    plan = compiler.make_plan(compiler.check(description))
    assert ringmaster("enrol", description, "-o", state).returncode == 0
    image = with_state(plan, build_image(plan, lab.output, lab.lock), state)
    image = dataclasses.replace(image, kernel_args=(*QUICK_BOOT, *image.kernel_args))
    ports = {guest: free_port() for guest in (4433, 7, 22, 5000)}
    forwards = nics.routed(
        plan,
        [
            nics.Forward("udp" if guest == 5000 else "tcp", host, guest)
            for guest, host in ports.items()
        ],
    )

    def with_an_echo(*arguments, own_host=nics.own_host):
        return own_host(*arguments, "guestfwd=tcp:10.0.2.9:7-cmd:cat")

    def text():
        return console.decode(errors="replace")

    def recover(who, *commands):
        manifest = lab.output / "image/manifest.json"
        options = (
            "--operator",
            lab.folder / who,
            "--manifest",
            manifest,
            "--device",
            state / "device.pub",
        )
        command = [
            sys.executable,
            EXAMPLES / "systems/files/recover",
            "127.0.0.1",
            str(ports[4433]),
        ]
        environment = os.environ | {"PATH": f"{TOOLS}:{os.environ['PATH']}"}
        return subprocess.run(
            [*command, *options, *commands], env=environment, text=True, capture_output=True
        )

    with ThreadPoolExecutor() as pool, mock.patch.object(nics, "own_host", with_an_echo):
        running = pool.submit(
            boot, plan.board, image, console.extend, None, 400, "host", forwards=forwards, stop=stop
        )
        try:
            assert eventually(
                lambda: running.done() or ("sockets: " in text() and "linux: " in text()), 150
            ), text()
            yield SimpleNamespace(text=text, ports=ports, recover=recover, lab=lab)
        finally:
            stop.set()
            (lab.folder / "console.txt").write_text(text())
        running.result()


def linuxs(device):
    return device.lab.run_with(device.text().rpartition("\n")[0]).figures("linux")


def echoed(port, data):
    with socket.create_connection(("127.0.0.1", port), 60) as link, ThreadPoolExecutor() as pool:
        pool.submit(link.sendall, data)
        return link.makefile("rb").read(len(data))


def test_an_enclaves_sockets_give_what_linuxs_give(device, tmp_path):
    source = program("posix/sockets/main.c")
    subprocess.run(
        ["gcc", "-Wall", "-Werror", "-pthread", source, "-o", tmp_path / "own"], check=True
    )
    on_linux = subprocess.check_output([tmp_path / "own"], text=True).splitlines()

    assert re.findall(r"(?m)^call .*$", device.text()) == on_linux
    assert len(on_linux) > 50


def test_an_enclave_connects_over_the_wire_from_its_own_ports_alone(device):
    figures = device.lab.run_with(device.text()).figures("sockets")

    assert figures == {"back": BULK, "others_port": errno.EACCES}


@pytest.mark.parametrize("port", [7, 22], ids=["an enclave", "Linux"])
def test_both_worlds_serve_tcp_at_once_while_linux_floods(device, port):
    data = random.Random(port).randbytes(BULK)

    assert echoed(device.ports[port], data) == data


def test_a_ring_enclaves_reply_comes_back_through_a_forward(device):
    with socket.socket(type=socket.SOCK_DGRAM) as link:
        link.settimeout(60)
        link.connect(("127.0.0.1", device.ports[5000]))
        link.send(bytes([50]))

        assert link.recv(99) == bytes([0]), "the valve starts closed"


def test_a_stranger_has_the_attestation_and_no_command(device):
    result = device.recover("stranger", "status", "cut")

    assert "status: Linux is up, after 0 restarts" in result.stdout
    assert (result.returncode, result.stderr) == (1, "cut: refused: Operation not permitted\n")


def test_the_operator_cuts_a_flooding_linux_off_and_restarts_it(device):
    before = linuxs(device)["got"]
    assert eventually(lambda: linuxs(device)["got"] > before + 100), "it must be flooding"

    cut = device.recover("operator", "cut")
    assert cut.returncode == 0, cut.stderr
    assert eventually(lambda: linuxs(device)["carrier"] == 0)
    quiet, lines = linuxs(device)["got"], device.text().count("linux: ")
    assert echoed(device.ports[7], b"still here") == b"still here"
    assert eventually(lambda: device.text().count("linux: ") > lines + 3)
    assert linuxs(device) == {"carrier": 0, "got": quiet}

    restarted = device.recover("operator", "restart", "reconnect")
    assert restarted.stdout.endswith("restart: done\nreconnect: done\n"), restarted.stderr
    assert eventually(lambda: device.text().count("Linux has its lease") == 2, 150)
    assert echoed(device.ports[22], b"fresh") == b"fresh"
