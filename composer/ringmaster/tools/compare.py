"""What `diff` prints: how two systems differ in time, memory and devices."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ringmaster import compiler
from ringmaster.analysis.core import Analysis
from ringmaster.analysis.memory import footprint
from ringmaster.analysis.ownership import all_claims
from ringmaster.base.diagnostics import Diagnostic
from ringmaster.base.errors import Rejected
from ringmaster.base.text import aligned, counted, only_if, visible
from ringmaster.base.units import DURATION, SIZE
from ringmaster.checks.registry import Level
from ringmaster.compiler import Verdict
from ringmaster.model.system import BASE
from ringmaster.model.unknown import known
from ringmaster.tools.verdicts import feature_figures, timing_figures

_KINDS = "system core reserve enclave task channel chain bus region device controller".split()  # noqa: SIM905
_TIMING = ("core", "period_ns", "budget_ns", "deadline_ns", "response_ns", "slack_ns")

Subjects = dict[tuple[str, str], dict[str, object]]
"""The figures of each, by its kind and name. A figure's name ends in its unit."""


class Side(NamedTuple):
    file: Path
    variant: str
    verdict: Verdict | None
    """None if the file has no such variant."""

    def __str__(self) -> str:
        return visible(str(self.file)) + only_if(self.variant != BASE, f" ({self.variant})")

    def as_json(self) -> dict[str, object]:
        ok = self.verdict and self.verdict.ok
        return {"file": str(self.file), "variant": self.variant, "ok": ok}


class Change(NamedTuple):
    kind: str
    name: str
    figure: str
    old: object
    new: object


class Comparison(NamedTuple):
    old: Side
    new: Side

    @property
    def ok(self) -> bool:
        return all(side.verdict.ok for side in self if side.verdict)

    def changes(self) -> Iterator[Change]:
        if not self.old.verdict or not self.new.verdict:
            yield Change("variant", self.new.variant, "present", *(bool(s.verdict) for s in self))
            return
        old, new = _figures(self.old.verdict), _figures(self.new.verdict)
        for subject in sorted(old | new, key=lambda each: [*_KINDS, each[0]].index(each[0])):
            before, after = old.get(subject, {}), new.get(subject, {})
            for figure in before | after:
                absent = False if figure == "present" else None
                if before.get(figure) != after.get(figure):
                    yield Change(
                        *subject, figure, *(f.get(figure, absent) for f in (before, after))
                    )

    def as_json(self) -> dict[str, object]:
        changes = [each._asdict() for each in self.changes()]
        return {"old": self.old.as_json(), "new": self.new.as_json(), "changes": changes}


def compare(files: Sequence[Path], variants: Sequence[str]) -> list[Comparison]:
    """Two files, two variants, or both. Two files alone are compared variant by variant."""
    old_file, new_file = files[0], files[-1]
    if variants:
        old_name = BASE if len(files) == len(variants) == 1 else variants[0]
        sides = (old_file, old_name), (new_file, variants[-1])
        return [Comparison(*(Side(file, v, _judged(file, v)[v]) for file, v in sides))]
    old, new = _judged(old_file), _judged(new_file)
    return [
        Comparison(Side(old_file, name, old.get(name)), Side(new_file, name, new.get(name)))
        for name in {**old, **new}
    ]


def _judged(file: Path, variant: str | None = None) -> Mapping[str, Verdict]:
    """A system that misses deadlines can be compared. One with unknown values can't."""
    verdict = compiler.check(file, variant, Level.RESOURCES)
    if not all(each.is_known for each in verdict.products.values()):
        raise Rejected(verdict.diagnostics)
    return verdict.products


def _figures(verdict: Verdict) -> Subjects:
    found = _memory_and_devices(verdict.analysis)
    for core in verdict.schedule:
        left = round(max(0.0, float(core.left_for_linux)), 3)
        found["core", str(core.core)] = {"left_for_linux": left}
        reserves = count()
        for entry in core.entries:
            for entity in (entry.entity, *entry.entity.children):
                name = f"{core.core}.{next(reserves)}" if entity.is_linux else entity.name
                timing = timing_figures(core, entry, entity)
                found[entity.kind, name] |= {"present": True} | {k: timing[k] for k in _TIMING}
    for _, _, rows, kind in feature_figures(verdict):
        for name, own in rows.items():
            if kind:
                single = {key: value for key, value in own.items() if not isinstance(value, list)}
                single |= {k: ", ".join(v) or None for k, v in own.items() if isinstance(v, tuple)}
                found[kind, name] |= {"present": True, **single}
    return found


def _memory_and_devices(analysis: Analysis) -> Subjects:
    system, board = analysis.system, analysis.board
    found: Subjects = defaultdict(dict)
    whole = found["system", ""]
    whole |= {"board": board.name, "scheduler": system.scheduler, "signed": system.signed}
    if needed := known(lambda: footprint(analysis)):
        whole["free_secure_memory_bytes"] = board.memory.secure.size - needed.total
    whole["shared_memory_bytes"] = sum(each.shared_memory or 0 for each in system.enclaves.values())
    for name, enclave in system.enclaves.items():
        found["enclave", name] = {
            "present": True,
            "parent": enclave.parent,
            "interrupts": ", ".join(sorted(set(enclave.interrupts))) or None,
            "memory_bytes": enclave.memory,
            "shared_memory_bytes": enclave.shared_memory,
        }
    claims = all_claims(analysis)
    for device in (claim.device for claim in claims):
        owners = (claim.owner.name for claim in claims if claim.device == device)
        found["device", device] = {"owner": ", ".join(owners)}
        if (own := board.devices.get(device)) and not own.has_kernel_driver:
            listed = (f"{each.offset:#x}:{each.write:#x}" for each in own.registers)
            found["device", device]["registers"] = ", ".join(listed) or "all"
    for device in (name for each in system.enclaves.values() for name in each.accept_risk):
        found["device", device]["risk"] = "accepted"
    for risk, names in ("disabled", system.linux.disable), ("accepted", system.linux.accept_risk):
        for name in names:
            found["controller", name] = {"risk": risk}
    return found


def as_json(comparisons: Sequence[Comparison], diagnostics: Sequence[Diagnostic] = ()) -> str:
    """`diagnostics` are why there is nothing to compare."""
    report = {
        "ok": not diagnostics and all(each.ok for each in comparisons),
        "diagnostics": [each.as_json() for each in diagnostics],
        "comparisons": [each.as_json() for each in comparisons],
    }
    return json.dumps(report, indent=2)


def as_text(comparisons: Sequence[Comparison]) -> str:
    return "\n\n".join("\n".join(_lines(each)) for each in comparisons)


def _lines(comparison: Comparison) -> Iterator[str]:
    yield f"{comparison.old} -> {comparison.new}"
    if changes := list(comparison.changes()):
        yield from aligned([*_rows(changes)], text_columns=2)
    else:
        yield "  no difference in time, memory or devices"
    for side in comparison:
        if side.verdict and not side.verdict.ok:
            errors = [each.rule for each in side.verdict.diagnostics if each.severity == "error"]
            names = ", ".join(dict.fromkeys(errors))
            yield f"  `check` rejects {side}, with {counted(len(errors), 'error')}: {names}"


def _rows(changes: list[Change]) -> Iterator[list[str]]:
    one_sided = {(each.kind, each.name): each.new for each in changes if each.figure == "present"}
    previous = None
    for kind, name, figure, old, new in changes:
        subject = kind, name
        heading, previous = only_if(subject != previous, f"{kind} {name}".strip()), subject
        words = figure.removesuffix("_ns").removesuffix("_bytes").replace("_", " ")
        if figure == "present":
            yield [heading, "added" if new else "removed", "", "", "", ""]
        elif subject not in one_sided:
            values = _shown(figure, old), "->", _shown(figure, new), _difference(figure, old, new)
            yield [heading, words.replace("linux", "Linux"), *values]
        elif one_sided[subject]:
            yield [heading, words, "", "", _shown(figure, new), ""]


def _difference(figure: str, old: object, new: object) -> str:
    is_amount = figure not in ("core", "signed")
    if is_amount and isinstance(old, int | float) and isinstance(new, int | float):
        return only_if(new > old, "+") + _shown(figure, new - old)
    return ""


def _shown(figure: str, value: object) -> str:
    if isinstance(value, float):
        return f"{value:.1%}"
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, int) or not figure.endswith(("_ns", "_bytes")):
        return "none" if value is None else str(value)
    if figure.endswith("_bytes"):
        return only_if(value < 0, "-") + SIZE.show(abs(value))
    # Never to the system's advantage, as in `check`.
    up = value < 0 or figure in ("budget_ns", "response_ns", "latency_ns", "blocking_ns")
    return only_if(value < 0, "-") + DURATION.show_rounded(abs(value), up=up)
