"""A boot flash with TF-A's BL1, and behind it a FIP with the other stages."""

from functools import partial

from ringmaster.analysis.core import Analysis
from ringmaster.base.units import SIZE
from ringmaster.checks.board import FIRMWARE_TOO_LARGE
from ringmaster.checks.registry import RESOURCES, Findings, check
from ringmaster.plan.boot import BootPlan, SizeLimit


def _has_flash(analysis: Analysis) -> bool:
    return "flash_size" in analysis.board.firmware.model_fields_set


@check(RESOURCES)
def flash_goes_on_past_bl1(analysis: Analysis) -> Findings:
    firmware, label = analysis.board.firmware, partial(analysis.board_tree.label, "firmware")
    if _has_flash(analysis) and firmware.flash_size <= firmware.fip_offset:
        message = f"the flash ends at {SIZE.show(firmware.flash_size)}, before the secure OS starts"
        yield FIRMWARE_TOO_LARGE(message, label("flash_size"), label("fip_offset"))


def plan_boot(analysis: Analysis) -> BootPlan | None:
    if not _has_flash(analysis):
        return None
    firmware, label = analysis.board.firmware, partial(analysis.board_tree.label, "firmware")
    offset, size = firmware.fip_offset, firmware.flash_size
    if analysis.board.is_virtual and (vault := analysis.board.secure_flash):
        size = min(size, vault.base)  # that flash starts at 0
    bl1 = f"tf-a/{firmware.platform}/release/bl1.bin"
    return BootPlan(
        makefile="flash.mk",
        arguments={"FIP_OFFSET": str(offset), "FLASH_SIZE": str(size)},
        firmware="flash",
        has_fip=True,
        about="Its root file system. The secure OS and the kernel are in the firmware, beside it.",
        size_limits=(
            SizeLimit("BL1", bl1, 0, offset, "fip_offset", label("fip_offset")),
            SizeLimit("the firmware", "fip.bin", offset, size, "flash_size", label("flash_size")),
        ),
    )
