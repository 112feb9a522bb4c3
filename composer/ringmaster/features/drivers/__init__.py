"""Devices that the secure OS has no driver for, and that their owners drive."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ringmaster.analysis.core import Analysis
from ringmaster.analysis.ownership import Claim
from ringmaster.analysis.reach import controllers_over
from ringmaster.analysis.terms import LINUX_NODE, Allocation, FlowLink, FlowNode, Window
from ringmaster.base.limits import c_constant
from ringmaster.features.drivers import checks
from ringmaster.features.drivers.analysis import driven_claims, powers_of
from ringmaster.features.feature import Feature, Row, Table, joined
from ringmaster.model.devices import KERNEL_REACH
from ringmaster.model.system import NetworkServer
from ringmaster.model.unknown import each_known

_PER_DEVICE = c_constant("templates/secure-os/allowances.h", "REGISTERS_ALLOWANCE")
_PER_REGISTER = c_constant("templates/secure-os/allowances.h", "REGISTER_RULE_ALLOWANCE")


class RegisterRule(NamedTuple):
    offset: int
    writable: int
    kept: int


@dataclass(frozen=True)
class RegistersPlan:
    size: int
    """How far into the device the kernel reaches."""
    rules: Sequence[RegisterRule]
    """In order. With none, the device is mapped."""


@dataclass(frozen=True)
class DriverTables:
    devices: Mapping[str, RegistersPlan]


class Drivers(Feature):
    name, title, kernel_source = "drivers", "Drivers in enclaves", "registers"
    checks = (checks,)

    def secure_memory(self, analysis: Analysis) -> Iterator[Allocation]:
        def allocation(claim: Claim) -> Iterator[Allocation]:
            size = _PER_DEVICE + len(analysis.board.devices[claim.device].registers) * _PER_REGISTER
            # Its registers may run into the next of each span.
            yield Allocation((*claim.owner.path, "devices"), size, 2)

        yield from each_known(driven_claims(analysis), allocation)

    def windows(self, analysis: Analysis) -> Iterator[Window]:
        for name, owner, _ in driven_claims(analysis):
            if not (device := analysis.board.devices[name]).registers:
                yield Window(owner.name, "DEVICE", name, "", device.base, device.size, "DEVICE")

    def flow_links(self, analysis: Analysis) -> Iterator[FlowLink]:
        """Even a bus master that is confined reaches Linux's RAM."""
        board = analysis.board
        for name, owner, _ in driven_claims(analysis):
            over = controllers_over(board, board.devices[name]).values()
            is_server = isinstance(owner.settings, NetworkServer)  # which aims it at its own memory
            if any("dma" in each.controls for each in over) and not is_server:
                yield FlowNode("device", name), LINUX_NODE, (*owner.path, "devices")
                yield LINUX_NODE, FlowNode("device", name), (*owner.path, "devices")

    def is_declared(self, analysis: Analysis) -> bool:
        return bool(driven_claims(analysis))

    def tables(self, analysis: Analysis) -> DriverTables:
        devices = {}
        for claim in driven_claims(analysis):
            device = analysis.board.devices[claim.device]
            rules = sorted(RegisterRule(e.offset, e.write, e.kept_bits) for e in device.registers)
            devices[claim.device] = RegistersPlan(min(device.size, KERNEL_REACH), rules)
        return DriverTables(devices)

    def report(self, analysis: Analysis) -> Iterator[Table]:
        rows = []
        for name, owner, _ in driven_claims(analysis):
            device = analysis.board.devices[name]
            listed = (
                f"{each.offset:#x} ({f'writes {each.write:#x}' if each.write else 'reads'})"
                for each in device.registers
            )
            powers = joined(powers_of(analysis.board, device))
            words = owner.name, joined(listed) or "All, mapped", powers
            rows.append(Row(name, words, is_late=bool(powers)))
        lead = "These drivers run in their owners. No promise holds against one that has a risk."
        yield Table("own-drivers", lead, ("Device", "Owner", "Registers", "Risk"), rows)
