SUMMARY = "Mbed TLS for services"
DESCRIPTION = "It has the enclaves' configuration, and is linked statically. It lies apart from any other Mbed TLS."

DEPENDS = "ringmaster-mbedtls-source"

SRC_URI = "file://sdk"

S = "${UNPACKDIR}/sdk"
B = "${WORKDIR}/build"

inherit nopackages ringmaster-paths ringmaster-sources

DEBUG_PREFIX_MAP:append = " -ffile-prefix-map=${RECIPE_SYSROOT}${RINGMASTER_MBEDTLS_DIR}=mbedtls"

EXTRA_OEMAKE = "-C ${S}/posix/mbedtls O=${B} MBEDTLS=${RECIPE_SYSROOT}${RINGMASTER_MBEDTLS_DIR}"

SYSROOT_DIRS += "${RINGMASTER_LINUX_DIR}"

do_compile() {
    oe_runmake
}

do_install() {
    oe_runmake install DESTDIR=${D} sdkdir=${RINGMASTER_LINUX_DIR}
}
