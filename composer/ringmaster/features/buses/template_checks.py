"""A bus's templates, which the secure OS runs as they are, and what clients may put in them."""

from collections.abc import Iterator
from functools import partial
from operator import attrgetter
from typing import Any

from ringmaster.analysis.core import Analysis, Entry, entries
from ringmaster.base.diagnostics import Label, Rule
from ringmaster.base.text import listed, only_if
from ringmaster.base.units import DURATION
from ringmaster.checks.references import excess
from ringmaster.checks.registry import RESOURCES, Findings, check
from ringmaster.features.buses.analysis import buses, largest_data
from ringmaster.model.buses import Bus, Grant, Step, Template
from ringmaster.model.devices import KERNEL_REACH, WORD, Device
from ringmaster.model.unknown import each_known, known_values
from ringmaster.syntax.node import Node

MOST_STEPS = 256
MOST_CLEANUP = 8

_LEAST_STEP = 250  # nanoseconds
_OPTIONS = {
    "write": ("value", "put", "mask", "bit"),
    "read": ("mask", "bit"),
    "wait": ("value", "mask"),
    "delay": (),
}


def example(step: str, grant: str = "{}") -> str:
    return (
        "buses:\n  pins:\n    device: gpio1\n    period: 1ms\n    budget: 200us\n"
        f"    templates:\n      set: {{limit: 50us, steps: [{step}]}}\n"
        f"    linux: {{allow: {{set: {grant}}}}}"
    )


BAD_STEP = Rule(
    "bad-step",
    "A step of a template has no meaning, or can't end within the limit.",
    "A step is one of `write`, `read`, `wait` and `delay`, with the keys that go with it.",
    "give each action a step of its own",
    example("{write: 0x3f0, read: 0x3f0, value: 0}"),
)
REGISTER_OUT_OF_RANGE = Rule(
    "register-out-of-range",
    "A template reaches outside its device, or between two registers.",
    "The secure OS makes these accesses with its own rights. An offset counts from the device's "
    "`base`, is a multiple of 4, and lies within its `size` and its first MiB. If the board lists "
    "the device's `registers`, a template keeps to those.",
    "use the offset of one of the device's registers",
    example("{read: 0x1000}"),
)
PIN_RESERVED = Rule(
    "pin-reserved",
    "A template writes to a pin that acts on the whole machine.",
    "The board lists them as `reserved_pins`. On a PL061, bits 9 to 2 of an offset below 0x400 "
    "choose the pins that a write reaches; in the other registers, each bit is a pin.",
    "leave those pins out of the offset, or out of `value` and `mask`",
    example("{write: 0x3fc, value: 0}"),
)
RANGE_NOT_CARRIED = Rule(
    "range-not-carried",
    "A client may pass a number that its template would cut short.",
    "With bits missing, the device would get another chip select, or a value outside the range.",
    "narrow the range, or give the template steps that `put` the other bits",
    example("{write: 0x3c0, put: data, mask: 0xf0}", "{max: 16}"),
)


def _access(device: Device, offset: int, bits: int | None, at: Label) -> Findings:
    """`bits` are those that a write may set."""
    last = min(device.size, KERNEL_REACH) // 4 * 4 - 4
    if offset > last or offset % 4:
        remedy = f"use a multiple of 4 from 0 to {last:#x}"
        remedy += only_if(offset >= device.base, ", counted from the device's base")
        yield REGISTER_OUT_OF_RANGE(f"there is no register at {offset:#x}", at, help=remedy)
    elif device.registers:
        allowed = next((each.write for each in device.registers if each.offset == offset), None)
        remedy = "keep to the device's `registers` in the board file"
        if allowed is None:
            yield REGISTER_OUT_OF_RANGE(f"the board doesn't list {offset:#x}", at, help=remedy)
        elif bits is not None and (not allowed or bits & ~allowed):
            message = f"the board lets only the bits {allowed:#x} of this register be written"
            yield REGISTER_OUT_OF_RANGE(message, at, help=remedy)
    elif bits is not None and device.reserved_pins:
        if (data_end := device.driven_by.masked_data_end) is None:
            message = f"a {device.driver} has reserved pins, and no write is known to spare them"
            yield PIN_RESERVED(message, at, help="give the device to an enclave instead")
            return
        reached = bits if offset >= data_end else offset >> 2
        if pins := [str(pin) for pin in device.reserved_pins if reached >> pin & 1]:
            noun = "pins" if pins[1:] else "pin"
            yield PIN_RESERVED(f"this can drive the reserved {noun} {listed(pins)}", at)


def _nonsense(step: Step) -> tuple[str, str] | None:
    """A message and a remedy."""
    actions = [key for key in _OPTIONS if getattr(step, key) is not None]
    if len(actions) != 1:
        return f"a step needs exactly one of {listed(_OPTIONS)}", ""
    action = actions[0]
    given = [key for key in _OPTIONS["write"] if getattr(step, key) is not None]
    action += only_if(step.awaits_interrupt, ": interrupt")
    if stray := [key for key in given if key not in _OPTIONS.get(action, ())]:
        return f"`{action}` takes no {listed(stray)}", "remove it"
    if action == "write" and not step.put and given != ["value"]:
        remedy = "give `value: 1`, or `put: data` and a `mask`"
        return "`write` needs `value` alone, or `put`", remedy
    if action == "wait" and (step.value is None or step.value & ~step.field):
        return "`wait` needs a `value` that lies within its `mask`", "give the bits to wait for"
    if step.put and (step.value or 0) & step.field:
        return "`value` and `mask` share bits", "keep `value` to the bits outside `mask`"
    if step.mask and step.bits_moved > WORD:
        return "`bit` and `mask` reach past bit 31", "lower `bit`, or narrow `mask`"
    return None


def _templates(analysis: Analysis) -> Iterator[Entry[Template]]:
    def of(bus: Entry[Bus]) -> Iterator[Entry[Template]]:
        found = entries(bus.settings.templates, bus.tree, *bus.path, "templates")
        return (each._replace(name=f"{bus.name}/{each.name}") for each in found)

    return each_known(buses(analysis), of)


def _device_of(analysis: Analysis, part: Entry[Any]) -> Device | None:
    """`part` is a bus, or one of its templates."""
    return analysis.board.devices.get(analysis.system.buses[str(part.path[1])].device)


def _writes(analysis: Analysis, owner: Entry[Any], key: str, noun: str, most: int) -> Findings:
    writes = getattr(owner.settings, key)
    yield from excess(f"`{owner.name}`", noun, writes, most, owner.key_label(key))
    if device := _device_of(analysis, owner):
        sound = known_values(dict(enumerate(writes)), attrgetter("write", "value"))
        for position, (offset, value) in sound.items():
            yield from _access(device, offset, value, owner.label(key, position, "write"))


@check(RESOURCES, each=buses)
def setup_stays_in_the_device(analysis: Analysis, bus: Entry[Bus]) -> Findings:
    return _writes(analysis, bus, "setup", "writes", MOST_STEPS)


@check(RESOURCES, each=_templates)
def cleanup_stays_in_the_device(analysis: Analysis, template: Entry[Template]) -> Findings:
    return _writes(analysis, template, "cleanup", "writes to clean up", MOST_CLEANUP)


@check(RESOURCES, each=_templates)
def steps_stay_in_the_device(analysis: Analysis, template: Entry[Template]) -> Findings:
    steps, device = template.settings.steps, _device_of(analysis, template)
    yield from excess(f"`{template.name}`", "steps", steps, MOST_STEPS, template.key_label("steps"))

    def judged(position: int) -> Findings:
        step, label = steps[position], partial(template.label, "steps", position)
        if problem := _nonsense(step):
            yield BAD_STEP(problem[0], label(), help=problem[1])
        elif device and step.awaits_interrupt and not device.interrupt:
            yield BAD_STEP("the device has no interrupt", label(), help="wait for a register")
        elif device and step.write is not None:
            bits = (step.value or 0) | (step.field if step.put else 0)
            yield from _access(device, step.write, bits, label("write"))
        elif device and not step.delay and not step.awaits_interrupt:
            key = "wait" if step.read is None else "read"
            yield from _access(device, getattr(step, key), None, label(key))

    yield from each_known(range(len(steps)), judged)
    least = sum(step.delay or 0 for step in steps) + _LEAST_STEP * len(steps)
    if least >= template.settings.limit:
        message = f"the steps take {DURATION.show(least)} or more, so transfers would be cut off"
        yield BAD_STEP(message, template.label("limit"), help="lengthen the limit")


def range_faults(name: str, grant: Grant, template: Template, tree: Node) -> Findings:
    if any(map(_nonsense, template.steps)):
        return
    carried, most = template.largest("data"), largest_data(grant, template)
    if max(most, grant.min) > carried:
        message = f"`{name}` carries data up to {carried}" if carried else f"`{name}` has no data"
        yield RANGE_NOT_CARRIED(message, tree.label("max" if most > carried else "min"))
    elif grant.min > most:
        at, remedy = (tree.label("min"), tree.label("max")), "swap them"
        yield RANGE_NOT_CARRIED(f"no data lies from {grant.min} to {most}", *at, help=remedy)
    if not grant.selects:
        remedy = "list one, or remove the grant"
        yield RANGE_NOT_CARRIED("no chip select is listed", tree.label("selects"), help=remedy)
    for position, select in enumerate(grant.selects):
        if select & ~template.bits_of("select"):
            message = f"`{name}` can't put the chip select {select} on the device"
            yield RANGE_NOT_CARRIED(message, tree.label("selects", position))
