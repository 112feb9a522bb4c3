SUMMARY = "A small Linux that can serve Ringmaster enclaves"
LICENSE = "MIT"

IMAGE_INSTALL = "packagegroup-core-boot ringmaster-module ringmaster-proxy ${CORE_IMAGE_EXTRA_INSTALL}"
IMAGE_LINGUAS = ""

inherit core-image

COMPATIBLE_MACHINE = "^ringmaster$"
