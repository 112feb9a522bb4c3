"""Runs a description with simulators on its serial ports, and an attacker who is root in Linux."""

import os
import re
import selectors
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import yaml

from compilers import compiler_for_linux, run
from ringmaster.tools.qemu.machine import QUICK_BOOT

Receiver = Callable[[bytes], bytes | None]
"""Takes what has come from a port, and returns what to send back."""

PROGRAMS = Path(__file__).parent / "programs"
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"

_INTRUDERS_PORT = "ttyS0"
_PATIENCE = 900  # seconds; the first wait includes the build


class Rig:
    def __init__(self, selector: selectors.BaseSelector) -> None:
        self._selector = selector
        self._ports: dict[str, socket.socket] = {}
        self._shell = b""
        self.console = ""

    def send(self, port: str, data: bytes) -> None:
        # As on a real line, what nobody reads is lost.
        with suppress(BlockingIOError):
            self._ports[port].send(data)

    def until(self, is_done: Callable[[], object]) -> None:
        """The machine and its simulators move only during this."""
        deadline = time.monotonic() + _PATIENCE
        while not is_done():
            if time.monotonic() > deadline:
                raise RuntimeError(f"the study is stuck; the console shows:\n{self.console}")
            for key, _ in self._selector.select(1):
                key.data()

    def as_root(self, command: str) -> str:
        """Returns its output, which ends with `status N`."""
        self._shell = b""
        self.console += f"# {command}\n"
        self.send(_INTRUDERS_PORT, command.encode() + b"\n")
        self.until(lambda: re.search(rb"status \d+\n$", self._shell))
        return self._shell.decode(errors="replace").strip()

    def succeed_as_root(self, command: str) -> str:
        output, _, status = self.as_root(command).rpartition("status ")
        if status != "0":
            raise RuntimeError(f"`{command}` has failed with status {status}: {output}")
        return output

    def crash_linux(self) -> None:
        self._shell = b""
        self.send(_INTRUDERS_PORT, b"echo c >/proc/sysrq-trigger\n")
        self.until(lambda: "Kernel panic" in self.console)

    def await_linux(self) -> None:
        self.until(lambda: b"ready\n" in self._shell)

    def hear_shell(self, data: bytes) -> None:
        self._shell += data
        self.console += data.decode(errors="replace")

    def listen(self, stack: ExitStack, port: str, path: Path, receive: Receiver) -> None:
        server = stack.enter_context(socket.create_server(str(path), family=socket.AF_UNIX))

        def accept() -> None:
            line = self._ports[port] = stack.enter_context(server.accept()[0])
            line.setblocking(False)
            self._selector.register(line, selectors.EVENT_READ, lambda: pass_on(line.recv(4096)))
            pass_on(b"")  # a simulator may speak first

        def pass_on(data: bytes) -> None:
            if reply := receive(data):
                self.send(port, reply)

        self._selector.register(server, selectors.EVENT_READ, accept)

    def watch(self, console: int) -> None:
        def read() -> None:
            if not (data := os.read(console, 65536)):
                raise RuntimeError(f"`ringmaster run` has ended:\n{self.console}")
            self.console += data.decode(errors="replace")

        self._selector.register(console, selectors.EVENT_READ, read)


def linux_program(folder: Path, name: str, *inputs: str | Path) -> dict[str, Path]:
    """Compiles it, and returns its entry for Linux's image."""
    folder.mkdir(parents=True, exist_ok=True)
    run([*compiler_for_linux(), "-O2", "-s", "-o", name, *inputs], folder)
    return {f"/usr/bin/{name}": folder / name}


def quicker_board(folder: Path, name: str = "qemu-virt") -> str:
    """That board with longer turns for each core, and the overheads that `check` then asks."""
    board = yaml.safe_load((EXAMPLES.parent / f"boards/{name}.yaml").read_text())
    board["qemu"]["round"] = "100us"
    for key in board["overheads"].keys() - {"per_task"}:
        board["overheads"][key] = f"{int(board['overheads'][key].removesuffix('us')) + 40}us"
    (folder / "board.yaml").write_text(yaml.safe_dump(board, sort_keys=False))
    return "board.yaml"


def describe(
    path: Path,
    example: str,
    enclaves: Mapping[str, Any],
    files: Mapping[str, Path],
    board: str = "qemu-virt",
    linux: Mapping[str, Any] | None = None,
) -> Path:
    """Writes the example's description with changes, and the attacker in Linux's image."""
    realtime = linux_program(path.parent, "realtime", PROGRAMS / "realtime.c")
    files = {"/etc/init.d/intruder": PROGRAMS / "intruder", **realtime, **files}
    description = {
        "include": [str(EXAMPLES / f"systems/{example}.yaml")],
        "board": board,
        "linux": {
            **(linux or {}),
            "kernel_args": list(QUICK_BOOT),
            "files": {place: str(file.resolve()) for place, file in files.items()},
        },
        "enclaves": dict(enclaves),
    }
    path.write_text(yaml.safe_dump(description, sort_keys=False))
    return path


@contextmanager
def running(
    description: Path, output: Path, ports: Mapping[str, Receiver], secrets: Path = Path(os.devnull)
) -> Iterator[Rig]:
    """Yields once Linux is up. The console is kept beside the description."""
    with ExitStack() as stack:
        rig = Rig(stack.enter_context(selectors.DefaultSelector()))
        # A socket's path must be short.
        sockets = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        command = [sys.executable, "-m", "ringmaster", "run", str(description), f"-o{output}"]
        command.append(f"--lock={output.with_name('system.lock')}")
        for port, receive in {_INTRUDERS_PORT: rig.hear_shell, **ports}.items():
            rig.listen(stack, port, sockets / port, receive)
            command.append(f"--wire={port}={sockets / port}")
        ringmaster = stack.enter_context(
            subprocess.Popen(
                command,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=os.environ | {"RINGMASTER_SECRETS": str(secrets)},
            )
        )
        stack.callback(ringmaster.terminate)
        stack.callback(lambda: description.with_suffix(".console").write_text(rig.console))
        assert ringmaster.stdout
        rig.watch(ringmaster.stdout.fileno())
        rig.await_linux()
        yield rig


class Lines:
    """A receiver that passes on the words of each whole line."""

    def __init__(self, take: Callable[[list[str]], None]) -> None:
        self._take, self._rest = take, b""

    def __call__(self, data: bytes) -> None:
        *lines, self._rest = (self._rest + data).split(b"\n")
        for line in lines:
            self._take(line.decode(errors="replace").split())
