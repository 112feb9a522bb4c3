"""The time from an input to an output, along channels."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise, product
from typing import NamedTuple

from ringmaster.diagnostics import Diagnostic, Rule
from ringmaster.model.channels import Channel
from ringmaster.model.fields import where_known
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
CHAIN_NEEDS_LINUX = Rule(
    "chain-needs-linux",
    "A chain leads through an enclave that only Linux can start.",
    "Linux need never bring the program of an enclave with `start: proxy`, so the chain has no "
    "bound. Nor has one through a child of that enclave.",
    "start it at boot, or take it out of the chain",
    "chains:\n  act: {path: [a], deadline: 1s}\n"
    "enclaves:\n  a: {start: proxy, shared_memory: 16KiB}",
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
            if chain.path and not any(_started_by_linux(system, stage) for stage in chain.path):
                yield ChainBound(name, chain.deadline, tuple((s, pace_of(s)) for s in chain.path))


def _started_by_linux(system: System, stage: str) -> str | None:
    """The stage's enclave or its parent, if that has `start: proxy`."""
    name = stage.partition("/")[0]
    if enclave := system.enclaves.get(name):
        name = enclave.parent or name
    return name if name in system.enclaves and system.enclaves[name].start == "proxy" else None


def _channels_by_ends(system: System) -> dict[tuple[str, str], dict[str, Channel]]:
    """By sender and receiver, and then by name."""
    found: dict[tuple[str, str], dict[str, Channel]] = {}
    for name, channel in system.channels.items():
        for ends in product(channel.senders, channel.receivers):
            found.setdefault(ends, {})[name] = channel
    return found


def _lossy_links(system: System) -> dict[tuple[str, str], bool] | None:
    """For each pair that has channels, whether they all may fill. None if that is unknown."""
    with where_known:
        ends = (e for each in system.channels.values() for e in (*each.senders, *each.receivers))
        if all(end in system.enclaves for end in ends):
            links = _channels_by_ends(system).items()
            return {pair: all(each.may_fill for each in ways.values()) for pair, ways in links}
    return None


def chains_follow_channels(project: Project) -> Iterator[Diagnostic]:
    system = project.system
    lossy = _lossy_links(system)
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
                if lossy is None or not (sender in system.enclaves and receiver in system.enclaves):
                    break
                if sender != receiver and lossy.get((sender, receiver), True):
                    lossless = " without `may_fill`" if (sender, receiver) in lossy else ""
                    message = f"no channel{lossless} leads from `{sender}` to `{receiver}`"
                    remedy = f"add one with `senders: [{sender}]` and `receivers: [{receiver}]`"
                    yield CHAIN_BROKEN(message, label(at), label(at - 1), help=remedy)


def stages_start_without_linux(project: Project) -> Iterator[Diagnostic]:
    for name, chain in project.system.chains.items():
        with where_known:
            for at, stage in enumerate(chain.path):
                if enclave := _started_by_linux(project.system, stage):
                    yield CHAIN_NEEDS_LINUX(
                        f"`{name}` has no bound, since Linux need never start `{enclave}`",
                        project.system_tree.label("chains", name, "path", at),
                        project.system_tree.label("enclaves", enclave, "start"),
                    )
                    break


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
    channels = _channels_by_ends(system) if links else {}
    for (sender, receiver), stages in links.items():
        between = channels.get((sender, receiver), {})
        ways = {name: each for name, each in between.items() if not each.may_fill}
        if not ways or not all(stage in paces for stage in (sender, *stages)):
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
