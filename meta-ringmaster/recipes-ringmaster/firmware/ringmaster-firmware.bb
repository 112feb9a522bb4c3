SUMMARY = "Puts the secure world into an image's SBOM"
DESCRIPTION = "Yocto's SBOM and CVE scan cover what the installed packages were built from. This empty package is built from the firmware."
LICENSE = "MIT"

DEPENDS = "trusted-firmware-a"

SRC_URI = ""

S = "${UNPACKDIR}"

PACKAGE_ARCH = "${MACHINE_ARCH}"
COMPATIBLE_MACHINE = "^ringmaster$"
INHIBIT_DEFAULT_DEPS = "1"

ALLOW_EMPTY:${PN} = "1"
