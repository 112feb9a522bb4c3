"""Everything that can be known about a system before it is compiled.

A rule that reads a value whose own fault has been reported gets Unknown, and says nothing of it.
That is how one run finds every fault, and none twice.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ringmaster.diagnostics import Diagnostic, Label, counted, has_errors
from ringmaster.model.fields import where_known
from ringmaster.model.project import Draft, Project, load_draft
from ringmaster.model.validate import only_format_faults
from ringmaster.rules import board, deadlines, devices, emulation, memory, programs, time
from ringmaster.rules.schedule import Schedule, analyse

Check = Callable[[Project], Iterable[Diagnostic]]


@dataclass(frozen=True)
class Verdict:
    diagnostics: tuple[Diagnostic, ...]
    project: Project | None = None
    """Only if its files are in good shape."""
    schedule: Schedule = ()
    """The cores whose tasks are all known."""
    enclaves: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return not has_errors(self.diagnostics)


def check(path: Path) -> Verdict:
    checks = (*board.RULES, *programs.RULES, *memory.RULES, *devices.RULES, *time.RULES)
    return _judge(load_draft(path), checks, overheads=True)


def check_timing(path: Path, overheads: bool = True) -> Verdict:
    """Needs no `source` or `memory`, and so gives no project to build."""
    checks: list[Check] = [*time.RULES, emulation.emulated_overheads_are_covered]
    if not overheads:
        checks = [each for each in time.RULES if each is not time.budgets_allow_progress]
    verdict = _judge(load_draft(path, unneeded=("source", "memory")), checks, overheads)
    return replace(verdict, project=None)


def _judge(draft: Draft, checks: Iterable[Check], overheads: bool) -> Verdict:
    project, found = draft.project, list(draft.faults)
    if (decisive := only_format_faults(found)) is not found:
        return Verdict(_in_order(decisive, draft))
    schedule: Schedule = ()
    names: tuple[str, ...] = ()
    for each in checks:
        with where_known:
            for fault in each(project):
                found.append(fault)
    with where_known:
        names = tuple(project.system.enclaves)
    with where_known:
        schedule = analyse(project, overheads)
    found += (fault for rule in deadlines.RULES for fault in rule(project, schedule))
    whole = tuple(core for core in schedule if core.is_whole)
    return Verdict(
        _in_order(found, draft), None if has_errors(draft.faults) else project, whole, names
    )


def _in_order(found: Iterable[Diagnostic], draft: Draft) -> tuple[Diagnostic, ...]:
    def place(each: Diagnostic) -> tuple[str, int, int]:
        return str(each.at.span.file), each.at.span.line, each.at.span.column

    return tuple(_with_way_in(each, draft) for each in sorted(_once_each(found), key=place))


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
