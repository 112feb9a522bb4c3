"""The kernel's tables of channels, and the chains that a drill measures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from ringmaster.analysis.core import Analysis, derived
from ringmaster.analysis.flows import flow_graph
from ringmaster.analysis.terms import FlowNode
from ringmaster.features.channels.analysis import chain_bounds, slots_of
from ringmaster.features.tasks.analysis import slowest_stage, stage_timings


@dataclass(frozen=True)
class Lane:
    """The buffer between one sender and one receiver, which go by their indices."""

    sender: int
    receiver: int
    is_one_way: bool


@dataclass(frozen=True)
class ChannelPlan:
    name: str
    is_queue: bool
    size: int
    slots: int
    per_job: int
    lanes: tuple[Lane, ...]


@dataclass(frozen=True)
class Port:
    channel: int
    out: tuple[int, ...]
    into: tuple[int, ...]
    """Positions among the channel's lanes, which lie together."""


@dataclass(frozen=True)
class ChainPlan:
    name: str
    latency: int
    stages: tuple[str, ...]
    """Where the path names no task of an enclave, this has the slowest."""


@dataclass(frozen=True)
class ChannelTables:
    channels: tuple[ChannelPlan, ...]
    ports: Mapping[str, Sequence[Port]]
    chains: tuple[ChainPlan, ...]


@derived
def channel_tables(analysis: Analysis) -> ChannelTables:
    system, timings, plans = analysis.system, stage_timings(analysis), []
    indices = {name: index for index, name in enumerate(system.enclaves)}
    ports: dict[str, list[Port]] = {}
    for index, (name, channel) in enumerate(system.channels.items()):
        ends = list(product(dict.fromkeys(channel.senders), dict.fromkeys(channel.receivers)))
        for end in dict.fromkeys((*channel.senders, *channel.receivers)):
            out = tuple(at for at, (sender, _) in enumerate(ends) if sender == end)
            into = tuple(at for at, (_, receiver) in enumerate(ends) if receiver == end)
            ports.setdefault(end, []).append(Port(index, out, into))
        lanes = tuple(Lane(indices[s], indices[r], _is_one_way(analysis, s, r)) for s, r in ends)
        sizes = channel.size, slots_of(analysis, channel), channel.per_job
        plans.append(ChannelPlan(name, channel.kind == "queue", *sizes, lanes))
    chains = []
    for each in chain_bounds(analysis):
        stages = (s if "/" in s else slowest_stage(system, timings, s) for s, _ in each.stages)
        chains.append(ChainPlan(each.name, each.latency, tuple(stages)))
    return ChannelTables(tuple(plans), ports, tuple(chains))


def _is_one_way(analysis: Analysis, sender: str, receiver: str) -> bool:
    """Back-pressure leaks information to the sender. It is hidden if the labels forbid that."""
    backwards = FlowNode("enclave", receiver), FlowNode("enclave", sender)
    return not flow_graph(analysis).allows(*backwards)
