# nooelint: oelint.vars.noncoreoverride - on other machines, nothing is included
RINGMASTER_U_BOOT_INCLUDE ?= ""
RINGMASTER_U_BOOT_INCLUDE:ringmaster-imx8m = "u-boot-ringmaster.inc"

require ${RINGMASTER_U_BOOT_INCLUDE}
