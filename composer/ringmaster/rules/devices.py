"""Who owns which device."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ringmaster.diagnostics import Diagnostic, Label, Rule, listed, nearest, suggest
from ringmaster.model.board import Board, Device
from ringmaster.model.fields import where_known
from ringmaster.model.project import Project
from ringmaster.model.system import Enclave
from ringmaster.rules.footprint import DRIVER_REGISTERS, PAGE

DRIVERS = tuple(DRIVER_REGISTERS)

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
DEVICE_HAS_NO_DRIVER = Rule(
    "device-has-no-driver",
    "An enclave claims a device that the secure OS can't drive.",
    f"A board may list any device, but the drivers are {listed(DRIVERS)}.",
    "correct the device's `driver`, or leave it unclaimed",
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
    "secure console may share a page with an enclave's device, since the kernel drives both.",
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
    "`accept_unavailable` lists a device that the enclave doesn't own.",
    "It accepts nothing, and may be a misspelling or a leftover.",
    "remove it, or add it to `devices`",
    "enclaves:\n  a: {accept_unavailable: [uart1]}",
    severity="warning",
)


class _Claim(NamedTuple):
    device: str
    owner: str
    at: Label
    section: str = "enclaves"


def _claims(project: Project) -> Iterator[_Claim]:
    for owner, enclave in project.system.enclaves.items():
        with where_known:
            positions: dict[str, int] = {}
            for position, device in enumerate(enclave.devices):
                if positions.setdefault(device, position) == position:
                    at = project.system_tree.label("enclaves", owner, "devices", position)
                    yield _Claim(device, owner, at)
    with where_known:
        for owner, bus in project.system.buses.items():
            with where_known:
                at = project.system_tree.label("buses", owner, "device")
                yield _Claim(bus.device, owner, at, "buses")


def _secure_devices(board: Board) -> dict[str, Device]:
    secure = {}
    for name, device in board.devices.items():
        with where_known:
            if board.can_secure(device):
                secure[name] = device
    return secure


def _valid_claims(project: Project) -> dict[str, list[_Claim]]:
    """By device. Without a board, every claim may be valid."""
    claims: dict[str, list[_Claim]] = {}
    for claim in _claims(project):
        claims.setdefault(claim.device, []).append(claim)
    with where_known:
        secure = _secure_devices(project.board)
        return {device: found for device, found in claims.items() if device in secure}
    return claims


def devices_can_be_secured(project: Project) -> Iterator[Diagnostic]:
    board, secure = project.board, _secure_devices(project.board)
    for device, _, at, _ in _claims(project):
        with where_known:
            if device not in board.devices:
                message = f"{project.board_name} has no device `{device}`"
                yield UNKNOWN_DEVICE(message, at, help=suggest(device, secure))
            elif not board.can_secure(board.devices[device]):
                message = f"{project.board_name} can't keep Linux away from {device}"
                message += ", which it needs" * board.devices[device].linux_needs
                remedy = f"the devices that can be secured are: {', '.join(secure) or 'none'}"
                also = project.board_labels("devices", device, "secure")
                yield DEVICE_NOT_SECURE(message, at, *also, help=remedy)


def devices_have_drivers(project: Project) -> Iterator[Diagnostic]:
    for device, claims in _valid_claims(project).items():
        with where_known:
            driver = project.board.devices[device].driver
            if driver not in DRIVERS and claims[0].section == "enclaves":
                yield DEVICE_HAS_NO_DRIVER(
                    f"the secure OS has no driver for {device}, which is a `{driver}`",
                    claims[0].at,
                    *project.board_labels("devices", device, "driver"),
                    help=f"{DEVICE_HAS_NO_DRIVER.remedy}; the drivers are {', '.join(DRIVERS)}",
                )


def devices_have_one_owner(project: Project) -> Iterator[Diagnostic]:
    for device, (*earlier, last) in _valid_claims(project).items():
        if not earlier:
            continue
        labels = [Label(each.at.span, f"and here by `{each.owner}`") for each in earlier]
        at = Label(last.at.span, f"claimed here by `{last.owner}`")
        if any(each.at == last.at for each in earlier):
            text = f"`{last.owner}` claims it through an alias"
            at = project.system_tree.key_label(last.section, last.owner, text=text)
        count = len(earlier) + 1
        yield DEVICE_OWNED_TWICE(
            f"{device} has {'two' if count == 2 else count} owners", at, *labels
        )


def neighbours_have_one_owner(project: Project) -> Iterator[Diagnostic]:
    reported: set[tuple[str, ...]] = set()
    valid = _valid_claims(project)
    for rule, key, resource in (
        (PAGE_OWNED_TWICE, "base", lambda d: d.size < PAGE and f"the page at {d.base & -PAGE:#x}"),
        (INTERRUPT_OWNED_TWICE, "interrupt", lambda d: f"interrupt {d.interrupt}"),
    ):
        for shared, names in _sharers(project.board, resource).items():
            claims = [valid[name][0] for name in names if name in valid]
            # The secure OS polls its console, so that interrupt is nobody's until it is claimed.
            if names in reported or not (claims or rule is PAGE_OWNED_TWICE):
                continue
            if fault := _split(project, rule, key, shared, names, claims):
                reported.add(names)
                yield fault


def _sharers(board: Board, resource: Callable[[Device], object]) -> dict[object, tuple[str, ...]]:
    users: dict[object, list[str]] = {}
    for name, device in board.devices.items():
        with where_known:
            users.setdefault(resource(device), []).append(name)
    return {shared: tuple(names) for shared, names in users.items() if shared and names[1:]}


def _split(
    project: Project,
    rule: Rule,
    key: str,
    shared: object,
    names: tuple[str, ...],
    claims: list[_Claim],
) -> Diagnostic | None:
    owners = {claim.device: f"`{claim.owner}`" for claim in claims}
    for name in names:
        with where_known:
            # Stage 2 takes the neighbours away from Linux.
            if not project.board.devices[name].secure and project.board.isolation == "bus":
                owners[name] = "Linux"
    with where_known:
        if "Linux" in owners.values() and (console := project.board.secure_console) in names:
            owners.setdefault(console, "the secure OS")
    if len(set(owners.values())) < 2:
        return None
    return rule(
        f"{' and '.join(f'{name} of {owner}' for name, owner in owners.items())} share {shared}",
        *(Label(claim.at.span, f"claimed here by `{claim.owner}`") for claim in reversed(claims)),
        *(label for name in owners for label in project.board_labels("devices", name, key)),
        help="use a device that shares nothing with Linux" if "Linux" in owners.values() else "",
    )


def pins_have_one_use(project: Project) -> Iterator[Diagnostic]:
    board, claims = project.board, _valid_claims(project)
    needed = (name for name, device in board.devices.items() if device.linux_needs)
    users: dict[int, str] = {}
    for name in dict.fromkeys((*needed, board.secure_console, *claims)):
        pins = board.devices[name].pins if name in board.devices else ()
        if pin_and_user := next(((pin, users[pin]) for pin in pins if pin in users), None):
            pin, other = pin_and_user
            places = [claims[each][0].at for each in (name, other) if each in claims]
            places += project.board_labels("devices", name, "pins")
            yield PIN_OWNED_TWICE(f"{name} and {other} both need pin {pin}", *places)
        users |= dict.fromkeys(pins, name)


def devices_outlive_linux(project: Project) -> Iterator[Diagnostic]:
    for device, (claim, *_) in _valid_claims(project).items():
        with where_known:
            controls = project.board.devices[device].linux_controls
            owner = getattr(project.system, claim.section)[claim.owner]
            if controls and device not in owner.accept_unavailable:
                yield DEVICE_DEPENDS_ON_LINUX(
                    f"Linux can stop {device} through its {' and '.join(controls)}",
                    claim.at,
                    *project.board_labels("devices", device, "linux_controls"),
                    help=f"use another device or, if `{claim.owner}` can do without this one, "
                    f"give it `accept_unavailable: [{device}]`",
                )


def acceptances_apply(project: Project) -> Iterator[Diagnostic]:
    for name, enclave in project.system.enclaves.items():
        with where_known:
            owned = set(enclave.devices)
            for position, device in enumerate(enclave.accept_unavailable):
                if device not in owned:
                    at = project.system_tree.label("enclaves", name, "accept_unavailable", position)
                    yield ACCEPTANCE_UNUSED(f"`{name}` doesn't own `{device}`", at)


def interrupts_are_owned(project: Project) -> Iterator[Diagnostic]:
    for name, enclave in project.system.enclaves.items():
        with where_known:
            for device in dict.fromkeys(enclave.interrupts):
                if device in enclave.devices or _is_misspelt_claim(project, enclave, device):
                    continue
                place = ("enclaves", name, "interrupts", enclave.interrupts.index(device))
                remedy = "add it to `devices`, or remove it"
                if close := nearest(device, enclave.devices):
                    remedy = f"did you mean `{close}`? If not, {remedy}"
                elif device.isdigit():
                    remedy = "give the name of one of its `devices`, and not an interrupt's number"
                message = f"`{name}` doesn't own `{device}`, so that can't wake it"
                yield INTERRUPT_NOT_OWNED(message, project.system_tree.label(*place), help=remedy)


def _is_misspelt_claim(project: Project, enclave: Enclave, device: str) -> bool:
    """Whether the fault is in `devices`, where it has been reported."""
    with where_known:
        known = project.board.devices
        unknown = [each for each in enclave.devices if each not in known]
        return device in known and bool(nearest(device, unknown))
    return False


RULES = (
    devices_can_be_secured,
    devices_have_drivers,
    devices_have_one_owner,
    neighbours_have_one_owner,
    pins_have_one_use,
    devices_outlive_linux,
    acceptances_apply,
    interrupts_are_owned,
)
