# nooelint: oelint.vars.noncoreoverride - on other machines, nothing is included
RINGMASTER_TFA_INCLUDE ?= ""
RINGMASTER_TFA_INCLUDE:ringmaster = "trusted-firmware-a-ringmaster.inc"

require ${RINGMASTER_TFA_INCLUDE}
