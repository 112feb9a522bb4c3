"""A Raspberry Pi 4's SD card, from which its GPU loads everything."""

from functools import partial
from pathlib import PurePosixPath

from ringmaster.analysis.core import Analysis
from ringmaster.analysis.ownership import secured_devices
from ringmaster.analysis.reach import linux_reach
from ringmaster.base.diagnostics import Rule
from ringmaster.base.text import listed
from ringmaster.base.units import SIZE
from ringmaster.checks.address_map import RANGES_OVERLAP, doubtful_places
from ringmaster.checks.board import OPTION_RESERVED, reserved_options
from ringmaster.checks.registry import RESOURCES, Findings, check
from ringmaster.model.board import SdCard
from ringmaster.model.rules import KEYS_CONFLICT, MISSING_KEY, OUT_OF_RANGE
from ringmaster.plan.boot import BootPlan, Medium

CANNOT_SIGN = Rule(
    "cannot-sign",
    "A system with `signed: true` is for a board that boots from an SD card.",
    "A Raspberry Pi's GPU or an i.MX's boot ROM loads the firmware, and no stage of TF-A comes "
    "first to check it.",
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
_RESERVED_OPTIONS = {
    "RPI3_PRELOADED_BL32_BASE": "is set by Ringmaster, from `memory.secure`",
    "RPI3_RUNTIME_UART": "can let Linux hold a core up with TF-A's messages",
}


def _card(analysis: Analysis) -> list[SdCard]:
    return [card] if (card := analysis.board.firmware.sd_card) else []


@check(RESOURCES)
def port_options_are_free(analysis: Analysis) -> Findings:
    return reserved_options(analysis, _RESERVED_OPTIONS)


@check(RESOURCES, each=_card)
def board_is_a_raspberry_pi(analysis: Analysis, _: SdCard) -> Findings:
    board, label = analysis.board, partial(analysis.board_tree.key_label, "firmware")
    for key in filter(board.firmware.if_known, ("flash_size", "fip_offset", "staging")):
        message = f"`sd_card` and `{key}` are both given"
        yield KEYS_CONFLICT(message, label(key), label("sd_card"), help="remove one")
    if board.isolation == "bus" or board.qemu or board.firmware.platform != "rpi4":
        remedy = "give it `isolation: stage2` and `platform: rpi4`, and no `qemu`"
        yield KEYS_CONFLICT("only a Raspberry Pi 4 has an `sd_card`", label("sd_card"), help=remedy)


@check(RESOURCES, each=_card)
def card_suits_the_gpu(analysis: Analysis, card: SdCard) -> Findings:
    label = partial(analysis.board_tree.key_label, "firmware", "sd_card")
    for key in (key for key in card.config if key.startswith(_RESERVED_SETTINGS)):
        message = f"`{key}` would change what Ringmaster has laid out"
        yield OPTION_RESERVED(message, label("config", key))
    if missing := [name for name in _NEEDED_FILES if name not in card.files]:
        message = f"the GPU needs {listed(missing)}"
        yield MISSING_KEY(message, label("files"), help="add what is missing")


@check(RESOURCES, each=_card)
def ram_suits_the_gpu(analysis: Analysis, card: SdCard) -> Findings:
    memory, label = analysis.board.memory, analysis.board_tree.label
    if doubtful_places(analysis):
        return
    if memory.firmware.base or not _BL31_LIMIT <= memory.firmware.size == memory.secure.base:
        message = "the GPU loads TF-A at 0, with the secure OS behind it"
        remedy = f"give `firmware` the first {SIZE.show(_BL31_LIMIT)}, and start `secure` there"
        at = label("memory", "firmware")
        yield OUT_OF_RANGE(message, at, label("memory", "secure"), help=remedy)
    share = card.config.get("gpu_mem", _USUAL_GPU_MIB)
    if not (share.isdecimal() and len(share) <= 3):
        at = label("firmware", "sd_card", "config", "gpu_mem")
        yield OUT_OF_RANGE("`gpu_mem` is a number of MiB", at, help=f"write `{_USUAL_GPU_MIB}`")
        return
    start = _GPU_RAM_END - (int(share) << 20)
    for place, name, region in memory.ranges:
        if region.base < _GPU_RAM_END and start < region.end:
            message = f"{name} RAM overlaps the GPU's ({start:#x}..{_GPU_RAM_END:#x})"
            yield RANGES_OVERLAP(message, label("memory", *place), help=f"end it by {start:#x}")


@check(RESOURCES, each=_card)
def nothing_is_to_be_signed(analysis: Analysis, _: SdCard) -> Findings:
    if analysis.system.signed:
        message = f"{analysis.board_name} can't check a signature as it boots"
        yield CANNOT_SIGN(message, analysis.system_tree.label("signed"))


def plan_boot(analysis: Analysis) -> BootPlan | None:
    if not (card := analysis.board.firmware.sd_card):
        return None
    base, tree = analysis.board.memory.secure.base, PurePosixPath(card.device_tree).name
    return BootPlan(
        makefile="sd-card.mk",
        arguments={"SECURE_BASE": str(base)},
        firmware="armstub",
        has_fip=False,
        about="Its SD card. TF-A and the secure OS are in armstub.bin, on the boot partition.",
        # Once it has booted, TF-A must not wait on a UART that Linux can stall.
        tfa_options=(f"RPI3_PRELOADED_BL32_BASE={base:#x}", "RPI3_RUNTIME_UART=-1"),
        medium=Medium(
            "sdcard.img",
            {"GPU_FILES": " ".join(card.files), "DEVICE_TREE": card.device_tree},
            inputs=("raspi-firmware",),
            parts={f"raspi-firmware/{name}": f"card/{name}" for name in card.files}
            | {"linux/device-tree": f"card/{tree}"},
            command_line="sd-card/cmdline.txt",
        ),
        yocto_layers=("raspberrypi",),
        files={"sd-card/config.txt": "sd-card/config.txt"},
        layer_files={
            "recipes-bsp/bootfiles/rpi-cmdline.bbappend": "sd-card/rpi-cmdline.bbappend",
            "recipes-bsp/bootfiles/rpi-config_%.bbappend": "sd-card/rpi-config.bbappend",
        },
        facts={
            "settings": _settings(analysis, card),
            "device_tree": tree,
            "has_display": "display" in linux_reach(analysis).controllers,
        },
    )


def _settings(analysis: Analysis, card: SdCard) -> list[str]:
    """The lines of config.txt that name no file. Later ones win."""
    linux, used = analysis.board.linux, map(analysis.board.devices.get, secured_devices(analysis))
    wired = (each for each in used if each and each.pins and each.pin_function)
    return [
        *(f"{key}={value}" for key, value in card.config.items()),
        *(f"gpio={','.join(map(str, each.pins))}={each.pin_function},pu" for each in wired),
        *("arm_64bit=1", "enable_gic=1", f"kernel_address={linux.kernel_address:#x}"),
        f"device_tree_address={linux.device_tree.base:#x}",
        f"device_tree_end={linux.device_tree.end:#x}",
    ]
