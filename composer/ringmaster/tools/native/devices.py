"""Owned devices, each as a pseudo-terminal whose other end is connected as the user asks."""

import os
import socket
import stat
import termios
import threading
import tty
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ringmaster.base.errors import UsageError
from ringmaster.base.text import suggest, visible
from ringmaster.plan.devices import DevicePlan
from ringmaster.plan.enclaves import EnclavePlan
from ringmaster.plan.system import Plan

_LAST_BYTES_PATIENCE = 1.0  # seconds for which the end of a run waits for a wire to take them


@dataclass(frozen=True)
class Connection:
    device: DevicePlan
    wire: Path | None
    input: Path | None


@dataclass(frozen=True)
class Terminal:
    device: DevicePlan
    path: str
    """Of the enclave's end."""
    unwired_end: int | None
    """The descriptor that has what the enclave sends, if no wire takes that."""


def connections(
    plan: Plan,
    enclaves: Sequence[EnclavePlan],
    wires: Sequence[tuple[str, Path]],
    inputs: Sequence[tuple[str, Path]],
) -> list[Connection]:
    owners = {each.index for each in enclaves}
    devices = {d.name: d for d in plan.devices if d.owner in owners and d.kind in ("uart", "gpio")}
    named = [name for name, _ in (*wires, *inputs)]
    for name in named:
        if name not in devices:
            message = f"no enclave of this run owns a UART or a GPIO block `{name}`"
            raise UsageError(visible(message), suggest(name, devices))
        if named.count(name) > 1:
            raise UsageError(f"`{name}` is connected twice", "give it one --wire or one --input")
    wired, fed = dict(wires), dict(inputs)
    return [Connection(each, wired.get(name), fed.get(name)) for name, each in devices.items()]


@contextmanager
def terminal_for(connection: Connection) -> Iterator[Terminal]:
    """The descriptors that a copying thread uses stay open until this process ends."""
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    sender = None
    with ExitStack() as stack:
        try:
            if connection.wire:
                wire = _open_wire(connection.wire, stack)
                _start_copying(wire, ours)
                sender = _start_copying(ours, wire)
            elif connection.input:
                _start_copying(_open_input(connection.input), ours)
        except OSError as error:
            path, reason = connection.wire or connection.input, error.strerror or error
            message = f"`{connection.device.name}` can't be connected to {path}: {reason}"
            raise UsageError(visible(message)) from None
        try:
            yield Terminal(connection.device, os.ttyname(theirs), None if sender else ours)
        finally:
            os.close(theirs)
            if sender:
                sender.join(_LAST_BYTES_PATIENCE)


def _open_input(path: Path) -> int:
    if path.is_dir():
        raise OSError("it is a folder")
    # A FIFO would otherwise not open until it had a writer, and would end with the first.
    return os.open(path, os.O_RDWR if path.is_fifo() else os.O_RDONLY | os.O_NOCTTY)


def _open_wire(path: Path, stack: ExitStack) -> int:
    mode = path.stat().st_mode
    if stat.S_ISSOCK(mode):
        with socket.socket(socket.AF_UNIX) as end:
            end.connect(str(path))
            return end.detach()
    if not stat.S_ISCHR(mode) or not os.isatty(wire := os.open(path, os.O_RDWR | os.O_NOCTTY)):
        raise OSError("it is no socket or terminal, so give it with --input")
    stack.callback(_restore, wire, termios.tcgetattr(wire))
    tty.setraw(wire, termios.TCSANOW)
    return wire


def _restore(terminal: int, settings: list[object]) -> None:
    with suppress(termios.error):  # its other end may have gone
        termios.tcsetattr(terminal, termios.TCSANOW, settings)  # type: ignore[arg-type]


def _start_copying(source: int, target: int) -> threading.Thread:
    def copy() -> None:
        # A line whose other end has gone only falls silent.
        with suppress(OSError):
            while data := os.read(source, 4096):
                with suppress(OSError):
                    while data:
                        data = data[os.write(target, data) :]

    thread = threading.Thread(target=copy, daemon=True)
    thread.start()
    return thread
