"""Devices that a server in the secure OS drives from templates, for several clients."""

from collections.abc import Iterator
from functools import partial

from ringmaster.analysis.core import Analysis
from ringmaster.analysis.entities import kernel_of
from ringmaster.analysis.terms import (
    LINUX_NODE,
    Allocation,
    Claimant,
    Demand,
    Entity,
    FlowLink,
    FlowNode,
    Handle,
)
from ringmaster.base.limits import c_constant
from ringmaster.base.text import only_if
from ringmaster.base.units import at_least, at_most
from ringmaster.features.buses import checks, template_checks
from ringmaster.features.buses.analysis import (
    buses,
    grant_place,
    grants_in_order,
    largest_data,
    transfer_bounds,
    transfer_cost,
)
from ringmaster.features.buses.tables import BusTables, bus_tables
from ringmaster.features.feature import Feature, Figures, Link, Row, Table, joined, shown_bound
from ringmaster.model.buses import Bus, Grant, Template
from ringmaster.syntax.node import Place

_PER_BUS = c_constant("templates/secure-os/allowances.h", "BUS_ALLOWANCE")
_PER_STEP = c_constant("templates/secure-os/allowances.h", "BUS_STEP_ALLOWANCE")
_PER_TEMPLATE = c_constant("templates/secure-os/allowances.h", "BUS_TEMPLATE_ALLOWANCE")


class Buses(Feature):
    name, title, kernel_source = "buses", "Shared buses", "bus"
    checks = (template_checks, checks)
    uses_names = True

    def servers(self, analysis: Analysis) -> Iterator[Entity]:
        for bus in buses(analysis):
            yield Entity("bus", bus.path, bus.settings, f"the server of `{bus.name}`")

    def demand(self, analysis: Analysis, entity: Entity) -> Demand | None:
        if not isinstance(entity.settings, Bus):
            return None
        limit = max((each.limit for each in entity.settings.templates.values()), default=0)
        section = transfer_cost(kernel_of(analysis), limit)
        return Demand(section, "templates", "its longest transfer", is_server=True)

    def secure_memory(self, analysis: Analysis) -> Iterator[Allocation]:
        for _, bus, _, path in buses(analysis):
            steps = len(bus.setup)
            steps += sum(len(each.steps) + len(each.cleanup) for each in bus.templates.values())
            size = _PER_BUS + len(bus.templates) * _PER_TEMPLATE + steps * _PER_STEP
            yield Allocation(path, size, 2)  # its registers may run into the next of each span

    def claimants(self, analysis: Analysis) -> Iterator[Claimant]:
        def claims(bus: Bus) -> list[tuple[str, Place]]:
            return [(bus.device, ("device",))]

        for name, bus, _, path in buses(analysis):
            yield Claimant(path, f"the server of {name}", bus, partial(claims, bus))

    def flow_links(self, analysis: Analysis) -> Iterator[FlowLink]:
        for _, bus, _, path in buses(analysis):
            device = FlowNode("device", bus.device)
            for who, allowed in grants_in_order(bus):
                client = FlowNode("enclave", who) if who else LINUX_NODE
                for template in (each for each in allowed if each in bus.templates):
                    yield client, device, (place := (*path, *grant_place(who, template)))
                    steps = bus.templates[template].steps
                    if any(step.read is not None or step.wait is not None for step in steps):
                        yield device, client, place

    def handles(self, analysis: Analysis) -> Iterator[Handle]:
        for owner, grants in bus_tables(analysis).grants.items():
            yield from (Handle(owner, each.name, "TRANSFER", at) for at, each in enumerate(grants))

    def is_declared(self, analysis: Analysis) -> bool:
        return bool(analysis.system.buses)

    def tables(self, analysis: Analysis) -> BusTables:
        return bus_tables(analysis)

    def bounds_hold(self, analysis: Analysis) -> bool | None:
        is_late = any(each.is_late for each in transfer_bounds(analysis))
        return not is_late if analysis.system.buses else None

    def figures(self, analysis: Analysis) -> Iterator[Figures]:
        rows: dict[str, dict[str, object]] = {
            f"{each.bus}/{each.client}": {"deadline_ns": each.deadline, "latency_ns": each.latency}
            for each in transfer_bounds(analysis)
        }
        yield Figures("transfers", "bus/client", rows)

    def links(self, analysis: Analysis) -> Iterator[Link]:
        for name, bus in analysis.system.buses.items():
            clients, has_linux = tuple(bus.clients), bool(bus.linux.allow)
            yield Link("bus", name, "bus", (), clients, (bus.device,), has_linux)

    def report(self, analysis: Analysis) -> Iterator[Table]:
        transfers = {(each.bus, each.client): each for each in transfer_bounds(analysis)}
        for name, bus in analysis.system.buses.items():
            rows = []
            for client, grants in grants_in_order(bus):
                names = (key for key in grants if key in bus.templates)
                allowed = [_allowed(key, grants[key], bus.templates[key]) for key in names]
                row = Row(client or "Linux", ("; ".join(allowed),), ("", ""))
                if bound := transfers.get((name, client or "")):
                    figures = shown_bound(bound.latency), at_least(bound.deadline)
                    row = row._replace(figures=figures, is_late=bound.is_late)
                if allowed:
                    rows.append(row)
            lead = (
                f"The secure OS drives `{bus.device}` as `{name}`, for these clients in this order."
            )
            yield Table(f"bus-{name}", lead, ("Client", "May ask for", "Latency", "Deadline"), rows)


def _allowed(name: str, grant: Grant, template: Template) -> str:
    most = largest_data(grant, template)
    data = only_if(template.largest("data"), f", data {grant.min} to {most}")
    return f"`{name}`: select {joined(grant.selects)}{data}, within {at_most(template.limit)}"
