SUMMARY = "Ringmaster's secure OS, as TF-A's BL32"
DESCRIPTION = "A system's generated layer adds the configuration and the enclaves."

SRC_URI = "file://sdk file://secure-os"

S = "${UNPACKDIR}/secure-os"

inherit ringmaster-sources ringmaster-freestanding

PACKAGE_ARCH = "${MACHINE_ARCH}"
COMPATIBLE_MACHINE = "^ringmaster$"

EXTRA_OEMAKE += "CONFIG=${UNPACKDIR}/config IMAGES=${RECIPE_SYSROOT}${RINGMASTER_ENCLAVE_DIR}"

do_compile() {
    oe_runmake -C ${S}
}

do_install() {
    oe_runmake -C ${S} install DESTDIR=${D} firmwaredir=${nonarch_base_libdir}/firmware
}
