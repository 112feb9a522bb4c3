"""An i.MX 8M's SD card. SPL loads the firmware from a FIT image, and U-Boot starts Linux."""

from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

from ringmaster.analysis.core import Analysis
from ringmaster.analysis.ownership import secured_devices
from ringmaster.base.limits import PAGE
from ringmaster.base.text import suggest
from ringmaster.base.units import SIZE
from ringmaster.boot_flows.sd_card import CANNOT_SIGN
from ringmaster.checks.address_map import IMAGES_OVERLAP, OUTSIDE_RAM, doubtful_places
from ringmaster.checks.board import reserved_options
from ringmaster.checks.devices import UNKNOWN_DEVICE
from ringmaster.checks.registry import RESOURCES, Findings, check
from ringmaster.model.board import Board
from ringmaster.model.rules import KEYS_CONFLICT, OUT_OF_RANGE
from ringmaster.model.u_boot import UBoot
from ringmaster.plan.boot import BootPlan, Medium, UBootPlan

FIRMWARE_OFFSET = 32 << 10
"""Where on the card the boot ROM looks."""
PARTITION_OFFSET = 64 << 20
"""Our wic layouts have it too."""

# These ports map all RAM below 4GiB, which the dispatcher needs when U-Boot hands over.
_PLATFORMS = ("imx8mn", "imx8mp")
_MAPPED_BY_TFA = 1 << 32
_DDR_FILES = 4
# For each of U-Boot, and the hand-over with the script. Linux's kernel starts at a multiple of it.
_ROOM = 2 << 20
_U_BOOT_ADDRESS = 0x40200000  # where those ports start it
# U-Boot moves itself, its heap and its stack to the top of the RAM that lies below 4GiB.
_RELOCATED = 128 << 20


class FitImage(NamedTuple):
    name: str
    file: str
    address: int
    is_entry: bool = False


def _u_boot(analysis: Analysis) -> list[UBoot]:
    return [u_boot] if (u_boot := analysis.board.firmware.u_boot) else []


def _hand_over_address(board: Board) -> int:
    return board.linux.kernel_address - _ROOM


@check(RESOURCES)
def hand_over_option_is_free(analysis: Analysis) -> Findings:
    reason = "is set by Ringmaster, from `u_boot`"
    return reserved_options(analysis, {"RINGMASTER_BEHIND_U_BOOT": reason})


@check(RESOURCES, each=_u_boot)
def board_is_an_imx8m(analysis: Analysis, u_boot: UBoot) -> Findings:
    board, label = analysis.board, partial(analysis.board_tree.key_label, "firmware")
    for key in filter(board.firmware.if_known, ("flash_size", "fip_offset", "staging", "sd_card")):
        message = f"`u_boot` and `{key}` are both given"
        yield KEYS_CONFLICT(message, label(key), label("u_boot"), help="remove one")
    if board.isolation == "bus" or board.firmware.platform not in _PLATFORMS:
        message = "only an i.MX 8M Plus or Nano boots through `u_boot`"
        remedy = f"give it `isolation: stage2`, and the `platform` {' or '.join(_PLATFORMS)}"
        yield KEYS_CONFLICT(message, label("u_boot"), help=remedy)
    if len(u_boot.ddr_firmware) != _DDR_FILES:
        message = f"SPL takes {_DDR_FILES} files"
        yield OUT_OF_RANGE(message, label("u_boot", "ddr_firmware"), help="name each, in its order")
    for name in (name for name in u_boot.set_up if name not in board.devices):
        message, at = f"there is no device `{name}`", label("u_boot", "set_up", name)
        yield UNKNOWN_DEVICE(message, at, help=suggest(name, board.devices))


@check(RESOURCES, each=_u_boot)
def u_boot_has_room(analysis: Analysis, u_boot: UBoot) -> Findings:
    board, label = analysis.board, analysis.board_tree.label
    if doubtful_places(analysis):
        return
    linux, ram, at = board.linux, board.memory.normal, label("firmware", "u_boot", "address")
    for name in ("secure", "normal"):
        if getattr(board.memory, name).end > _MAPPED_BY_TFA:
            message = f"SPL and TF-A can't reach {name} RAM above {SIZE.show(_MAPPED_BY_TFA)}"
            remedy = "end it there, and give Linux the rest under `extra`"
            yield OUT_OF_RANGE(message, label("memory", name), help=remedy)
    if not ram.base <= u_boot.address <= ram.end - _ROOM:
        yield OUTSIDE_RAM("U-Boot is outside Linux's RAM", at, label("memory", "normal"))
    elif not (
        u_boot.address + _ROOM <= linux.device_tree.base
        and linux.device_tree.end <= _hand_over_address(board)
        and linux.kernel_address <= linux.initramfs_address
    ):
        yield IMAGES_OVERLAP(
            "U-Boot, the device tree, the kernel and the initramfs are not apart and in that order",
            at,
            *(label("linux", key) for key in ("device_tree", "kernel_address")),
            help=f"leave {SIZE.show(_ROOM)} for U-Boot, and as much free before the kernel",
        )
    elif u_boot.address != _U_BOOT_ADDRESS:
        remedy = f"write {_U_BOOT_ADDRESS:#x}"
        yield OUT_OF_RANGE("TF-A's port doesn't start U-Boot there", at, help=remedy)


@check(RESOURCES, each=_u_boot)
def u_boot_spares_secure_ram(analysis: Analysis, _: UBoot) -> Findings:
    memory = analysis.board.memory
    top = min(max(e.end for e in (memory.normal, memory.secure, *memory.extra)), _MAPPED_BY_TFA)
    if top - _RELOCATED < memory.secure.end <= top and not doubtful_places(analysis):
        yield IMAGES_OVERLAP(
            "U-Boot would move itself over the secure OS",
            analysis.board_tree.label("memory", "secure"),
            help=f"end it by {top - _RELOCATED:#x}, and list the RAM above it under `extra`",
        )


@check(RESOURCES, each=_u_boot)
def set_up_writes_registers(analysis: Analysis, u_boot: UBoot) -> Findings:
    memory = analysis.board.memory
    ram = (memory.firmware, memory.secure, memory.normal, *memory.extra)
    for name, writes in u_boot.set_up.items():
        for at, write in enumerate(writes):
            if write.address % 4 or any(e.base <= write.address < e.end for e in ram):
                yield OUT_OF_RANGE(
                    f"there is no register at {write.address:#x}",
                    analysis.board_tree.label("firmware", "u_boot", "set_up", name, at, "address"),
                    help="use a multiple of 4, outside RAM",
                )


@check(RESOURCES, each=_u_boot)
def nothing_is_to_be_signed(analysis: Analysis, _: UBoot) -> Findings:
    if analysis.system.signed:
        message = f"Ringmaster can't sign for the boot ROM of {analysis.board_name}"
        yield CANNOT_SIGN(message, analysis.system_tree.label("signed"))


def plan_boot(analysis: Analysis) -> BootPlan | None:
    board = analysis.board
    if not (u_boot := board.firmware.u_boot):
        return None
    linux, hand_over = board.linux, _hand_over_address(board)
    script, tree = hand_over + PAGE, PurePosixPath(u_boot.device_tree).name
    writes = (each for name in secured_devices(analysis) for each in u_boot.set_up.get(name, ()))
    files = {f"u-boot/{name}": f"u-boot/{name}" for name in ("boot.cmd", "u-boot.its")}
    return BootPlan(
        makefile="u-boot.mk",
        arguments={
            "U_BOOT_BASE": str(u_boot.address),
            "KERNEL_BASE": str(linux.kernel_address),
            "FIRMWARE_ROOM": str(PARTITION_OFFSET - FIRMWARE_OFFSET),
        },
        firmware="imx-boot",
        has_fip=False,
        about="Its SD card. U-Boot, TF-A and the secure OS lie before the first partition.",
        tfa_options=(f"RINGMASTER_BEHIND_U_BOOT={board.memory.secure.base:#x}",),
        u_boot=UBootPlan(
            u_boot.defconfig,
            u_boot.address,
            f"source {script:#x}",
            u_boot.ddr_firmware,
            u_boot.mmc,
        ),
        medium=Medium(
            "sdcard.img",
            {"DEVICE_TREE": u_boot.device_tree, "PARTITION_MIB": str(PARTITION_OFFSET >> 20)},
            inputs=("u-boot", "u-boot-tools"),
            parts={
                "u-boot/spl": "fit/spl.bin",
                "u-boot/proper": "fit/u-boot-nodtb.bin",
                "linux/device-tree": f"card/{tree}",
            },
            command_line="u-boot/linux.env",
            command_line_prefix="bootargs=",
        ),
        files=files,
        layer_files={
            **{f"recipes-bsp/trusted-firmware-a/files/{name}": name for name in files},
            "conf/machine/include/ringmaster-u-boot.inc": "u-boot/machine.inc",
        },
        facts={
            "images": [
                FitImage("uboot", "u-boot-nodtb.bin", u_boot.address),
                FitImage("atf", "bl31.bin", board.memory.firmware.base, is_entry=True),
                FitImage("tee", "bl32.bin", board.memory.secure.base),
                FitImage("hand-over", "hand-over.bin", hand_over),
                FitImage("script", "boot.scr", script),
            ],
            "writes": [(each.address, each.value) for each in writes],
            "device_tree": tree,
            "device_tree_path": u_boot.device_tree,
            "tree_address": linux.device_tree.base,
            "hand_over": hand_over,
            "rooms": {
                linux.device_tree.base: linux.device_tree.size,
                linux.kernel_address: linux.initramfs_address - linux.kernel_address,
                linux.initramfs_address: board.memory.normal.end - linux.initramfs_address,
            },
        },
    )
