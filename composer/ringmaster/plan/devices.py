"""The devices that the kernel holds, and how it sets their pins up as it boots."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ringmaster.analysis.core import Analysis
from ringmaster.analysis.ownership import device_owners, reserved_pins, secured_devices
from ringmaster.model.board import Board
from ringmaster.model.devices import Device


@dataclass(frozen=True)
class DevicePlan:
    name: str
    driver: str | None
    """None if its owner drives it."""
    kind: str
    base: int
    size: int
    interrupt: int
    is_edge_triggered: bool
    reserved_pins: int
    owner: int | None
    wakes_owner: bool
    next: int | None
    """The next that its owner has."""
    clock: int | None
    bit_rate: int | None
    has_line: bool
    has_flow_control: bool
    gpio_base: int | None
    selects: tuple[int, ...]
    """Each chip select's bit in that block."""


class RegisterWrite(NamedTuple):
    address: int
    mask: int
    value: int


def _pin_block(board: Board) -> Device | None:
    return next((each for each in board.devices.values() if each.driven_by.pin_mux), None)


def plan_devices(analysis: Analysis) -> Iterator[DevicePlan]:
    owners, found = device_owners(analysis), analysis.system.enclaves
    block = _pin_block(analysis.board)
    for position, (name, owner) in enumerate(owners.items()):
        device = analysis.board.devices[name]
        later = (at for at, each in enumerate(owners.values()) if at > position and each == owner)
        yield DevicePlan(
            name=name,
            driver=device.driver if device.has_kernel_driver else None,
            kind=device.driven_by.kind,
            base=device.base,
            size=device.size,
            interrupt=device.interrupt,
            is_edge_triggered=device.trigger == "edge",
            reserved_pins=sum(1 << pin for pin in reserved_pins(analysis, name)),
            owner=list(found).index(owner) if owner else None,
            wakes_owner=bool(owner and name in found[owner].interrupts),
            next=next(later, None),
            clock=device.clock,
            bit_rate=device.bit_rate if device.clock else None,
            has_line=bool(owner) and device.driven_by.kind == "uart",
            has_flow_control=device.flow_control,
            gpio_base=block.base if block else None,
            selects=tuple(1 << pin for pin in device.select_pins if block),
        )


def pin_setup(analysis: Analysis) -> Iterator[RegisterWrite]:
    """Earlier firmware may have changed them, and a Linux without `pins` can't set its own."""
    devices, block = analysis.board.devices, _pin_block(analysis.board)
    if not block or not (mux := block.driven_by.pin_mux):
        return
    used = [*secured_devices(analysis), *(n for n, d in devices.items() if d.linux_needs)]
    functions = {
        pin: mux.functions[device.pin_function]
        for device in (devices[name] for name in used)
        if device.pin_function
        for pin in device.pins
    }
    # Only a driver raises and lowers chip selects as GPIOs.
    owned = (devices[name] for name, owner in device_owners(analysis).items() if owner)
    selects = {pin: mux.output for device in owned for pin in device.select_pins}
    yield RegisterWrite(block.base + mux.set_register, 0xFFFFFFFF, sum(1 << pin for pin in selects))
    for pin, function in (functions | selects).items():
        word, shift = pin // mux.pins_per_word, pin % mux.pins_per_word * mux.function_bits
        mask = (1 << mux.function_bits) - 1
        yield RegisterWrite(block.base + 4 * word, mask << shift, function << shift)
