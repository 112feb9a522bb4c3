SUMMARY = "The source of lwIP, for the sockets of a network's clients"
DESCRIPTION = "As a recipe of its own, it is named in the SBOM and scanned for CVEs."
HOMEPAGE = "https://savannah.nongnu.org/projects/lwip/"
LICENSE = "BSD-3-Clause"
LIC_FILES_CHKSUM = "file://COPYING;md5=f995fbf321afaef535332e0a6529d2f3"

CVE_PRODUCT = "lwip"

SRC_URI = "git://github.com/lwip-tcpip/lwip.git;protocol=https;branch=master"
SRCREV = "77dcd25a72509eb83f72b033d219b1d40cd8eb95"

inherit allarch nopackages ringmaster-paths

SYSROOT_DIRS += "${RINGMASTER_LWIP_DIR}"

do_configure[noexec] = "1"
do_compile[noexec] = "1"

do_install() {
    install -d ${D}${RINGMASTER_LWIP_DIR}
    # nooelint: oelint.task.nocopy - a whole folder
    cp -R ${S}/src ${S}/COPYING ${D}${RINGMASTER_LWIP_DIR}
}
