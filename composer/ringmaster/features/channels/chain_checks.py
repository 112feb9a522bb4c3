"""The end-to-end latency from an input to an output, along channels."""

from functools import partial
from itertools import pairwise, product

from ringmaster.analysis.core import Analysis, Entry, derived
from ringmaster.base.diagnostics import Label, Rule
from ringmaster.base.text import only_if
from ringmaster.base.units import DURATION, at_most, divide_up
from ringmaster.checks.references import missing
from ringmaster.checks.registry import TIMING, Findings, check
from ringmaster.features.channels.analysis import ChainBound, chain_bounds, chains, started_by_linux
from ringmaster.features.tasks.analysis import stage_timings
from ringmaster.model.channels import Chain, Channel

_EXAMPLE = "chains:\n  act: {path: [a, b], deadline: 15ms}\nenclaves:\n  a: {}\n  b: {}"
_CHANNEL = "channels:\n  c: {senders: [a], receivers: [b], size: 8B}\n"
_IN_TIME = _EXAMPLE.replace("15ms", "1s")

CHAIN_BROKEN = Rule(
    "chain-broken",
    "No channel leads from one stage of a chain to the next, or the one that does can lose input.",
    "The bound holds only if each stage's output is sure to reach the next. Tasks of one enclave "
    "need no channel.",
    "add a channel between them, without `may_fill`",
    _IN_TIME,
)
CHAIN_TOO_SLOW = Rule(
    "chain-too-slow",
    "A chain can take longer than its deadline.",
    "At each stage, input may come just after a job has looked. It then waits a period, and the "
    "next job's response.",
    "shorten the periods along it, or lengthen its deadline",
    _CHANNEL + _EXAMPLE,
    is_about_time=True,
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
    _CHANNEL + _IN_TIME.replace("b: {}", "b: {devices: [gpio1], interrupts: [gpio1]}"),
    severity="warning",
)


@derived
def _channels_by_ends(analysis: Analysis) -> dict[tuple[str, str], dict[str, Channel]]:
    """By sender and receiver, and then by name."""
    found: dict[tuple[str, str], dict[str, Channel]] = {}
    for name, channel in analysis.system.channels.items():
        for ends in product(channel.senders, channel.receivers):
            found.setdefault(ends, {})[name] = channel
    return found


@derived
def _ends_exist(analysis: Analysis) -> bool:
    ends = (end for pair in _channels_by_ends(analysis) for end in pair)
    return all(end in analysis.system.enclaves for end in ends)


def _network_carries(analysis: Analysis, sender: str, receiver: str, *at: Label) -> Findings:
    is_outward = receiver in analysis.system.networks
    network, name = (receiver, sender) if is_outward else (sender, receiver)
    client = analysis.system.networks[network].clients.get(name)
    if name in analysis.system.networks:
        yield CHAIN_BROKEN(
            "no frame passes from a network to a network", *at, help="put a client between them"
        )
    elif not client or client.may_fill or client.direction == ("in" if is_outward else "out"):
        remedy = f"make `{name}` one of its `clients` in that `direction`, without `may_fill`"
        message = (
            f"`{network}` isn't sure to carry frames {'from' if is_outward else 'to'} `{name}`"
        )
        yield CHAIN_BROKEN(message, *at, help=remedy)


@check(TIMING, each=chains)
def chain_follows_channels(analysis: Analysis, chain: Entry[Chain]) -> Findings:
    found, label = analysis.system.enclaves, partial(chain.label, "path")
    if not chain.settings.path:
        yield CHAIN_BROKEN(f"`{chain.name}` has no stage", label(), help="list its enclaves")
    stages = [stage.partition("/") for stage in chain.settings.path]
    for at, (enclave, _, task) in enumerate(stages):
        yield from missing("enclave", enclave, found, label(at))
        if task and enclave in found:
            yield from missing("task", task, found[enclave].tasks, label(at))
    for at, name in enumerate(chain.settings.path[1:-1], 1):
        if name in analysis.system.networks:
            remedy = "a network can only be a chain's first stage or its last"
            yield CHAIN_BROKEN(
                f"`{name}` carries no frame between its clients", label(at), help=remedy
            )
    for at, ((sender, *_), (receiver, *_)) in enumerate(pairwise(stages), 1):
        if not _ends_exist(analysis) or sender not in found or receiver not in found:
            break
        between = _channels_by_ends(analysis).get((sender, receiver), {})
        if {sender, receiver} & analysis.system.networks.keys():
            yield from _network_carries(analysis, sender, receiver, label(at), label(at - 1))
        elif sender != receiver and all(each.may_fill for each in between.values()):
            lossless = only_if(between, " without `may_fill`")
            message = f"no channel{lossless} leads from `{sender}` to `{receiver}`"
            remedy = f"add one with `senders: [{sender}]` and `receivers: [{receiver}]`"
            yield CHAIN_BROKEN(message, label(at), label(at - 1), help=remedy)


@check(TIMING, each=chains)
def stages_start_without_linux(analysis: Analysis, chain: Entry[Chain]) -> Findings:
    for at, stage in enumerate(chain.settings.path):
        if enclave := started_by_linux(analysis.system, stage):
            message = f"`{chain.name}` has no bound, since Linux need never start `{enclave}`"
            also = analysis.system_tree.label("enclaves", enclave, "start")
            yield CHAIN_NEEDS_LINUX(message, chain.label("path", at), also)
            return


@check(TIMING, each=chains)
def receivers_stay_awake(analysis: Analysis, chain: Entry[Chain]) -> Findings:
    for at, stage in enumerate(chain.settings.path[1:], 1):
        if (enclave := analysis.system.enclaves.get(stage)) and enclave.interrupts:
            message = f"`{chain.name}` has no bound while `{stage}` waits for its devices"
            also = analysis.system_tree.label("enclaves", stage, "interrupts")
            yield CHAIN_SLEEPS(message, chain.label("path", at), also)


@check(TIMING)
def quotas_let_every_task_send(analysis: Analysis) -> Findings:
    """The kernel counts `per_job` in the enclave's jobs, which can hold several of a task's."""
    system, timings = analysis.system, stage_timings(analysis)
    links: dict[tuple[str, str], set[str]] = {}
    for chain in system.chains.values():
        for stage, following in pairwise(chain.path):
            (sender, _, task), receiver = stage.partition("/"), following.partition("/")[0]
            if sender != receiver and sender in system.enclaves:
                tasks = [task] if task else system.enclaves[sender].tasks
                links.setdefault((sender, receiver), set()).update(f"{sender}/{t}" for t in tasks)
    for (sender, receiver), stages in links.items():
        between = _channels_by_ends(analysis).get((sender, receiver), {})
        ways = {name: each for name, each in between.items() if not each.may_fill}
        if not ways or not all(stage in timings for stage in (sender, *stages)):
            continue
        job = timings[sender].response
        sends = sum(divide_up(job + timings[s].response, timings[s].period) for s in stages)
        if all(each.kind == "queue" and each.per_job < sends for each in ways.values()):
            name = next(iter(ways))
            yield CHAIN_BROKEN(
                f"`{name}` can refuse a message: one job of `{sender}` can hold {sends} of its "
                "tasks' jobs",
                analysis.system_tree.key_label("channels", name),
                help=f"give it `per_job: {sends}`, or make it a `latest` channel",
            )


@check(TIMING, each=chain_bounds)
def chain_meets_its_deadline(analysis: Analysis, bound: ChainBound) -> Findings:
    if bound.latency > bound.deadline:
        shares = list(zip(bound.stages, bound.shares, strict=True))
        (longest, _), _ = max(shares, key=lambda each: each[1])
        yield CHAIN_TOO_SLOW(
            f"`{bound.name}` can take {at_most(bound.latency)}, "
            f"and its deadline is {DURATION.show(bound.deadline)}",
            analysis.system_tree.label("chains", bound.name, "deadline"),
            help=f"shorten its periods, that of `{longest}` first, put its stages in step "
            "with `offset`, or lengthen the deadline",
            notes=[
                f"`{stage}` takes {at_most(share)}: a period of {at_most(timing.period)}, "
                f"and a response of {at_most(timing.response)}"
                + only_if(share < timing.window, ", less what its offset saves")
                for (stage, timing), share in shares
            ],
        )
