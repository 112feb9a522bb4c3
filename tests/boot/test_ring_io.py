"""Entries, arenas and promises in the secure world, through a real proxy in its sandbox."""

import errno
import select
import socket

import pytest

from support import talker

PORT = 7000
LIFE = {"filled": 1, "beyond": -errno.EDQUOT}


@pytest.fixture(scope="module")
def run(lab):
    ports = [f"tcp/{PORT}", f"udp/{PORT}"]
    enclave = talker(
        "ring_io",
        period="4ms",
        memory="96KiB",
        shared_memory="128KiB",
        on_fault="restart",
        env={"RINGMASTER_POOL_SIZE": "8KiB"},
        proxy={"listen": ports, "connect": ports},
    )
    return lab.boot({"io": enclave}, until="finished")


@pytest.mark.parametrize(
    ("part", "figures"),
    [
        ("life0", LIFE),
        ("files", {"failures": 0, "size": 7, "links": 2, "read": 7, "same": 1}),
        (
            "pipes",
            {"cancelled": -errno.ECANCELED, "late": -errno.ETIMEDOUT}
            | {"written": 8, "events": select.POLLIN, "same": 1},
        ),
        ("tcp", {"option": 1, "accepted": 3, "more": 2, "port": PORT, "received": 5, "same": 1}),
        ("udp", {"port": PORT, "flags": socket.MSG_TRUNC, "same": 1}),
        ("life1", LIFE),
    ],
)
def test_it_works_in_an_enclave(run, part, figures):
    assert run.figures(part) == figures
