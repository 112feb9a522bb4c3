"""Holds a drill's figures against the system as it is now."""

from collections.abc import Iterator
from pathlib import Path

from ringmaster import compiler
from ringmaster.analysis.reach import confined_masters
from ringmaster.base.errors import UsageError
from ringmaster.base.text import counted, listed, shortened, visible
from ringmaster.features.supervision.analysis import all_watched
from ringmaster.model.unknown import known
from ringmaster.tools.drill.scenarios import applicable
from ringmaster.tools.records import Stamp
from ringmaster.tools.report.drill_file import DrillFile, Figures, read_drill
from ringmaster.tools.report.responses import bounds
from ringmaster.tools.report.subject import Subject, product_title

_MOST_NAMED = 5


class Measured:
    """One enclave over all the scenarios."""

    def __init__(self, runs: list[tuple[str, Figures]]) -> None:
        self.worst_scenario, worst = max(runs, key=lambda run: run[1].worst_response_ns)
        counts = ("jobs", "misses", "overruns", "faults")
        sums = {key: sum(getattr(figures, key) for _, figures in runs) for key in counts}
        self.totals = worst.model_copy(update=sums)


class ReviewedDrill:
    def __init__(self, subject: Subject, path: Path) -> None:
        self.path, self.drill = path, read_drill(path)
        scenarios, stamp = self.drill.scenarios, self.drill.system
        self.enclaves = _by_enclave(self.drill)
        _refuse_another_system(subject, path, stamp, self.enclaves)
        self.ok = self.drill.ok and all(each.has_passed for each in scenarios)
        played = {each.name for each in scenarios}
        analysis = subject.analysis
        possible = applicable(
            bool(known(lambda: analysis.board.qemu and confined_masters(analysis))),
            known(lambda: analysis.system.linux.on_failure) == "restart",
            bool(known(lambda: all_watched(analysis))),
            bool(known(lambda: any(each.calls for each in analysis.system.enclaves.values()))),
            bool(known(lambda: any(each.linux for each in analysis.system.networks.values()))),
        )
        self.left_out = [each.name for each in possible if each.name not in played]
        changes, doubt = list(_changes(subject, self.enclaves)), None
        lenient = compiler.despite_timing(subject.product)
        if not stamp:
            doubt = f"{path} doesn't say which system was drilled; "
            doubt += "only its enclaves and bounds match"
        elif not lenient.ok:
            changes = changes or ["the description has errors that it didn't have then"]
        elif stamp.digest != compiler.make_plan(lenient).digest:
            changes = changes or ["the description, the board or a program has changed"]
        if changes:
            doubt = f"{path} is stale: {'; '.join(changes)}"
        self.is_stale = bool(changes)
        self.doubt = doubt and visible(shortened(doubt))
        """Why the figures may not be this system's."""


def _by_enclave(drill: DrillFile) -> dict[str, Measured]:
    runs: dict[str, list[tuple[str, Figures]]] = {}
    for scenario in drill.scenarios:
        for name, figures in scenario.enclaves.items():
            runs.setdefault(name, []).append((scenario.name, figures))
    return {name: Measured(each) for name, each in runs.items()}


def _refuse_another_system(
    subject: Subject, path: Path, stamp: Stamp | None, enclaves: dict[str, Measured]
) -> None:
    hint = "drill this one with `ringmaster drill --format json`, or leave out --drill"
    if stamp and subject.name:
        if (stamp.name, stamp.variant) == (subject.name, subject.analysis.variant):
            return
        if stamp.name == subject.name:
            hint = f"add `--variant {stamp.variant}`, or drill this variant"
        drilled = product_title(stamp.name, stamp.variant)
        message = f"{path} is a drill of {drilled}, and not of {subject.title}"
    elif enclaves and subject.enclaves and enclaves.keys().isdisjoint(subject.enclaves):
        message = f"{path} is a drill of another system, with {_some(list(enclaves))}"
    else:
        return
    raise UsageError(visible(shortened(message)), visible(shortened(hint)))


def _changes(subject: Subject, enclaves: dict[str, Measured]) -> Iterator[str]:
    """A drill that broke down has no figures, and so shows no change."""
    if not enclaves or not subject.enclaves:
        return
    now = bounds(subject)
    if added := [name for name in subject.enclaves if name not in enclaves]:
        yield f"it has no figures for {_some(added)}"
    if gone := [name for name in enclaves if name not in subject.enclaves]:
        yield f"the system no longer has {_some(gone)}"
    if moved := [n for n, each in enclaves.items() if n in now and each.totals.bound_ns != now[n]]:
        yield f"the bound has changed for {_some(moved)}"


def _some(names: list[str]) -> str:
    if len(names) <= _MOST_NAMED:
        return listed(names)
    shown = ", ".join(f"`{name}`" for name in names[: _MOST_NAMED - 1])
    return f"{shown} and {counted(len(names) - _MOST_NAMED + 1, 'other')}"
