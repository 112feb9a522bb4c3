"""What `check` prints."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

from ringmaster.model.units import DURATION
from ringmaster.rules import Verdict


def as_json(verdicts: Mapping[Path, Verdict]) -> str:
    """With several files, an enclave's key is FILE:NAME."""
    report = {
        "ok": all(verdict.ok for verdict in verdicts.values()),
        "diagnostics": [each.as_json() for v in verdicts.values() for each in v.diagnostics],
        "enclaves": {
            f"{path}:{name}" if len(verdicts) > 1 else name: figures
            for path, verdict in verdicts.items()
            for name, figures in _enclaves(verdict).items()
        },
    }
    return json.dumps(report, indent=2)


def as_text(path: Path, verdict: Verdict) -> str:
    errors = sum(diagnostic.severity == "error" for diagnostic in verdict.diagnostics)
    if errors:
        summary = f"{path}: rejected, with {errors} error{'s' * (errors > 1)}"
    else:
        summary = "\n".join([f"{path}: ok", *_table(verdict)])
    return "\n\n".join([*(each.as_text() for each in verdict.diagnostics), summary])


def _enclaves(verdict: Verdict) -> dict[str, dict[str, int | None]]:
    names = verdict.project.system.enclaves if verdict.project else {}
    figures: dict[str, dict[str, int | None]] = {name: {"response_ns": None} for name in names}
    for core in verdict.schedule:
        for entry in core.entries:
            if entry.member.enclave:
                figures[entry.member.enclave] = {
                    "response_ns": entry.response,
                    "deadline_ns": entry.member.settings.deadline_ns,
                    "core": core.core,
                }
    return figures


def _table(verdict: Verdict) -> Iterator[str]:
    rows = [["enclave", "core", "period", "budget", "deadline", "worst response"]]
    for core in verdict.schedule:
        for entry in core.entries:
            given = entry.member.settings
            times = (given.period_ns, given.budget, given.deadline_ns, entry.response or 0)
            name = entry.member.enclave or "(Linux)"
            rows.append([name, str(core.core), *map(DURATION.show, times)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows if len(rows) > 1 else []:
        yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()
