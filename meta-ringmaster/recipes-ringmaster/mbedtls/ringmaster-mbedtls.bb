SUMMARY = "Mbed TLS for posix enclaves"
DESCRIPTION = "It lies beside their C library, for each recipe that has it in DEPENDS."

CVE_PRODUCT = "mbed_tls"
CVE_VERSION = "3.6.6"

DEPENDS = "ringmaster-posix-sdk"

SRC_URI = "file://sdk"

S = "${UNPACKDIR}/sdk"

inherit ringmaster-sources ringmaster-mbedtls-source ringmaster-freestanding

EXTRA_OEMAKE += "\
    -C ${S}/posix/mbedtls \
    LIBC_HEADERS=${RECIPE_SYSROOT}${RINGMASTER_POSIX_DIR}/include \
    MBEDTLS=${RINGMASTER_MBEDTLS} \
"

do_compile() {
    oe_runmake
}

do_install() {
    oe_runmake install DESTDIR=${D} sdkdir=${RINGMASTER_SDK_DIR}
}
