SUMMARY = "The sandbox for services, and the guard of labelled paths"
DESCRIPTION = "The first runs a program in a proxy's sandbox. The second loads a BPF security module."

DEPENDS = "libseccomp"

SRC_URI = "file://normal-world/proxy file://normal-world/service"

S = "${UNPACKDIR}/normal-world"
B = "${WORKDIR}/build"

inherit features_check ringmaster-sources

# The recipe of libseccomp is skipped without it.
REQUIRED_DISTRO_FEATURES = "seccomp"

EXTRA_OEMAKE = "-C ${S}/service O=${B}"

do_compile() {
    oe_runmake
}

do_install() {
    oe_runmake install DESTDIR=${D} bindir=${bindir}
}

PACKAGES =+ "${PN}-guard ${PN}-sandbox"
FILES:${PN}-guard += "${bindir}/ringmaster-guard"
FILES:${PN}-sandbox += "${bindir}/ringmaster-sandbox"
