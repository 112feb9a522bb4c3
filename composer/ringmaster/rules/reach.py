"""What Linux can reach in a system. The rules, the stage-2 tables and the report share this."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Literal, NamedTuple

from ringmaster.model.board import Board, Controller, Device, Region
from ringmaster.model.project import Project
from ringmaster.rules.footprint import PAGE, Registers, gic_cores, gic_distributor, whole_pages

Access = Literal["ram", "registers", "read-only"]

# Linux gives a GICv3's redistributors the addresses of their tables, and can't do without them.
_GICV3 = Controller.model_construct(
    about="the GICv3, whose redistributors write their LPI tables anywhere", controls=("dma",)
)


class Window(NamedTuple):
    base: int
    end: int
    access: Access


class Reach(NamedTuple):
    windows: tuple[Window, ...]
    """All that stage 2 maps, in whole pages and in order."""
    devices: tuple[str, ...]
    controllers: tuple[str, ...]
    """Those that Linux can write any part of, or that nothing can take away."""


def controllers_of(board: Board) -> dict[str, Controller]:
    is_exposed = board.isolation == "stage2" and board.gic.version == 3
    return {"gic": _GICV3} | board.controllers if is_exposed else board.controllers


def secured_devices(project: Project) -> list[str]:
    """The secure console, and those of enclaves and buses."""
    system, board = project.system, project.board
    claimed = (name for enclave in system.enclaves.values() for name in enclave.devices)
    names = (board.secure_console, *claimed, *(bus.device for bus in system.buses.values()))
    return [
        n for n in dict.fromkeys(names) if n in board.devices and board.can_secure(board.devices[n])
    ]


def reserved_pins(project: Project, name: str) -> set[int]:
    """On the block that gives pins their functions, those of the devices in use are too."""
    devices, secured = project.board.devices, secured_devices(project)
    in_use = (each for other, each in devices.items() if other in secured or each.linux_needs)
    others = (pin for each in in_use for pin in each.pins if devices[name].driver == "bcm2711-gpio")
    return {*devices[name].reserved_pins, *others}


def pages_of(place: Region | Device | Registers) -> range:
    return range(place.base // PAGE * PAGE, whole_pages(place.base + place.size))


def overlap(one: range, other: range) -> bool:
    return max(one.start, other.start) < min(one.stop, other.stop)


def linux_reach(project: Project) -> Reach:
    board = project.board
    if board.isolation == "bus":
        devices = (name for name, device in board.devices.items() if not device.secure)
        return Reach((), tuple(devices), tuple(board.controllers))
    windows = _windows(project)

    def is_open(place: Region | Device) -> bool:
        writable = (range(each.base, each.end) for each in windows if each.access != "read-only")
        return any(overlap(pages_of(place), each) for each in writable)

    return Reach(
        windows,
        tuple(name for name, device in board.devices.items() if is_open(device)),
        tuple(
            name
            for name, each in controllers_of(board).items()
            if not each.registers or any(map(is_open, each.registers))
        ),
    )


def _windows(project: Project) -> tuple[Window, ...]:
    board, secured = project.board, secured_devices(project)
    disabled = [c for name, c in board.controllers.items() if name in project.system.linux.disable]
    # An owned interrupt is lost to Linux, and with it each device on that line.
    lines = {board.devices[name].interrupt for name in secured}
    hidden = [board.memory.secure, board.memory.firmware]
    hidden += (region for each in disabled if not each.stays_readable for region in each.registers)
    # For each page, the first layer that has it decides.
    layers: list[tuple[Access | None, Iterable[Region | Device | Registers]]] = [
        (None, hidden),
        (None, (d for d in board.devices.values() if d.secure or d.interrupt in lines)),
        ("read-only", (region for each in disabled for region in each.registers)),
        ("ram", [board.memory.normal]),
        ("registers", [gic_distributor(board), gic_cores(board), *board.devices.values()]),
        ("registers", (region for c in board.controllers.values() for region in c.registers)),
    ]
    spans = [(pages_of(place), access) for access, places in layers for place in places]
    edges = sorted({edge for span, _ in spans for edge in (span.start, span.stop)})
    windows: list[Window] = []
    for base, end in pairwise(edges):
        if access := next((access for span, access in spans if base in span), None):
            is_joined = windows and windows[-1][1:] == (base, access)
            windows.append(Window(windows.pop().base if is_joined else base, end, access))
    return tuple(windows)


def lost_disk(project: Project) -> list[str]:
    """The controllers that Yocto's disk needs, and Linux can't reach."""
    kept = linux_reach(project).controllers
    return [name for name in project.board.yocto.disk_needs if name not in kept]
