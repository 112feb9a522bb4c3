"""What a board file must satisfy, whatever system runs on it."""

from collections.abc import Mapping

from ringmaster.analysis.core import Analysis, Entry, devices
from ringmaster.analysis.gic import GIC_CORES_KEY
from ringmaster.base.diagnostics import Rule
from ringmaster.base.text import counted, only_if
from ringmaster.checks.devices import INTERRUPT_OWNED_TWICE
from ringmaster.checks.registry import RESOURCES, TIMING, Findings, check
from ringmaster.model.devices import Device
from ringmaster.model.rules import KEYS_CONFLICT, MISSING_KEY, OUT_OF_RANGE
from ringmaster.model.unknown import known_where

CONSOLE_NOT_SECURE = Rule(
    "console-not-secure",
    "The board's `secure_console` is not one of its secure UARTs.",
    "Linux could forge the secure OS's messages, and both worlds would claim one console.",
    "name a UART that can be secured and that the secure OS has a driver for, or remove the key",
    "secure_console: uart0",
    "board",
)
OPTION_RESERVED = Rule(
    "option-reserved",
    "A board sets an option of TF-A, or of config.txt, that is not its to set.",
    "Ringmaster chooses what TF-A loads, and TF-A's messages would block a core without bound.",
    "remove it",
    "firmware:\n  options: {DEBUG: 1}",
    "board",
)
FIRMWARE_TOO_LARGE = Rule(
    "firmware-too-large",
    "The firmware doesn't fit the board's flash.",
    "BL1 must end by `fip_offset`, and the rest by `flash_size`. `build` knows their sizes.",
    "check `fip_offset` and `flash_size`, or make the firmware smaller",
    "firmware: {flash_size: 128KiB}",
    "board",
)
OVERHEADS_ESTIMATED = Rule(
    "overheads-estimated",
    "The board's overheads have not been measured.",
    "Every bound rests on them. `calibrate --write` removes the mark.",
    "measure them on the board, with `ringmaster calibrate FILE --serial PORT --write`",
    "overheads_estimated: true",
    "board",
    "warning",
)

_MOST_SELECTS = 3
_OURS = "is set by Ringmaster"
_RESERVED_OPTIONS = {
    **dict.fromkeys(("DEBUG", "LOG_LEVEL"), "can let Linux hold a core up with TF-A's messages"),
    **dict.fromkeys(("PLAT", "SPD", "SPD_SOURCES", "RINGMASTER_SPD"), _OURS),
    **dict.fromkeys(("BL32", "NEED_BL32"), _OURS),
    **dict.fromkeys(("BL33", "PRELOADED_BL33_BASE", "ARM_LINUX_KERNEL_AS_BL33"), _OURS),
    "ENABLE_ASSERTIONS": "can let Linux stop a core at one of TF-A's assertions",
    "HANDLE_EA_EL3_FIRST_NS": "can let Linux stop a core with a bus error",
    "NS_TIMER_SWITCH": "keeps Linux's timers out of the secure world",
    "ENABLE_SYS_REG_TRACE_FOR_NS": "can let Linux trace the secure world",
    **dict.fromkeys(
        ("ERRATA_A53_1530924", "ERRATA_A57_1319537", "ERRATA_A72_1319367"),
        "is set by Ringmaster, since a world switch needs that workaround",
    ),
    **dict.fromkeys(
        ("BL31_ASFLAGS", "BL31_CFLAGS", "BL31_LDFLAGS", "RINGMASTER_WRAPPED"),
        "would replace the flags that put the dispatcher in TF-A's paths",
    ),
    "INIT_UNUSED_NS_EL2": "is set by Ringmaster, since Linux gets no EL2",
    "RINGMASTER_STAGE2": "is set by Ringmaster, from `isolation`",
    "WORKAROUND_CVE_2017_5715": "keeps Linux from steering the secure world's speculation",
    "RINGMASTER_BOOT_MPIDR": "is set by Ringmaster, from `mpidrs`",
    "RINGMASTER_GICV2": "is set by Ringmaster, from `gic`",
}


@check(RESOURCES)
def console_is_a_secure_uart(analysis: Analysis) -> Findings:
    board, label = analysis.board, analysis.board_tree.label

    def can_be_the_console(name: str) -> bool:
        device = board.devices[name]
        return board.can_secure(device) and device.driven_by.kind == "uart"

    if not board.secure_console:
        return
    exists = board.secure_console in board.devices
    if not exists or not can_be_the_console(board.secure_console):
        uarts = list(known_where(board.devices, can_be_the_console))
        yield CONSOLE_NOT_SECURE(
            f"`{board.secure_console}` is not a secure UART of this board",
            label("secure_console"),
            *([label("devices", board.secure_console)] if exists else []),
            help=only_if(uarts, f"choose from: {', '.join(uarts)}"),
        )


@check(RESOURCES)
def gic_has_its_versions_registers(analysis: Analysis) -> Findings:
    gic, tree = analysis.board.gic, analysis.board_tree.find("gic")
    right = GIC_CORES_KEY[gic.version]
    (wrong,) = set(GIC_CORES_KEY.values()) - {right}
    version = tree.label("version")
    if getattr(gic, wrong) is not None:
        message, remedy = f"a GICv{gic.version} has no `{wrong}`", f"give `{right}` instead"
        yield KEYS_CONFLICT(message, tree.key_label(wrong), version, help=remedy)
    elif getattr(gic, right) is None:
        remedy = f"add its address, which a GICv{gic.version} needs"
        yield MISSING_KEY(f"`{right}` is missing", tree.key_label(), version, help=remedy)


@check(RESOURCES)
def each_core_has_its_own_mpidr(analysis: Analysis) -> Findings:
    board, label = analysis.board, analysis.board_tree.label
    if board.mpidrs and not len(board.mpidrs) == len(set(board.mpidrs)) == board.cores:
        message = f"there must be {counted(board.cores, 'MPIDR')}, and no two the same"
        yield KEYS_CONFLICT(message, label("mpidrs"), label("cores"), help="give one for each core")
    if (board.gic.redistributor_count or board.cores) < board.cores:
        at, remedy = label("gic", "redistributor_count"), "count those of all the chip's cores"
        yield KEYS_CONFLICT("some core has no redistributor", at, label("cores"), help=remedy)


@check(RESOURCES, each=devices)
def doorbell_is_spare(analysis: Analysis, device: Entry[Device]) -> Findings:
    if device.settings.interrupt == analysis.board.gic.doorbell:
        message = f"the doorbell is also the interrupt of {device.name}"
        remedy = "give the doorbell an interrupt that no device uses"
        at = analysis.board_tree.label("gic", "doorbell")
        yield INTERRUPT_OWNED_TWICE(message, at, device.label("interrupt"), help=remedy)


def reserved_options(analysis: Analysis, reasons: Mapping[str, str]) -> Findings:
    for name in (name for name in analysis.board.firmware.options if name in reasons):
        at = analysis.board_tree.key_label("firmware", "options", name)
        yield OPTION_RESERVED(f"`{name}` {reasons[name]}", at)


@check(RESOURCES)
def firmware_options_are_free(analysis: Analysis) -> Findings:
    return reserved_options(analysis, _RESERVED_OPTIONS)


@check(RESOURCES)
def staging_is_for_stage2(analysis: Analysis) -> Findings:
    if analysis.board.firmware.staging and analysis.board.isolation == "bus":
        at = analysis.board_tree.key_label("firmware", "staging")
        yield KEYS_CONFLICT("only a `stage2` board has `staging`", at, help="remove it")


@check(RESOURCES, each=devices)
def rate_can_be_set(_: Analysis, device: Entry[Device]) -> Findings:
    given, at = device.settings, device.label("bit_rate")
    if not given.bit_rate or not given.driven_by.divisors:
        return
    least, most = given.driven_by.divisors
    if not given.clock:
        yield MISSING_KEY("`clock` is missing", at, help="add the rate that it divides")
    elif not least * given.bit_rate <= given.clock <= most * given.bit_rate:
        remedy = f"use a rate from {given.clock // most + 1} to {given.clock // least}"
        yield OUT_OF_RANGE(f"{device.name} can't make this from its clock", at, help=remedy)


@check(RESOURCES, each=devices)
def selects_are_the_devices_own(_: Analysis, device: Entry[Device]) -> Findings:
    selects, at = device.settings.select_pins, device.label("select_pins")
    if selects[_MOST_SELECTS:]:
        yield OUT_OF_RANGE("there are too many", at, help=f"give {_MOST_SELECTS} at most")
    elif stray := [pin for pin in selects if pin not in device.settings.pins]:
        yield OUT_OF_RANGE(f"pin {stray[0]} is not {device.name}'s", at, help="add it to `pins`")


@check(TIMING)
def overheads_are_measured(analysis: Analysis) -> Findings:
    if analysis.with_overheads and analysis.board.overheads_estimated:
        copy = f"copy it with `ringmaster board show {analysis.board_name} > board.yaml`, and "
        yield OVERHEADS_ESTIMATED(
            f"the overheads of {analysis.board_name} are estimates, and so is every bound",
            analysis.system_tree.label("board"),
            *analysis.board_labels("overheads_estimated"),
            help=only_if(analysis.board_is_built_in, copy) + OVERHEADS_ESTIMATED.remedy,
        )
