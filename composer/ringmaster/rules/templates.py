"""A bus's templates, which the secure OS runs as they are, and what clients may put in them."""

from collections.abc import Iterator

from ringmaster.diagnostics import Diagnostic, Rule, listed
from ringmaster.load.node import Node
from ringmaster.model.board import Device
from ringmaster.model.buses import WORD, Bus, Grant, Step, Template, Write
from ringmaster.model.fields import where_known
from ringmaster.model.project import Project
from ringmaster.model.units import DURATION
from ringmaster.rules.references import excess

MOST_STEPS = 256
MOST_CLEANUP = 8
REACH = 1 << 20
"""How far into a device the kernel maps."""

_LEAST_STEP = 250  # nanoseconds
_PL061_CONTROL = 0x400  # below it, an offset's bits 9 to 2 choose the pins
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
    "`base`, is a multiple of 4, and lies within its `size` and its first MiB.",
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


def reserved_bits(device: Device, offset: int) -> int:
    """Those of this register that a write must leave as they are."""
    return sum(1 << pin for pin in set(device.reserved_pins)) * (offset >= _PL061_CONTROL)


def _access(device: Device, offset: int, bits: int | None, at: Node) -> Iterator[Diagnostic]:
    """`bits` are those that a write may set."""
    last = min(device.size, REACH) // 4 * 4 - 4
    if offset > last or offset % 4:
        remedy = f"use a multiple of 4 from 0 to {last:#x}"
        remedy += ", counted from the device's base" * (offset >= device.base)
        yield REGISTER_OUT_OF_RANGE(f"there is no register at {offset:#x}", at.label(), help=remedy)
    elif bits is not None and device.reserved_pins:
        reached = bits if offset >= _PL061_CONTROL else offset >> 2
        if device.driver != "pl061":
            message = f"a {device.driver} has reserved pins, and no write is known to spare them"
            yield PIN_RESERVED(message, at.label(), help="give the device to an enclave instead")
        elif pins := [str(pin) for pin in device.reserved_pins if reached >> pin & 1]:
            message = f"this can drive the reserved pin{'s' * (len(pins) > 1)} {listed(pins)}"
            yield PIN_RESERVED(message, at.label())


def _nonsense(step: Step) -> tuple[str, str] | None:
    """A message and a remedy."""
    actions = [key for key in _OPTIONS if getattr(step, key) is not None]
    if len(actions) != 1:
        return f"a step needs exactly one of {listed(_OPTIONS)}", ""
    action = actions[0]
    given = [key for key in _OPTIONS["write"] if getattr(step, key) is not None]
    if stray := [key for key in given if key not in _OPTIONS[action]]:
        return f"`{action}` takes no {listed(stray)}", "remove it"
    if action == "write" and not step.put and given != ["value"]:
        return (
            "`write` needs `value` alone, or `put`",
            "give `value: 1`, or `put: data` and a `mask`",
        )
    if action == "wait" and (step.value is None or step.value & ~step.field):
        return "`wait` needs a `value` that lies within its `mask`", "give the bits to wait for"
    if step.put and (step.value or 0) & step.field:
        return "`value` and `mask` share bits", "keep `value` to the bits outside `mask`"
    if step.mask and step.bits_moved > WORD:
        return "`bit` and `mask` reach past bit 31", "lower `bit`, or narrow `mask`"
    return None


def _writes(device: Device, writes: tuple[Write, ...], tree: Node) -> Iterator[Diagnostic]:
    for position, each in enumerate(writes):
        with where_known:
            yield from _access(device, each.write, each.value, tree.find(position, "write"))


def _steps(device: Device, template: Template, tree: Node) -> Iterator[Diagnostic]:
    for position, step in enumerate(template.steps):
        with where_known:
            at = tree.find("steps", position)
            if fault := _nonsense(step):
                yield BAD_STEP(fault[0], at.label(), help=fault[1])
            elif step.write is not None:
                bits = (step.value or 0) | step.field * bool(step.put)
                yield from _access(device, step.write, bits, at.find("write"))
            elif not step.delay:
                key = "wait" if step.read is None else "read"
                yield from _access(device, getattr(step, key), None, at.find(key))
    delays = sum(step.delay or 0 for step in template.steps)
    if (least := delays + _LEAST_STEP * len(template.steps)) >= template.limit:
        message = f"the steps take {DURATION.show(least)} or more, so transfers would be cut off"
        yield BAD_STEP(message, tree.label("limit"), help="lengthen the limit")


def templates_stay_in_their_device(project: Project) -> Iterator[Diagnostic]:
    for name, bus in project.system.buses.items():
        with where_known:
            if device := project.board.devices.get(bus.device):
                yield from _templates(device, name, bus, project.system_tree.find("buses", name))


def _templates(device: Device, name: str, bus: Bus, tree: Node) -> Iterator[Diagnostic]:
    with where_known:
        yield from excess(f"`{name}`", "writes", bus.setup, MOST_STEPS, tree.key_label("setup"))
        yield from _writes(device, bus.setup, tree.find("setup"))
    for key, template in bus.templates.items():
        own, words = tree.find("templates", key), f"`{name}/{key}`"
        with where_known:
            yield from excess(words, "steps", template.steps, MOST_STEPS, own.key_label("steps"))
            yield from _steps(device, template, own)
        with where_known:
            at = own.key_label("cleanup")
            yield from excess(words, "writes to clean up", template.cleanup, MOST_CLEANUP, at)
            yield from _writes(device, template.cleanup, own.find("cleanup"))


def largest_data(grant: Grant, template: Template) -> int:
    return template.largest("data") if grant.max is None else grant.max


def range_faults(name: str, grant: Grant, template: Template, tree: Node) -> Iterator[Diagnostic]:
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
