"""What Linux can reach in a system."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Literal, NamedTuple

from ringmaster.analysis.core import Analysis, derived
from ringmaster.analysis.gic import gic_cores, gic_distributor
from ringmaster.analysis.ownership import secured_devices
from ringmaster.base.addresses import AddressRange, overlap, pages_of
from ringmaster.model.board import Board
from ringmaster.model.devices import NO_INTERRUPT, Controller, Device, Region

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


@derived
def linux_reach(analysis: Analysis) -> Reach:
    board = analysis.board
    if board.isolation == "bus":
        devices = (name for name, device in board.devices.items() if not device.secure)
        return Reach((), tuple(devices), tuple(board.controllers))
    windows = _windows(analysis, board.memory.of_linux)

    def is_open(place: Region | Device) -> bool:
        writable = (range(each.base, each.end) for each in windows if each.access != "read-only")
        return any(overlap(pages_of(place), each) for each in writable)

    devices = (name for name, device in board.devices.items() if is_open(device))
    found = controllers_of(board).items()
    kept = (name for name, each in found if not each.registers or any(map(is_open, each.registers)))
    return Reach(windows, tuple(devices), tuple(kept))


def smaller_reaches(analysis: Analysis) -> list[tuple[Window, ...]]:
    """What stage 2 maps on a machine with one of Linux's ranges of RAM, two, and so on."""
    ram = analysis.board.memory.of_linux
    return [_windows(analysis, ram[:count]) for count in range(1, len(ram))]


def _windows(analysis: Analysis, ram: Iterable[Region]) -> tuple[Window, ...]:
    board, secured = analysis.board, secured_devices(analysis)
    disabled = [c for name, c in board.controllers.items() if name in analysis.system.linux.disable]
    # An owned interrupt is lost to Linux, and with it each device on that line.
    lines = {board.devices[name].interrupt for name in secured} - {NO_INTERRUPT}
    hidden = [board.memory.secure, board.memory.firmware]
    hidden += (region for each in disabled if not each.stays_readable for region in each.registers)
    # For each page, the first layer that has it decides.
    layers: list[tuple[Access | None, Iterable[Region | Device | AddressRange]]] = [
        (None, hidden),
        (None, (board.devices[name] for name in secured)),
        (None, (d for d in board.devices.values() if d.secure or d.interrupt in lines)),
        ("read-only", (region for each in disabled for region in each.registers)),
        ("ram", ram),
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


def lost_disk(analysis: Analysis) -> list[str]:
    """The controllers that Yocto's disk needs, and Linux can't reach."""
    kept = linux_reach(analysis).controllers
    return [name for name in analysis.board.yocto.disk_needs if name not in kept]


def controllers_over(board: Board, device: Device) -> dict[str, Controller]:
    """Those that have some of its registers."""
    own = range(device.base, device.base + device.size)
    return {
        name: each
        for name, each in board.controllers.items()
        if any(overlap(own, range(part.base, part.end)) for part in each.registers)
    }


def is_confined(board: Board, controller: str) -> bool:
    """Whether its DMA reaches only Linux's RAM."""
    reaches, ram = controllers_of(board)[controller].reaches, board.memory.of_linux
    if board.smmu and controller in board.smmu.confines:
        return True
    return reaches is not None and all(
        any(own.base <= each.base and each.end <= own.end for own in ram) for each in reaches
    )


def confined_masters(analysis: Analysis) -> tuple[str, ...]:
    """Those that Linux keeps behind an SMMU."""
    smmu, kept = analysis.board.smmu, linux_reach(analysis).controllers
    return tuple(name for name in kept if smmu and name in smmu.confines)


def unconfined_powers(board: Board, controller: str) -> tuple[str, ...]:
    powers = controllers_of(board)[controller].controls
    return tuple(each for each in powers if each != "dma" or not is_confined(board, controller))


@derived
def risks(analysis: Analysis) -> dict[str, tuple[str, ...]]:
    """For each controller that stays and can do harm, how."""
    if not controllers_of(board := analysis.board):
        return {}
    kept = {name: unconfined_powers(board, name) for name in linux_reach(analysis).controllers}
    return {name: found for name, found in kept.items() if found}
