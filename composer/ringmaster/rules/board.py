"""What a board file must satisfy, whatever system runs on it."""

from collections.abc import Iterator

from ringmaster.diagnostics import Diagnostic, Rule
from ringmaster.model.faults import KEYS_CONFLICT, MISSING_KEY
from ringmaster.model.fields import where_known
from ringmaster.model.project import Project
from ringmaster.model.units import SIZE
from ringmaster.rules.address_map import (
    images_load_into_ram,
    ranges_are_apart,
    ranges_can_be_mapped,
)
from ringmaster.rules.devices import INTERRUPT_OWNED_TWICE
from ringmaster.rules.emulation import (
    emulated_board_is_qemus,
    emulated_devices_are_qemus,
    emulated_overheads_are_covered,
)
from ringmaster.rules.footprint import GIC_CORES_KEY

CONSOLE_NOT_SECURE = Rule(
    "console-not-secure",
    "The board's `secure_console` is not one of its secure UARTs.",
    "Linux could forge the secure OS's messages, and both worlds would claim one console.",
    "name a device with `driver: pl011` and `secure: true`",
    "secure_console: uart0",
    "board",
)
OPTION_RESERVED = Rule(
    "option-reserved",
    "A board sets a TF-A option that is not its to set.",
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

_RESERVED_OPTIONS = {
    **dict.fromkeys(("DEBUG", "LOG_LEVEL"), "can let Linux hold a core up with TF-A's messages"),
    **dict.fromkeys(
        ("PLAT", "SPD", "BL32", "BL33", "PRELOADED_BL33_BASE", "ARM_LINUX_KERNEL_AS_BL33"),
        "is set by Ringmaster",
    ),
    "RINGMASTER_GICV2": "is set by Ringmaster, from `gic`",
}


def console_is_a_secure_uart(project: Project) -> Iterator[Diagnostic]:
    board, uarts = project.board, []
    console = board.devices.get(board.secure_console)
    if console and console.secure and console.driver == "pl011":
        return
    for name, device in board.devices.items():
        with where_known:
            if device.secure and device.driver == "pl011":
                uarts.append(name)
    label = project.board_tree.label
    yield CONSOLE_NOT_SECURE(
        f"`{board.secure_console}` is not a secure UART of this board",
        label("secure_console"),
        *([label("devices", board.secure_console)] if console else []),
        help=f"choose from: {', '.join(uarts)}" if uarts else "",
    )


def gic_has_its_versions_registers(project: Project) -> Iterator[Diagnostic]:
    gic, tree = project.board.gic, project.board_tree.find("gic")
    right = GIC_CORES_KEY[gic.version]
    (wrong,) = set(GIC_CORES_KEY.values()) - {right}
    version = tree.label("version")
    if getattr(gic, wrong) is not None:
        message, remedy = f"a GICv{gic.version} has no `{wrong}`", f"give `{right}` instead"
        yield KEYS_CONFLICT(message, tree.key_label(wrong), version, help=remedy)
    elif getattr(gic, right) is None:
        remedy = f"add its address, which a GICv{gic.version} needs"
        yield MISSING_KEY(f"`{right}` is missing", tree.key_label(), version, help=remedy)


def doorbell_is_spare(project: Project) -> Iterator[Diagnostic]:
    for name, device in project.board.devices.items():
        with where_known:
            if device.interrupt == project.board.gic.doorbell:
                yield INTERRUPT_OWNED_TWICE(
                    f"the doorbell is also the interrupt of {name}",
                    project.board_tree.label("gic", "doorbell"),
                    project.board_tree.label("devices", name, "interrupt"),
                    help="give the doorbell an interrupt that no device uses",
                )


def firmware_options_are_free(project: Project) -> Iterator[Diagnostic]:
    for name in project.board.firmware.options:
        if reason := _RESERVED_OPTIONS.get(name):
            at = project.board_tree.key_label("firmware", "options", name)
            yield OPTION_RESERVED(f"`{name}` {reason}", at)


def flash_goes_on_past_bl1(project: Project) -> Iterator[Diagnostic]:
    firmware, label = project.board.firmware, project.board_tree.label
    if firmware.flash_size <= firmware.fip_offset:
        message = f"the flash ends at {SIZE.show(firmware.flash_size)}, before the secure OS starts"
        yield FIRMWARE_TOO_LARGE(
            message, label("firmware", "flash_size"), label("firmware", "fip_offset")
        )


RULES = (
    firmware_options_are_free,
    flash_goes_on_past_bl1,
    ranges_can_be_mapped,
    ranges_are_apart,
    images_load_into_ram,
    console_is_a_secure_uart,
    gic_has_its_versions_registers,
    doorbell_is_spare,
    emulated_board_is_qemus,
    emulated_devices_are_qemus,
    emulated_overheads_are_covered,
)
