"""Who has each device and each interrupt."""

from collections.abc import Iterator
from dataclasses import dataclass

from ringmaster.model.fields import where_known
from ringmaster.report.subject import Subject, known

LINUX = "Linux"
SECURE_OS = "the secure OS"


@dataclass(frozen=True)
class Holding:
    name: str
    driver: str
    base: int
    size: int
    interrupt: int
    is_secure: bool
    keeper: str | None
    """Linux or the secure OS, if either has it."""
    claimants: tuple[str, ...]
    woken: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def owners(self) -> tuple[str, ...]:
        return (self.keeper, *self.claimants) if self.keeper else self.claimants

    @property
    def is_contested(self) -> bool:
        return len(self.owners) > 1


@dataclass(frozen=True)
class Interrupt:
    number: int
    source: str
    owners: tuple[str, ...]
    effect: str


def holdings(subject: Subject) -> list[Holding]:
    """Raises Unknown unless every claim is known: a device may not seem free when it isn't."""
    board, enclaves, found = subject.project.board, subject.project.system.enclaves, []
    for name, device in board.devices.items():
        claimants = tuple(owner for owner, each in enclaves.items() if name in each.devices)
        buses = subject.project.system.buses.items()
        claimants += tuple(f"the monitor of {bus}" for bus, each in buses if each.device == name)
        keeper = None if device.secure else LINUX
        if name == board.secure_console and device.secure and not claimants:
            keeper = SECURE_OS
        found.append(
            Holding(
                name=name,
                driver=device.driver,
                base=device.base,
                size=device.size,
                interrupt=device.interrupt,
                is_secure=device.secure,
                keeper=keeper,
                claimants=claimants,
                woken=tuple(
                    o for o in claimants if o in enclaves and name in enclaves[o].interrupts
                ),
                notes=tuple(_notes(subject, name)),
            )
        )
    return found


def _notes(subject: Subject, name: str) -> Iterator[str]:
    board = subject.project.board
    device = board.devices[name]
    if name == board.secure_console:
        yield "The secure console."
    if pins := sorted(set(device.reserved_pins)):
        yield f"No enclave can drive pin{'s' * (len(pins) > 1)} {', '.join(map(str, pins))}."
    if device.secure and device.linux_controls:
        yield f"Linux can stop it through its {' and '.join(device.linux_controls)}."


def interrupts(subject: Subject) -> list[Interrupt]:
    board, found = subject.project.board, []
    with where_known:
        effect = "Releases jobs, and ends their budgets"
        found.append(Interrupt(board.timer.interrupt, "secure timer", (SECURE_OS,), effect))
    with where_known:
        effect = "Raised by the secure OS, to wake a proxy"
        found.append(Interrupt(board.gic.doorbell, "doorbell", (LINUX,), effect))
    for each in known(lambda: holdings(subject)) or ():
        # The secure OS polls its console, and takes no interrupt for it.
        owners = () if each.keeper == SECURE_OS else each.owners
        found.append(Interrupt(each.interrupt, each.name, owners, _effect(each)))
    return sorted(found, key=lambda each: each.number)


def _effect(device: Holding) -> str:
    if device.woken:
        return "Wakes its owner, at most once a period"
    if device.keeper == LINUX:
        return "Waits while an enclave runs"
    return "Masked: its owner polls the device" if device.claimants else "Unused"
