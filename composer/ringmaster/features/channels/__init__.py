"""IPC between enclaves, and the chains that run along it."""

from collections.abc import Iterator

from ringmaster.analysis.core import Analysis, Entry
from ringmaster.analysis.terms import Allocation, FlowLabels, FlowLink, FlowNode, Handle
from ringmaster.base.limits import abi_constant, c_constant
from ringmaster.base.units import SIZE, at_least, at_most, divide_up
from ringmaster.features.channels import chain_checks, checks
from ringmaster.features.channels.analysis import (
    MOST_LANES,
    chain_bounds,
    channels,
    queue_bounds,
    slots_of,
)
from ringmaster.features.channels.tables import ChannelTables, channel_tables
from ringmaster.features.feature import Feature, Figures, Link, Row, Table, joined
from ringmaster.model.channels import Channel
from ringmaster.model.unknown import each_known

_CHUNK = abi_constant("syscalls.h", "RM_CHUNK")
_MESSAGE_HEAD = c_constant("templates/secure-os/allowances.h", "CHANNEL_MESSAGE_ALLOWANCE")
_PER_LANE = c_constant("templates/secure-os/allowances.h", "CHANNEL_LANE_ALLOWANCE")


class Channels(Feature):
    name = kernel_source = "channels"
    title = "Channels and chains"
    checks = (checks, chain_checks)
    uses_names = True

    def secure_memory(self, analysis: Analysis) -> Iterator[Allocation]:
        def allocation(entry: Entry[Channel]) -> Iterator[Allocation]:
            channel = entry.settings
            lanes = min(len({*channel.senders}) * len({*channel.receivers}), MOST_LANES)
            slot = _MESSAGE_HEAD + divide_up(channel.size, _CHUNK) * _CHUNK
            yield Allocation(entry.path, lanes * (_PER_LANE + slots_of(analysis, channel) * slot))

        yield from each_known(channels(analysis), allocation)

    def flow_labels(self, analysis: Analysis) -> Iterator[tuple[FlowNode, FlowLabels]]:
        for name, channel, _, path in channels(analysis):
            yield FlowNode("channel", name), FlowLabels(path, channel.secrecy, channel.integrity)

    def flow_links(self, analysis: Analysis) -> Iterator[FlowLink]:
        for name, channel, _, path in channels(analysis):
            for at, each in enumerate(channel.senders):
                yield FlowNode("enclave", each), FlowNode("channel", name), (*path, "senders", at)
            for at, each in enumerate(channel.receivers):
                yield FlowNode("channel", name), FlowNode("enclave", each), (*path, "receivers", at)

    def handles(self, analysis: Analysis) -> Iterator[Handle]:
        tables, names = channel_tables(analysis), list(analysis.system.enclaves)
        for owner, ports in tables.ports.items():
            for number, port in enumerate(ports):
                channel = tables.channels[port.channel]
                yield Handle(owner, channel.name, "CHANNEL", number)
                for sender in (channel.lanes[at].sender for at in port.into):
                    yield Handle(owner, names[sender], "SENDER", sender)

    def is_declared(self, analysis: Analysis) -> bool:
        return bool(analysis.system.channels)

    def tables(self, analysis: Analysis) -> ChannelTables:
        return channel_tables(analysis)

    def bounds_hold(self, analysis: Analysis) -> bool | None:
        if not analysis.system.channels and not analysis.system.chains:
            return None
        timed = (
            checks.queue_has_room,
            chain_checks.quotas_let_every_task_send,
            chain_checks.chain_meets_its_deadline,
        )
        return not any(any(each.run(analysis)) for each in timed)

    def figures(self, analysis: Analysis) -> Iterator[Figures]:
        rows: dict[str, dict[str, object]]
        queues = queue_bounds(analysis)
        rows = {each.name: {"depth": each.depth, "most_waiting": each.needed} for each in queues}
        yield Figures("channels", "queue", rows, "channel")
        rows = {
            each.name: {
                "deadline_ns": each.deadline,
                "latency_ns": each.latency,
                "stages": [
                    {"stage": stage, "period_ns": timing.period, "response_ns": timing.response}
                    for stage, timing in each.stages
                ],
            }
            for each in chain_bounds(analysis)
        }
        yield Figures("chains", "chain", rows, "chain")

    def links(self, analysis: Analysis) -> Iterator[Link]:
        for name, each in analysis.system.channels.items():
            caption = f"{each.kind}, {SIZE.show(each.size)}"
            yield Link("channel", name, caption, each.senders, each.receivers)

    def report(self, analysis: Analysis) -> Iterator[Table]:
        queues, rows = {each.name: each for each in queue_bounds(analysis)}, []
        for name, channel in analysis.system.channels.items():
            queue = queues.get(name)
            words = channel.kind, joined(channel.senders), joined(channel.receivers)
            depths = (str(queue.needed), str(queue.depth)) if queue else ("", "")
            is_short = bool(queue and queue.needed > queue.depth and not channel.may_fill)
            rows.append(Row(name, words, (SIZE.show(channel.size), *depths), is_short))
        lead = (
            "The kernel names each message's sender. A queue keeps its depth for each sender apart."
        )
        headings = ("Channel", "Kind", "From", "To", "Size", "Most waiting", "Depth")
        yield Table("ports", lead, headings, rows)
        rows = []
        for each in chain_bounds(analysis):
            shares = zip(each.stages, each.shares, strict=True)
            stages = " → ".join(f"{stage} ({at_most(share)})" for (stage, _), share in shares)
            times = at_most(each.latency), at_least(each.deadline)
            rows.append(Row(each.name, (stages,), times, each.latency > each.deadline))
        lead = "From a change in the input to the output. Each stage adds a period and a response."
        yield Table("chains", lead, ("Chain", "Stages", "Latency", "Deadline"), rows)
