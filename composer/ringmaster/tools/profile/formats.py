"""A profile as a table, for the terminal and for the report."""

from collections.abc import Callable, Iterator

from ringmaster.base.text import aligned, visible
from ringmaster.base.units import SIZE, at_most
from ringmaster.features.feature import Row, Table
from ringmaster.tools.drill.formats import where
from ringmaster.tools.profile.record import Profile, Use

_HEADINGS = ("enclave", "of", "measured", "granted", "proposed")


def _rows(name: str, use: Use, is_task: bool) -> Iterator[Row]:
    granted, proposed = use.granted, use.proposed
    figures: dict[str, tuple[int | None, int | None, int | None]] = {
        "budget": (use.longest_run_ns, granted.budget_ns, proposed.budget_ns),
        "stack": (use.stack_bytes, granted.stack_bytes, proposed.stack_bytes),
    }
    if not is_task:
        figures = {"start-up": (use.start_up_ns, None, None), **figures}
        figures["heap"] = use.heap_bytes, None, None
        figures["memory"] = use.memory_bytes, granted.memory_bytes, proposed.memory_bytes
    if granted.shared_memory_bytes:
        shared = granted.shared_memory_bytes, proposed.shared_memory_bytes
        figures["shared_memory"] = use.shared_bytes, *shared
    for key, values in figures.items():
        show: Callable[[int], str] = at_most if key in ("budget", "start-up") else SIZE.show
        is_over = bool(values[1] and (values[0] or 0) > values[1])
        yield Row(
            name, (key,), tuple("" if each is None else show(each) for each in values), is_over
        )
        name = ""


def as_table(profile: Profile) -> Table:
    rows: list[Row] = []
    for name, use in profile.enclaves.items():
        rows += _rows(name, use, False)
        for task in (each for each in profile.tasks if each.partition("/")[0] == name):
            rows += _rows(task, profile.tasks[task], True)
    lead = f"The most that one run has seen ({where(profile.emulated)}). "
    lead += f"The proposals add {profile.margin_percent}%. "
    lead += " ".join(f"{note[:1].upper()}{note[1:]}." for note in profile.notes)
    return Table("profile-figures", lead, tuple(map(str.capitalize, _HEADINGS)), rows)


def as_text(profile: Profile) -> str:
    cells = [
        (row.name, *row.words, *(each or "-" for each in row.figures), "over" * row.is_late)
        for row in as_table(profile).rows
    ]
    title = f"{profile.system.name} ({where(profile.emulated)}): "
    title += f"proposals add {profile.margin_percent}%"
    lines = [title, *aligned([(*_HEADINGS, ""), *cells], 2), *(f"note: {n}" for n in profile.notes)]
    return "\n".join(map(visible, lines))
