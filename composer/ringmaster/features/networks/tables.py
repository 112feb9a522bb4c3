"""What the kernel's configuration and the tools are told of each network."""

from collections.abc import Mapping
from dataclasses import dataclass

from ringmaster.analysis.core import Analysis
from ringmaster.features.networks.bounds import client_bounds, server_timing, wire_time
from ringmaster.features.networks.sizing import Member, Sizing, sizings
from ringmaster.model.unknown import known


@dataclass(frozen=True)
class ClientPlan:
    address: str | None
    ports: tuple[tuple[str, int, int], ...]
    """With none, it has the rest of its address."""
    round_trip: int | None
    """From a frame's arrival until the reply has left, if it both receives and sends."""

    def lists(self, protocol: str, port: int) -> bool:
        return any(own == protocol and first <= port <= last for own, first, last in self.ports)


@dataclass(frozen=True)
class NetworkPlan:
    mac: int
    doorbell: int
    """The interrupt that wakes Linux, or 0."""
    rx_ring: int
    answer_bound: int
    """From an ARP request's arrival until the server has answered."""
    clients: Mapping[str, ClientPlan]
    linux: ClientPlan | None


@dataclass(frozen=True)
class NetworkTables:
    networks: Mapping[str, NetworkPlan]
    memory: int


def memory_of(sizing: Sizing) -> int:
    return sizing.nic_bytes + sum(map(sizing.link_bytes, sizing.enclaves))


def network_tables(analysis: Analysis) -> NetworkTables:
    round_trips = {
        each.member.enclave: each.receive + each.send
        for each in client_bounds(analysis)
        if each.member.frames_in and each.member.frames_out
    }

    def client(sizing: Sizing, member: Member) -> ClientPlan:
        own = (each for each in sizing.rules if each.member is member and each.protocol)
        ports = tuple((each.protocol, each.first, each.last) for each in own)
        return ClientPlan(member.address, ports, round_trips.get(member.enclave))

    def network(sizing: Sizing) -> NetworkPlan:
        # A drill may be forced on a system whose server is late.
        timing = known(lambda: server_timing(analysis, sizing))
        return NetworkPlan(
            sizing.mac,
            sizing.device.interrupt if sizing.linux else 0,
            sizing.rx_ring,
            (timing.window if timing else 2 * sizing.given.period_ns) + wire_time(sizing),
            {each.enclave or "": client(sizing, each) for each in sizing.enclaves},
            sizing.linux and client(sizing, sizing.linux),
        )

    found = sizings(analysis)
    return NetworkTables({e.network.name: network(e) for e in found}, sum(map(memory_of, found)))
