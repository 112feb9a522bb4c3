SUMMARY = "The Linux process that does an enclave's I/O"
DESCRIPTION = "It creates an io_uring in a sandbox, hands it to the enclave, and wakes its poller."

DEPENDS = "libseccomp liburing"

SRC_URI = "file://normal-world/proxy file://normal-world/status"

S = "${UNPACKDIR}/normal-world/proxy"
B = "${WORKDIR}/build"

inherit features_check ringmaster-sources

# The recipe of libseccomp is skipped without it.
REQUIRED_DISTRO_FEATURES = "seccomp"

EXTRA_OEMAKE = "-C ${S} O=${B}"

do_compile() {
    oe_runmake
}

do_install() {
    oe_runmake install DESTDIR=${D} bindir=${bindir}
    install -m 755 ${UNPACKDIR}/normal-world/status/ringmaster-status ${D}${bindir}
}
