"""What `map` prints."""

import json
from collections.abc import Iterator
from dataclasses import asdict

from ringmaster.base.text import counted, only_if, visible
from ringmaster.base.units import SIZE
from ringmaster.tools.report.memory_map import MemoryMap, Part, Region
from ringmaster.tools.report.subject import Subject


def address(value: int) -> str:
    return f"{value:#010x}"


def secure_summary(memory: MemoryMap) -> str:
    size, needed, free = SIZE.show(memory.secure_size), memory.secure_needed, memory.secure_free
    if free is None:
        return f"{size}, of which the use is unknown until the errors are mended"
    rest = f"{SIZE.show(free)} free" if free >= 0 else f"{SIZE.show(-free)} too much"
    return f"{SIZE.show(needed)} needed of {size}, {rest}"


def shared_summary(memory: MemoryMap) -> str:
    size, quotas = SIZE.show(memory.normal_size), counted(len(memory.shared_parts), "enclave")
    if not memory.shared:
        return f"{size}, none of it shared"
    return f"{size}, up to {SIZE.show(memory.shared)} of it shared with {quotas}"


def as_text(subject: Subject, memory: MemoryMap) -> str:
    rows = [("first", "last", "size", "world", "holds", "owner")]
    rows += (row for region in memory.regions for row in _rows(region))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    layout = "".join(f"  {{:{side}{width}}}" for side, width in zip(">>><<<", widths, strict=True))
    outcome = "ok" if subject.verdict.ok else "rejected"
    lines = [
        f"{subject.title} on {subject.analysis.board_name}: {outcome}",
        *(layout.format(*row) for row in rows),
        f"  secure RAM: {secure_summary(memory)}",
        f"  Linux's RAM: {shared_summary(memory)}",
    ]
    return "\n".join(visible(line.rstrip()) for line in lines)


def _rows(region: Region) -> Iterator[tuple[str, str, str, str, str, str]]:
    name = f"({region.name})" if region.kind in ("gap", "free") else region.name
    name += only_if(region.overlaps, f", OVERLAPS {region.overlaps}")
    span = address(region.base), address(region.end - 1), SIZE.show(region.size)
    yield *span, region.world or "", name, ", ".join(region.owners)
    for part in region.parts:
        first = "" if part.base is None else address(part.base)
        last = address(part.base + part.size - 1) if part.base is not None and part.size else ""
        yield first, last, SIZE.show(part.size) if part.size else "", "", f"  {_label(part)}", ""


def _label(part: Part) -> str:
    prefixes = {"enclave": "enclave ", "child": "  of that, child ", "shared": "shared with "}
    prefixes["region"] = "region "
    return prefixes.get(part.kind, "") + part.name


def as_json(subject: Subject, memory: MemoryMap | None) -> str:
    report = {
        "ok": subject.verdict.ok,
        "diagnostics": [each.as_json() for each in subject.verdict.diagnostics],
        "secure_size": memory and memory.secure_size,
        "secure_free": memory and memory.secure_free,
        "regions": [asdict(region) for region in memory.regions] if memory else [],
    }
    return json.dumps(report, indent=2)
