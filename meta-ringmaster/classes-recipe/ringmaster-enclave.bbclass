# Builds the C files in RINGMASTER_ENCLAVE_SOURCE as the enclave RINGMASTER_ENCLAVE, and checks
# that it fits RINGMASTER_ENCLAVE_MEMORY bytes.

inherit ringmaster-freestanding

RINGMASTER_ENCLAVE ?= "${BPN}"
RINGMASTER_ENCLAVE_SOURCE ?= "${S}"

DEPENDS += "ringmaster-sdk"

EXTRA_OEMAKE += "-f ${RECIPE_SYSROOT}${RINGMASTER_SDK_DIR}/sdk/enclave.mk \
    NAME=${RINGMASTER_ENCLAVE} SOURCE=${RINGMASTER_ENCLAVE_SOURCE}"

do_compile() {
    oe_runmake all
}

do_install() {
    oe_runmake install DESTDIR=${D} enclavedir=${RINGMASTER_ENCLAVE_DIR} \
        MEMORY=${RINGMASTER_ENCLAVE_MEMORY}
}
