# For recipes that build one of Ringmaster's own components, with the Makefile that it comes with.

LICENSE = "MIT"
# nooelint: oelint.var.licenseremotefile - the sources are local too
LIC_FILES_CHKSUM = "file://${UNPACKDIR}/LICENSE;md5=61d4f09fa50a69ef82afb295a2d206cb"

PV = "0.1.0"

# nooelint: oelint.vars.fileextrapaths,oelint.vars.outofcontext - they lie outside the layer
FILESEXTRAPATHS:prepend := "${RINGMASTER_SOURCES}:"
SRC_URI += "file://LICENSE file://abi"

# OE hides only S and B from debug information, and abi/ lies outside both.
DEBUG_PREFIX_MAP:append = " -ffile-prefix-map=${UNPACKDIR}/abi=${TARGET_DBGSRC_DIR}/abi"
