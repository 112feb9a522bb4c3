"""Why a core doesn't fit: who takes the time, and how much."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from ringmaster.analysis.core import Analysis
from ringmaster.analysis.entities import demand_of
from ringmaster.analysis.schedule import CoreSchedule, Scheduled, schedule_of
from ringmaster.base.diagnostics import Diagnostic, Label, Rule
from ringmaster.base.text import counted
from ringmaster.base.units import DURATION, at_most, divide_up
from ringmaster.checks.fixes import MOST_EXPLAINED, FixFinder
from ringmaster.checks.registry import Findings
from ringmaster.timing import edf
from ringmaster.timing.fixed_priority import section_below
from ringmaster.timing.tasks import Effort, NotProven, interrupt_loads, utilisation

_MOST_CULPRITS_LABELLED = 8


class _Share(NamedTuple):
    """One task's jobs in a stretch of time."""

    entry: Scheduled
    jobs: int

    @property
    def time(self) -> int:
        return self.jobs * self.entry.task.budget


class MissExplainer:
    def __init__(self, analysis: Analysis, core: CoreSchedule) -> None:
        self._analysis, self._label, self._core = analysis, analysis.own_label, core
        self._fix_finder = FixFinder(schedule_of(analysis), core)
        self._with_overheads = ", with overheads," if core.costs.per_job else ""

    def late_responses(self, rule: Rule) -> Findings:
        entries = self._core.entries
        late = [index for index, entry in enumerate(entries) if entry.is_late]
        if late[1:] and self._core.load > 1:
            yield self._excess_load(rule, counted(len(late), "deadline"))
            return
        for rank, index in enumerate(sorted(late, key=lambda each: -entries[each].task.priority)):
            own = entries[index]
            entity, task, response = own.entity, own.task, own.response
            worst = at_most(response) if response else "more than its period"
            problem = rule(
                f"{entity} can take {worst} to respond{self._with_overheads or ','} "
                f"and its deadline is {DURATION.show(entity.settings.deadline_ns)}",
                self._label(*entity.path, "deadline" if entity.settings.deadline else "budget"),
            )
            problem = replace(problem, details=entity.identity)
            if rank < MOST_EXPLAINED:
                window = response or task.deadline
                above = (entry for entry in entries if entry.task.priority > task.priority)
                shares = [_Share(entry, divide_up(window, entry.task.period)) for entry in above]
                problem = self._advised(self._apportioned(problem, window, shares, own), index)
            yield problem

    def excess_demand(self, rule: Rule) -> Diagnostic:
        core, time = self._core, None
        message = f"core {core.core} can miss a deadline"
        if core.load <= 1:
            with suppress(NotProven):
                time = edf.first_missed_deadline(core.timing.tasks, core.costs, Effort())
        if not time:
            return self._excess_load(rule, "a deadline")
        shares = [_Share(e, (time - e.task.deadline) // e.task.period + 1) for e in core.entries]
        shares = [share for share in shares if share.jobs]
        entity = max(shares, key=lambda share: share.time).entry.entity
        problem = rule(
            f"{message} that comes {DURATION.show(time)} after a common release",
            self._label(*entity.path, "budget"),
        )
        return self._advised(self._apportioned(problem, time, shares))

    def _excess_load(self, rule: Rule, missed: str) -> Diagnostic:
        core = self._core
        load = divide_up(core.load.numerator * 1000, core.load.denominator) / 10
        overheads = self._with_overheads.rstrip(",")
        problem = self.overload(
            rule, f"core {core.core} can miss {missed}, at a load of {load}%{overheads}"
        )
        budgets = sum(each.task.budget / each.task.period for each in core.entries)
        note = f"the budgets take {budgets:.1%}, and the kernel {float(core.load) - budgets:.1%}"
        return replace(problem, notes=(note, *problem.notes)) if overheads else problem

    def overload(self, rule: Rule, message: str, remedy: str = "") -> Diagnostic:
        """For an error of the whole core."""
        core = self._core
        loads = [(entry.entity, utilisation([entry.task], core.costs)) for entry in core.entries]
        loads.sort(key=lambda each: (each[0].is_linux, -float(each[1])))
        labels = [
            self._label(*each.path, "budget", text=f"{each} takes {float(load):.1%} of the core")
            for each, load in loads[:_MOST_CULPRITS_LABELLED]
        ]
        culprits = [{**entity.identity, "utilisation": float(load)} for entity, load in loads]
        problem = replace(rule(message, *labels, help=remedy), details={"interference": culprits})
        advised = self._advised(problem)
        if remedy and advised.help != remedy:
            return replace(advised, help=f"{remedy}; otherwise {advised.help}")
        return advised

    def _apportioned(
        self, problem: Diagnostic, window: int, shares: list[_Share], own: Scheduled | None = None
    ) -> Diagnostic:
        """Accounts for all the work that a stretch of time must hold."""
        costs, shares = self._core.costs, sorted(shares, key=lambda share: -share.time)
        tasks = self._core.timing.tasks
        loads = interrupt_loads(tasks, costs)
        releases = sum(divide_up(window, period) * cost for cost, period in loads)
        jobs = [*shares, _Share(own, 1)] if own else shares
        for_jobs = sum(each.jobs * costs.of_job(each.entry.task) - each.time for each in jobs)
        kernel = costs.blocking + for_jobs + releases
        others, budget = sum(share.time for share in shares), own.task.budget if own else 0
        section = section_below(own.task, tasks) if own else edf.section_due_after(window, tasks)
        parts = (
            (budget, "of its own"),
            (others, f"for {counted(len(shares), 'more urgent task' if own else 'task')}"),
            (section, "behind a section that can't be preempted"),
            (kernel, "for the kernel"),
        )
        note = (
            f"{at_most(sum(time for time, _ in parts))} of work falls {'in' if own else 'due in'} "
            f"the first {at_most(window)}: "
            + ", ".join(f"{at_most(time)} {words}" for time, words in parts if time)
        )
        labels = [self._culprit(share) for share in shares[:_MOST_CULPRITS_LABELLED]]
        at = problem.at if own else labels.pop(0)
        labels += self._blockers(section, own)[:1]
        details = {
            **problem.details,
            "window_ns": window,
            "overhead_ns": kernel,
            "section_ns": section,
            "interference": [
                {**share.entry.entity.identity, "jobs": share.jobs, "time_ns": share.time}
                for share in shares
            ],
        }
        return replace(problem, at=at, also=tuple(labels), notes=(note,), details=details)

    def _blockers(self, section: int, own: Scheduled | None) -> list[Label]:
        return [
            self._label(
                *entry.entity.path,
                demand_of(self._analysis, entry.entity).section_key or "budget",
                text=f"{entry.entity} can keep the core for {at_most(section)}",
            )
            for entry in self._core.entries
            if entry.task.section == section > 0
            and (not own or entry.task.priority < own.task.priority)
        ]

    def _culprit(self, share: _Share) -> Label:
        entity = share.entry.entity
        text = f"{entity} takes {at_most(share.time)}, in {counted(share.jobs, 'job')}"
        return self._label(*entity.path, "budget", text=text)

    def _advised(self, problem: Diagnostic, late: int | None = None) -> Diagnostic:
        advice, notes = self._fix_finder.advice(late), problem.notes
        if not self._core.is_whole:
            notes += ("these figures leave out what has an error of its own",)
        details = {**problem.details, "fixes": [fix.fields for fix in advice.fixes]}
        return replace(problem, help=advice.help or problem.help, notes=notes, details=details)
