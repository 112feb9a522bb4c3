"""Serial lines and cables from the emulated machine to simulators on the host."""

import socket
import stat
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ringmaster.base.errors import UsageError
from ringmaster.base.text import suggest, visible
from ringmaster.plan.system import Plan

# QEMU adds these to the board for Linux, as one PCI card.
LINUX_PORTS = ("ttyS0", "ttyS1", "ttyS2", "ttyS3")
_PCI_CONFIGURATION = 0x4010000000


@dataclass(frozen=True)
class Wire:
    port: str
    socket: Path


def has_pci(plan: Plan) -> bool:
    windows = plan.stage2.windows if plan.stage2 else ()
    return not windows or any(each.base <= _PCI_CONFIGURATION < each.end for each in windows)


def check_wires(plan: Plan, wires: Sequence[Wire]) -> None:
    board = plan.board
    ports = [*filter(None, [board.secure_console]), *(LINUX_PORTS if board.is_virtual else ())]
    ports += (each.network for each in board.nics)
    named = [wire.port for wire in wires]
    for port in named:
        if port not in ports:
            message = f"{board.name} has no port `{port}` to wire"
            raise UsageError(visible(message), suggest(port, ports))
        if port in LINUX_PORTS and not has_pci(plan):
            hint = "take `pcie` out of `linux.disable`"
            raise UsageError(f"`{port}` is on a PCI card, and this Linux has no PCI", hint)
        if named.count(port) > 1:
            raise UsageError(f"`{port}` is wired twice")
    for wire in wires:
        # Only looked at: a simulator may accept just one connection.
        try:
            if not stat.S_ISSOCK(wire.socket.stat().st_mode):
                raise OSError("it is not a socket")
        except OSError as error:
            raise _unreachable(wire, error) from None


def _unreachable(wire: Wire, error: OSError) -> UsageError:
    message = f"`{wire.port}` can't be wired to {wire.socket}: {error.strerror or error}"
    return UsageError(visible(message), "start the simulator first, listening on that Unix socket")


@contextmanager
def connected(
    wires: Sequence[Wire], networks: Collection[str] = ()
) -> Iterator[dict[str, socket.socket]]:
    with ExitStack() as stack:
        ends = {wire.port: stack.enter_context(socket.socket(socket.AF_UNIX)) for wire in wires}
        for wire in wires:
            # With the least buffer, the machine stands still while its simulator is behind.
            if wire.port not in networks:
                ends[wire.port].setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1)
            try:
                ends[wire.port].connect(str(wire.socket))
            except OSError as error:
                raise _unreachable(wire, error) from None
        yield ends


def linux_port_options(ends: dict[str, socket.socket]) -> list[str]:
    wired = {number: ends[port] for number, port in enumerate(LINUX_PORTS, 1) if port in ends}
    if not wired:
        return []
    options, card = [], "pci-serial-4x"
    for number, end in wired.items():
        options += ["-chardev", f"socket,id=wire{number},fd={end.fileno()}"]
        card += f",chardev{number}=wire{number}"
    return [*options, "-device", card]
