"""U-Boot, compiled once for all of a user's outputs, and the DDR firmware that its SPL needs."""

import os
from pathlib import Path

from ringmaster.backends.quick_image.inputs import Inputs
from ringmaster.backends.quick_image.once import built_once
from ringmaster.backends.quick_image.packages import COMPILER, U_BOOT, U_BOOT_TOOLS
from ringmaster.backends.quick_image.unpacking import U_BOOT_HOST_CC
from ringmaster.base.errors import UsageError
from ringmaster.base.host import CROSS
from ringmaster.base.output import component_files, fingerprint
from ringmaster.base.text import visible
from ringmaster.plan.boot import UBootPlan

DDR_VARIABLE = "RINGMASTER_DDR_FIRMWARE"
_COMPONENT = "normal-world/u-boot"


def built_u_boot(plan: UBootPlan, cache: Path, inputs: Inputs) -> Path:
    source, tools = inputs.folders[U_BOOT], inputs.folders[U_BOOT_TOOLS]
    settings = f"DEFCONFIG={plan.defconfig}", f"BOOTCOMMAND={plan.boot_command}"

    def arguments(folder: Path) -> list[str]:
        return [
            *("-C", f"{folder}/src/{_COMPONENT}", f"SOURCE={source}", f"O={folder}", *settings),
            *(f"CROSS_COMPILE={CROSS}", f"HOSTCC={U_BOOT_HOST_CC}"),
        ]

    files = dict(component_files(_COMPONENT))
    key = source.name, tools.name, inputs.folders[COMPILER].name, settings, fingerprint(files)
    parsers = {"M4": f"{tools}/usr/bin/m4", "BISON_PKGDATADIR": f"{tools}/usr/share/bison"}
    environment = inputs.environment | parsers
    return built_once("U-Boot", cache / "u-boot", key, files, arguments, environment)


def read_ddr_firmware(plan: UBootPlan) -> dict[str, bytes]:
    """Nothing, if no folder is named. NXP's licence keeps these files out of Debian."""
    if not (folder := os.environ.get(DDR_VARIABLE)):
        return {}
    try:
        return {name: Path(folder, name).read_bytes() for name in plan.ddr_firmware}
    except OSError as error:
        message = f"cannot read {error.filename}: {error.strerror}"
        hint = f"set {DDR_VARIABLE} to the folder firmware/ddr/synopsys of NXP's firmware-imx"
        raise UsageError(visible(message), hint) from None
