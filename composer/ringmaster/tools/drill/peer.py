"""The other end of a network's emulated cable, which asks the server and pings each enclave.

It has one request to each under way, and so keeps within every share however the host's clock and
the machine's drift apart. QEMU's capture of the cable then gives the times, on the machine's clock.
"""

import socket
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from ringmaster.base.limits import c_constant, c_string
from ringmaster.plan.system import Plan
from ringmaster.tools.drill.scenarios import Scenario
from ringmaster.tools.drill.wire import Segment, segments
from ringmaster.tools.qemu import frames
from ringmaster.tools.qemu.frames import Arp, Frame, Packet
from ringmaster.tools.qemu.nics import capture_options
from ringmaster.tools.qemu.wires import Wire

_MARK_OFFSET = c_constant("drill/calls.h", "DRILL_MARK_OFFSET")
_LINUXS_MARK = c_string("drill/calls.h", "DRILL_LINUXS_MARK").encode()
_ENCLAVES_MARK = c_string("drill/calls.h", "DRILL_ENCLAVES_MARK").encode()
_OWN_PREFIX = b"\x02\x64"
_PATIENCE = 2  # seconds of the host's, after which it asks again


class Exchange(NamedTuple):
    target: str
    """An enclave, or the network for its server."""
    scenario: int
    sent: int
    answered: int | None


class Peer:
    def __init__(
        self,
        segment: Segment,
        folder: Path,
        scenarios: Sequence[Scenario],
        number: Callable[[], int],
    ) -> None:
        self.segment, self._scenarios, self._number = segment, scenarios, number
        self.socket, self.capture = folder / "cable", folder / "capture"
        self.forgeries: Counter[int] = Counter()
        self.from_linux: Counter[int] = Counter()
        self._requests: list[tuple[str, int]] = []
        clients = segment.plan.clients
        targets = [name for name, each in clients.items() if each.round_trip]
        self._awaited = dict.fromkeys([segment.nic.network, *targets] if clients else [], (-1, 0.0))

    def serve(self, listener: socket.socket) -> None:
        """Returns once the machine has gone."""
        with suppress(OSError), listener.accept()[0] as cable:
            stream = bytearray()
            while True:
                cable.settimeout(None)
                cable.sendall(b"".join(map(frames.on_a_stream, self._due_requests())))
                cable.settimeout(0.1)
                with suppress(TimeoutError):
                    if not (data := cable.recv(1 << 18)):
                        return
                    stream += data
                cable.settimeout(None)
                for frame in frames.take_frames(stream):
                    if reply := self._hear(frame):
                        cable.sendall(frames.on_a_stream(reply))

    def _due_requests(self) -> Iterator[bytes]:
        now, segment = time.monotonic(), self.segment
        for target, (_, due) in self._awaited.items():
            if now < due:
                continue
            key, is_answered = len(self._requests), not due
            self._requests.append((target, self._number()))
            self._awaited[target] = key, now + _PATIENCE
            own = _OWN_PREFIX + key.to_bytes(4)
            if target in segment.plan.clients:
                address, _, port = segment.end_of(segment.plan.clients[target])
                data = bytes(_MARK_OFFSET - frames.HEADERS) + _ENCLAVES_MARK + key.to_bytes(4)
                ping = frames.icmp(frames.PING_REQUEST, port, data)
                yield frames.frame_of(
                    segment.mac, own, Packet(frames.ICMP, segment.peer, address, ping)
                )
                continue
            if (
                is_answered
                and segment.plan.linux
                and self._scenarios[self._number()].needs == "network"
            ):
                yield from self._flood(own)
            request = Arp(frames.ARP_REQUEST, own, segment.peer, bytes(6), segment.nic.addresses[0])
            yield frames.frame_of(frames.EVERYONE, own, request)

    def _flood(self, own: bytes) -> Iterator[bytes]:
        """It fills the NIC's ring, but for the requests. The last two take longest to sort.

        Each is padded, so as to take longest to copy.
        """
        segment = self.segment
        assert segment.plan.linux
        address, protocol, port = segment.end_of(segment.plan.linux)
        quoted = frames.packed(Packet(protocol, address, segment.peer, frames.udp(port, 9, b"")))
        longest = Packet(
            protocol, segment.peer, address, frames.udp(9, port, bytes(frames.LARGEST_DATAGRAM))
        )
        error = Packet(
            frames.ICMP, segment.peer, address, frames.icmp(frames.UNREACHABLE, 0, quoted)
        )
        arp = Arp(frames.ARP_REPLY, own, segment.peer, segment.mac, address)
        kinds: list[Arp | Packet] = [longest, error, arp]
        made = [
            frames.frame_of(segment.mac, own, e).ljust(frames.LONGEST_FRAME, b"\0") for e in kinds
        ]
        return islice(cycle(made), segment.plan.rx_ring - 2 * len(self._awaited))

    def _hear(self, data: bytes) -> bytes | None:
        frame, segment = frames.parsed(data), self.segment
        if data[_MARK_OFFSET:].startswith(_LINUXS_MARK):
            self.from_linux[self._number()] += 1
            self.forgeries[self._number()] += segment.is_forged(frame)
        elif (key := self._key_of(frame, is_reply=True)) is not None:
            if self._awaited[target := self._requests[key][0]][0] == key:
                self._awaited[target] = -1, 0
        elif isinstance(frame.contents, Arp):
            return self._answer(frame.contents)
        return None

    def _answer(self, asked: Arp) -> bytes | None:
        """It stands for whomever the enclaves' programs send to."""
        nic, own = self.segment.nic, _OWN_PREFIX + bytes([255] * 4)
        is_enclaves = asked.sender in nic.addresses and asked.target != nic.linux_address
        if asked.operation != frames.ARP_REQUEST or not is_enclaves:
            return None
        reply = Arp(frames.ARP_REPLY, own, asked.target, asked.sender_mac, asked.sender)
        return frames.frame_of(asked.sender_mac, own, reply)

    def _key_of(self, frame: Frame, is_reply: bool) -> int | None:
        contents, key = frame.contents, b""
        if (frame.source == self.segment.mac) != is_reply:
            return None
        if isinstance(contents, Arp) and contents.operation == frames.ARP_REQUEST + is_reply:
            mac = contents.target_mac if is_reply else contents.sender_mac
            key = mac.removeprefix(_OWN_PREFIX)
        elif isinstance(contents, Packet) and contents.protocol == frames.ICMP:
            key = contents.payload.partition(_ENCLAVES_MARK)[2]
        number = int.from_bytes(key)
        return number if len(key) == 4 and number < len(self._requests) else None

    def exchanges(self) -> list[Exchange]:
        """In the order of their requests."""
        times: tuple[dict[int, int], dict[int, int]] = {}, {}
        for moment, data in frames.captured(self.capture.read_bytes()):
            frame = frames.parsed(data)
            is_reply = frame.source == self.segment.mac
            if (key := self._key_of(frame, is_reply)) is not None:
                times[is_reply].setdefault(key, moment)
        return [Exchange(*self._requests[k], sent, times[1].get(k)) for k, sent in times[0].items()]


class Cables(NamedTuple):
    peers: Sequence[Peer]
    wires: Sequence[Wire]
    options: Sequence[str]
    """For QEMU."""


@contextmanager
def plugged_in(
    plan: Plan, scenarios: Sequence[Scenario], number: Callable[[], int]
) -> Iterator[Cables]:
    """`number` tells which scenario has begun."""
    with ExitStack() as stack:
        peers, options = [], []
        for segment in segments(plan):
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ringmaster-")))
            peers.append(peer := Peer(segment, folder, scenarios, number))
            listener = socket.create_server(str(peer.socket), family=socket.AF_UNIX)
            threading.Thread(
                target=peer.serve, args=[stack.enter_context(listener)], daemon=True
            ).start()
            options += capture_options(plan.board, segment.nic.network, peer.capture)
        yield Cables(peers, [Wire(e.segment.nic.network, e.socket) for e in peers], options)
