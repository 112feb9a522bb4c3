"""How long a frame can take between the wire and an enclave, and what can then be waiting."""

from collections.abc import Iterator
from typing import NamedTuple

from ringmaster.analysis.core import Analysis, derived
from ringmaster.analysis.reach import risks
from ringmaster.analysis.schedule import TaskTiming, enclave_timings
from ringmaster.base.limits import abi_constant
from ringmaster.base.units import NANOSECONDS, divide_up
from ringmaster.features.networks.sizing import Member, Sizing, frames_waiting, sizings
from ringmaster.features.tasks.analysis import slowest_stage, stage_timings
from ringmaster.model.unknown import Unknown, each_known

# With the CRC, the preamble and the gap.
_LONGEST_BITS = 8 * (abi_constant("network.h", "RM_LONGEST_FRAME") + 24)
_SHORTEST_BITS = 8 * 84
_STOPS_A_NIC = {"clocks", "pins", "voltage", "reset"}


class ClientBound(NamedTuple):
    """Each holds while the client has at most its `frames` in any one period, in that direction."""

    sizing: Sizing
    member: Member
    receive: int
    """From a frame's arrival at the NIC to the end of the first job that finds it."""
    send: int
    """From its send until it has left the NIC."""
    most_waiting: int

    @property
    def name(self) -> str:
        return f"{self.sizing.network.name}/{self.member.enclave}"


def server_timing(analysis: Analysis, sizing: Sizing) -> TaskTiming:
    if not (timing := enclave_timings(analysis).get(sizing.network.name)):
        raise Unknown("server")
    return timing


def wire_time(sizing: Sizing) -> int:
    """Of all that one job sends. An emulated NIC has no line, and takes none."""
    rate = sizing.device.bit_rate
    return divide_up(sizing.frames_out * _LONGEST_BITS * NANOSECONDS, rate) if rate else 0


def arrivals_per_second(analysis: Analysis, sizing: Sizing) -> int:
    """Up to this rate, to all clients and to none, the NIC's ring never overflows."""
    return sizing.rx_ring * NANOSECONDS // server_timing(analysis, sizing).window


def line_rate(sizing: Sizing) -> int | None:
    """In the shortest frames a second."""
    return sizing.device.bit_rate and sizing.device.bit_rate // _SHORTEST_BITS


def kept_by_linux(analysis: Analysis, sizing: Sizing) -> list[str]:
    """That with which it can stop the NIC, for itself and the enclaves alike."""
    kept = (name for name, powers in risks(analysis).items() if _STOPS_A_NIC & {*powers})
    return [*sizing.device.linux_controls, *kept]


def guarantee(analysis: Analysis, sizing: Sizing) -> str:
    """A bus master of Linux's could write over the NIC's descriptors."""
    if any("dma" in powers for powers in risks(analysis).values()):
        return "at-risk"
    return "conditional" if kept_by_linux(analysis, sizing) else "unconditional"


@derived
def client_bounds(analysis: Analysis) -> list[ClientBound]:
    def bound(client: tuple[Sizing, Member]) -> Iterator[ClientBound]:
        sizing, member = client
        server, timings = server_timing(analysis, sizing), stage_timings(analysis)
        own = timings[slowest_stage(analysis.system, timings, member.enclave or "")]
        receive = server.window + own.window
        longest = receive if member.frames_in else server.window
        waiting = frames_waiting(member.given.frames, server.period, longest)
        yield ClientBound(sizing, member, receive, server.window + wire_time(sizing), waiting)

    clients = each_known(sizings(analysis), lambda each: ((each, e) for e in each.enclaves))
    return list(each_known(clients, bound))
