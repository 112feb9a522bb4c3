SUMMARY = "Mbed TLS for posix enclaves"
DESCRIPTION = "It lies beside their C library, for each recipe that has it in DEPENDS."

DEPENDS = "ringmaster-mbedtls-source ringmaster-posix-sdk"

SRC_URI = "file://sdk"

S = "${UNPACKDIR}/sdk"

inherit ringmaster-sources ringmaster-freestanding

EXTRA_OEMAKE += "\
    -C ${S}/posix/mbedtls \
    LIBC_HEADERS=${RECIPE_SYSROOT}${RINGMASTER_POSIX_DIR}/include \
    MBEDTLS=${RECIPE_SYSROOT}${RINGMASTER_MBEDTLS_DIR} \
"

do_compile() {
    oe_runmake
}

do_install() {
    oe_runmake install DESTDIR=${D} sdkdir=${RINGMASTER_SDK_DIR}
}
