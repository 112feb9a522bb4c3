SUMMARY = "The source of Mbed TLS, for all that runs in the secure world"
DESCRIPTION = "TF-A, the secure OS and enclaves each compile their own part of it. As a recipe of its own, it is named in the SBOM and scanned for CVEs."
HOMEPAGE = "https://www.trustedfirmware.org/projects/mbed-tls/"
LICENSE = "Apache-2.0 | GPL-2.0-or-later"
LIC_FILES_CHKSUM = "file://LICENSE;md5=379d5819937a6c2f1ef1630d341e026d"

CVE_PRODUCT = "mbed_tls"

# Mbed TLS renames a branch when it retires it, so none is named here.
SRC_URI = "git://github.com/Mbed-TLS/mbedtls.git;protocol=https;nobranch=1"
SRCREV = "0bebf8b8c7f07abe3571ded48a11aa907a1ffb20"

inherit allarch nopackages ringmaster-paths

SYSROOT_DIRS += "${RINGMASTER_MBEDTLS_DIR}"

do_configure[noexec] = "1"
do_compile[noexec] = "1"

do_install() {
    install -d ${D}${RINGMASTER_MBEDTLS_DIR}
    # nooelint: oelint.task.nocopy - whole folders
    cp -R ${S}/3rdparty ${S}/include ${S}/library ${S}/LICENSE ${D}${RINGMASTER_MBEDTLS_DIR}
}
