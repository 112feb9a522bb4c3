"""What `check` and `schedule` print."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ringmaster.analysis.schedule import CoreSchedule, Scheduled
from ringmaster.analysis.terms import Entity
from ringmaster.base.text import aligned, counted, only_if, visible
from ringmaster.base.units import SIZE, at_least, at_most
from ringmaster.compiler import Verdict
from ringmaster.features import FEATURES
from ringmaster.features.feature import Figures, shown_bound
from ringmaster.model.unknown import as_far_as_known
from ringmaster.timing.activation import Activation, activations
from ringmaster.timing.sensitivity import Largest, largest_donation
from ringmaster.timing.tasks import poll_loads
from ringmaster.tools.largest_budgets import MOST_TASKS_SEARCHED_UNASKED, LargestBudgets

_STAGES = ["activation", "section", "call", "interrupt", "switch", "others", "total"]
_OF_OTHERS = ("core", "period_ns", "budget_ns", "response_ns")  # than enclaves


class _Line(NamedTuple):
    """A task, or a child with its parent's entry."""

    core: CoreSchedule
    entry: Scheduled
    entity: Entity
    largest: Largest | None
    activation: Activation | None


def passes(verdict: Verdict, strict: bool = False) -> bool:
    return not verdict.diagnostics if strict else verdict.ok


def as_json(
    verdicts: Mapping[Path, Verdict], strict: bool = False, every_budget: bool = False
) -> str:
    """With several files, the key of an enclave or a variant is FILE:NAME."""
    report: dict[str, Any] = {
        "ok": all(passes(verdict, strict) for verdict in verdicts.values()),
        "diagnostics": [each.as_json() for v in verdicts.values() for each in v.diagnostics],
    }
    variants = {}
    for path, verdict in verdicts.items():
        prefix = only_if(len(verdicts) > 1, f"{path}:")
        products = {name: _sections(path, v, every_budget) for name, v in verdict.products.items()}
        # The first variant's figures are also the file's own.
        for section, rows in next(iter(products.values())).items():
            if isinstance(rows, list):
                report.setdefault(section, []).extend(rows)
            else:
                report.setdefault(section, {}).update((prefix + name, rows[name]) for name in rows)
        for name, each in verdict.variants.items():
            variants[prefix + name] = {"ok": passes(each, strict), **products[name]}
    return json.dumps(report | {"variants": variants}, indent=2)


def _sections(path: Path, verdict: Verdict, every_budget: bool) -> dict[str, Any]:
    enclaves = {name: {"response_ns": None} for name in verdict.enclaves}
    cores = [_core(path, core) for core in verdict.schedule]
    sections: dict[str, Any] = {"enclaves": enclaves, "cores": cores, "reserves": {}, "buses": {}}
    for core, entry, entity, largest, start in _lines(verdict, every_budget):
        figures = timing_figures(core, entry, entity)
        if not entity.enclave:
            section = "reserves" if entity.is_linux else str(entity.path[0])
            sections.setdefault(section, {})[entity.name] = {k: figures[k] for k in _OF_OTHERS}
            continue
        if largest:
            figures["largest_budget_ns"] = largest.budget
            figures["largest_budget_is_exact"] = largest.exact
        if start:
            figures["activation_ns"] = start.total
            figures["activation"] = {f"{stage}_ns": ns for stage, ns in start._asdict().items()}
        if entity is not entry.entity:
            figures["parent"] = entry.entity.name
        sections["enclaves"][entity.name] = figures
    return sections | {each.section: each.rows for each in feature_figures(verdict)}


def _core(path: Path, core: CoreSchedule) -> dict[str, object]:
    return {
        "file": str(path),
        "core": core.core,
        "utilisation": float(core.load),
        "left_for_linux": max(0.0, float(core.left_for_linux)),
    }


def timing_figures(core: CoreSchedule, entry: Scheduled, entity: Entity) -> dict[str, object]:
    """A child has a budget of its own, and its parent's other figures."""
    given, budget = entry.entity.settings, entity.settings.budget
    return {
        "response_ns": entry.response,
        "deadline_ns": given.deadline_ns,
        "core": core.core,
        "priority": entry.task.priority if core.timing.kernel.policy == "fp" else None,
        "period_ns": given.period_ns,
        "budget_ns": budget,
        "utilisation": budget / given.period_ns,
        "slack_ns": entry.slack,
    }


def feature_figures(verdict: Verdict) -> list[Figures]:
    return list(as_far_as_known(*(each.figures(verdict.analysis) for each in FEATURES)))


def as_text(
    path: Path,
    verdict: Verdict,
    strict: bool = False,
    every_budget: bool = False,
    stages: bool = False,
) -> str:
    titled = {f"{path} ({name})": each for name, each in verdict.variants.items()}
    reports = [
        "\n".join([_summary(title, each, strict), *_tables(each, every_budget, stages)])
        for title, each in (titled or {str(path): verdict}).items()
    ]
    overall = [_summary(str(path), verdict, strict)] if reports[1:] else []
    return "\n\n".join([*(each.as_text() for each in verdict.diagnostics), *reports, *overall])


def _summary(title: str, verdict: Verdict, strict: bool) -> str:
    errors = sum(diagnostic.severity == "error" for diagnostic in verdict.diagnostics)
    counts = {"error": errors, "warning": len(verdict.diagnostics) - errors}
    found = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
    outcome = "ok" if passes(verdict, strict) else "rejected"
    return visible(f"{title}: {outcome}{found and f', with {found}'}")


def _lines(verdict: Verdict, every_budget: bool) -> Iterator[_Line]:
    search = LargestBudgets(verdict, every_budget)
    for core in verdict.schedule:
        starts = activations(core.timing, (entry.response for entry in core.entries))
        for index, largest in enumerate(search.on(core)):
            entry, start = core.entries[index], starts[index]
            yield _Line(core, entry, entry.entity, largest, start)
            for position, child in enumerate(entry.entity.children):
                most = largest and largest_donation(core.timing, index, position, largest)
                # It may come last in its family, and so start only its own budget before the end.
                latest = (entry.response or 0) - child.settings.budget
                yield _Line(core, entry, child, most, start and start.until(latest))


def _tables(verdict: Verdict, every_budget: bool, stages: bool) -> Iterator[str]:
    lines = list(_lines(verdict, every_budget))
    if lines:
        yield from _table(verdict, [_row(line) for line in lines])
    starts = [
        [entity.name, *map(at_most, (*start, start.total))]
        for _, _, entity, _, start in lines
        if entity.enclave and start
    ]
    if stages and starts:
        yield from ("", *aligned([_STAGES, *starts]))
    for _, heading, rows, _ in feature_figures(verdict):
        if keys := [k for k, v in next(iter(rows.values()), {}).items() if not isinstance(v, list)]:
            headings = (
                key.removesuffix("_ns").removesuffix("_bytes").replace("_", " ") for key in keys
            )
            cells = ([name, *(_cell(key, own[key]) for key in keys)] for name, own in rows.items())
            yield from ("", *aligned([[heading, *headings], *cells]))


def _cell(key: str, value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(value) or "-"
    if not isinstance(value, int):
        return str(value or "no bound")
    if key.endswith("_bytes"):
        return SIZE.show(value)
    if not key.endswith("_ns"):
        return str(value)
    return at_least(value) if key in ("period_ns", "deadline_ns") else at_most(value)


def _table(verdict: Verdict, rows: Sequence[Mapping[str, str]]) -> Iterator[str]:
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    yield from aligned([headings, *([row.get(h, "") for h in headings] for row in rows)])
    for core in (core for core in verdict.schedule if core.entries):
        overheads = only_if(core.costs.per_job, " with overheads")
        left = max(0.0, float(core.left_for_linux))
        if polls := poll_loads(core.timing.tasks, core.costs):
            overheads += f" ({sum(cost / period for cost, period in polls):.1%} for devices)"
        load = f"load {float(core.load):.1%}{overheads}"
        yield f"  core {core.core}: {load}, leaving {left:.1%} to Linux"
    if any("largest budget" not in row for row in rows):
        limit = MOST_TASKS_SEARCHED_UNASKED
        yield f"  with over {limit} tasks on a core, ask for --largest-budgets to see those"


def _row(line: _Line) -> dict[str, str]:
    core, entry, entity, largest, _ = line
    given, budget, slack = entry.entity.settings, entity.settings.budget, entry.slack
    row = {
        "enclave": entity.enclave or f"({'Linux' if entity.is_linux else entity.name})",
        "core": str(core.core),
    }
    if core.timing.kernel.policy == "fp":
        row["priority"] = str(entry.task.priority)
    row |= {
        "period": at_least(given.period_ns),
        "budget": at_most(budget),
        "deadline": at_least(given.deadline_ns),
        "utilisation": f"{budget / given.period_ns:.1%}",
        "response": shown_bound(entry.response),
        "slack": "-" if slack is None else f"-{at_most(-slack)}" if slack < 0 else at_least(slack),
    }
    if largest:
        sign = "" if largest.exact else ">="
        unfound = "none" if largest.exact else "unknown"
        row["largest budget"] = sign + at_least(largest.budget) if largest.budget else unfound
    if entity is not entry.entity:
        row["parent"] = entry.entity.name
    return row
