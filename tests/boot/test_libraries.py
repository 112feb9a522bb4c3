"""Ordinary libraries, from Debian's sources and unchanged, give true results as enclaves."""

import base64
import contextlib
import errno
import math
import re
import shutil
import socket
import sqlite3
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import libraries
from ringmaster.tools.qemu.wires import Wire

pytestmark = pytest.mark.campaign

PROGRAMS = Path(__file__).parent / "library_users"
SLAVE = 17
READ_COILS, READ_HOLDING, READ_INPUT, WRITE_HOLDING = 1, 3, 4, 16


def described(program, **settings):
    return {
        "binary": str(program.enclave),
        "runtime": "posix",
        "start": "proxy",
        "core": 1,
        "period": "10ms",
        "budget": "1500us",
        "memory": "512KiB",
        "shared_memory": "512KiB",
        **settings,
    }


def piped(name):
    return dict.fromkeys(("stdout", "stderr"), f"/{name}.pipe")


def collecting(*names):
    """A proxy closes its streams when its program ends, and only then does `NAME.out` appear."""
    script = "mkfifo -m 666 /{0}.pipe; (cat /{0}.pipe >/{0}.part; mv /{0}.part /{0}.out) &\n"
    return "".join(map(script.format, names))


def until_ended(*names):
    return "\n".join(f"until [ -e /{name}.out ]; do sleep 0.1; done" for name in names)


def section(console, name):
    return re.search(rf"(?ms)^<{name}>$(.*)^</{name}>$", console)[1]


def shown(name, command):
    return f"echo '<{name}>'; {command}; echo '</{name}>'"


@pytest.fixture(scope="module")
def interpreters(lab, tmp_path_factory):
    """Each runs as an enclave, and then from the same objects on Linux."""
    root = tmp_path_factory.mktemp("guest")
    shutil.copytree(PROGRAMS, root / "data")
    sqlite, lua = libraries.sqlite_shell(), libraries.lua_interpreter()
    for program in (sqlite, lua):
        shutil.copy(program.linux, root)

    def proxy(name):
        return {"directory": f"/srv/{name}", "read": ["/data"], **piped(name)}

    enclaves = {
        "sqlite": described(
            sqlite,
            args=["-bail", "-init", "/dev/null", "ledger.db", ".read /data/ledger.sql"],
            budget="4ms",
            memory="3MiB",
            proxy=proxy("sqlite"),
        ),
        "lua": described(
            lua, args=["/data/workout.lua"], budget="2ms", memory="2MiB", proxy=proxy("lua")
        ),
    }
    script = [
        until_ended(*enclaves),
        "dmesg -n 1; mkdir /linux; cd /linux",
        shown("sqlite", "cat /sqlite.out"),
        shown("lua", "cat /lua.out"),
        shown("database", "base64 /srv/sqlite/ledger.db"),
        shown("sqlite on Linux", "/sqlite3 -bail ledger.db '.read /data/ledger.sql' | cat"),
        shown("lua on Linux", "/lua /data/workout.lua"),
        "echo finished",
    ]
    return lab.boot(enclaves, "finished", collecting(*enclaves), "\n".join(script), overlays=[root])


@pytest.mark.headline
@pytest.mark.parametrize("name", ["sqlite", "lua"])
def test_it_prints_what_it_does_on_linux(interpreters, name):
    console = interpreters.console

    assert re.findall(rf"{name} exited with status (\d+)", console) == ["0"]
    assert section(console, name) == section(console, f"{name} on Linux")


@pytest.mark.headline
def test_sqlites_file_has_what_was_committed_and_no_more(interpreters, tmp_path):
    (tmp_path / "db").write_bytes(base64.b64decode(section(interpreters.console, "database")))
    rows = [(n, n % 10, n * n % 1009, "x" * 60) for n in range(1, 3001) if n % 7]

    with contextlib.closing(sqlite3.connect(tmp_path / "db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert database.execute("SELECT * FROM reading ORDER BY id").fetchall() == rows
        changed = database.execute("SELECT * FROM account WHERE balance != 1000").fetchall()
    assert changed == [(1, 750), (2, 1250)]
    assert f"ledger: rows={len(rows)} sum={sum(row[2] for row in rows)}\n" in section(
        interpreters.console, "sqlite"
    )


@pytest.mark.headline
def test_luas_results_are_true(interpreters):
    primes = sum(n for n in range(2, 10001) if all(n % d for d in range(2, math.isqrt(n) + 1)))
    output = section(interpreters.console, "lua")

    assert f"primes={primes} queens=92 collected=2000 factorial={math.factorial(60)}\n" in output
    assert f"{math.sin(1):.12f} {math.exp(math.pi):.12f}\t2001-09-09 01:46:40\n" in output


def with_crc(frame):
    crc = 0xFFFF
    for byte in frame:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0xA001 if crc & 1 else 0)
    return frame + struct.pack("<H", crc)


def modbus_answer(request, registers):
    function, address, count = struct.unpack_from(">BHH", request, 1)
    if function == READ_COILS:
        return with_crc(bytes([SLAVE, function, 1, 0b101]))
    if function == READ_INPUT:
        return bytes([SLAVE, function, 2, 0, 0]) + b"no"
    if address + count > len(registers):
        return with_crc(bytes([SLAVE, function | 0x80, 2]))
    if function == WRITE_HOLDING:
        registers[address : address + count] = struct.unpack_from(f">{count}H", request, 7)
        return with_crc(request[:6])
    values = struct.pack(f">{count}H", *registers[address : address + count])
    return with_crc(bytes([SLAVE, function, len(values)]) + values)


def serve_modbus(listener, registers):
    """The firmware has printed on the line first, but never the slave's address."""
    with listener.accept()[0] as line, line.makefile("rb") as incoming:
        while first := incoming.read(1):
            if first[0] != SLAVE:
                continue
            request = first + incoming.read(6)
            request += incoming.read(request[6] + 2 if request[1] == WRITE_HOLDING else 1)
            assert request == with_crc(request[:-2])
            line.sendall(modbus_answer(request, registers))


def test_libmodbus_is_the_master_of_a_slave_on_an_owned_uart(lab, tmp_path):
    master = libraries.with_libmodbus(PROGRAMS / "modbus_master.c")
    enclaves = {"master": described(master, devices=["uart1"], proxy=piped("master"))}
    first = [n * 541 % 65000 for n in range(120)]
    registers, wire = first + [0] * 120, Wire("uart1", tmp_path / "s")

    with (
        socket.create_server(str(wire.socket), family=socket.AF_UNIX) as listener,
        ThreadPoolExecutor() as pool,
    ):
        slave = pool.submit(serve_modbus, listener, registers)
        try:
            script = f"{until_ended('master')}; cat /master.out; echo finished"
            run = lab.boot(
                enclaves, "finished", collecting("master"), script, options={"wires": [wire]}
            )
        finally:
            listener.shutdown(socket.SHUT_RDWR)
        slave.result()

    assert run.figures("line") == {"terminal": 1, "at_19200": 1, "even": 1}
    assert run.figures("read") == {"count": 120, "sum": sum(first), "coils": 101}
    assert run.figures("errors") == {"refused": 1, "damaged": 1, "silent": 1}
    assert registers == first + [value + 1 for value in first]


BROKERS = {
    "linux.conf": "listener 1883 127.0.0.1\nlistener 0 /run/open.sock\n"
    "listener 0 /run/private.sock\nuser root\n",
    "enclave.conf": "listener 0 /run/broker/socket\n",
}
SQUARES = sum(n * n for n in range(1, 31))


@pytest.fixture(scope="module")
def mqtt(lab, tmp_path_factory):
    """One broker is on Linux. The other, which uses epoll, is an enclave."""
    root = tmp_path_factory.mktemp("guest")
    client = libraries.with_libmosquitto(PROGRAMS / "mqtt_client.c")
    broker = libraries.mosquitto_broker()
    for program in (client, broker):
        shutil.copy(program.linux, root)
    for name, text in BROKERS.items():
        (root / name).write_text(f"{text}allow_anonymous true\nlog_dest none\n")

    def user(name, host, port, granted):
        proxy = {"connect": [granted], **piped(name)}
        return described(client, args=[name, host, port], threads=1, proxy=proxy)

    enclaves = {
        "by_tcp": user("by_tcp", "127.0.0.1", 1883, "tcp/1883"),
        "by_path": user("by_path", "/run/open.sock", 0, "/run/open.sock"),
        "prying": user("prying", "/run/private.sock", 0, "/run/open.sock"),
        "broker": described(
            broker,
            args=["-c", "/enclave.conf"],
            memory="3MiB",
            proxy={"read": ["/enclave.conf"], "listen": ["/run/broker/socket"]},
        ),
    }
    clients = "by_tcp", "by_path", "prying"
    before = f"""
        {collecting(*clients)}
        ifconfig lo up; mkdir -p /run
        /mosquitto -c /linux.conf &
        until [ -S /run/private.sock ]; do sleep 0.1; done
        chmod 666 /run/*.sock
    """
    after = f"""
        {until_ended(*clients)}
        for i in $(seq 30); do [ -S /run/broker/socket ] || sleep 0.1; done
        /mqtt_client from_linux /run/broker/socket 0
        su rm-prying -s /bin/sh -c '/mqtt_client unconfined /run/private.sock 0'
        cat /*.out; echo finished
    """
    return lab.boot(enclaves, "finished", before, after, overlays=[root])


@pytest.mark.parametrize("name", ["by_tcp", "by_path", "from_linux"])
def test_libmosquittos_own_thread_gets_back_all_that_main_publishes(mqtt, name):
    assert mqtt.figures(name) == {"sum": SQUARES, "on_own_thread": 30}


def test_the_sandbox_alone_refuses_a_unix_socket_that_is_not_granted(mqtt):
    assert mqtt.figures("prying") == {"errno": errno.EACCES}
    assert mqtt.figures("unconfined")["sum"] == SQUARES
