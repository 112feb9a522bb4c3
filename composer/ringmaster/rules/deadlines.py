"""What the analysis of each core must show."""

from collections.abc import Iterator

from ringmaster.diagnostics import Diagnostic, Label
from ringmaster.model.project import Project
from ringmaster.model.units import DURATION
from ringmaster.rules.schedule import CoreSchedule, Schedule, Scheduled
from ringmaster.timing.tasks import NotProven, busy_period, utilisation

_REMEDY = "shorten budgets, lengthen periods or deadlines, or move an enclave to another core"


def deadlines_are_met(project: Project, schedule: Schedule) -> Iterator[Diagnostic]:
    for core in schedule:
        late = _late(core)
        if not core.proven:
            message = f"the analysis of core {core.core} is too long to finish"
            remedy = "lower the core's load, or bring its periods closer together"
            yield Diagnostic("not-proven", message, remedy, _heaviest(project, core))
        elif late and project.system.scheduler == "edf":
            load = float(utilisation([entry.task for entry in core.entries], core.costs))
            message = (
                f"core {core.core} can miss a deadline, at a load of {load:.1%} with overheads"
            )
            yield Diagnostic("deadline-missed", message, _REMEDY, _heaviest(project, core))
        else:
            yield from (_miss(project, entry) for entry in late)


def linux_keeps_enough(project: Project, schedule: Schedule) -> Iterator[Diagnostic]:
    needs = project.board.linux
    for core in schedule:
        if _late(core) or not core.enclave_tasks:
            continue
        if core.left_for_linux * 100 < needs.minimum_share:
            message = (
                f"Linux is left {float(core.left_for_linux):.2%} of core {core.core} after "
                f"overheads, and needs {needs.minimum_share}%"
            )
            yield Diagnostic("linux-starved", message, _REMEDY, _heaviest(project, core))
        elif not _gap_is_within(core, needs.longest_gap):
            message = (
                f"Linux may be kept off core {core.core} for more than "
                f"{DURATION.show(needs.longest_gap)}, which it takes for a dead core"
            )
            remedy = "use shorter budgets more often, or add a `linux.reserve` on this core"
            yield Diagnostic("linux-starved", message, remedy, _heaviest(project, core))


def _gap_is_within(core: CoreSchedule, limit: int) -> bool:
    for reserve in (entry for entry in core.entries if not entry.member.enclave):
        task, response = reserve.task, reserve.response
        if response is not None and task.period + response - 2 * task.budget <= limit:
            return True
    try:
        return busy_period(core.enclave_tasks, core.costs, limit) is not None
    except NotProven:
        return False


def _late(core: CoreSchedule) -> list[Scheduled]:
    return [e for e in core.entries if e.response is None or e.response > e.task.deadline]


def _miss(project: Project, entry: Scheduled) -> Diagnostic:
    settings = entry.member.settings
    worst = DURATION.show(entry.response) if entry.response else "more than its period"
    return Diagnostic(
        "deadline-missed",
        f"{entry.member} can take {worst} to respond, with overheads, "
        f"and its deadline is {DURATION.show(settings.deadline_ns)}",
        _REMEDY,
        project.system_tree.label(
            *entry.member.path, "deadline" if settings.deadline else "budget"
        ),
    )


def _heaviest(project: Project, core: CoreSchedule) -> Label:
    entry = max(
        core.entries, key=lambda e: (bool(e.member.enclave), utilisation([e.task], core.costs))
    )
    return project.system_tree.label(*entry.member.path, "budget", text="the core's heaviest load")


RULES = (deadlines_are_met, linux_keeps_enough)
