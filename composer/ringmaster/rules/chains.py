"""The time from an input to an output, along channels."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from ringmaster.diagnostics import Diagnostic, Rule
from ringmaster.model.fields import Unknown, where_known
from ringmaster.model.project import Project
from ringmaster.model.system import System
from ringmaster.model.units import DURATION
from ringmaster.rules.channels import Pace, Paces, slowest
from ringmaster.rules.references import missing
from ringmaster.timing.tasks import divide_up

_EXAMPLE = "chains:\n  act: {path: [a, b], deadline: 15ms}\nenclaves:\n  a: {}\n  b: {}"

CHAIN_BROKEN = Rule(
    "chain-broken",
    "No channel leads from one stage of a chain to the next, or the one that does can lose input.",
    "The bound holds only if each stage's output is sure to reach the next. Tasks of one enclave "
    "need no channel.",
    "add a channel between them, without `may_fill`",
    _EXAMPLE.replace("15ms", "1s"),
)
CHAIN_TOO_SLOW = Rule(
    "chain-too-slow",
    "A chain can take longer than its deadline.",
    "At each stage, input may come just after a job has looked. It then waits a period, and the "
    "next job's response.",
    "shorten the periods along it, or lengthen its deadline",
    f"channels:\n  c: {{senders: [a], receivers: [b], size: 8B}}\n{_EXAMPLE}",
)

CHAIN_SLEEPS = Rule(
    "chain-sleeps",
    "A chain leads to an enclave with `interrupts`.",
    "A message wakes nobody, so the bound doesn't hold while that enclave is in `rm_wait_event`.",
    "remove its `interrupts` and poll the device, or never let it sleep past its period",
    f"channels:\n  c: {{senders: [a], receivers: [b], size: 8B}}\n{_EXAMPLE}".replace(
        "15ms", "1s"
    ).replace("b: {}", "b: {devices: [gpio1], interrupts: [gpio1]}"),
    severity="warning",
)

_up = partial(DURATION.show_rounded, up=True)


class ChainBound(NamedTuple):
    name: str
    deadline: int
    stages: tuple[tuple[str, Pace], ...]

    @property
    def latency(self) -> int:
        """Davare's bound."""
        return sum(pace.window for _, pace in self.stages)


def chain_bounds(system: System, paces: Paces) -> Iterator[ChainBound]:
    def pace_of(stage: str) -> Pace:
        return paces[stage] if "/" in stage and stage in paces else slowest(system, paces, stage)

    for name, chain in system.chains.items():
        with where_known:
            if chain.path:
                yield ChainBound(name, chain.deadline, tuple((s, pace_of(s)) for s in chain.path))


def _links(system: System, sender: str, receiver: str) -> list[bool]:
    """For each channel between them, whether it may fill."""
    ends = (e for each in system.channels.values() for e in (*each.senders, *each.receivers))
    if {sender, receiver, *ends} - system.enclaves.keys():
        raise Unknown("enclave")
    return [
        channel.may_fill
        for channel in system.channels.values()
        if sender in channel.senders and receiver in channel.receivers
    ]


def chains_follow_channels(project: Project) -> Iterator[Diagnostic]:
    system = project.system
    for name, chain in system.chains.items():
        label = partial(project.system_tree.label, "chains", name, "path")
        with where_known:
            if not chain.path:
                yield CHAIN_BROKEN(f"`{name}` has no stage", label(), help="list its enclaves")
            stages = [stage.partition("/") for stage in chain.path]
            for at, (enclave, _, task) in enumerate(stages):
                yield from missing("enclave", enclave, system.enclaves, label(at))
                if task and enclave in system.enclaves:
                    yield from missing("task", task, system.enclaves[enclave].tasks, label(at))
            for at, ((sender, *_), (receiver, *_)) in enumerate(pairwise(stages), 1):
                if sender != receiver and all(links := _links(system, sender, receiver)):
                    lossless = " without `may_fill`" * bool(links)
                    message = f"no channel{lossless} leads from `{sender}` to `{receiver}`"
                    remedy = f"add one with `senders: [{sender}]` and `receivers: [{receiver}]`"
                    yield CHAIN_BROKEN(message, label(at), label(at - 1), help=remedy)


def receivers_stay_awake(project: Project) -> Iterator[Diagnostic]:
    for name, chain in project.system.chains.items():
        with where_known:
            for at, stage in enumerate(chain.path[1:], 1):
                if (enclave := project.system.enclaves.get(stage)) and enclave.interrupts:
                    yield CHAIN_SLEEPS(
                        f"`{name}` has no bound while `{stage}` waits for its devices",
                        project.system_tree.label("chains", name, "path", at),
                        project.system_tree.label("enclaves", stage, "interrupts"),
                    )


def quotas_let_every_task_send(project: Project, paces: Paces) -> Iterator[Diagnostic]:
    """The kernel counts `per_job` in the enclave's jobs, which can hold several of a task's."""
    system = project.system
    links: dict[tuple[str, str], set[str]] = {}
    for chain in system.chains.values():
        for stage, following in pairwise(chain.path):
            (sender, _, task), receiver = stage.partition("/"), following.partition("/")[0]
            if sender != receiver and sender in system.enclaves:
                tasks = [task] if task else system.enclaves[sender].tasks
                links.setdefault((sender, receiver), set()).update(f"{sender}/{t}" for t in tasks)
    for (sender, receiver), stages in links.items():
        ways = {
            name: each
            for name, each in system.channels.items()
            if sender in each.senders and receiver in each.receivers and not each.may_fill
        }
        if not ways or {sender, *stages} - paces.keys():
            continue
        job = paces[sender].response
        sends = sum(divide_up(job + paces[s].response, paces[s].period) for s in stages)
        if all(each.kind == "queue" and each.per_job < sends for each in ways.values()):
            name = next(iter(ways))
            yield CHAIN_BROKEN(
                f"`{name}` can refuse a message: one job of `{sender}` can hold {sends} of its "
                "tasks' jobs",
                project.system_tree.key_label("channels", name),
                help=f"give it `per_job: {sends}`, or make it a `latest` channel",
            )


def chains_meet_their_deadlines(
    project: Project, bounds: Sequence[ChainBound]
) -> Iterator[Diagnostic]:
    for bound in (each for each in bounds if each.latency > each.deadline):
        longest = max(bound.stages, key=lambda stage: stage[1].window)[0]
        yield CHAIN_TOO_SLOW(
            f"`{bound.name}` can take {_up(bound.latency)}, "
            f"and its deadline is {DURATION.show(bound.deadline)}",
            project.system_tree.label("chains", bound.name, "deadline"),
            help=f"shorten its periods, that of `{longest}` first, or lengthen the deadline",
            notes=[
                f"`{stage}` takes {_up(pace.window)}: a period of {_up(pace.period)}, "
                f"and a response of {_up(pace.response)}"
                for stage, pace in bound.stages
            ],
        )
