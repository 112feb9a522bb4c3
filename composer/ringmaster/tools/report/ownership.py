"""Who has each device and each interrupt."""

from collections.abc import Iterator
from typing import NamedTuple

from ringmaster.analysis.core import Analysis
from ringmaster.analysis.ownership import all_claims, reserved_pins
from ringmaster.analysis.reach import controllers_of, linux_reach, risks
from ringmaster.base.addresses import AddressRange
from ringmaster.model.unknown import known, where_known

LINUX = "Linux"
SECURE_OS = "the secure OS"


class Holding:
    def __init__(self, analysis: Analysis, name: str, claimants: tuple[str, ...]) -> None:
        board, enclaves = analysis.board, analysis.system.enclaves
        device = board.devices[name]
        self.name, self.driver, self.interrupt = name, device.driver, device.interrupt
        self.registers = AddressRange(device.base, device.size)
        self.is_secure = name not in linux_reach(analysis).devices
        self.default_owner = None if self.is_secure else LINUX
        """Linux or the secure OS, if either has it."""
        if name == board.secure_console and self.is_secure and not claimants:
            self.default_owner = SECURE_OS
        self.owners = (self.default_owner, *claimants) if self.default_owner else claimants
        self.is_contested = len(self.owners) > 1
        self.woken = [o for o in claimants if o in enclaves and name in enclaves[o].interrupts]
        self.notes = tuple(_notes(analysis, name, is_unowned=not self.owners))

    @property
    def effect(self) -> str:
        """Of its interrupt."""
        if self.woken:
            return "Wakes its owner, at most once a period"
        if self.default_owner == LINUX:
            return "Waits while an enclave runs"
        is_claimed = self.owners and not self.default_owner
        return "Masked: its owner polls the device" if is_claimed else "Unused"


class Interrupt(NamedTuple):
    number: int
    source: str
    owners: tuple[str, ...]
    effect: str


class Control(NamedTuple):
    name: str
    about: str
    powers: tuple[str, ...]
    state: str
    is_risk: bool


def controls(analysis: Analysis) -> list[Control]:
    """The risks come first."""
    linux, found = analysis.system.linux, []
    kept, harmful = linux_reach(analysis).controllers, risks(analysis)
    for name, each in controllers_of(analysis.board).items():
        if name in harmful:
            state = "Risk accepted" if name in linux.accept_risk else "Undecided"
        elif name in kept and "dma" in each.controls:
            state = "Linux's, and confined to its RAM"
        elif name in kept:
            state = "Linux's, and harmless"
        elif name in linux.disable:
            state = "Disabled, but readable" if each.stays_readable else "Disabled"
        else:
            state = "Lost with another's page"
        found.append(Control(name, each.about, each.controls, state, name in harmful))
    return sorted(found, key=lambda each: not each.is_risk)


def holdings(analysis: Analysis) -> list[Holding]:
    """Raises Unknown unless every claim is known: a device may not seem free when it isn't."""
    claims = all_claims(analysis)
    return [
        Holding(analysis, name, tuple(each.owner.title for each in claims if each.device == name))
        for name in analysis.board.devices
    ]


def _notes(analysis: Analysis, name: str, is_unowned: bool) -> Iterator[str]:
    board = analysis.board
    device = board.devices[name]
    if name == board.secure_console:
        yield "The secure console."
    if pins := sorted(reserved_pins(analysis, name)):
        yield f"No enclave can drive {'pins' if pins[1:] else 'pin'} {', '.join(map(str, pins))}."
    if is_unowned and not device.secure:
        yield "Linux loses it with its page, or its interrupt."
    if board.can_secure(device) and device.linux_controls:
        yield f"Linux can stop it through its {' and '.join(device.linux_controls)}."


def interrupts(analysis: Analysis) -> list[Interrupt]:
    board, found = analysis.board, []
    with where_known:
        effect = "Releases jobs, and ends their budgets"
        found.append(Interrupt(board.timer.interrupt, "secure timer", (SECURE_OS,), effect))
    with where_known:
        effect = "Raised by the secure OS, to wake a proxy"
        found.append(Interrupt(board.gic.doorbell, "doorbell", (LINUX,), effect))
    for each in known(lambda: holdings(analysis)) or ():
        # The secure OS polls its console, and takes no interrupt for it.
        owners = () if each.default_owner == SECURE_OS else each.owners
        if each.interrupt:
            found.append(Interrupt(each.interrupt, each.name, owners, each.effect))
    return sorted(found, key=lambda each: each.number)
