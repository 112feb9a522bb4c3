# Builds every source file in and below RINGMASTER_ENCLAVE_SOURCE as an enclave, with the
# recipe's CFLAGS and CXXFLAGS. A description uses it with `recipe: NAME`.
# docs/yocto.md says what C++ and <math.h> need in DEPENDS.

inherit ringmaster-freestanding

RINGMASTER_ENCLAVE ?= "${BPN}"
RINGMASTER_ENCLAVE_SOURCE ?= "${S}"

# In bytes, for a check of the recipe's own. The secure OS's recipe holds it to its `memory`.
RINGMASTER_ENCLAVE_MEMORY ??= ""

# As the description's `runtime`: ring or posix.
RINGMASTER_RUNTIME ?= "ring"
RINGMASTER_RULES = "${@bb.utils.contains('RINGMASTER_RUNTIME', 'posix', 'posix/program.mk', 'sdk/enclave.mk', d)}"

DEPENDS += "${@bb.utils.contains('RINGMASTER_RUNTIME', 'posix', 'ringmaster-posix-sdk', 'ringmaster-sdk', d)}"

EXTRA_OEMAKE += "\
    -f ${RECIPE_SYSROOT}${RINGMASTER_SDK_DIR}/${RINGMASTER_RULES} \
    NAME=${RINGMASTER_ENCLAVE} \
    SOURCE=${RINGMASTER_ENCLAVE_SOURCE} \
"

do_compile() {
    oe_runmake all
}

do_install() {
    oe_runmake install DESTDIR=${D} enclavedir=${RINGMASTER_ENCLAVE_DIR} \
        MEMORY=${RINGMASTER_ENCLAVE_MEMORY}
    install -D -m 644 -t ${D}${RINGMASTER_SYMBOLS_DIR} ${B}/${RINGMASTER_ENCLAVE}.elf
}
