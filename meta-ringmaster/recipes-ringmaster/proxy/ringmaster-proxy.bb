SUMMARY = "The Linux process that does an enclave's I/O"
DESCRIPTION = "It creates an io_uring in a sandbox, hands it to the enclave, and wakes its poller."

DEPENDS = "liburing"

SRC_URI = "file://normal-world/proxy"

S = "${UNPACKDIR}/normal-world/proxy"
B = "${WORKDIR}/build"

inherit ringmaster-sources

EXTRA_OEMAKE = "-C ${S} O=${B}"

do_compile() {
    oe_runmake
}

do_install() {
    oe_runmake install DESTDIR=${D} bindir=${bindir}
}
