"""The two worlds as rows: devices, an enclave, its rings, its proxy, and what that reaches.

No link crosses another, however large the system is.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ringmaster.analysis.schedule import enclave_cores
from ringmaster.base.text import only_if
from ringmaster.base.units import at_least, at_most
from ringmaster.features import FEATURES
from ringmaster.features.feature import Link
from ringmaster.model.linux_side import CONSOLE
from ringmaster.model.system import Enclave, NetworkServer
from ringmaster.model.unknown import as_far_as_known, known
from ringmaster.tools.report.permissions import Permissions, Sandbox
from ringmaster.tools.report.subject import Subject

MOST_DRAWN_APART = 12
"""In a larger system, enclaves of one core that have the same links share a row."""


@dataclass(frozen=True)
class Row:
    names: tuple[str, ...]
    caption: str = ""
    devices: tuple[tuple[str, bool], ...] = ()
    """Each with whether it wakes the enclave."""
    quota: int | None = None
    user: str | None = None
    """None if each has an account of its own, or if that is unknown."""
    reach: tuple[tuple[str, str], ...] = ()
    """Verbs, each with its path or port."""
    children: tuple["Row", ...] = ()
    is_server: bool = False


def rows_by_core(subject: Subject, sandboxes: Mapping[str, Sandbox]) -> dict[int | None, list[Row]]:
    """Enclaves that have no core come last."""
    rows = {name: _row(name, each, sandboxes.get(name)) for name, each in subject.enclaves.items()}
    for child, parent in subject.parents.items():
        rows[parent] = replace(rows[parent], children=(*rows[parent].children, rows.pop(child)))
    cores = known(lambda: enclave_cores(subject.analysis)) or {}
    by_core: dict[int | None, list[Row]] = {core: [] for core in sorted({*cores.values()})}
    for name, row in rows.items():
        by_core.setdefault(cores.get(name), []).append(row)
    if len(subject.enclaves) <= MOST_DRAWN_APART:
        return by_core
    return {core: _joined(rows, sandboxes) for core, rows in by_core.items()}


def links(subject: Subject) -> list[Link]:
    """The channels, buses and regions. Each has a row of its own, which repeats its users."""
    return list(as_far_as_known(*(each.links(subject.analysis) for each in FEATURES)))


def _row(name: str, enclave: Enclave, sandbox: Sandbox | None) -> Row:
    devices, wakers = known(lambda: enclave.devices) or (), known(lambda: enclave.interrupts) or ()
    return Row(
        names=(name,),
        caption=known(lambda: _caption(enclave)) or "",
        devices=tuple((each, each in wakers) for each in dict.fromkeys(devices)),
        quota=known(lambda: enclave.shared_memory),
        user=sandbox.user if sandbox else None,
        reach=_reach(sandbox.permissions) if sandbox else (),
        is_server=isinstance(enclave, NetworkServer),
    )


def _caption(enclave: Enclave) -> str:
    budget = at_most(enclave.budget)
    if enclave.parent:
        return f"{budget} of its parent's budget"
    started = only_if(enclave.start == "proxy", ", started by its proxy")
    return f"{budget} every {at_least(enclave.period_ns)}{started}"


def _reach(may: Permissions) -> tuple[tuple[str, str], ...]:
    streams = {path: name for name, path in may.streams if path not in ("/dev/null", CONSOLE)}
    reach = [
        *(("connects to", port) for port in may.connect),
        *(("listens on", port) for port in may.listen),
        *(("writes", path) for path in may.write),
        *(("reads", path) for path in may.read),
        *(("reads" if name == "stdin" else "prints to", p) for p, name in streams.items()),
    ]
    if any(path == CONSOLE for _, path in may.streams):
        reach.append(("prints to", CONSOLE))
    return tuple(dict.fromkeys(reach))


def _joined(rows: list[Row], sandboxes: Mapping[str, Sandbox]) -> list[Row]:
    groups: dict[Row, list[Row]] = {}
    for row in rows:
        sandbox = sandboxes.get(row.names[0])
        user = sandbox.permissions.user if sandbox else None
        links = replace(row, names=(), caption="", user=user)
        groups.setdefault(row if row.devices or row.children else links, []).append(row)
    return [
        replace(links, names=tuple(row.names[0] for row in group)) if group[1:] else group[0]
        for links, group in sorted(groups.items(), key=lambda each: len(each[1]) > 1)
    ]
