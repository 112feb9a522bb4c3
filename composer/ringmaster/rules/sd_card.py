"""What the Raspberry Pi 4's GPU demands of a board that boots from its SD card."""

from collections.abc import Iterator

from ringmaster.diagnostics import Diagnostic, Rule, listed
from ringmaster.model.faults import KEYS_CONFLICT, MISSING_KEY, OUT_OF_RANGE
from ringmaster.model.fields import where_known
from ringmaster.model.project import Project
from ringmaster.model.units import SIZE
from ringmaster.rules.address_map import RANGES_OVERLAP, doubtful_places
from ringmaster.rules.board import OPTION_RESERVED

CANNOT_SIGN = Rule(
    "cannot-sign",
    "A system with `signed: true` is for a board that boots from an SD card.",
    "The Raspberry Pi's GPU loads the firmware, and no stage of TF-A comes first to check it.",
    "remove `signed`",
)

_BL31_LIMIT = 512 << 10
_GPU_RAM_END = 1 << 30
_USUAL_GPU_MIB = "76"
_NEEDED_FILES = ("start4.elf", "fixup4.dat")
# Each moves or replaces something that Ringmaster has placed.
_RESERVED_SETTINGS = (
    *("armstub", "arm_64bit", "arm_peri_high", "enable_gic", "kernel", "device_tree", "initramfs"),
    *("ramfs", "os_prefix", "total_mem", "gpu_mem_", "cmdline"),
)


def card_is_a_raspberry_pis(project: Project) -> Iterator[Diagnostic]:
    board, label = project.board, project.board_tree.key_label
    if not (card := board.firmware.sd_card):
        return
    at = label("firmware", "sd_card")
    for key in ("flash_size", "fip_offset", "staging"):
        if getattr(board.firmware, key):
            message = f"`sd_card` and `{key}` are both given"
            yield KEYS_CONFLICT(message, label("firmware", key), at, help="remove one")
    with where_known:
        if board.isolation == "bus" or board.qemu or board.firmware.platform != "rpi4":
            remedy = "give it `isolation: stage2` and `platform: rpi4`, and no `qemu`"
            yield KEYS_CONFLICT("only a Raspberry Pi 4 has an `sd_card`", at, help=remedy)
    with where_known:
        if missing := [name for name in _NEEDED_FILES if name not in card.files]:
            message, files = (
                f"the GPU needs {listed(missing)}",
                label("firmware", "sd_card", "files"),
            )
            yield MISSING_KEY(message, files, help="add what is missing")
    for key in (key for key in card.config if key.startswith(_RESERVED_SETTINGS)):
        message = f"`{key}` would change what Ringmaster has laid out"
        yield OPTION_RESERVED(message, label("firmware", "sd_card", "config", key))


def ram_suits_the_gpu(project: Project) -> Iterator[Diagnostic]:
    memory, label = project.board.memory, project.board_tree.label
    if not (card := project.board.firmware.sd_card) or doubtful_places(project):
        return
    if memory.firmware.base or not _BL31_LIMIT <= memory.firmware.size == memory.secure.base:
        yield OUT_OF_RANGE(
            "the GPU loads TF-A at 0, with the secure OS behind it",
            label("memory", "firmware"),
            label("memory", "secure"),
            help=f"give `firmware` the first {SIZE.show(_BL31_LIMIT)}, and start `secure` there",
        )
    share = card.config.get("gpu_mem", _USUAL_GPU_MIB)
    if not (share.isdecimal() and len(share) <= 3):
        at = label("firmware", "sd_card", "config", "gpu_mem")
        yield OUT_OF_RANGE("`gpu_mem` is a number of MiB", at, help=f"write `{_USUAL_GPU_MIB}`")
        return
    start = _GPU_RAM_END - (int(share) << 20)
    for name, region in memory:
        if region.base < _GPU_RAM_END and start < region.end:
            yield RANGES_OVERLAP(
                f"{name} RAM overlaps the GPU's ({start:#x}..{_GPU_RAM_END:#x})",
                label("memory", name),
                help=f"end it by {start:#x}",
            )


def nothing_is_to_be_signed(project: Project) -> Iterator[Diagnostic]:
    if project.board.firmware.sd_card and project.system.signed:
        message = f"{project.board_name} can't check a signature as it boots"
        yield CANNOT_SIGN(message, project.system_tree.label("signed"))


RULES = (card_is_a_raspberry_pis, ram_suits_the_gpu, nothing_is_to_be_signed)
