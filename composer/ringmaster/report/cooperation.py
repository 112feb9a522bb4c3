"""The report's tables of activation, tasks, channels, buses and labels. Backticks mark names."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from ringmaster.model.buses import Grant, Template
from ringmaster.model.fields import where_known
from ringmaster.model.units import DURATION, SIZE
from ringmaster.report.responses import by_urgency
from ringmaster.report.subject import Subject
from ringmaster.rules.buses import grants_in_order
from ringmaster.rules.flow_graph import FlowGraph, Place
from ringmaster.rules.templates import largest_data
from ringmaster.timing.activation import activations

_up = partial(DURATION.show_rounded, up=True)
_down = partial(DURATION.show_rounded, up=False)


class Row(NamedTuple):
    name: str
    words: tuple[str, ...] = ()
    figures: tuple[str, ...] = ()
    is_late: bool = False


class Table(NamedTuple):
    id: str
    lead: str
    headings: tuple[str, ...]
    rows: list[Row]


def _bound(time: int | None) -> str:
    return "no bound" if time is None else _up(time)


def _joined(names: Iterable[object]) -> str:
    return ", ".join(map(str, dict.fromkeys(names)))


def _activation(subject: Subject) -> Iterator[Table]:
    rows = []
    for core in subject.product.schedule:
        starts = activations(core.timing, (entry.response for entry in core.entries))
        for index in by_urgency(core):
            if (entry := core.entries[index]).member.enclave and (stages := starts[index]):
                own = max(each.atomic for each in (entry.member, *entry.member.children))
                times = (_up(time) if time else "" for time in (own, *stages, stages.total))
                rows.append(Row(entry.member.enclave, figures=tuple(times)))
    lead = (
        "The longest from a release to the job's first instruction: a less urgent task's atomic "
        "section or transfer, a call under way, the interrupt, the switch, and more urgent jobs."
    )
    stage_names = ("Section", "Call", "Interrupt", "Switch", "Others", "Total")
    yield Table("stages", lead, ("Enclave", "Its own atomic section", *stage_names), rows)


def _tasks(subject: Subject) -> Iterator[Table]:
    rows = []
    for each in subject.product.bounds.inner if subject.product.bounds else ():
        member, given = each.entry.member, each.settings
        owner = member.enclave or f"Linux, on core {member.settings.core}"
        locks = _joined(f"{lock} ({_up(hold)})" for lock, hold in given.locks.items())
        times = _down(given.period_ns), _up(given.budget), _up(each.blocking), _bound(each.response)
        figures = str(each.task.priority), *times, _down(given.deadline_ns)
        rows.append(Row(each.name, (owner, locks), figures, each.is_late))
    lead = "Each runs in its owner's budget. Linux's keep these bounds only while Linux is sound."
    figure_names = ("Priority", "Period", "Budget", "Blocked", "Response", "Deadline")
    yield Table("inner", lead, ("Task", "Owner", "Locks", *figure_names), rows)


def _channels(subject: Subject) -> Iterator[Table]:
    bounds, rows = subject.product.bounds, []
    queues = {each.name: each for each in bounds.queues} if bounds else {}
    for name, channel in subject.project.system.channels.items():
        queue = queues.get(name)
        words = channel.kind, _joined(channel.senders), _joined(channel.receivers)
        depths = (str(queue.needed), str(queue.depth)) if queue else ("", "")
        is_short = bool(queue and queue.needed > queue.depth and not channel.may_fill)
        rows.append(Row(name, words, (SIZE.show(channel.size), *depths), is_short))
    lead = "The kernel names each message's sender. A queue keeps its depth for each sender apart."
    headings = ("Channel", "Kind", "From", "To", "Size", "Most waiting", "Depth")
    yield Table("ports", lead, headings, rows)
    rows = [
        Row(
            each.name,
            (" → ".join(f"{stage} ({_up(pace.window)})" for stage, pace in each.stages),),
            (_up(each.latency), _down(each.deadline)),
            each.latency > each.deadline,
        )
        for each in (bounds.latencies if bounds else ())
    ]
    lead = "From a change in the input to the output. Each stage adds a period and a response."
    yield Table("chains", lead, ("Chain", "Stages", "Latency", "Deadline"), rows)


def _allowed(name: str, grant: Grant, template: Template) -> str:
    data = f", data {grant.min} to {largest_data(grant, template)}" * bool(template.largest("data"))
    return f"`{name}`: select {_joined(grant.selects)}{data}, within {_up(template.limit)}"


def _buses(subject: Subject) -> Iterator[Table]:
    bounds = subject.product.bounds
    transfers = {(each.bus, each.client): each for each in bounds.transfers} if bounds else {}
    for name, bus in subject.project.system.buses.items():
        rows = []
        for client, grants in grants_in_order(bus):
            known = [key for key in grants if key in bus.templates]
            policy = "; ".join(_allowed(key, grants[key], bus.templates[key]) for key in known)
            bound = transfers.get((name, client or ""))
            figures = (_bound(bound.latency), _down(bound.deadline)) if bound else ("", "")
            is_late = bool(bound and bound.is_late)
            rows += [Row(client or "Linux", (policy,), figures, is_late)] * bool(known)
        lead = f"The secure OS drives `{bus.device}` as `{name}`, for these clients in this order."
        yield Table(f"bus-{name}", lead, ("Client", "May ask for", "Latency", "Deadline"), rows)


def _flows(subject: Subject) -> Iterator[Table]:
    graph = FlowGraph(subject.project)
    if not any(marks.secrecy or marks.integrity for marks in graph.marks.values()):
        return
    secrets, rows = graph.secrets(), []
    ways = [*secrets.leaks, *(way for way, _ in graph.taints())]
    faulty: set[Place] = {way[-1].source for way in ways}
    for place in dict.fromkeys((*graph.marks, *graph.out)):
        marks = graph.marks_of(place)
        rights = [f"declassify {tag}" for tag in sorted(marks.declassify)]
        rights += [f"endorse {tag}" for tag in sorted(marks.endorse)]
        words = sorted(secrets.held.get(place, ())), sorted(graph.trust_in(place)), rights
        targets = _joined(edge.target for edge in graph.out.get(place, ()))
        rows.append(Row(str(place), (*map(_joined, words), targets), is_late=place in faulty))
    lead = "Every way that data can take. The labels hold as far as the code with a right is sound."
    yield Table("labels", lead, ("", "Secrets", "Integrity", "May", "Reaches"), rows)


def sections(subject: Subject) -> dict[tuple[str, str], list[Table]]:
    """By id and heading. Those with nothing to show, or nothing known, are left out."""
    found = {}
    for key, tables in {
        ("activation", "Activation latency"): _activation,
        ("tasks", "Tasks inside budgets"): _tasks,
        ("channels", "Channels and chains"): _channels,
        ("buses", "Shared buses"): _buses,
        ("flows", "Flow labels"): _flows,
    }.items():
        with where_known:
            if filled := [table for table in tables(subject) if table.rows]:
                found[key] = filled
    return found
