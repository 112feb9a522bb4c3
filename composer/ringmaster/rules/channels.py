"""Channels between enclaves, and how deep a queue must be."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ringmaster.diagnostics import Diagnostic, Rule, counted
from ringmaster.model.channels import Channel
from ringmaster.model.faults import KEYS_CONFLICT
from ringmaster.model.fields import Unknown, where_known
from ringmaster.model.project import Project
from ringmaster.model.system import System
from ringmaster.model.units import DURATION
from ringmaster.rules.references import missing
from ringmaster.timing.core import Kernel
from ringmaster.timing.tasks import Task, divide_up

MOST_LANES = 8
LATEST_SLOTS = 4

CHANNEL_ENDS = Rule(
    "channel-ends",
    "A channel has too few or too many senders or receivers.",
    f"A queue has one receiver and up to {MOST_LANES} senders. A latest value has one sender and "
    f"up to {MOST_LANES} receivers. Each pair has a buffer of its own, so nobody waits.",
    "use one channel for each receiver of a queue, or for each sender of a latest value",
    "channels:\n  c: {senders: [a], receivers: [a, b], size: 8B}\nenclaves:\n  a: {}\n  b: {}",
)
QUEUE_OVERFLOW = Rule(
    "queue-overflow",
    "A queue's `depth` can run out.",
    "The receiver empties it once in each job, at any moment until that job's response. Between "
    "two such moments, every job of a sender may send `per_job` messages.",
    "remove `depth` to have enough, or accept refused messages with `may_fill: true`",
    "channels:\n  c: {senders: [a], receivers: [b], size: 8B, depth: 1}\n"
    "enclaves:\n  a: {}\n  b: {}",
)


class Pace(NamedTuple):
    period: int
    response: int

    @property
    def window(self) -> int:
        """The longest from a change in its input to the end of a job that has seen it."""
        return self.period + self.response


Paces = Mapping[str, Pace]
"""By `ENCLAVE` and by `ENCLAVE/TASK`."""


class QueueBound(NamedTuple):
    name: str
    depth: int
    needed: int
    sender: str
    """The one that needs most."""
    window: int


def slowest(system: System, paces: Paces, enclave: str) -> Pace:
    """Any of its tasks may be the one that receives."""
    if enclave not in system.enclaves:
        raise Unknown(enclave)
    stages = [f"{enclave}/{task}" for task in system.enclaves[enclave].tasks] or [enclave]
    if not all(stage in paces for stage in stages):
        raise Unknown(enclave)
    return max((paces[stage] for stage in stages), key=lambda pace: pace.window)


def _need(system: System, paces: Paces, channel: Channel) -> tuple[int, str, int]:
    if (
        not channel.senders
        or len(set(channel.receivers)) != 1
        or not all(name in paces for name in channel.senders)
    ):
        raise Unknown("channel")
    window = slowest(system, paces, channel.receivers[0]).window
    jobs, sender = max(
        (divide_up(window + paces[name].response, paces[name].period), name)
        for name in channel.senders
    )
    return channel.per_job * jobs, sender, window


def promised_paces(system: System, kernel: Kernel) -> Paces:
    """From the deadlines, which bound the responses in any system that is accepted."""
    paces: dict[str, Pace] = {}
    for name, enclave in system.enclaves.items():
        with where_known:
            given = system.enclaves.get(enclave.parent or name, enclave)
            stages = {f"{name}/{task}": settings for task, settings in enclave.tasks.items()}
            for stage, settings in {name: given, **stages}.items():
                task = kernel.rounded(Task(1, settings.period_ns, settings.deadline_ns))
                paces |= {stage: Pace(task.period, task.deadline)} if settings.period_ns else {}
    return paces


def slots_of(system: System, promised: Paces, channel: Channel) -> int:
    """For each pair of a sender and a receiver."""
    if channel.kind == "latest":
        return LATEST_SLOTS
    return channel.depth or _need(system, promised, channel)[0]


def queue_bounds(system: System, kernel: Kernel, paces: Paces) -> Iterator[QueueBound]:
    promised = promised_paces(system, kernel)
    for name, channel in system.channels.items():
        with where_known:
            if channel.kind == "queue":
                depth = slots_of(system, promised, channel)
                yield QueueBound(name, depth, *_need(system, paces, channel))


def channels_have_ends(project: Project) -> Iterator[Diagnostic]:
    for name, channel in project.system.channels.items():
        tree = project.system_tree.find("channels", name)
        for key, many in (("senders", "queue"), ("receivers", "latest")):
            with where_known:
                ends: Sequence[str] = getattr(channel, key)
                for position, end in enumerate(ends):
                    at = tree.label(key, position)
                    yield from missing("enclave", end, project.system.enclaves, at)
                most = MOST_LANES if channel.kind == many else 1
                if not 1 <= len(set(ends)) <= most:
                    remedy = f"give it {'one' if most == 1 else f'1 to {most}'}"
                    remedy += f", or use `kind: {many}`" * (most == 1 and bool(ends))
                    message = f"`{name}` has {counted(len(set(ends)), key[:-1])}"
                    yield CHANNEL_ENDS(message, tree.label(key), help=remedy)
        for key in ("depth", "per_job", "may_fill"):
            with where_known:
                if channel.kind == "latest" and key in channel.model_fields_set:
                    message = f"a latest value has no `{key}`"
                    remedy = "remove it, or use `kind: queue`"
                    yield KEYS_CONFLICT(
                        message, tree.key_label(key), tree.label("kind"), help=remedy
                    )


def queues_have_room(project: Project, bounds: Sequence[QueueBound]) -> Iterator[Diagnostic]:
    for name, depth, needed, sender, window in bounds:
        with where_known:
            channel = project.system.channels[name]
            if depth < needed and not channel.may_fill:
                yield QUEUE_OVERFLOW(
                    f"`{sender}` can leave {needed} messages in `{name}`, which keeps {depth}",
                    project.system_tree.label("channels", name, "depth"),
                    help=f"use a depth of {needed} or none, or accept refused messages with "
                    "`may_fill: true`",
                    notes=[
                        f"`{channel.receivers[0]}` can leave it alone for "
                        f"{DURATION.show_rounded(window, up=True)}"
                    ],
                )
