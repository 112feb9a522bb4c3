"""The devices that an enclave may want: UARTs, buses, GPIO banks, ADCs and the like."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ringmaster.base.addresses import AddressRange, overlap, pages_of, whole_pages
from ringmaster.base.limits import PAGE
from ringmaster.base.text import only_if
from ringmaster.base.units import FREQUENCY
from ringmaster.model.fields import ADDRESS_LIMIT
from ringmaster.model.rules import TODO
from ringmaster.platform.drivers import DRIVERS, NO_DRIVER, Driver
from ringmaster.tools.dt_import.addresses import registers
from ringmaster.tools.dt_import.interrupts import SHARED_IDS, gic_id, lines
from ringmaster.tools.dt_import.names import aliases, unique_names, word
from ringmaster.tools.dt_import.processor import RATES
from ringmaster.tools.dt_import.tree import Node
from ringmaster.tools.dt_import.yaml_writer import Value, YamlWriter, address, size

SIMPLE_KINDS = {"uart": r"serial|uart", "gpio": r"gpio", "spi": r"spi", "i2c": r"i2c"}
"""These are seldom bus masters. The others are listed as controllers too, to be decided."""
_KINDS = SIMPLE_KINDS | {"can": r"m?can", "adc": r"(sar)?adc", "pwm": r"pwm", "rtc": r"rtc"}
_EDGES = ([1], [2], [3])  # as an interrupt's flags
_GPIO_PINS = 32
# Linux's drivers for these 8250s know that their registers are words, so the tree need not say it.
_WORDS_APART = r"mediatek,mt6577-uart|nvidia,tegra20-uart"

_ADVICE = (
    "`secure` is whether the bus keeps Linux away from a device, as TF-A's port sets it up. Under "
    "`stage2` that is mostly `false`. Delete those that you don't need, but under `stage2` Linux "
    "then loses them too. Add `pins` where two devices could want the same one."
)


class Found(NamedTuple):
    node: Node
    kind: str
    driver: str
    place: AddressRange
    interrupt: int | None


def find_devices(root: Node, gic: Node | None) -> dict[str, Found]:
    """Those that `check` couldn't take are left to be controllers."""
    found: list[Found] = []
    for node in root.walk():
        if (each := _device(node, gic)) and not any(_collide(each, other) for other in found):
            found.append(each)
    found.sort(key=lambda each: ([*_KINDS, each.kind].index(each.kind), each.place))
    known = {node: re.sub(r"^serial", "uart", alias) for node, alias in aliases(root).items()}
    names = unique_names({each.node: known.get(each.node, each.kind) for each in found})
    return {names[each.node]: each for each in found}


def _collide(one: Found, other: Found) -> bool:
    return overlap(*(range(each.place.base, each.place.end) for each in (one, other)))


def _place(node: Node, driver: str) -> AddressRange:
    base, length = registers(node)[0]
    length = max(length, DRIVERS.get(driver, NO_DRIVER).register_bytes, 4)
    return AddressRange(base, whole_pages(length) if base % PAGE + length > PAGE else length)


def _fault_of(node: Node, driver: str) -> str:
    if not registers(node):
        return "has no address that the cores can reach"
    place = _place(node, driver)
    if place.end > ADDRESS_LIMIT:
        return f"lies above {ADDRESS_LIMIT:#x}"
    if place.base % (PAGE if place.size >= PAGE else 4):
        return "is not aligned, or lies across two pages"
    return ""


def unusable_uarts(root: Node, devices: dict[str, Found]) -> list[str]:
    """For each UART that the secure OS can't drive, what keeps it from that."""
    listed, reasons = {each.node for each in devices.values()}, []
    for node in root.walk():
        driver, kind = _identity(node) or ("", "")
        if kind == "uart" and driver not in DRIVERS:
            wired = only_if(
                any(_is_named(each, node) for each in DRIVERS.values()), " as it is wired"
            )
            name = node.text("compatible") or driver
            reasons.append(f"the secure OS has no driver for `{name}`{wired}")
        elif kind == "uart" and node not in listed:
            reasons.append(f"{node} {_fault_of(node, driver) or 'overlaps another device'}")
    return list(dict.fromkeys(reasons))


def _device(node: Node, gic: Node | None) -> Found | None:
    if not (identity := _identity(node)) or _fault_of(node, identity[0]):
        return None
    driver, kind = identity
    if driver not in DRIVERS and not lines(node):
        return None  # it is left to be a controller
    first = next((gic_id(line, gic) for line in lines(node)), None)
    interrupt = first if first in SHARED_IDS else None
    return Found(node, kind, driver, _place(node, driver), interrupt)


def _is_named(driver: Driver, node: Node) -> bool:
    return driver.compatible in node.compatible or node.is_a(driver.also_compatible)


def _drives(driver: Driver, node: Node) -> bool:
    if not _is_named(driver, node) or "big-endian" in node or node.number("reg-offset"):
        return False
    wiring = node.number("reg-shift"), node.number("reg-io-width", 1)
    return driver.wiring in (None, (2, 4) if node.is_a(_WORDS_APART) else wiring)


def _identity(node: Node) -> tuple[str, str] | None:
    for known in (each for each in DRIVERS.values() if _drives(each, node)):
        return known.name, known.kind
    kinds = (k for k, stem in _KINDS.items() if re.fullmatch(rf"({stem})[-_]?\d*", node.stem))
    if not (kind := next(kinds, None)):
        return None
    driver = word(node.text("compatible").rpartition(",")[2]) or kind
    # Another vendor's `pl011` may have other registers.
    return f"other-{driver}" if driver in DRIVERS else driver, kind


def write_devices(writer: YamlWriter, devices: dict[str, Found], console: Node | None) -> None:
    with writer.section("devices", _ADVICE):
        for name, each in devices.items():
            entry: dict[str, Value] = {
                "driver": each.driver,
                "base": address(each.place.base),
                "size": size(each.place.size),
                "interrupt": each.interrupt or TODO,
                "secure": _is_secure(each.node),
            }
            if each.interrupt and lines(each.node)[0].specifier[2:3] in _EDGES:
                entry["trigger"] = "edge"
            if each.node is console:
                entry["linux_needs"] = True
            entry |= _for_an_owner(each.node)
            writer.put(name, entry, " ".join(_remarks(name, devices)))


def _is_secure(node: Node) -> bool | str:
    if node.is_enabled or "secure-status" in node:
        return node.is_secure_only
    return TODO


def _for_an_owner(node: Node) -> dict[str, Value]:
    clock = node.target("clocks")
    is_fixed = clock is not None and clock.is_a("fixed-clock")
    rate = clock.number("clock-frequency") if clock and is_fixed else 0
    depends_on = {
        "clock": "clocks" in node and not is_fixed,
        "reset": "resets" in node,
        "pins": "pinctrl-0" in node,
        "power": "power-domains" in node,
    }
    switches = (each for each in node.lineage[-1].walk() if each.is_a("gpio-(poweroff|restart)"))
    pins = {p for s in switches if s.target("gpios") is node for p in s.cells("gpios")[1:2]}
    entry: dict[str, Value] = {
        "clock": FREQUENCY.show(rate) if rate in RATES and "gpio-controller" not in node else "",
        "linux_controls": [what for what, does in depends_on.items() if does],
        "reserved_pins": [pin for pin in sorted(pins) if pin < _GPIO_PINS],
    }
    return {key: value for key, value in entry.items() if value}


def _remarks(name: str, devices: dict[str, Found]) -> Iterator[str]:
    node, _, _, place, interrupt = devices[name]
    state = " (the secure world's)" if node.is_secure_only else " (disabled)"
    yield f"{node}{only_if(not node.is_enabled, state)}."
    on_page = [n for n, each in devices.items() if overlap(pages_of(place), pages_of(each.place))]
    on_line = [n for n, each in devices.items() if interrupt and each.interrupt == interrupt]
    shared = {"a page": on_page, "an interrupt": on_line}
    for what, names in ({" and ".join(shared): on_page} if on_page == on_line else shared).items():
        if names[1:]:
            # The first lists the others, and they point back to it.
            yield f"Shares {what} with {', '.join(names[1:] if names[0] == name else names[:1])}."
    if not interrupt:
        route = next((f"leads to {line.controller}" for line in lines(node)), "is not in the tree")
        yield f"Its interrupt {route}: find its GIC ID in the chip's manual."
