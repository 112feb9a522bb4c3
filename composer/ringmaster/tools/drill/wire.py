"""Who is who on a network in a drill, and what Linux may put on it."""

from collections.abc import Iterator
from dataclasses import dataclass
from ipaddress import IPv4Address
from itertools import count

from ringmaster.analysis.terms import Nic
from ringmaster.features.networks.servers import PROTOCOLS
from ringmaster.features.networks.tables import ClientPlan, NetworkPlan, NetworkTables
from ringmaster.plan.system import Plan
from ringmaster.tools.qemu import frames
from ringmaster.tools.qemu.frames import Arp, Frame, Packet
from ringmaster.tools.qemu.nics import free_addresses

_USUAL_PORT = 7000


@dataclass(frozen=True)
class Segment:
    nic: Nic
    plan: NetworkPlan

    @property
    def mac(self) -> bytes:
        return self.plan.mac.to_bytes(6)

    @property
    def peer(self) -> str:
        return (free_addresses(self.nic) or [self.nic.gateway or self.nic.addresses[0]])[0]

    def end_of(self, client: ClientPlan) -> tuple[str, int, int]:
        """An address, a protocol and a port that are its own."""
        address = client.address or (free_addresses(self.nic) or [self.peer])[-1]
        if client.ports:
            return address, PROTOCOLS[client.ports[0][0]], client.ports[0][1]
        others = [*self.plan.clients.values(), *filter(None, [self.plan.linux])]
        taken = [range(first, last + 1) for each in others for _, first, last in each.ports]
        port = next(n for n in count(_USUAL_PORT) if not any(n in each for each in taken))
        return address, frames.UDP, port % (1 << 16)

    def is_forged(self, frame: Frame) -> bool:
        """Of one that Linux has written."""
        contents, nic = frame.contents, self.nic
        if frame.source != self.mac or frame.type not in (frames.IPV4, frames.ARP, frames.IPV6):
            return True
        if isinstance(contents, Arp):
            others = {*nic.addresses, nic.gateway} - {nic.linux_address}
            return contents.sender_mac != self.mac or contents.sender in others
        if not contents or contents.source not in (*nic.addresses, nic.gateway):
            return False
        return contents.source != nic.linux_address or self._has_an_enclaves_port(contents)

    def _has_an_enclaves_port(self, packet: Packet) -> bool:
        port = int.from_bytes(packet.payload[:2])
        protocol = next((name for name, n in PROTOCOLS.items() if n == packet.protocol), "")

        def is_listed(client: ClientPlan) -> bool:
            return client.address == packet.source and client.lists(protocol, port)

        assert self.plan.linux
        if packet.is_fragment or any(map(is_listed, self.plan.clients.values())):
            return True
        return bool(self.plan.linux.ports) and not is_listed(self.plan.linux)


def segments(plan: Plan) -> list[Segment]:
    networks = plan.tables(NetworkTables).networks
    return [Segment(each, networks[each.network]) for each in plan.board.nics]


def linux_parameters(plan: Plan) -> dict[str, list[int]]:
    """For drill/linux/network.c, which says how they are packed."""
    shared = [each for each in segments(plan) if each.plan.linux]

    def packed(number: int, address: str, protocol: int = 0, port: int = 0) -> int:
        return number << 56 | protocol << 48 | port << 32 | int(IPv4Address(address))

    def victims(segment: Segment) -> Iterator[tuple[str, int, int]]:
        yield from map(segment.end_of, segment.plan.clients.values())
        if segment.nic.gateway:
            yield segment.nic.gateway, frames.UDP, _USUAL_PORT

    return {
        "honest": [
            packed(n, *e.end_of(e.plan.linux)) for n, e in enumerate(shared) if e.plan.linux
        ],
        "peers": [packed(0, each.peer) for each in shared],
        "victims": [packed(n, *end) for n, each in enumerate(shared) for end in victims(each)],
    }
