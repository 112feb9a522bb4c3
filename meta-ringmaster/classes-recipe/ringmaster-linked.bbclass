# Makes an enclave of the linked program RINGMASTER_PROGRAM, and installs nothing else.
# A description uses it with `recipe: NAME`.

inherit nopackages ringmaster-paths

COMPATIBLE_HOST = "aarch64.*"

RINGMASTER_PROGRAM ?= "${B}/${BPN}"
RINGMASTER_SYMBOLS ?= "${RINGMASTER_PROGRAM}"
RINGMASTER_STRIP ?= "${OBJCOPY} --strip-all"

INHIBIT_SYSROOT_STRIP = "1"
SYSROOT_DIRS += "${RINGMASTER_SDK_DIR}"

do_install() {
    [ -f "${RINGMASTER_PROGRAM}" ] ||
        bbfatal "There is no ${RINGMASTER_PROGRAM}. Set RINGMASTER_PROGRAM to the linked program."
    install -D -m 644 "${RINGMASTER_SYMBOLS}" ${D}${RINGMASTER_SYMBOLS_DIR}/${BPN}.elf
    ${RINGMASTER_STRIP} "${RINGMASTER_PROGRAM}" ${D}${RINGMASTER_ENCLAVE_DIR}/${BPN}.elf
}
