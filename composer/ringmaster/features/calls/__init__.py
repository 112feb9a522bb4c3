"""Calls from Linux's programs, through the kernel's TEE interface.

A call releases the enclave as a device's interrupt would: at least a period after its last job. So
the schedule has no term for it but the enclave's own, however often Linux calls.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from ringmaster.analysis.core import Analysis, enclaves
from ringmaster.analysis.proxies import service_users, user_id
from ringmaster.analysis.schedule import schedule_of
from ringmaster.analysis.terms import Allocation, Handle
from ringmaster.base.limits import NAME_BYTES
from ringmaster.base.units import SIZE
from ringmaster.features.calls import checks
from ringmaster.features.calls.checks import mailbox_size
from ringmaster.features.feature import Feature, Figures, Row, Table, joined, shown_bound


@dataclass(frozen=True)
class CallTables:
    enclaves: tuple[str, ...]


class CallsFromLinux(Feature):
    name = kernel_source = "calls"
    title = "Calls from Linux"
    checks = (checks,)
    uses_names = True

    def is_declared(self, analysis: Analysis) -> bool:
        return bool(self.tables(analysis).enclaves)

    def tables(self, analysis: Analysis) -> CallTables:
        declared = analysis.system.enclaves
        return CallTables(tuple(name for name, each in declared.items() if each.calls))

    def secure_memory(self, analysis: Analysis) -> Iterator[Allocation]:
        for each in self.handles(analysis):
            yield Allocation(("enclaves", each.owner or "", "calls"), NAME_BYTES)

    def handles(self, analysis: Analysis) -> Iterator[Handle]:
        for name, given in analysis.system.enclaves.items():
            for number, caller in enumerate(
                dict.fromkeys(given.calls.callers if given.calls else ())
            ):
                yield Handle(name, caller, "CALLER", number)

    def proxy_options(self, analysis: Analysis, enclave: str) -> Iterator[str]:
        if calls := analysis.system.enclaves[enclave].calls:
            yield from ("--uuid", calls.uuid, "--call-size", str(calls.size))
            for caller in dict.fromkeys(calls.callers):
                yield from ("--caller", str(user_id(service_users(analysis)[caller])))
            yield from ("--caller", "any") * calls.public

    def figures(self, analysis: Analysis) -> Iterator[Figures]:
        rows: dict[str, dict[str, object]] = {
            name: {"mailbox_bytes": mailbox_size(calls), "reply_ns": _reply_bound(analysis, name)}
            for name, given in analysis.system.enclaves.items()
            if (calls := given.calls)
        }
        yield Figures("calls", "called", rows, "called enclave")

    def report(self, analysis: Analysis) -> Iterator[Table]:
        rows = [
            Row(
                name,
                (calls.uuid, joined((*calls.callers, *["any process"] * calls.public))),
                (SIZE.show(calls.size), shown_bound(_reply_bound(analysis, name))),
            )
            for name, given, *_ in enclaves(analysis)
            if (calls := given.calls)
        ]
        lead = (
            "From Linux's signal to the end of the job that can reply, whatever Linux does. "
            "Who may call holds only while Linux's kernel does."
        )
        yield Table("calls", lead, ("Called", "UUID", "By", "Buffers", "Bound"), rows)


def _reply_bound(analysis: Analysis, enclave: str) -> int | None:
    """A call may just miss a job. The next is released a period after that one."""
    own = analysis.system.enclaves[enclave].parent or enclave
    for entry in (entry for core in schedule_of(analysis) for entry in core.entries):
        if entry.entity.enclave == own and entry.response is not None:
            return entry.entity.settings.period_ns + entry.response
    return None
