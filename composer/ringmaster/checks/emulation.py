"""A board that QEMU runs must be the machine that QEMU emulates."""

import functools
from itertools import product
from operator import attrgetter

from ringmaster.analysis.core import Analysis, Entry, devices
from ringmaster.analysis.emulator import CLUSTER, IMX_UARTS, emulated_cores
from ringmaster.analysis.ownership import valid_claims
from ringmaster.analysis.reach import controllers_over
from ringmaster.base.diagnostics import Rule
from ringmaster.base.text import only_if
from ringmaster.base.units import DURATION, SIZE
from ringmaster.checks.address_map import doubtful_places
from ringmaster.checks.registry import RESOURCES, TIMING, Findings, check
from ringmaster.model.board import MOST_CORES, Board
from ringmaster.model.devices import NO_INTERRUPT, Device
from ringmaster.model.unknown import known_where
from ringmaster.model.validate import validate
from ringmaster.project.loading import built_in_boards
from ringmaster.syntax.document import read_document

BOARD_DIFFERS = Rule(
    "board-differs",
    "A board with a `qemu` section is not the machine that QEMU emulates.",
    "No option of QEMU or of TF-A's port moves its RAM or devices, or makes another device "
    "secure. Of the devices, only those that the system uses are compared.",
    "use that value, or remove `qemu` if this is another machine",
    "timer: {frequency: 50MHz}",
    "board",
)
OVERHEADS_OPTIMISTIC = Rule(
    "overheads-optimistic",
    "A board that QEMU runs allows less for the kernel's costs than the built-in board does.",
    "The bounds are only as good as the overheads. On the instruction clock, a path in the kernel "
    "also waits for the other cores' turns, so more cores or a longer `round` cost more.",
    "measure them with `ringmaster calibrate`; the values that the message gives are only a floor",
    "overheads: {switch: 1us}",
    "board",
    "warning",
)

_SPARE_INTERRUPTS = range(42, 288)
_VIRT_RAM_END = 256 << 30
_FIXED_IN_HARDWARE = (
    *("cores", "mpidrs", "qemu.cpu", "firmware.platform", "memory.firmware.base"),
    *("memory.normal.base", "timer.frequency", "timer.interrupt", "gic.version"),
    *("gic.distributor", "gic.redistributors", "gic.redistributor_size"),
)
_GIC_OPTION = "QEMU_USE_GIC_DRIVER"
_FIXED_IN_QEMU = (
    *("memory.secure.base", "memory.secure.size", "memory.normal.base", "linux.device_tree.base"),
    *("timer.frequency", "timer.interrupt", "gic.distributor", "gic.redistributors"),
    *("firmware.fip_offset", "firmware.platform", "gic.cpu_interface", "gic.redistributor_size"),
)


@functools.cache
def _built_in(name: str) -> Board:
    return validate(Board, read_document(built_in_boards()[name]))


def _with_its_gic(board: Board) -> Board:
    assert board.qemu
    if not board.is_virtual:
        return _built_in(board.qemu.machine)
    return _built_in(f"qemu-{board.qemu.machine}" + only_if(board.gic.version == 2, "-gicv2"))


def _real_machine(analysis: Analysis) -> list[Board]:
    """None if the board is not emulated, or is the built-in one."""
    is_own = analysis.board.is_virtual and not analysis.board_is_built_in
    return [_with_its_gic(analysis.board)] if is_own else []


def _any_machine(analysis: Analysis) -> list[Board]:
    is_own = analysis.board.qemu and not analysis.board_is_built_in
    return [_with_its_gic(analysis.board)] if is_own else []


@check(RESOURCES, each=_any_machine)
def model_of_hardware_is_the_built_in_board(analysis: Analysis, actual: Board) -> Findings:
    board, label = analysis.board, analysis.board_tree.label
    if board.is_virtual or doubtful_places(analysis):
        return
    for key in _FIXED_IN_HARDWARE:
        if attrgetter(key)(board) != (fixed := attrgetter(key)(actual)):
            shown = (
                f"{fixed} ({fixed:#x})" if isinstance(fixed, int) else f"`{fixed or 'left out'}`"
            )
            yield BOARD_DIFFERS(f"on {actual.name}, `{key}` is {shown}", label(*key.split(".")))
    if board.memory.span > actual.memory.span:
        message = f"QEMU's {actual.name} has {SIZE.show(actual.memory.span)} of RAM"
        yield BOARD_DIFFERS(message, label("memory"), help="give it no more")
    for name in filter(None, (board.linux_uart, board.secure_console)):
        if name in board.devices and board.devices[name].base not in IMX_UARTS:
            yield BOARD_DIFFERS(f"{actual.name} has no UART there", label("devices", name, "base"))
    if not board.linux_uart:
        message = "no UART is marked as Linux's console"
        yield BOARD_DIFFERS(message, label("linux", "console"), help="give it `linux_needs: true`")


@check(RESOURCES, each=_real_machine)
def cores_are_qemus(analysis: Analysis, actual: Board) -> Findings:
    board, at = analysis.board, analysis.board_tree.label("mpidrs")
    if len(set(board.mpidrs)) != board.cores:
        return
    possible = [*range(CLUSTER), *range(0x100, 0x100 + CLUSTER)]
    possible = possible if board.gic.version == 3 else possible[:MOST_CORES]
    count = emulated_cores(board)
    if board.mpidrs[0] or not set(board.mpidrs) <= set(possible):
        message = f"on {actual.name}, core 0 boots, and the last MPIDR is {possible[-1]:#x}"
        yield BOARD_DIFFERS(message, at, help=f"start with 0; a cluster has {CLUSTER} cores")
    elif board.gic.version == 3 and count != (board.gic.redistributor_count or board.cores):
        message = f"QEMU needs {count} cores to have these"
        yield BOARD_DIFFERS(message, at, help=f"give `gic` a `redistributor_count` of {count}")


@check(RESOURCES, each=_real_machine)
def extra_ram_is_qemus(analysis: Analysis, actual: Board) -> Findings:
    start = actual.memory.normal.base
    for position, region in enumerate(analysis.board.memory.extra):
        if not start <= region.base <= region.end <= _VIRT_RAM_END:
            at = analysis.board_tree.label("memory", "extra", position)
            yield BOARD_DIFFERS(f"on {actual.name}, RAM lies in {start:#x}..{_VIRT_RAM_END:#x}", at)


@check(RESOURCES, each=_real_machine)
def stage2_lies_in_ram(analysis: Analysis, _: Board) -> Findings:
    board, label = analysis.board, analysis.board_tree.label
    if board.isolation == "bus" or doubtful_places(analysis):
        return
    staging = _built_in("qemu-virt-stage2").firmware.staging
    if board.memory.secure.base < board.memory.normal.base:
        message = "under `stage2`, secure RAM must be ordinary RAM, where the tables can be read"
        remedy = f"start it at the end of `normal`, {board.memory.normal.end:#x}"
        yield BOARD_DIFFERS(message, label("memory", "secure", "base"), help=remedy)
    if staging and board.firmware.staging != staging:
        remedy = f"write `staging: {{base: {staging.base:#x}, size: {SIZE.show(staging.size)}}}`"
        message = "TF-A's port loads BL32 into QEMU's own secure RAM"
        yield BOARD_DIFFERS(message, label("firmware", "staging"), help=remedy)


@check(RESOURCES, each=lambda analysis: product(_real_machine(analysis), _FIXED_IN_QEMU))
def fixed_value_is_qemus(analysis: Analysis, machine_and_key: tuple[Board, str]) -> Findings:
    actual, key = machine_and_key
    (given, fixed), path = map(attrgetter(key), (analysis.board, actual)), key.split(".")
    if None in (given, fixed) or (path[1] == "secure" and analysis.board.isolation == "stage2"):
        return
    differs = given > fixed if key.endswith("size") else given != fixed
    if differs and (path[0], path[1]) not in doubtful_places(analysis):
        shown = f"{fixed} ({fixed:#x})" if isinstance(fixed, int) else f"`{fixed}`"
        message = f"on {actual.name}, `{key}` is {shown}"
        yield BOARD_DIFFERS(message, analysis.board_tree.label(*path))


@check(RESOURCES, each=_real_machine)
def device_tree_has_room(analysis: Analysis, actual: Board) -> Findings:
    if analysis.board.linux.device_tree.size < actual.linux.device_tree.size:
        message = f"on {actual.name}, it may take {SIZE.show(actual.linux.device_tree.size)}"
        yield BOARD_DIFFERS(message, analysis.board_tree.label("linux", "device_tree", "size"))


@check(RESOURCES, each=_real_machine)
def doorbell_exists(analysis: Analysis, actual: Board) -> Findings:
    doorbell, devices = analysis.board.gic.doorbell, analysis.board.devices.values()
    if doorbell not in _SPARE_INTERRUPTS and all(each.interrupt != doorbell for each in devices):
        message = f"on {actual.name}, interrupt {doorbell} is taken or doesn't exist"
        remedy = f"use one from {_SPARE_INTERRUPTS[0]} to {_SPARE_INTERRUPTS[-1]}"
        yield BOARD_DIFFERS(message, analysis.board_tree.label("gic", "doorbell"), help=remedy)


@check(RESOURCES, each=_real_machine)
def firmware_is_for_the_gic(analysis: Analysis, actual: Board) -> Findings:
    # TF-A's port takes a GICv2 unless it is told otherwise.
    driver = actual.firmware.options[_GIC_OPTION]
    if analysis.board.firmware.options.get(_GIC_OPTION, "QEMU_GICV2") != driver:
        message = f"TF-A would not be built for a GICv{actual.gic.version}"
        remedy = f"give it the option `{_GIC_OPTION}: {driver}`"
        at = analysis.board_tree.label("firmware", "options", _GIC_OPTION)
        yield BOARD_DIFFERS(message, at, analysis.board_tree.label("gic", "version"), help=remedy)


@check(RESOURCES, each=lambda analysis: product(_real_machine(analysis), devices(analysis)))
def used_device_is_qemus(analysis: Analysis, pair: tuple[Board, Entry[Device]]) -> Findings:
    (actual, (name, device, *_)), board = pair, analysis.board
    is_used = name in valid_claims(analysis) or (
        name == board.secure_console and board.can_secure(device)
    )
    if not is_used or ("devices", name) in doubtful_places(analysis):
        return
    if is_stage2 := board.isolation == "stage2":
        actual = _built_in("qemu-virt-stage2")
    real = {e.base: e for e in actual.devices.values() if actual.can_secure(e)}
    match = real.get(device.base)
    # Its owner may drive whatever is there, under any name.
    if (
        not device.has_kernel_driver
        and not match
        and is_stage2
        and controllers_over(actual, device)
    ):
        return
    at = analysis.board_tree.label("devices", name)
    if not match or (device.has_kernel_driver and device.driver != match.driver):
        places = ", ".join(f"a {each.driver} at {base:#x}" for base, each in real.items())
        message = f"{actual.name} has no secure {device.driver} at {device.base:#x}"
        yield BOARD_DIFFERS(message, at, help=f"its secure devices are {places}")
    elif not device.has_kernel_driver and device.interrupt not in (NO_INTERRUPT, match.interrupt):
        message = f"on {actual.name}, the interrupt of {name} is {match.interrupt}"
        yield BOARD_DIFFERS(message, analysis.board_tree.label("devices", name, "interrupt"))
    elif not set(match.reserved_pins) <= set(device.reserved_pins):
        message = f"on {actual.name}, some pins of {name} stop the whole machine"
        yield BOARD_DIFFERS(message, at, help=f"add `reserved_pins: {list(match.reserved_pins)}`")


@check(RESOURCES, each=_real_machine)
def smmu_is_qemus(analysis: Analysis, _: Board) -> Findings:
    board, actual = analysis.board, _built_in("qemu-virt-stage2")
    if not board.smmu or not actual.smmu:
        return
    if board.smmu.base != actual.smmu.base or board.smmu.stream_bits > actual.smmu.stream_bits:
        message = f"QEMU's SMMU is at {actual.smmu.base:#x}, with {actual.smmu.stream_bits} bits"
        yield BOARD_DIFFERS(message, analysis.board_tree.label("smmu"))
    behind = {part for name in actual.smmu.confines for part in actual.controllers[name].registers}
    for position, name in enumerate(board.smmu.confines):
        if name in board.controllers and behind.isdisjoint(board.controllers[name].registers):
            at = analysis.board_tree.label("smmu", "confines", position)
            yield BOARD_DIFFERS("only PCIe is behind QEMU's SMMU", at, help=f"remove `{name}`")


def least_overheads(board: Board) -> dict[str, int]:
    """For a board that QEMU runs: the built-in one's, and any longer wait for other cores."""
    actual = _with_its_gic(board)
    wait = max(0, _others_turns(board) - _others_turns(actual))
    return {
        key: cost if key == "per_task" else cost + wait
        for key, cost in actual.overheads.in_effect.items()
    }


@check(TIMING, each=_real_machine)
def overheads_are_covered(analysis: Analysis, _: Board) -> Findings:
    board, least = analysis.board, least_overheads(analysis.board)

    def is_low(key: str) -> bool:
        """One that is left out follows from the others."""
        stated: int | None = getattr(board.overheads, key)
        return stated is not None and stated < least[key]

    too_low = known_where(least, is_low)
    low = {key: DURATION.show(least[key]) for key in too_low}
    if low and analysis.with_overheads:
        floors, label = (f"`{key}: {low[key]}`" for key in low), analysis.board_tree.label
        yield OVERHEADS_OPTIMISTIC(
            "on QEMU, the kernel may cost more than this board says",
            *(label("overheads", key, text=f"should be at least {low[key]}") for key in low),
            help=f"measure them with `ringmaster calibrate`: they may be well "
            f"over {', '.join(floors)}",
        )


def _others_turns(board: Board) -> int:
    return board.qemu.round * (board.cores - 1) // board.cores if board.qemu else 0
