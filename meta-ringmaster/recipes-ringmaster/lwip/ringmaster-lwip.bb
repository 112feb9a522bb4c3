SUMMARY = "Sockets over lwIP, for posix enclaves that are a network's clients"
DESCRIPTION = "It lies beside their C library, for each recipe that has it in DEPENDS."

DEPENDS = "ringmaster-lwip-source ringmaster-posix-sdk"

SRC_URI = "file://sdk"

S = "${UNPACKDIR}/sdk"

inherit ringmaster-sources ringmaster-freestanding

EXTRA_OEMAKE += "\
    -C ${S}/posix/lwip \
    LIBC_HEADERS=${RECIPE_SYSROOT}${RINGMASTER_POSIX_DIR}/include \
    LWIP=${RECIPE_SYSROOT}${RINGMASTER_LWIP_DIR} \
"

do_compile() {
    oe_runmake
}

do_install() {
    oe_runmake install DESTDIR=${D} sdkdir=${RINGMASTER_SDK_DIR}
}
