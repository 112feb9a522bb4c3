"""Each device has one owner, and can be kept from all others."""

from collections.abc import Callable, Sequence
from itertools import chain

from ringmaster.analysis.core import Analysis, Entry, derived, enclaves
from ringmaster.analysis.ownership import Claim, known_claims, securable_devices, valid_claims
from ringmaster.base.diagnostics import Label, Rule
from ringmaster.base.limits import PAGE
from ringmaster.base.text import nearest, only_if, suggest
from ringmaster.checks.registry import RESOURCES, Findings, check
from ringmaster.model.board import Board
from ringmaster.model.devices import Device
from ringmaster.model.rules import KEYS_CONFLICT
from ringmaster.model.system import Enclave
from ringmaster.model.unknown import known, known_values, known_where

UNKNOWN_DEVICE = Rule(
    "unknown-device",
    "An enclave names a device that the board doesn't have.",
    "The names are the keys under `devices` in the board file.",
    "use one of the board's names",
    "enclaves:\n  a: {devices: [uart2]}",
)
DEVICE_NOT_SECURE = Rule(
    "device-not-secure",
    "An enclave claims a device that the board can't keep from Linux.",
    "Linux could read it, drive it or stall it behind the owner's back.",
    "use a device that can be secured, or reach this one through Linux",
    "enclaves:\n  a: {devices: [uart0]}",
)
DEVICE_OWNED_TWICE = Rule(
    "device-owned-twice",
    "More than one enclave claims a device.",
    "Each could undo what the other has set, and neither's timing would be its own.",
    "give it to one enclave",
    "enclaves:\n  a: {devices: [uart1]}\n  b: {devices: [uart1]}",
)
INTERRUPT_OWNED_TWICE = Rule(
    "interrupt-owned-twice",
    "One interrupt would serve two owners.",
    "Whoever has the interrupt can mask it or flood it for every device on it. Linux owns the "
    "doorbell and, on a board with bus security, the devices that aren't secure.",
    "give all of these devices to one enclave, or claim none of them",
    "gic: {doorbell: 40}",
    "board",
)
PAGE_OWNED_TWICE = Rule(
    "page-owned-twice",
    "Devices with different owners have their registers in one page.",
    "A page is the least that can be mapped, so whoever maps one of them reaches the other. The "
    "secure console may share a page with an enclave's device, since the kernel drives both. So "
    "may a device whose `registers` the board lists, unless Linux has the page.",
    "give all of these devices to one enclave, or claim none of them",
)
PIN_OWNED_TWICE = Rule(
    "pin-owned-twice",
    "Two devices in use need the same pin.",
    "A pin has one function at a time. Both consoles are always in use.",
    "use another device",
)
DEVICE_DEPENDS_ON_LINUX = Rule(
    "device-depends-on-linux",
    "Linux controls the clock, reset, pins or power of an enclave's device.",
    "The device stays private, but a compromised Linux can stop it. The board file says so with "
    "`linux_controls`. An enclave that can do without the device may accept that.",
    "use another device, or list this one under the enclave's `accept_unavailable`",
)
INTERRUPT_NOT_OWNED = Rule(
    "interrupt-not-owned",
    "`interrupts` lists a device that is not among the enclave's `devices`.",
    "Only a device's owner can be woken by it.",
    "correct the name, or add it to `devices`",
    "enclaves:\n  a: {interrupts: [uart1]}",
)
ACCEPTANCE_UNUSED = Rule(
    "acceptance-unused",
    "An enclave's `accept_unavailable` or `accept_risk` lists a device that it doesn't own.",
    "It accepts nothing, and may be a misspelling or a leftover.",
    "remove it, or add it to `devices`",
    "enclaves:\n  a: {accept_unavailable: [uart1]}",
    severity="warning",
)


@check(RESOURCES, each=known_claims)
def device_can_be_secured(analysis: Analysis, claim: Claim) -> Findings:
    board, secure, name = analysis.board, securable_devices(analysis), claim.device
    if name not in board.devices:
        message = f"{analysis.board_name} has no device `{name}`"
        yield UNKNOWN_DEVICE(message, claim.at, help=suggest(name, secure))
    elif not board.can_secure(board.devices[name]):
        message = f"{analysis.board_name} can't keep Linux away from {name}"
        message += only_if(board.devices[name].linux_needs, ", which it needs")
        remedy = f"the devices that can be secured are: {', '.join(secure) or 'none'}"
        also = analysis.board_labels("devices", name, "secure")
        yield DEVICE_NOT_SECURE(message, claim.at, *also, help=remedy)


def _first_claims(analysis: Analysis) -> list[Claim]:
    return [first for first, *_ in valid_claims(analysis).values()]


@check(RESOURCES)
def devices_have_one_owner(analysis: Analysis) -> Findings:
    for device, (*earlier, last) in valid_claims(analysis).items():
        if not earlier:
            continue
        labels = [Label(each.at.span, f"and here by `{each.owner.name}`") for each in earlier]
        at = _claimed_here(last)
        if any(each.at == last.at for each in earlier):
            text = f"`{last.owner.name}` claims it through an alias"
            at = analysis.system_tree.key_label(*last.owner.path, text=text)
        count = "two" if len(earlier) == 1 else len(earlier) + 1
        yield DEVICE_OWNED_TWICE(f"{device} has {count} owners", at, *labels)


def _claimed_here(claim: Claim) -> Label:
    return Label(claim.at.span, f"claimed here by `{claim.owner.name}`")


@check(RESOURCES)
def neighbours_have_one_owner(analysis: Analysis) -> Findings:
    reported: set[tuple[str, ...]] = set()
    valid = valid_claims(analysis)
    for rule, key, resource in (
        (PAGE_OWNED_TWICE, "base", lambda d: d.size < PAGE and f"the page at {d.base & -PAGE:#x}"),
        (INTERRUPT_OWNED_TWICE, "interrupt", lambda d: d.interrupt and f"interrupt {d.interrupt}"),
    ):
        for shared, names in _sharers(analysis.board, resource).items():
            claims = [valid[name][0] for name in names if name in valid]
            # The secure OS polls its console, so that interrupt is nobody's until it is claimed.
            if names in reported or not (claims or rule is PAGE_OWNED_TWICE):
                continue
            owners = _owners(analysis.board, names, claims)
            if rule is PAGE_OWNED_TWICE and "Linux" not in owners.values():
                found = analysis.board.devices
                owners = {
                    name: owner for name, owner in owners.items() if not found[name].registers
                }
            if len(set(owners.values())) > 1:
                reported.add(names)
                whose = " and ".join(f"{name} of {owner}" for name, owner in owners.items())
                remedy = "use a device that shares nothing with Linux"
                yield rule(
                    f"{whose} share {shared}",
                    *map(_claimed_here, reversed(claims)),
                    *(at for name in owners for at in analysis.board_labels("devices", name, key)),
                    help=only_if("Linux" in owners.values(), remedy),
                )


def _sharers(board: Board, resource: Callable[[Device], object]) -> dict[object, tuple[str, ...]]:
    users: dict[object, list[str]] = {}
    for name, shared in known_values(board.devices, resource).items():
        users.setdefault(shared, []).append(name)
    return {shared: tuple(names) for shared, names in users.items() if shared and names[1:]}


def _owners(board: Board, names: Sequence[str], claims: list[Claim]) -> dict[str, str]:
    owners = {claim.device: f"`{claim.owner.name}`" for claim in claims}
    # Stage 2 takes the neighbours away from Linux.
    exposed = known_where(names, lambda n: not board.devices[n].secure and board.isolation == "bus")
    owners |= dict.fromkeys(exposed, "Linux")
    console = known(lambda: board.secure_console)
    if "Linux" in owners.values() and console and console in names:
        owners.setdefault(console, "the secure OS")
    return owners


@check(RESOURCES)
def pins_have_one_use(analysis: Analysis) -> Findings:
    board, claims = analysis.board, valid_claims(analysis)
    needed = (name for name, device in board.devices.items() if device.linux_needs)
    users: dict[int, str] = {}
    for name in dict.fromkeys(filter(None, (*needed, board.secure_console, *claims))):
        pins = board.devices[name].pins if name in board.devices else ()
        if shared := [pin for pin in pins if pin in users]:
            pin, other = shared[0], users[shared[0]]
            places = [claims[each][0].at for each in (name, other) if each in claims]
            places += analysis.board_labels("devices", name, "pins")
            yield PIN_OWNED_TWICE(f"{name} and {other} both need pin {pin}", *places)
        users |= dict.fromkeys(pins, name)


@check(RESOURCES, each=_first_claims)
def device_outlives_linux(analysis: Analysis, claim: Claim) -> Findings:
    device, owner = claim.device, claim.owner
    controls = analysis.board.devices[device].linux_controls
    if controls and device not in owner.settings.accept_unavailable:
        yield DEVICE_DEPENDS_ON_LINUX(
            f"Linux can stop {device} through its {' and '.join(controls)}",
            claim.at,
            *analysis.board_labels("devices", device, "linux_controls"),
            help=f"use another device or, if `{owner.name}` can do without this one, "
            f"give it `accept_unavailable: [{device}]`",
        )


@check(RESOURCES, each=enclaves)
def acceptances_apply(_: Analysis, enclave: Entry[Enclave]) -> Findings:
    owned = set(enclave.settings.devices)
    for position, device in enumerate(enclave.settings.accept_unavailable):
        if device not in owned:
            at = enclave.label("accept_unavailable", position)
            yield ACCEPTANCE_UNUSED(f"`{enclave.name}` doesn't own `{device}`", at)


@check(RESOURCES, each=enclaves)
def interrupts_are_owned(analysis: Analysis, enclave: Entry[Enclave]) -> Findings:
    given, on_board = enclave.settings, known(lambda: analysis.board.devices) or {}
    for device in (each for each in dict.fromkeys(given.interrupts) if each not in given.devices):
        if device in on_board and nearest(device, {*given.devices} - on_board.keys()):
            continue  # the error is in `devices`, where it has been reported
        remedy = "add it to `devices`, or remove it"
        if close := nearest(device, given.devices):
            remedy = f"did you mean `{close}`? If not, {remedy}"
        elif device.isdigit():
            remedy = "give the name of one of its `devices`, and not an interrupt's number"
        message = f"`{enclave.name}` doesn't own `{device}`, so that can't wake it"
        at = enclave.label("interrupts", given.interrupts.index(device))
        yield INTERRUPT_NOT_OWNED(message, at, help=remedy)


@check(RESOURCES, each=enclaves)
def wakers_have_interrupts(analysis: Analysis, enclave: Entry[Enclave]) -> Findings:
    for position, name in enumerate(enclave.settings.interrupts):
        if name in analysis.board.devices and not analysis.board.devices[name].interrupt:
            at = enclave.label("interrupts", position)
            also = analysis.board_labels("devices", name, "interrupt")
            yield KEYS_CONFLICT(f"{name} has no interrupt", at, *also, help="remove it, and poll")


@check(RESOURCES, each=_first_claims)
def interrupt_has_one_trigger(analysis: Analysis, claim: Claim) -> Findings:
    found = analysis.board.devices
    own, name = (
        found[claim.device],
        _first_on_each_interrupt(analysis)[found[claim.device].interrupt],
    )
    if own.interrupt and found[name].trigger != own.trigger:
        places = (
            analysis.board_labels("devices", each, "trigger") for each in (claim.device, name)
        )
        message = f"{claim.device} and {name} share an interrupt, and differ in `trigger`"
        yield KEYS_CONFLICT(message, claim.at, *chain(*places), help="give both the same")


@derived
def _first_on_each_interrupt(analysis: Analysis) -> dict[int, str]:
    found = analysis.board.devices
    return {found[name].interrupt: name for name in reversed(valid_claims(analysis))}
