"""Reads what `drill --format json` has printed."""

import json
from pathlib import Path
from typing import Annotated

from pydantic import Field, ValidationError

from ringmaster.base.errors import UsageError
from ringmaster.base.text import shortened, visible
from ringmaster.tools.records import Record, Stamp

REMAKE = "write it with `ringmaster drill --format json > FILE`"

Count = Annotated[int, Field(ge=0, lt=1 << 64)]


class Figures(Record):
    jobs: Count
    misses: Count
    overruns: Count = 0
    faults: Count = 0
    worst_response_ns: Count
    bound_ns: Annotated[Count, Field(gt=0)] | None

    @property
    def share(self) -> float | None:
        return self.worst_response_ns / self.bound_ns if self.bound_ns and self.jobs else None

    @property
    def ok(self) -> bool:
        is_over = self.bound_ns is not None and self.worst_response_ns > self.bound_ns
        return not (is_over or self.misses or self.faults)


class Scenario(Record):
    name: str
    ok: bool = True
    was_measured: bool = True
    failures: list[str] = Field(default_factory=list)
    attacks: Count = 0
    granted: Count = 0
    enclaves: dict[str, Figures]

    @property
    def has_passed(self) -> bool:
        """The figures count for more than what the file says of them."""
        is_clean = self.ok and self.was_measured and not self.failures and not self.granted
        return is_clean and all(figures.ok for figures in self.enclaves.values())


class DrillFile(Record):
    ok: bool
    scenarios: list[Scenario]
    emulated: bool = True
    notes: list[str] = Field(default_factory=list)
    system: Stamp | None = None


def read_drill(path: Path) -> DrillFile:
    def refusal(problem: str, hint: str = REMAKE) -> UsageError:
        return UsageError(visible(shortened(f"{path} {problem}")), hint)

    try:
        data = json.loads(path.read_bytes())
    except json.JSONDecodeError as error:
        raise refusal(_syntax_fault(error)) from None
    except (ValueError, RecursionError):
        raise refusal("is not JSON") from None
    if not isinstance(data, dict) or "scenarios" not in data:
        raise refusal("is not a drill's JSON: it has no `scenarios`")
    try:
        drill = DrillFile.model_validate(data)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        wrong = "is missing" if fault["type"] == "missing" else "has a value that no drill gives"
        raise refusal(f"is not a drill's JSON: `{place}` {wrong}") from None
    if not drill.scenarios:
        hint = "a drill measures nothing if `check` rejects the system; fix that, and drill again"
        raise refusal("has no scenario", hint)
    return drill


def _syntax_fault(error: json.JSONDecodeError) -> str:
    text = error.doc.strip()
    if not text:
        return "is empty"
    if text.startswith("{") and text.count("{") > text.count("}"):
        return f"is cut short, at line {error.lineno}"
    return f"is not JSON, from line {error.lineno}, column {error.colno}"
