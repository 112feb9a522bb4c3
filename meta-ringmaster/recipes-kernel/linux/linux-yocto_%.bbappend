FILESEXTRAPATHS:prepend:ringmaster := "${THISDIR}/files:"

SRC_URI:append:ringmaster = " file://ringmaster.cfg file://ringmaster-boot.cfg"
SRC_URI:append:ringmaster = " ${@'file://ringmaster-calls.cfg' if d.getVar('RINGMASTER_CALLS') else ''}"

require ${@'recipes-kernel/linux/ringmaster-guard.inc' if d.getVar('RINGMASTER_GUARD') else ''}

# Upstream's own configuration has every driver of these chips.
COMPATIBLE_MACHINE:ringmaster-imx8m = "^ringmaster-imx8m$"
KBUILD_DEFCONFIG:ringmaster-imx8m = "defconfig"
KCONFIG_MODE:ringmaster-imx8m = "alldefconfig"
