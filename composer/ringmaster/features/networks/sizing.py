"""What a network's server is given: each client's share and queue, its rules, and its rings."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from ipaddress import IPv4Interface
from typing import NamedTuple

from ringmaster.analysis.core import Analysis, Entry, derived, entries
from ringmaster.base.addresses import whole_pages
from ringmaster.base.limits import abi_constant, c_constant
from ringmaster.base.units import divide_up
from ringmaster.model.devices import Device, FrameCosts
from ringmaster.model.fields import AUTO
from ringmaster.model.networks import LONGEST_QUEUE, LinuxShare, Network, NetworkClient, port_range
from ringmaster.model.unknown import Unknown, known
from ringmaster.syntax.node import Place

SERVER = "sdk/network/server"
RINGS = (32, 64, 128, 256, 512, 1024)
"""The lengths that a NIC's ring can have."""

_SLOT = abi_constant("network.h", "RM_SLOT_BYTES")
_LINK = abi_constant("network.h", "RM_LINK_BYTES")
_BUFFER = sum(c_constant(f"{SERVER}/nic.h", n) for n in ("NIC_HEADROOM", "NIC_FRAME_BYTES"))
_DESCRIPTORS = c_constant(f"{SERVER}/nic.h", "NIC_DESCRIPTOR_BYTES")
_ARP_ANSWERS = c_constant(f"{SERVER}/server.h", "MOST_ANSWERS")
_USUAL_QUEUE, _LINUXS_QUEUE = 32, 256


class Member(NamedTuple):
    """A client: an enclave, or Linux."""

    enclave: str | None
    given: LinuxShare
    place: Place
    """In the network's section."""
    address: str | None
    frames_in: int
    frames_out: int

    def __str__(self) -> str:
        return f"`{self.enclave}`" if self.enclave else "Linux"

    @property
    def may_cut_linux(self) -> bool:
        return isinstance(self.given, NetworkClient) and "cut-linux" in self.given.may


class PortRule(NamedTuple):
    """With no protocol, it is for the rest of that address."""

    address: str
    protocol: str
    first: int
    last: int
    member: Member
    place: Place


def networks(analysis: Analysis) -> list[Entry[Network]]:
    return entries(analysis.system.networks, analysis.system_tree, "networks")


def frames_waiting(frames: int, period: int, time: int) -> int:
    """The most that can come in that time, at `frames` in any one period."""
    return frames * divide_up(time, period)


@dataclass(frozen=True, eq=False)
class Sizing:
    """Each figure raises Unknown if a value that it rests on has an error."""

    analysis: Analysis
    network: Entry[Network]

    @property
    def given(self) -> Network:
        return self.network.settings

    @cached_property
    def interface(self) -> IPv4Interface:
        return IPv4Interface(self.given.address)

    @property
    def mac(self) -> int:
        own = self.given.mac
        return int(own.replace(":", ""), 16) if own else 0x0252 << 32 | int(self.interface.ip)

    @property
    def device(self) -> Device:
        if not (device := self.analysis.board.devices.get(self.given.device)):
            raise Unknown("device")
        return device

    @property
    def costs(self) -> FrameCosts:
        if not self.device.frame_costs:
            raise Unknown("frame_costs")
        return self.device.frame_costs

    @cached_property
    def enclaves(self) -> list[Member]:
        usual = str(self.interface.ip)
        return [
            Member(
                name,
                each,
                ("clients", name),
                each.address or usual,
                each.frames if each.direction != "out" else 0,
                each.frames if each.direction != "in" else 0,
            )
            for name, each in self.given.clients.items()
        ]

    @cached_property
    def linux(self) -> Member | None:
        if not (given := self.given.linux):
            return None
        address = given.address or (str(self.interface.ip) if given.ports else None)
        return Member(None, given, ("linux",), address, given.frames, given.frames)

    @cached_property
    def members(self) -> list[Member]:
        return [*self.enclaves, *filter(None, [self.linux])]

    @cached_property
    def rules(self) -> list[PortRule]:
        """In the order in which the server tries them."""
        return sorted(self._rules(), key=lambda each: not each.protocol)

    def _rules(self) -> Iterator[PortRule]:
        for member in self.members:
            if member.address and not member.given.ports:
                yield PortRule(member.address, "", 0, 0, member, (*member.place, "address"))
            for at, text in enumerate(member.given.ports):
                place = *member.place, "ports", at
                yield PortRule(member.address or "", *port_range(text), member, place)

    @cached_property
    def frames_in(self) -> int:
        return sum(each.frames_in for each in self.members)

    @cached_property
    def frames_out(self) -> int:
        """With the server's own ARP, of which each enclave may cause one frame."""
        return sum(each.frames_out for each in self.members) + len(self.enclaves) + _ARP_ANSWERS

    def cost(self, ring: int) -> int:
        """Of a job that finds the NIC's ring full, and every queue."""
        # One frame of each enclave's may be set aside, to wait for its next hop.
        costs, copies = self.costs, self.frames_in + self.frames_out + len(self.enclaves)
        rules = (ring + self.frames_out) * len(self.rules) * costs.rule
        return costs.job + ring * costs.arrival + copies * costs.copy_frame + rules

    @property
    def least_ring(self) -> int:
        """Two periods' frames can come between two jobs."""
        return _ring_for(2 * self.frames_in)

    @cached_property
    def rx_ring(self) -> int:
        if self.given.budget == AUTO:
            return _ring_for(4 * self.frames_in)
        return max([self.least_ring, *(n for n in RINGS if self.cost(n) <= self.given.budget)])

    @property
    def tx_ring(self) -> int:
        return _ring_for(2 * self.frames_out)

    @property
    def budget(self) -> int:
        return self.given.budget or divide_up(self.cost(self.rx_ring), 1000) * 1000

    @property
    def is_overlong(self) -> bool:
        """Whether `auto` gives a budget that leaves nothing of the deadline."""
        return self.given.budget == AUTO and self.budget >= self.given.deadline_ns

    def depth(self, member: Member) -> int:
        """The default rests on the deadlines, which bound the responses in an accepted system."""
        if member.given.queue or not member.enclave:
            return member.given.queue or _LINUXS_QUEUE
        found, given = self.analysis.system.enclaves, self.given
        if not (own := found.get(member.enclave)):
            raise Unknown("client")
        stages = *own.tasks.values(), found.get(own.parent or member.enclave, own)
        time = (
            given.period_ns + given.deadline_ns + max(e.period_ns + e.deadline_ns for e in stages)
        )
        # A period may be rounded down to the timer's ticks.
        needed = frames_waiting(member.given.frames, given.period_ns, time + time // 1000)
        return min(max(needed, _USUAL_QUEUE), LONGEST_QUEUE)

    def link_bytes(self, member: Member) -> int:
        return whole_pages(_LINK + 2 * self.depth(member) * _SLOT)

    @property
    def buffers(self) -> int:
        """The NIC's, and as many for each client to be set aside as its queue has."""
        return self.tx_ring + self.rx_ring + sum(map(self.depth, self.members))

    @property
    def nic_bytes(self) -> int:
        return whole_pages(_DESCRIPTORS + self.buffers * _BUFFER)


def _ring_for(frames: int) -> int:
    return next((each for each in RINGS if each >= frames), RINGS[-1])


@derived
def sizings(analysis: Analysis) -> list[Sizing]:
    """Of the description as it is written, before each network has become an enclave."""
    written = analysis.before_servers or analysis
    return [Sizing(written, each) for each in known(lambda: networks(written)) or ()]
