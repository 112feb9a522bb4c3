"""What `check` and `schedule` print."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from ringmaster.diagnostics import counted, visible
from ringmaster.model.units import DURATION
from ringmaster.rules import Verdict
from ringmaster.rules.schedule import CoreSchedule, Scheduled
from ringmaster.timing.sensitivity import BudgetSearch, Largest
from ringmaster.timing.tasks import MAX_STEPS, Effort

# The search runs the analysis many times for each task.
MOST_TASKS_SEARCHED_UNASKED = 32
_STEPS_PER_UNASKED_TRY = 200_000

_time = partial(DURATION.show_rounded, up=False)


def passes(verdict: Verdict, strict: bool = False) -> bool:
    return not verdict.diagnostics if strict else verdict.ok


def as_json(
    verdicts: Mapping[Path, Verdict], strict: bool = False, every_budget: bool = False
) -> str:
    """With several files, an enclave's key is FILE:NAME."""
    report = {
        "ok": all(passes(verdict, strict) for verdict in verdicts.values()),
        "diagnostics": [each.as_json() for v in verdicts.values() for each in v.diagnostics],
        "enclaves": {
            f"{path}:{name}" if len(verdicts) > 1 else name: figures
            for path, verdict in verdicts.items()
            for name, figures in _enclaves(verdict, every_budget).items()
        },
        "cores": [
            {
                "file": str(path),
                "core": core.core,
                "utilisation": float(core.load),
                "left_for_linux": max(0.0, float(core.left_for_linux)),
            }
            for path, verdict in verdicts.items()
            for core in verdict.schedule
        ],
    }
    return json.dumps(report, indent=2)


def as_text(path: Path, verdict: Verdict, strict: bool = False, every_budget: bool = False) -> str:
    errors = sum(diagnostic.severity == "error" for diagnostic in verdict.diagnostics)
    counts = {"error": errors, "warning": len(verdict.diagnostics) - errors}
    found = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
    outcome = "ok" if passes(verdict, strict) else "rejected"
    summary = visible(f"{path}: {outcome}{found and f', with {found}'}")
    report = "\n".join([summary, *_table(verdict, every_budget)])
    return "\n\n".join([*(each.as_text() for each in verdict.diagnostics), report])


def _largest_budgets(core: CoreSchedule, asked: bool) -> Sequence[Largest | None]:
    """None where it isn't searched for."""
    if len(core.entries) > MOST_TASKS_SEARCHED_UNASKED and not asked:
        return [None] * len(core.entries)
    allowance = partial(Effort, MAX_STEPS if asked else _STEPS_PER_UNASKED_TRY)
    search = BudgetSearch(core.timing, allowance)
    return [search.largest(index) for index in range(len(core.entries))]


def _slack(entry: Scheduled) -> int | None:
    return None if entry.response is None else entry.task.deadline - entry.response


def _enclaves(verdict: Verdict, every_budget: bool) -> dict[str, dict[str, object]]:
    figures: dict[str, dict[str, object]] = {
        name: {"response_ns": None} for name in verdict.enclaves
    }
    for core in verdict.schedule:
        for entry, largest in zip(core.entries, _largest_budgets(core, every_budget), strict=True):
            if not entry.member.enclave:
                continue
            given = entry.member.settings
            figures[entry.member.enclave] = {
                "response_ns": entry.response,
                "deadline_ns": given.deadline_ns,
                "core": core.core,
                "priority": entry.task.priority if core.timing.kernel.policy == "fp" else None,
                "period_ns": given.period_ns,
                "budget_ns": given.budget,
                "utilisation": given.budget / given.period_ns,
                "slack_ns": _slack(entry),
            }
            if largest:
                figures[entry.member.enclave] |= {
                    "largest_budget_ns": largest.budget,
                    "largest_budget_is_exact": largest.exact,
                }
    return figures


def _table(verdict: Verdict, every_budget: bool) -> Iterator[str]:
    cores = [core for core in verdict.schedule if core.entries]
    rows = [
        _row(core, entry, largest)
        for core in cores
        for entry, largest in zip(core.entries, _largest_budgets(core, every_budget), strict=True)
    ]
    if not rows:
        return
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    cells = [headings, *([row.get(heading, "") for heading in headings] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for name, *figures in cells:
        line = "  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])])
        yield visible(f"  {line}".rstrip())
    for core in cores:
        overheads = " with overheads" * bool(core.costs.per_job)
        left = max(0.0, float(core.left_for_linux))
        load = f"load {float(core.load):.1%}{overheads}"
        yield f"  core {core.core}: {load}, leaving {left:.1%} to Linux"
    if any("largest budget" not in row for row in rows):
        limit = MOST_TASKS_SEARCHED_UNASKED
        yield f"  with over {limit} tasks on a core, ask for --largest-budgets to see those"


def _row(core: CoreSchedule, entry: Scheduled, largest: Largest | None) -> dict[str, str]:
    given, slack = entry.member.settings, _slack(entry)
    row = {"enclave": entry.member.enclave or "(Linux)", "core": str(core.core)}
    if core.timing.kernel.policy == "fp":
        row["priority"] = str(entry.task.priority)
    row |= {
        "period": _time(given.period_ns),
        "budget": _time(given.budget, up=True),
        "deadline": _time(given.deadline_ns),
        "utilisation": f"{given.budget / given.period_ns:.1%}",
        "response": "no bound" if entry.response is None else _time(entry.response, up=True),
        "slack": "-" if slack is None else "-" * (slack < 0) + _time(abs(slack), up=slack < 0),
    }
    if largest:
        at_least = ">=" * (not largest.exact)
        unfound = "none" if largest.exact else "unknown"
        row["largest budget"] = at_least + _time(largest.budget) if largest.budget else unfound
    return row
