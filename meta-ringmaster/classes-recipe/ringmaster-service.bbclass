# Builds every C file in and below RINGMASTER_SERVICE_SOURCE as a program for Linux, and installs it
# as RINGMASTER_SERVICE_PATH.

inherit ringmaster-paths

RINGMASTER_SERVICE_SOURCE ?= "${S}"
RINGMASTER_SERVICE_PATH ?= "${libexecdir}/ringmaster/${BPN}"
RINGMASTER_SERVICE_LIBRARIES ??= ""

# nooelint: oelint.vars.fileextrapaths,oelint.vars.outofcontext - the rules lie outside the layer
FILESEXTRAPATHS:prepend := "${RINGMASTER_SOURCES}:"
SRC_URI += "file://normal-world/service/program.mk file://sdk/dialect.mk file://sdk/sources.mk"

B = "${WORKDIR}/build"

# Only a recipe with ringmaster-mbedtls-linux in DEPENDS has anything there.
CPPFLAGS:append = " -isystem ${RECIPE_SYSROOT}${RINGMASTER_LINUX_DIR}/posix/include"

do_configure[noexec] = "1"

do_compile() {
    oe_runmake -f ${UNPACKDIR}/normal-world/service/program.mk PROGRAM=${B}/program \
        SOURCE=${RINGMASTER_SERVICE_SOURCE} \
        LDLIBS="-L${RECIPE_SYSROOT}${RINGMASTER_LINUX_DIR}/posix/lib ${RINGMASTER_SERVICE_LIBRARIES}"
}

do_install() {
    install -D -m 755 ${B}/program ${D}${RINGMASTER_SERVICE_PATH}
}

FILES:${PN} += "${RINGMASTER_SERVICE_PATH}"
