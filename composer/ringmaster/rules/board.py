"""A board file must make sense before any system is held against it."""

from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from ringmaster.diagnostics import Diagnostic, Label
from ringmaster.load.document import read_document
from ringmaster.model.board import Board
from ringmaster.model.project import Project
from ringmaster.model.units import SIZE
from ringmaster.model.validate import validate
from ringmaster.resources import DATA
from ringmaster.rules.footprint import (
    GIC_DISTRIBUTOR_SIZE,
    GIC_REDISTRIBUTOR_SIZE,
    IMAGE_BASE,
    PAGE,
)

_KERNEL_ALIGNMENT = 2 << 20
_FIXED_IN_QEMU = (
    *("memory.secure.base", "memory.secure.size", "memory.normal.base", "linux.device_tree.base"),
    *("timer.frequency", "timer.interrupt", "gic.distributor", "gic.redistributors"),
    "firmware.fip_offset",
)
_RESERVED_OPTIONS = {
    **dict.fromkeys(("DEBUG", "LOG_LEVEL"), "can let Linux hold a core up with TF-A's messages"),
    **dict.fromkeys(
        ("PLAT", "SPD", "BL32", "BL33", "PRELOADED_BL33_BASE", "ARM_LINUX_KERNEL_AS_BL33"),
        "is set by Ringmaster",
    ),
}


class _Range(NamedTuple):
    base: int
    size: int
    name: str
    at: Label

    def __str__(self) -> str:
        return f"{self.name} ({self.base:#x}..{self.base + self.size:#x})"


def _ranges(project: Project) -> list[_Range]:
    board, label = project.board, project.board_tree.label
    redistributors = board.cores * GIC_REDISTRIBUTOR_SIZE
    return [
        *(_Range(r.base, r.size, f"{name} RAM", label("memory", name)) for name, r in board.memory),
        _Range(board.gic.distributor, GIC_DISTRIBUTOR_SIZE, "the GIC", label("gic", "distributor")),
        _Range(board.gic.redistributors, redistributors, "the GIC", label("gic", "redistributors")),
        *(_Range(d.base, PAGE, name, label("devices", name)) for name, d in board.devices.items()),
    ]


def ranges_can_be_mapped(project: Project) -> Iterator[Diagnostic]:
    for each in _ranges(project):
        if each.base % PAGE or each.size % PAGE:
            remedy = f"use multiples of {SIZE.show(PAGE)}"
            yield Diagnostic("not-aligned", f"{each} is not made of whole pages", remedy, each.at)
        if each.base + each.size > IMAGE_BASE:
            message = f"{each} reaches past the addresses that the secure OS maps"
            yield Diagnostic("out-of-range", message, f"stay below {IMAGE_BASE:#x}", each.at)


def ranges_are_apart(project: Project) -> Iterator[Diagnostic]:
    furthest = None
    for each in sorted(_ranges(project), key=lambda each: each.base):
        if furthest and each.base < furthest.base + furthest.size:
            message = f"{each} overlaps {furthest}"
            yield Diagnostic(
                "ranges-overlap", message, "correct one of them", each.at, (furthest.at,)
            )
        if not furthest or each.base + each.size > furthest.base + furthest.size:
            furthest = each


def images_load_into_ram(project: Project) -> Iterator[Diagnostic]:
    linux, ram = project.board.linux, project.board.memory.normal
    for key, address, alignment in (
        ("kernel_address", linux.kernel_address, _KERNEL_ALIGNMENT),
        ("initramfs_address", linux.initramfs_address, PAGE),
    ):
        at = project.board_tree.label("linux", key)
        if not ram.base <= address < ram.end:
            remedy = f"use an address in {ram.base:#x}..{ram.end:#x}"
            yield Diagnostic("outside-ram", f"`{key}` is outside Linux's RAM", remedy, at)
        elif linux.device_tree.base <= address < linux.device_tree.end:
            also = (project.board_tree.label("linux", "device_tree"),)
            message = f"`{key}` lies in the device tree"
            yield Diagnostic("images-overlap", message, "load it higher", at, also)
        elif address % alignment:
            remedy = f"use a multiple of {SIZE.show(alignment)}"
            yield Diagnostic("not-aligned", f"`{key}` is not aligned", remedy, at)


def console_is_a_secure_uart(project: Project) -> Iterator[Diagnostic]:
    board = project.board
    uarts = [name for name, each in board.devices.items() if each.secure and each.driver == "pl011"]
    if board.secure_console not in uarts:
        yield Diagnostic(
            "console-not-secure",
            f"`{board.secure_console}` is not a secure UART of this board",
            f"choose from: {', '.join(uarts)}" if uarts else "add one under `devices`",
            project.board_tree.label("secure_console"),
        )


def doorbell_is_spare(project: Project) -> Iterator[Diagnostic]:
    for name, device in project.board.devices.items():
        if device.interrupt == project.board.gic.doorbell:
            yield Diagnostic(
                "interrupt-owned-twice",
                f"the doorbell is also the interrupt of {name}",
                "give the doorbell an interrupt that no device uses",
                project.board_tree.label("gic", "doorbell"),
                (project.board_tree.label("devices", name, "interrupt"),),
            )


def firmware_options_are_free(project: Project) -> Iterator[Diagnostic]:
    for name in project.board.firmware.options:
        if reason := _RESERVED_OPTIONS.get(name):
            at = project.board_tree.key_label("firmware", "options", name)
            yield Diagnostic("option-reserved", f"`{name}` {reason}", "remove it", at)


def emulated_board_is_qemus(project: Project) -> Iterator[Diagnostic]:
    """No option of QEMU or of TF-A's port moves these, whatever a board file says."""
    if not project.board.qemu:
        return
    reference = DATA / f"boards/qemu-{project.board.qemu.machine}.yaml"
    if project.board_tree.span.file == reference:
        return
    actual = validate(Board, read_document(reference))
    for key in _FIXED_IN_QEMU:
        given, fixed = map(attrgetter(key), (project.board, actual))
        if given > fixed if key.endswith("size") else given != fixed:
            yield Diagnostic(
                "board-differs",
                f"on QEMU's `{project.board.qemu.machine}`, `{key}` is {fixed} ({fixed:#x})",
                "use that value, or remove `qemu` if this is another machine",
                project.board_tree.label(*key.split(".")),
            )


RULES = (
    firmware_options_are_free,
    ranges_can_be_mapped,
    ranges_are_apart,
    images_load_into_ram,
    console_is_a_secure_uart,
    doorbell_is_spare,
    emulated_board_is_qemus,
)
