"""What gets round the isolation: DMA, clocks, pins and voltage."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from ringmaster.analysis.core import Analysis
from ringmaster.analysis.gic import gic_cores, gic_distributor
from ringmaster.analysis.ownership import secured_devices
from ringmaster.analysis.reach import controllers_of, linux_reach, risks
from ringmaster.base.addresses import Placed, overlap, pages_of
from ringmaster.base.diagnostics import Diagnostic, Label, Rule
from ringmaster.base.text import listed, only_if, suggest
from ringmaster.checks.address_map import RANGES_OVERLAP, doubtful_places
from ringmaster.checks.registry import RESOURCES, Findings, check
from ringmaster.model.devices import Controller
from ringmaster.model.fields import ADDRESS_LIMIT
from ringmaster.model.rules import KEYS_CONFLICT, OUT_OF_RANGE

_STAGE2 = "board: qemu-virt-stage2\nlinux:\n  disable: "

DMA_UNCONFINED = Rule(
    "dma-unconfined",
    "Linux keeps a bus master that can reach secure memory.",
    "Stage 2 confines only the cores. Through such a device, a compromised Linux can read and "
    "change every enclave, and the tables too.",
    "list each under `linux.disable` or, to live with that, under `linux.accept_risk`",
    f"{_STAGE2}[fw-cfg]",
)
CONTROL_UNCONFINED = Rule(
    "control-unconfined",
    "Linux or the GPU's firmware controls clocks, pins, voltage, the reset or what is booted.",
    "With those it can slow or stop the enclaves, make them compute wrongly, or take over their "
    "wires. The board file lists them under `controllers`.",
    "list each under `linux.disable` or, to live with that, under `linux.accept_risk`",
)
UNKNOWN_CONTROLLER = Rule(
    "unknown-controller",
    "`disable`, `accept_risk` or `disk_needs` names something that the board doesn't have.",
    "The names are the keys under `controllers` in the board file.",
    "use one of the board's names",
    "linux: {accept_risk: [dma]}",
)
CANNOT_DISABLE = Rule(
    "cannot-disable",
    "`disable` names a controller that the board can't take away.",
    "Only stage 2 can hide registers, and some controllers act without Linux's help.",
    "move it to `accept_risk`",
)
NEEDED_BY_LINUX = Rule(
    "needed-by-linux",
    "Linux would lose a device that it can't boot without.",
    "Under stage 2, it loses each device that shares a page or an interrupt with an owned one, "
    "or a page with one that is disabled.",
    "use another device, or leave that controller to Linux",
)


@check(RESOURCES)
def names_are_controllers(analysis: Analysis) -> Findings:
    board, linux = analysis.board, analysis.system.linux
    known, label = controllers_of(board), analysis.system_tree.label
    for key in ("disable", "accept_risk"):
        for position, name in enumerate(getattr(linux, key)):
            at = label("linux", key, position)
            if name not in known:
                yield unknown_controller(analysis, name, known, at)
            elif key == "disable" and not _can_be_disabled(analysis, known[name]):
                yield CANNOT_DISABLE(f"{analysis.board_name} can't disable `{name}`", at)
            elif key == "accept_risk" and name in linux.disable:
                also = label("linux", "disable", linux.disable.index(name))
                message = f"`{name}` is both disabled and accepted"
                yield KEYS_CONFLICT(message, at, also, help="keep it in one list")


@check(RESOURCES)
def disk_needs_controllers(analysis: Analysis) -> Findings:
    for index, name in enumerate(analysis.board.yocto.disk_needs):
        if name not in (known := analysis.board.controllers):
            at = analysis.board_tree.label("yocto", "disk_needs", index)
            yield unknown_controller(analysis, name, known, at)


def unknown_controller(
    analysis: Analysis, name: str, known: Collection[str], at: Label
) -> Diagnostic:
    remedy = suggest(name, known) if known else "remove it: this board lists none"
    return UNKNOWN_CONTROLLER(f"{analysis.board_name} has no controller `{name}`", at, help=remedy)


def _can_be_disabled(analysis: Analysis, controller: Controller) -> bool:
    return analysis.board.isolation == "stage2" and bool(controller.registers)


@check(RESOURCES)
def risks_are_decided(analysis: Analysis) -> Findings:
    linux, known = analysis.system.linux, controllers_of(analysis.board)
    decided = {*linux.disable, *linux.accept_risk}
    if decided - known.keys():
        return  # the name that is misspelt may be the one that is missed
    undecided = {name: powers for name, powers in risks(analysis).items() if name not in decided}
    for rule, harm in (
        (DMA_UNCONFINED, "can reach secure memory by DMA"),
        (CONTROL_UNCONFINED, "can disturb the enclaves, whatever Linux may map"),
    ):
        is_dma = rule is DMA_UNCONFINED
        names = [name for name, powers in undecided.items() if ("dma" in powers) == is_dma]
        if not names:
            continue
        removable = [name for name in names if _can_be_disabled(analysis, known[name])]
        lists = {"disable": removable, "accept_risk": [n for n in names if n not in removable]}
        advice = (f"`{key}: [{', '.join(each)}]`" for key, each in lists.items() if each)
        choice = only_if(removable, "; to keep one, move it to `accept_risk`")
        problem = rule(
            f"on {analysis.board_name}, {listed(names)} {harm}",
            analysis.system_tree.label("board"),
            help=f"under `linux`, add {' and '.join(advice)}{choice}",
            notes=[f"`{n}` is {known[n].about} ({', '.join(undecided[n])})" for n in names],
        )
        yield replace(problem, details={"controllers": {n: list(undecided[n]) for n in names}})


@check(RESOURCES)
def controllers_lie_apart(analysis: Analysis) -> Findings:
    board = analysis.board
    if not board.controllers or doubtful_places(analysis):
        return
    taken: list[tuple[str, Placed]] = [
        (f"{name} RAM", region) for _, name, region in board.memory.ranges
    ]
    if board.firmware.staging:
        taken.append(("staging", board.firmware.staging))
    taken += [("the GIC", gic_distributor(board)), ("the GIC", gic_cores(board))]
    for name, controller in board.controllers.items():
        for position, region in enumerate(controller.registers):
            at = analysis.board_tree.label("controllers", name, "registers", position)
            if not region.base < region.end <= ADDRESS_LIMIT:
                remedy = f"give it a size, and end it by {ADDRESS_LIMIT:#x}"
                yield OUT_OF_RANGE(f"stage 2 can't map this part of `{name}`", at, help=remedy)
            for what, place in taken:
                if overlap(pages_of(region), pages_of(place)):
                    yield RANGES_OVERLAP(f"the registers of `{name}` overlap {what}", at)


@check(RESOURCES)
def linux_keeps_what_it_needs(analysis: Analysis) -> Findings:
    board = analysis.board
    if board.isolation == "bus" or doubtful_places(analysis):
        return
    kept = linux_reach(analysis).devices
    for name, device in board.devices.items():
        if device.linux_needs and name not in kept:
            causes = dict(_causes(analysis, name))
            message = f"Linux needs {name}, and would lose it with {listed(causes) or 'the bus'}"
            also = analysis.board_tree.label("devices", name, "linux_needs")
            yield NEEDED_BY_LINUX(message, *causes.values(), also)


def _causes(analysis: Analysis, needed: str) -> Iterator[tuple[str, Label]]:
    board, label = analysis.board, analysis.system_tree.label
    device = board.devices[needed]
    for name in secured_devices(analysis):
        other = board.devices[name]
        if 0 < other.interrupt == device.interrupt or overlap(pages_of(other), pages_of(device)):
            yield name, analysis.board_tree.label("devices", name)
    for position, name in enumerate(analysis.system.linux.disable):
        regions = board.controllers[name].registers if name in board.controllers else ()
        if any(overlap(pages_of(region), pages_of(device)) for region in regions):
            yield name, label("linux", "disable", position)
