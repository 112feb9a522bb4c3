"""How deep a queue must be, and how long a chain can take."""

from collections.abc import Iterator, Mapping
from itertools import pairwise, starmap
from typing import NamedTuple

from ringmaster.analysis.core import Analysis, Entry, derived, entries
from ringmaster.analysis.entities import kernel_of
from ringmaster.analysis.schedule import TaskTiming
from ringmaster.base.limits import c_constant
from ringmaster.base.units import divide_up
from ringmaster.features.networks.bounds import wire_time
from ringmaster.features.networks.sizing import sizings
from ringmaster.features.tasks.analysis import slowest_stage, stage_timings
from ringmaster.model.channels import Chain, Channel
from ringmaster.model.system import System
from ringmaster.model.unknown import Unknown, each_known, known
from ringmaster.timing.phases import longest_handover
from ringmaster.timing.tasks import Task

MOST_LANES = 8
_LATEST_SLOTS = c_constant("secure-os/features/channels.h", "CHANNEL_LATEST_SLOTS")

Timings = Mapping[str, TaskTiming]


class QueueBound(NamedTuple):
    name: str
    depth: int
    needed: int
    sender: str
    """The one that needs most."""
    window: int


class ChainBound(NamedTuple):
    name: str
    deadline: int
    stages: tuple[tuple[str, TaskTiming], ...]
    wire_time: int = 0
    """In the NIC, if it ends at a network."""

    @property
    def shares(self) -> list[int]:
        """What each stage adds: from the end of the bound before it, to the end of its own."""
        timings = [timing for _, timing in self.stages]
        return [timings[0].window, *starmap(_share, pairwise(timings))]

    @property
    def latency(self) -> int:
        """Without offsets, this is Davare's bound."""
        return sum(self.shares) + self.wire_time


def _share(sender: TaskTiming, receiver: TaskTiming) -> int:
    if not sender.phase or not receiver.phase:
        return receiver.window
    handover = longest_handover(sender.phase, sender.response, receiver.phase)
    return min(receiver.window, handover - sender.response + receiver.response)


def channels(analysis: Analysis) -> list[Entry[Channel]]:
    return entries(analysis.system.channels, analysis.system_tree, "channels")


def chains(analysis: Analysis) -> list[Entry[Chain]]:
    return entries(analysis.system.chains, analysis.system_tree, "chains")


def _need(system: System, timings: Timings, channel: Channel) -> tuple[int, str, int]:
    has_ends = channel.senders and len(set(channel.receivers)) == 1
    if not has_ends or not all(name in timings for name in channel.senders):
        raise Unknown("channel")
    window = timings[slowest_stage(system, timings, channel.receivers[0])].window
    jobs, sender = max(
        (divide_up(window + timings[name].response, timings[name].period), name)
        for name in channel.senders
    )
    return channel.per_job * jobs, sender, window


@derived
def _promised_timings(analysis: Analysis) -> Timings:
    """From the deadlines, which bound the responses in any system that is accepted."""
    found, kernel = analysis.system.enclaves, kernel_of(analysis)

    def timings(name: str) -> Iterator[tuple[str, TaskTiming]]:
        stages = {f"{name}/{task}": settings for task, settings in found[name].tasks.items()}
        released = found.get(found[name].parent or name, found[name])
        for stage, given in {name: released, **stages}.items():
            if given.period_ns:
                task = kernel.rounded(Task(1, given.period_ns, given.deadline_ns))
                yield stage, TaskTiming(task.period, task.deadline)

    return dict(each_known(found, timings))


def slots_of(analysis: Analysis, channel: Channel) -> int:
    """For each pair of a sender and a receiver."""
    if channel.kind == "latest":
        return _LATEST_SLOTS
    return channel.depth or _need(analysis.system, _promised_timings(analysis), channel)[0]


@derived
def queue_bounds(analysis: Analysis) -> list[QueueBound]:
    def bound(entry: Entry[Channel]) -> Iterator[QueueBound]:
        if entry.settings.kind == "queue":
            need = _need(analysis.system, stage_timings(analysis), entry.settings)
            yield QueueBound(entry.name, slots_of(analysis, entry.settings), *need)

    return list(each_known(known(lambda: channels(analysis)) or (), bound))


@derived
def chain_bounds(analysis: Analysis) -> list[ChainBound]:
    system, timings = analysis.system, stage_timings(analysis)

    def timing_of(stage: str) -> TaskTiming:
        is_task = "/" in stage and stage in timings
        return timings[stage if is_task else slowest_stage(system, timings, stage)]

    def bound(entry: Entry[Chain]) -> Iterator[ChainBound]:
        path = entry.settings.path
        if path and not any(started_by_linux(system, stage) for stage in path):
            stages = tuple((stage, timing_of(stage)) for stage in path)
            last = (each for each in sizings(analysis) if each.network.name == path[-1])
            yield ChainBound(entry.name, entry.settings.deadline, stages, sum(map(wire_time, last)))

    return list(each_known(known(lambda: chains(analysis)) or (), bound))


def started_by_linux(system: System, stage: str) -> str | None:
    """The stage's enclave or its parent, if that has `start: proxy`."""
    name = stage.partition("/")[0]
    if enclave := system.enclaves.get(name):
        name = enclave.parent or name
    return name if name in system.enclaves and system.enclaves[name].start == "proxy" else None
