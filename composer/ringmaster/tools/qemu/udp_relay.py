"""Forwards UDP ports in both directions. A restricted QEMU would drop every reply."""

import selectors
import socket
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from ipaddress import IPv4Address
from pathlib import Path

from ringmaster.base.errors import UsageError
from ringmaster.tools.qemu import frames
from ringmaster.tools.qemu.frames import Packet

End = tuple[str, int]

_LOOPBACK = "127.0.0.1"


class _Relay:
    """It sends as QEMU's own host, which answers the machine's ARP."""

    def __init__(self, host: str, ports: Mapping[socket.socket, End]) -> None:
        self._host, self._ports = host, ports
        self._mac = b"\x52\x55" + IPv4Address(host).packed
        self._asked: dict[tuple[End, int], socket.socket] = {}

    def serve(self, listener: socket.socket) -> None:
        """Returns once the machine has gone."""
        with suppress(OSError), listener.accept()[0] as cable, selectors.PollSelector() as selector:
            stream = bytearray()
            for each in (cable, *self._ports):
                selector.register(each, selectors.EVENT_READ, each)
            while True:
                for ready in (key.data for key, _ in selector.select()):
                    if ready is not cable:
                        cable.sendall(self._inward(ready))
                    elif data := cable.recv(1 << 18):
                        stream += data
                    else:
                        return
                for frame in frames.take_frames(stream):
                    self._outward(frame)

    def _inward(self, port: socket.socket) -> bytes:
        data, (_, sender) = port.recvfrom(1 << 16)
        address, number = end = self._ports[port]
        if len(data) > frames.LARGEST_DATAGRAM:
            return b""
        self._asked[end, sender] = port
        packet = Packet(frames.UDP, self._host, address, frames.udp(sender, number, data))
        return frames.on_a_stream(frames.frame_of(frames.EVERYONE, self._mac, packet))

    def _outward(self, frame: bytes) -> None:
        """Only a port that has sent to the machine can be reached from it."""
        packet = frames.parsed(frame).contents
        if not isinstance(packet, Packet) or packet.protocol != frames.UDP or packet.is_fragment:
            return
        source, target = (int.from_bytes(packet.payload[at : at + 2]) for at in (0, 2))
        port = self._asked.get(((packet.source, source), target))
        if port and packet.destination == self._host:
            port.sendto(packet.payload[8:], (_LOOPBACK, target))


@contextmanager
def relaying(host: str, ends: Mapping[int, End]) -> Iterator[Path]:
    """`ends` has the machine's end for each port of the loopback. Yields the cable's socket."""
    with ExitStack() as stack:
        ports = {}
        for number, end in ends.items():
            ports[port := stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))] = end
            try:
                port.bind((_LOOPBACK, number))
            except OSError as error:
                raise UsageError(f"udp/{number} can't be forwarded: {error.strerror}") from None
        path = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ringmaster-")), "cable")
        listener = stack.enter_context(socket.create_server(str(path), family=socket.AF_UNIX))
        threading.Thread(target=_Relay(host, ports).serve, args=[listener], daemon=True).start()
        yield path
