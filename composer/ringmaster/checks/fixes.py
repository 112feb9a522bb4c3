"""Changes to a description with which a core would fit, in words and for programs."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ringmaster.analysis.schedule import CoreSchedule, Schedule
from ringmaster.base.text import only_if
from ringmaster.base.units import DURATION
from ringmaster.timing.core import deadline_test, fits
from ringmaster.timing.fixes import Change, percent_of_every_budget, single_changes
from ringmaster.timing.placement import spreads_evenly
from ringmaster.timing.tasks import Effort

# Past this many diagnostics, more detail would take quadratic time and tell nobody anything.
MOST_EXPLAINED = 25

_STEPS_PER_SEARCH = 3_000_000
_MOST_CHANGES_SHOWN = 3
_DRASTIC = 0.5  # past this, changes that take time from nobody come first


class Fix(NamedTuple):
    words: str
    fields: dict[str, object]


class Advice(NamedTuple):
    help: str
    fixes: list[Fix]


class FixFinder:
    def __init__(self, schedule: Schedule, core: CoreSchedule) -> None:
        self._schedule, self._core = schedule, core
        self._effort_for_single_misses = Effort(_STEPS_PER_SEARCH)
        loads = [entry.task.budget / entry.task.period for entry in core.entries]
        heaviest = sorted(range(len(loads)), key=lambda index: -loads[index])
        # The search may stop early, so the likeliest come first.
        late = [index for index in heaviest if core.entries[index].is_late][:1]
        self._suspects = list(dict.fromkeys(late + heaviest))

    def advice(self, late: int | None = None) -> Advice:
        """`late` is the task whose miss is being explained. The help is empty if nothing fits."""
        advice = self._advice_for_this_core(late)
        if any("core" in fix.fields for fix in advice.fixes) or not self._fits_once_spread():
            return advice
        words = f"`core: auto` for each enclave on core {self._core.core}"
        otherwise = only_if(advice.help, f"; otherwise {advice.help}")
        fix = Fix(words, {"mends": "core", "cores": "auto"})
        return Advice(f"all fit with {words}{otherwise}", [*advice.fixes, fix])

    def _advice_for_this_core(self, late: int | None) -> Advice:
        changes, others = self._changes_that_fix_the_core, self._rearrangements
        if changes or others:
            return self._worded("the core fits with", changes, others, late)
        if late is not None and not self._effort_for_single_misses.is_spent:
            suspects = list(dict.fromkeys([late, *self._suspects]))
            effort, test = self._effort_for_single_misses, deadline_test(late)
            if changes := single_changes(self._core.timing, suspects, effort, test):
                lead = "no one change fixes the whole core, but this miss goes with"
                advice = self._worded(lead, changes, [], late, mends="miss")
                if cut := self._cut_of_every_budget:
                    return Advice(f"{advice.help}; all go with {cut.words}", [*advice.fixes, cut])
                return advice
        if cut := self._cut_of_every_budget:
            return Advice(f"the core fits with {cut.words}", [cut])
        return Advice("", [])

    def _worded(
        self,
        lead: str,
        changes: Sequence[Change],
        others: Sequence[Fix],
        late: int | None,
        mends: str = "core",
    ) -> Advice:
        fixes = {change: self._fix(change, mends) for change in changes}
        own_budget = [each for each in changes if each.task == late and each.key == "budget"]
        shown = [*dict.fromkeys([*changes[:1], *own_budget, *changes])][:_MOST_CHANGES_SHOWN]
        words, rearranged = [fixes[change].words for change in shown], [fix.words for fix in others]
        if others and shown and shown[0].size > _DRASTIC:
            words, rearranged = rearranged, words
        elif shown[1:]:
            words[0] += " (the smallest change)"
        words += rearranged
        return Advice(f"{lead} {'; or '.join(words)}", [*fixes.values(), *others])

    def _fix(self, change: Change, mends: str) -> Fix:
        entity, timing = self._core.entries[change.task].entity, self._core.timing
        old = timing.requests[change.task]
        shown = DURATION.rounded(change.value, up=change.key != "budget")
        is_past_the_period = change.key == "deadline" and shown > old.period
        # For a reserve, more of a change can be worse, since it may widen Linux's gap.
        if shown < timing.least_budget(change.task) or is_past_the_period or entity.is_linux:
            shown = change.value
        keys: list[str] = [change.key]
        if change.key == "period" and entity.settings.deadline == old.period:
            keys.append("deadline")
        words = f"a {' and '.join(keys)} of {DURATION.show(shown)} for {entity}"
        if change.key == "period" and entity.settings.period_key == "rate":
            words += ", in place of its `rate`"
        values = {f"{key}_ns": change.value for key in keys}
        return Fix(words, {"mends": mends, **entity.identity, **values})

    @cached_property
    def _changes_that_fix_the_core(self) -> list[Change]:
        return single_changes(self._core.timing, self._suspects, Effort(_STEPS_PER_SEARCH))

    @cached_property
    def _cut_of_every_budget(self) -> Fix | None:
        percent = percent_of_every_budget(self._core.timing, Effort(4 * _STEPS_PER_SEARCH))
        if not percent:
            return None
        words = f"every budget on core {self._core.core} cut to {percent}%"
        timing = self._core.timing
        cut = [each.budget * percent // 100 for each in timing.requests]
        floors = []
        if min(cut) < timing.kernel.minimum_budget:
            floors.append(f"none below {DURATION.show(timing.kernel.minimum_budget)}")
        for index, entry in enumerate(self._core.entries):
            request, least = timing.requests[index], timing.least_budget(index)
            if request.is_server:
                floors.append(f"that of {entry.entity} as it is")
            elif (entry.children or request.headroom) and cut[index] < least:
                need = "its children need" if entry.children else "its atomic section needs"
                floor = DURATION.show(least)
                floors.append(f"that of {entry.entity} only to the {floor} that {need}")
        if floors:
            words += f", but {', and '.join(floors)}"
        if any(entry.children for entry in self._core.entries):
            words += " (children keep theirs)"
        return Fix(words, {"mends": "core", "percent_of_every_budget": percent})

    @cached_property
    def _rearrangements(self) -> list[Fix]:
        """Those that take no time from anyone."""
        effort, fixes = Effort(_STEPS_PER_SEARCH), []
        kernel, requests = self._core.timing.kernel, self._core.timing.requests
        if not self._core.is_whole:
            return []
        unranked = [request._replace(priority=None) for request in requests]
        if unranked != list(requests) and fits(kernel, unranked, effort):
            words = f"no `priority` on core {self._core.core}, so that they are chosen"
            fixes.append(Fix(words, {"mends": "core", "priorities": None}))
        if move := next(self._moves(effort), None):
            fixes.append(move)
        edf = kernel._replace(policy="edf")
        if not fixes and kernel.policy == "fp":
            cores = (core.timing.requests for core in self._schedule)
            if all(fits(edf, on_core, effort) for on_core in cores):
                fixes.append(Fix("`scheduler: edf`", {"mends": "core", "scheduler": "edf"}))
        return fixes

    def _fits_once_spread(self) -> bool:
        cores, own = self._schedule, self._core
        if own.load <= 1 or not cores[1:] or not all(each.is_whole for each in cores):
            return False
        pairs = list(zip(own.entries, own.timing.requests, strict=True))
        free = [request for entry, request in pairs if entry.entity.enclave]
        fixed = {each.core: each.timing.requests for each in cores if not each.has_a_miss}
        fixed[own.core] = tuple(request for entry, request in pairs if not entry.entity.enclave)
        return spreads_evenly(own.timing.kernel, fixed, free)

    def _moves(self, effort: Effort) -> Iterator[Fix]:
        kernel, requests = self._core.timing.kernel, self._core.timing.requests
        for index in self._suspects:
            entity = self._core.entries[index].entity
            rest = requests[:index] + requests[index + 1 :]
            if effort.is_spent:
                return
            if entity.is_linux or not fits(kernel, rest, effort):
                continue
            for other in (each for each in self._schedule if each is not self._core):
                joined = (*other.timing.requests, requests[index])
                if other.is_whole and fits(kernel, joined, effort):
                    fields = {"mends": "core", **entity.identity, "core": other.core}
                    yield Fix(f"`core: {other.core}` for {entity}", fields)
