"""A safe state is written with no way to wait or to report, so it must be sure to succeed."""

from collections.abc import Iterator

from ringmaster.analysis.core import Analysis, Entry, enclaves, entries
from ringmaster.analysis.ownership import reserved_pins
from ringmaster.base.diagnostics import Rule
from ringmaster.base.text import suggest
from ringmaster.checks.references import excess
from ringmaster.checks.registry import RESOURCES, Findings, check
from ringmaster.model.devices import KERNEL_REACH, Device
from ringmaster.model.supervision import SafeState
from ringmaster.model.unknown import each_known

_MOST_WRITES = 40

SAFE_STATE_UNUSABLE = Rule(
    "safe-state-unusable",
    "The secure OS can't be sure of writing a safe state.",
    "It can set a GPIO bank's pins, and write those registers that the owner itself may write. A "
    "UART, SPI or I2C master may be busy, and the secure OS never waits.",
    "cut the actuator's enable line with a GPIO pin, or write the register that stops it",
    "enclaves:\n  a:\n    devices: [uart1]\n    safe_state: {uart1: {low: [2]}}",
)


def _safe_states(analysis: Analysis) -> Iterator[Entry[SafeState]]:
    return each_known(
        enclaves(analysis), lambda e: entries(e.settings.safe_state, e.tree, *e.path, "safe_state")
    )


@check(RESOURCES, each=_safe_states)
def safe_state_can_be_written(analysis: Analysis, state: Entry[SafeState]) -> Findings:
    name, given, owner = state.name, state.settings, str(state.path[1])
    if name not in (owned := analysis.system.enclaves[owner].devices):
        remedy = suggest(name, owned) if owned else "add it to `devices`"
        yield SAFE_STATE_UNUSABLE(f"`{owner}` doesn't own `{name}`", state.key_label(), help=remedy)
    elif not (device := analysis.board.devices.get(name)):
        return
    elif device.has_kernel_driver and not device.driven_by.pins:
        yield SAFE_STATE_UNUSABLE(f"a write to {name} may have to wait", state.key_label())
    elif device.has_kernel_driver:
        yield from _bad_pins(analysis, state, device)
    elif given.low or given.high or not given.writes:
        remedy = "list its registers, as in `writes: [{offset: 0x0, value: 0}]`"
        message = f"the secure OS has no driver for {name}"
        yield SAFE_STATE_UNUSABLE(message, state.key_label(), help=remedy)
    else:
        yield from _bad_writes(state, device)


def _bad_pins(analysis: Analysis, state: Entry[SafeState], device: Device) -> Findings:
    name, given, count = state.name, state.settings, device.driven_by.pins
    if given.writes:
        at, remedy = state.key_label("writes"), "list its pins under `low` and `high`"
        yield SAFE_STATE_UNUSABLE(f"the secure OS drives {name} itself", at, help=remedy)
    for key in ("low", "high"):
        for position, pin in enumerate(getattr(given, key)):
            at = state.label(key, position)
            if pin >= count:
                remedy = f"use 0 to {count - 1}"
                yield SAFE_STATE_UNUSABLE(f"{name} has no pin {pin}", at, help=remedy)
            elif pin in reserved_pins(analysis, name):
                remedy = "use another pin"
                yield SAFE_STATE_UNUSABLE(f"pin {pin} of {name} is reserved", at, help=remedy)
            elif key == "high" and pin in given.low:
                yield SAFE_STATE_UNUSABLE(f"pin {pin} is both low and high", at, help="keep one")


def _bad_writes(state: Entry[SafeState], device: Device) -> Findings:
    writes, writable = state.settings.writes, {each.offset: each.write for each in device.registers}
    yield from excess(state.name, "writes", writes, _MOST_WRITES, state.key_label("writes"))
    for position, each in enumerate(writes):
        is_inside = each.offset + 4 <= min(device.size, KERNEL_REACH) and not each.offset % 4
        if not is_inside or (writable and not writable.get(each.offset)):
            yield SAFE_STATE_UNUSABLE(
                f"{state.name} has no register at {each.offset:#x} that may be written",
                state.label("writes", position, "offset"),
                help="correct the offset, which counts bytes from the device's base",
            )
        elif writable and each.value & ~writable[each.offset]:
            yield SAFE_STATE_UNUSABLE(
                f"only the bits {writable[each.offset]:#x} of that register may be written",
                state.label("writes", position, "value"),
                help="leave the others 0, and the secure OS keeps them as they are",
            )
