"""Everything that can be known about a system before it is compiled."""

from dataclasses import dataclass
from pathlib import Path

from ringmaster.diagnostics import Diagnostic
from ringmaster.errors import Rejected
from ringmaster.model.project import Project, load_project
from ringmaster.rules import board, deadlines, devices, memory, programs, time
from ringmaster.rules.schedule import Schedule, analyse


@dataclass(frozen=True)
class Verdict:
    diagnostics: tuple[Diagnostic, ...]
    project: Project | None = None
    schedule: Schedule = ()

    @property
    def ok(self) -> bool:
        return all(diagnostic.severity != "error" for diagnostic in self.diagnostics)


def check(path: Path) -> Verdict:
    try:
        project = load_project(path)
    except Rejected as rejection:
        return Verdict(rejection.diagnostics)
    if faults := tuple(fault for rule in board.RULES for fault in rule(project)):
        return Verdict(faults)

    found = [
        fault
        for rule in (*programs.RULES, *memory.RULES, *devices.RULES)
        for fault in rule(project)
    ]
    malformed = [fault for rule in time.RULES for fault in rule(project)]
    # Responses mean nothing while a task is malformed, and would only repeat that fault.
    schedule = analyse(project) if all(each.severity != "error" for each in malformed) else ()
    found += malformed
    found += (fault for rule in deadlines.RULES for fault in rule(project, schedule))
    found.sort(key=lambda each: (each.at.span.file, each.at.span.line, each.at.span.column))
    return Verdict(tuple(dict.fromkeys(found)), project, schedule)
