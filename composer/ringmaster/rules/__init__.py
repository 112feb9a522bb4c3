"""Everything that can be known about a system before it is compiled.

A rule that reads a value whose own fault has been reported gets Unknown, and says nothing of it.
That is how one run finds every fault, and none twice.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ringmaster.diagnostics import Diagnostic, Label, counted, has_errors, listed
from ringmaster.model.fields import where_known
from ringmaster.model.project import Draft, Project, load_variants
from ringmaster.model.system import BASE
from ringmaster.model.validate import only_format_faults
from ringmaster.rules import (
    binaries,
    board,
    children,
    contents,
    deadlines,
    devices,
    emulation,
    isolation,
    linux_memory,
    memory,
    paths,
    programs,
    proxies,
    read_only,
    sandbox,
    sd_card,
    secrets,
    time,
    variants,
    zones,
)
from ringmaster.rules.schedule import Schedule, analyse, child_members, is_cooperative, members

if TYPE_CHECKING:
    from ringmaster.rules.cooperation import Bounds
    from ringmaster.rules.largest_budgets import SystemSearch

Check = Callable[[Project], Iterable[Diagnostic]]


@dataclass(frozen=True)
class Verdict:
    diagnostics: tuple[Diagnostic, ...]
    project: Project | None = None
    """Only if its files are in good shape."""
    schedule: Schedule = ()
    """The cores whose tasks are all known."""
    enclaves: tuple[str, ...] = ()
    variants: Mapping[str, "Verdict"] = field(default_factory=dict)
    """Each one that was judged, the base included. Empty if that was the base alone."""
    bounds: "Bounds | None" = None
    """Only for a system with channels, chains, tasks, buses or labels."""
    search: "SystemSearch | None" = None
    """For such a system, if its files are in good shape."""

    @property
    def ok(self) -> bool:
        return not has_errors(self.diagnostics)

    @property
    def products(self) -> Mapping[str, "Verdict"]:
        return self.variants or {BASE: self}


def check(path: Path, variant: str | None = None) -> Verdict:
    """Judges the base and every variant, unless one is named."""
    subjects = (
        board,
        sd_card,
        programs,
        secrets,
        zones,
        binaries,
        proxies,
        sandbox,
        linux_memory,
        paths,
        read_only,
        contents,
        variants,
        memory,
        devices,
        isolation,
        time,
        children,
    )
    return _judge_all(path, variant, [each for subject in subjects for each in subject.RULES])


def check_resources(path: Path, variant: str | None = None) -> Verdict:
    """Time, memory and devices alone. It reads no source, so its project is not for building."""
    subjects = (board, sd_card, variants, memory, devices, isolation, time, children)
    return _judge_all(path, variant, [each for subject in subjects for each in subject.RULES])


def despite_timing(verdict: Verdict) -> Verdict:
    """Makes warnings of the errors that say only that a core has too little time."""
    lenient = (deadlines.DEADLINE_MISSED, deadlines.NOT_PROVEN, deadlines.LINUX_STARVED)
    names = {rule.name for rule in lenient}
    names |= {"task-deadline-missed", "chain-too-slow", "transfer-too-slow"}
    found = (replace(d, severity="warning") if d.rule in names else d for d in verdict.diagnostics)
    return replace(verdict, diagnostics=tuple(found))


def _judge_all(path: Path, variant: str | None, checks: Sequence[Check]) -> Verdict:
    drafts = load_variants(path, only=variant)
    return _joined({name: _judge(draft, checks, True) for name, draft in drafts.items()})


def check_timing(path: Path, overheads: bool = True, variant: str | None = None) -> Verdict:
    """Needs no `source` or `memory`, and so gives no project to build."""
    checks: list[Check] = [*time.RULES, emulation.emulated_overheads_are_covered]
    checks.append(board.overheads_are_measured)
    if not overheads:
        checks = [each for each in time.RULES if each is not time.budgets_allow_progress]
    checks += (*variants.RULES, *children.TIMING_RULES)
    drafts = load_variants(path, ("source", "memory"), variant)
    return _joined(
        {n: replace(_judge(d, checks, overheads, True), project=None) for n, d in drafts.items()}
    )


def _joined(verdicts: Mapping[str, Verdict]) -> Verdict:
    """The first one's figures, and each fault once, with the variants that have it."""
    first = next(iter(verdicts.values()))
    if list(verdicts) == [BASE]:
        return first
    found: dict[object, tuple[Diagnostic, dict[str, None]]] = {}
    for name, verdict in verdicts.items():
        for each in verdict.diagnostics:
            found.setdefault((each.rule, each.at.span, each.message), (each, {}))[1][name] = None
    faults = []
    for fault, names in found.values():
        note = [f"in the variant{'s' * (len(names) > 1)} {listed(names)}"] * (BASE not in names)
        details = {**fault.details, "variants": list(names)}
        faults.append(replace(fault, notes=(*note, *fault.notes), details=details))
    return replace(first, diagnostics=tuple(sorted(faults, key=_place)), variants=verdicts)


def _judge(
    draft: Draft, checks: Iterable[Check], overheads: bool, timing_alone: bool = False
) -> Verdict:
    project, found = draft.project, list(draft.faults)
    if (decisive := only_format_faults(found)) is not found:
        return Verdict(_in_order(decisive, draft))
    schedule: Schedule = ()
    names: tuple[str, ...] = ()
    if cooperates := is_cooperative(project):
        # Other systems are checked sooner without these.
        from ringmaster.rules import cooperation, largest_budgets, sizing

        project, unsized = sizing.sized(project, overheads)
        found += unsized
    sections: Check = partial(time.budgets_hold_their_sections, overheads=overheads)
    for each in (*checks, sections):
        with where_known:
            for fault in each(project):
                found.append(fault)
    with where_known:
        names = tuple(project.system.enclaves)
    with where_known:
        schedule = analyse(project, overheads)
    for rule in (*children.SCHEDULE_RULES, *deadlines.RULES):
        found += rule(project, schedule)
    bounds = None
    if cooperates:
        bounds = cooperation.bounds(project, schedule)
        found += cooperation.faults(project, bounds, overheads, timing_alone)
    whole = tuple(core for core in schedule if core.is_whole)
    is_known = not has_errors(draft.faults) and _has_every_budget(project)
    search = None
    if cooperates and is_known and whole:
        search = largest_budgets.SystemSearch(draft.project, schedule, overheads)
    faults = _in_order(found, draft)
    return Verdict(faults, project if is_known else None, whole, names, {}, bounds, search)


def _has_every_budget(project: Project) -> bool:
    with where_known:
        everyone = (*members(project.system), *child_members(project.system))
        return all(member.settings.budget for member in everyone)
    return False


def _in_order(found: Iterable[Diagnostic], draft: Draft) -> tuple[Diagnostic, ...]:
    return tuple(_with_way_in(each, draft) for each in sorted(_once_each(found), key=_place))


def _place(each: Diagnostic) -> tuple[str, int, int]:
    return str(each.at.span.file), each.at.span.line, each.at.span.column


def _once_each(found: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
    """Through an anchor, one wrong value can be many enclaves'."""
    alike: dict[object, list[Diagnostic]] = {}
    for each in dict.fromkeys(found):
        key = each if each.details else (each.rule, each.at.span, each.help)
        alike.setdefault(key, []).append(each)
    for first, *others in alike.values():
        if others:
            also = dict.fromkeys(label for each in (first, *others) for label in each.also)
            note = f"the value is shared, and is at fault in {counted(len(others), 'more use')}"
            first = replace(first, also=tuple(also), notes=(*first.notes, note))
        yield first


def _with_way_in(fault: Diagnostic, draft: Draft) -> Diagnostic:
    """A fault that lies wholly in included files also shows how the description reaches them."""
    if any(label.span.file == draft.project.path for label in (fault.at, *fault.also)):
        return fault
    steps: dict[Path, Label] = {}
    file = fault.at.span.file
    while file in draft.included_at and file not in steps:
        steps[file] = draft.included_at[file]
        file = steps[file].span.file
    shown = {label.span for label in (fault.at, *fault.also)}
    return replace(fault, also=(*fault.also, *(s for s in steps.values() if s.span not in shown)))
