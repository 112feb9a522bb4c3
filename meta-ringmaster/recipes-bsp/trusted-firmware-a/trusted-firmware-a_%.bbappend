# nooelint: oelint.vars.noncoreoverride - on other machines, nothing is included
RINGMASTER_TFA_INCLUDE ?= ""
RINGMASTER_TFA_INCLUDE:ringmaster = "trusted-firmware-a-ringmaster.inc ${@'trusted-firmware-a-ringmaster-fip.inc' if d.getVar('RINGMASTER_HAS_FIP') else ''}"
RINGMASTER_TFA_INCLUDE:append:ringmaster-imx8m = " trusted-firmware-a-ringmaster-u-boot.inc"

require ${RINGMASTER_TFA_INCLUDE}
