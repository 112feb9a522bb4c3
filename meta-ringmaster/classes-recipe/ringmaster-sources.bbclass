# For recipes that build one of Ringmaster's own components, with the Makefile that it comes with.

LICENSE = "MIT"
LIC_FILES_CHKSUM = "file://${UNPACKDIR}/LICENSE;md5=61d4f09fa50a69ef82afb295a2d206cb"

FILESEXTRAPATHS:prepend = "${RINGMASTER_SOURCES}:"
SRC_URI += "file://LICENSE file://abi"
