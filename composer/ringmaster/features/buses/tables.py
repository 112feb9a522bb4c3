"""The kernel's tables of buses. Times are in ticks."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ringmaster.analysis.aliases import aliased, register_aliases
from ringmaster.analysis.core import Analysis, derived
from ringmaster.analysis.entities import kernel_of
from ringmaster.features.buses.analysis import (
    grants_in_order,
    largest_data,
    transfer_bounds,
    transfer_cost,
)
from ringmaster.model.buses import Step, Write
from ringmaster.model.devices import KERNEL_REACH, Device
from ringmaster.timing.core import Kernel


class StepPlan(NamedTuple):
    kind: str
    offset: int
    value: int
    mask: int = 0
    bit: int = 0
    keep: int = 0


@dataclass(frozen=True)
class TemplatePlan:
    steps: tuple[StepPlan, ...]
    cleanup: tuple[StepPlan, ...]
    limit: int
    cost: int
    awaits_interrupt: bool


@dataclass(frozen=True)
class BusPlan:
    base: int
    size: int
    interrupt: int
    is_edge_triggered: bool
    setup: tuple[StepPlan, ...]
    templates: tuple[TemplatePlan, ...]
    requests: Sequence[tuple[int, int, str | None]]
    """A template, a chip select and a client, in the order of service. Linux has no name."""
    latencies: Mapping[str, int | None]
    """The bound for each enclave that is a client, in nanoseconds."""


@dataclass(frozen=True)
class GrantPlan:
    name: str
    bus: int
    first_request: int
    requests: int
    least: int
    most: int


@dataclass(frozen=True)
class BusTables:
    buses: dict[str, BusPlan] = field(default_factory=dict)
    grants: dict[str, list[GrantPlan]] = field(default_factory=dict)
    """By enclave. Linux's have the empty name."""


@derived
def bus_tables(analysis: Analysis) -> BusTables:
    tables, kernel = BusTables(), kernel_of(analysis)
    bounds = {(each.bus, each.client): each.latency for each in transfer_bounds(analysis)}
    for index, (name, bus) in enumerate(analysis.system.buses.items()):
        device = analysis.board.devices[bus.device]
        requests: list[tuple[int, int, str | None]] = []
        for client, allowed in grants_in_order(bus):
            for key, grant in allowed.items():
                selects = dict.fromkeys(grant.selects)
                data = grant.min, largest_data(grant, bus.templates[key])
                plan = GrantPlan(f"{name}/{key}", index, len(requests), len(selects), *data)
                tables.grants.setdefault(client or "", []).append(plan)
                requests += ((list(bus.templates).index(key), each, client) for each in selects)
        templates = tuple(
            TemplatePlan(
                tuple(_step(kernel, device, step) for step in each.steps),
                _constants(device, each.cleanup),
                kernel.ticks_in(each.limit),
                kernel.ticks_in(transfer_cost(kernel, each.limit)),
                any(step.awaits_interrupt for step in each.steps),
            )
            for each in bus.templates.values()
        )
        place = (
            aliased(register_aliases(analysis.board), device.base),
            min(device.size, KERNEL_REACH),
            device.interrupt,
            device.trigger == "edge",
        )
        latencies = {client: bounds.get((name, client)) for client in bus.clients}
        setup = _constants(device, bus.setup)
        tables.buses[name] = BusPlan(*place, setup, templates, requests, latencies)
    return tables


def _step(kernel: Kernel, device: Device, step: Step) -> StepPlan:
    fields = step.value or 0, step.field, step.bit or 0
    if step.write is not None:
        kind = f"WRITE_{step.put.upper()}" if step.put else "WRITE"
        return StepPlan(kind, step.write, *fields, reserved_bits(device, step.write))
    if step.read is not None:
        return StepPlan("READ", step.read, *fields)
    if isinstance(step.wait, int):
        return StepPlan("WAIT", step.wait, *fields)
    if step.awaits_interrupt:
        return StepPlan("AWAIT_INTERRUPT", 0, 0)
    return StepPlan("DELAY", 0, kernel.ticks_in(step.delay or 0))


def _constants(device: Device, writes: Iterable[Write]) -> tuple[StepPlan, ...]:
    return tuple(
        StepPlan("WRITE", each.write, each.value, keep=reserved_bits(device, each.write))
        for each in writes
    )


def reserved_bits(device: Device, offset: int) -> int:
    """Those of this register that a write must leave as they are."""
    for each in device.registers:
        if each.offset == offset:
            return each.kept_bits
    is_masked = offset < (device.driven_by.masked_data_end or 0)
    return 0 if is_masked else sum(1 << pin for pin in set(device.reserved_pins))
