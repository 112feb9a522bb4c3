"""The rules and bounds of channels, chains, tasks, buses and labels, for a system that has any."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from ringmaster.diagnostics import Diagnostic
from ringmaster.model.fields import where_known
from ringmaster.model.project import Project
from ringmaster.rules import buses, chains, channels, flows, sizing, tasks, templates
from ringmaster.rules.schedule import Schedule, entries_by_enclave

Item = TypeVar("Item")


@dataclass(frozen=True)
class Bounds:
    """Those that rest on a task that is late, or unknown, are left out."""

    inner: tuple[tasks.TaskBound, ...]
    queues: tuple[channels.QueueBound, ...]
    latencies: tuple[chains.ChainBound, ...]
    transfers: tuple[buses.TransferBound, ...]
    paces: channels.Paces


def _as_far_as_known(items: Iterable[Item]) -> tuple[Item, ...]:
    found: list[Item] = []
    with where_known:
        found += items
    return tuple(found)


def bounds(project: Project, schedule: Schedule) -> Bounds:
    inner = tuple(tasks.task_bounds(schedule))
    paces = {
        name: channels.Pace(entry.task.period, entry.response or 0)
        for name, entry in entries_by_enclave(schedule).items()
        if not entry.is_late
    }
    for each in (each for each in inner if each.entry.member.enclave and not each.is_late):
        pace = channels.Pace(each.task.period, each.response or 0)
        paces[f"{each.entry.member.enclave}/{each.name}"] = pace
    kernel = schedule[0].timing.kernel if schedule else None
    return Bounds(
        inner,
        _as_far_as_known(channels.queue_bounds(project.system, kernel, paces)) if kernel else (),
        _as_far_as_known(chains.chain_bounds(project.system, paces)),
        tuple(buses.transfer_bounds(schedule, paces)),
        paces,
    )


def lateness(project: Project, found: Bounds, overheads: bool) -> Iterator[Diagnostic]:
    """The faults that depend on response times."""
    for faults in (
        chains.quotas_let_every_task_send(project, found.paces),
        channels.queues_have_room(project, found.queues),
        chains.chains_meet_their_deadlines(project, found.latencies),
        buses.transfers_meet_their_deadlines(project, found.transfers),
        sizing.tasks_meet_their_deadlines(project, found.inner, overheads),
    ):
        yield from _as_far_as_known(faults)


def faults(
    project: Project, found: Bounds, overheads: bool, timing_alone: bool
) -> Iterator[Diagnostic]:
    checks: list[Callable[[Project], Iterable[Diagnostic]]] = [
        *tasks.RULES,
        channels.channels_have_ends,
        chains.chains_follow_channels,
        chains.stages_start_without_linux,
        chains.receivers_stay_awake,
        buses.clients_are_sound,
        partial(tasks.tasks_are_sound, overheads=overheads),
        partial(lateness, found=found, overheads=overheads),
    ]
    if not timing_alone:
        checks += (templates.templates_stay_in_their_device, *flows.RULES)
        checks.append(tasks.memory_holds_the_stacks)
    for check in checks:
        yield from _as_far_as_known(check(project))
