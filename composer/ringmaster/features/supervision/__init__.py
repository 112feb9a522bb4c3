"""Watchdogs, safe states, limits on restarts, and enclaves' rights over each other."""

from collections.abc import Iterator

from ringmaster.analysis.core import Analysis, Entry, enclaves
from ringmaster.analysis.terms import Allocation, Demand, Entity, FlowLink, FlowNode, Handle
from ringmaster.base.limits import NAME_BYTES, c_constant
from ringmaster.base.text import listed, only_if
from ringmaster.base.units import at_most
from ringmaster.features.feature import Feature, Figures, Row, Table, joined, shown_bound
from ringmaster.features.supervision import checks, hardware_checks, safe_state_checks
from ringmaster.features.supervision.analysis import (
    all_watched,
    calls_for,
    is_supervised,
    start_timeout,
    supervised_peers,
    time_to_stop,
)
from ringmaster.features.supervision.tables import SupervisionTables, supervision_tables
from ringmaster.model.system import Enclave
from ringmaster.model.unknown import each_known, known

_PER_ENCLAVE = c_constant("templates/secure-os/allowances.h", "SUPERVISION_ALLOWANCE")
_PER_CALL = c_constant("templates/secure-os/allowances.h", "SAFE_WRITE_ALLOWANCE")


class Supervision(Feature):
    name = kernel_source = "supervision"
    title = "Supervision"
    checks = (checks, safe_state_checks, hardware_checks)
    uses_names = True

    def demand(self, analysis: Analysis, entity: Entity) -> Demand | None:
        """Nothing preempts the writes of a safe state, and an enclave can stop in every period."""
        given = entity.settings
        if not isinstance(given, Enclave) or not analysis.with_overheads:
            return None
        demand = Demand(
            can_be_woken=entity.name in (known(lambda: supervised_peers(analysis)) or ())
        )
        if not given.safe_state:
            return demand
        cost = sum(map(calls_for, given.safe_state.values())) * analysis.board.overheads.kernel_call
        period = analysis.system.enclaves.get(given.parent or entity.name, given).period_ns
        return demand._replace(polls=((cost, period),)) if period else demand

    def secure_memory(self, analysis: Analysis) -> Iterator[Allocation]:
        def allocation(enclave: Entry[Enclave]) -> Iterator[Allocation]:
            if is_supervised(analysis, enclave):
                given = enclave.settings
                calls = sum(map(calls_for, given.safe_state.values()))
                names = len(given.observes) + len(given.supervises)
                yield Allocation(
                    enclave.path, _PER_ENCLAVE + calls * _PER_CALL + names * NAME_BYTES
                )

        yield from each_known(enclaves(analysis), allocation)
        if analysis.system.watchdog:
            yield Allocation(("watchdog",), 0, page_tables=2)

    def handles(self, analysis: Analysis) -> Iterator[Handle]:
        indices = {name: index for index, name in enumerate(analysis.system.enclaves)}
        for name, given in analysis.system.enclaves.items():
            for peer in (*given.observes, *given.supervises):
                yield Handle(name, peer, "PEER", indices[peer])

    def flow_links(self, analysis: Analysis) -> Iterator[FlowLink]:
        found = analysis.system.enclaves
        for name, given, _, path in enclaves(analysis):
            own = FlowNode("enclave", name)
            for key in ("observes", "supervises"):
                for at, peer in (
                    each for each in enumerate(getattr(given, key)) if each[1] in found
                ):
                    yield FlowNode("enclave", peer), own, (*path, key, at)
                    if key == "supervises":
                        yield own, FlowNode("enclave", peer), (*path, key, at)

    def is_declared(self, analysis: Analysis) -> bool:
        return any(is_supervised(analysis, each) for each in enclaves(analysis))

    def tables(self, analysis: Analysis) -> SupervisionTables:
        return supervision_tables(analysis)

    def figures(self, analysis: Analysis) -> Iterator[Figures]:
        rows: dict[str, dict[str, object]] = {}
        for each in all_watched(analysis):
            at_start = start_timeout(each.enclave, analysis.system.enclaves[each.enclave])
            rows[each.name] = {
                "timeout_ns": each.timeout,
                "hang_to_safe_state_ns": time_to_stop(analysis, each.enclave, each.timeout),
                "in_start_up_ns": time_to_stop(analysis, each.enclave, at_start),
            }
        yield Figures("watchdogs", "watchdog", rows, "watchdog")

    def report(self, analysis: Analysis) -> Iterator[Table]:
        rows = []
        for each in all_watched(analysis):
            given = analysis.system.enclaves[each.enclave]
            timeouts = each.timeout, start_timeout(each.enclave, given)
            bounds = (shown_bound(time_to_stop(analysis, each.enclave, t)) for t in timeouts)
            rows.append(
                Row(each.name, (joined(given.safe_state),), (at_most(each.timeout), *bounds))
            )
        lead = "The longest from a hang until the enclave is stopped, and its devices are safe."
        headings = "Watched", "Devices made safe", "Watchdog", "Bound", "In start-up"
        yield Table("watchdogs", lead, headings, rows)

        hardware = analysis.system.watchdog
        own = (each for each in enclaves(analysis) if is_supervised(analysis, each))
        rows = [
            Row(name, (given.on_fault, given.on_exit, _limits(given), *_rights(given)))
            for name, given, *_ in own
        ]
        lead = "An enclave that may restart another, or stop the machine, is trusted to do so."
        if hardware:
            lead += f" The machine is reset {at_most(hardware.timeout)} after "
            lead += f"{listed(hardware.requires or ['none'], 'or')} has ceased to be healthy."
        columns = "Enclave", "On a fault", "On exit", "Limit", "Observes", "Restarts", "May"
        yield Table("policies", lead, columns, rows)


def _limits(enclave: Enclave) -> str:
    policy = enclave.restart
    return only_if(policy.limit is not None, f"{policy.limit}, then {policy.then}")


def _rights(enclave: Enclave) -> Iterator[str]:
    return map(joined, (enclave.observes, enclave.supervises, enclave.may))
