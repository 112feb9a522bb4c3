DESCRIPTION = "The class ringmaster-cargo compiles and links against it."
LICENSE:append = " & (MIT | Apache-2.0) & Unicode-3.0"
# nooelint: oelint.var.licenseremotefile - it is remote, but lies outside S
LIC_FILES_CHKSUM:append = " file://${RUSTSRC}/COPYRIGHT;md5=11a3899825f4376896e438c8c753f8dc"

CVE_PRODUCT = "rust"
CVE_VERSION = "${RUST_VERSION}"

# nooelint: oelint.vars.fileextrapaths,oelint.vars.outofcontext - OE's patches lie there
FILESEXTRAPATHS:prepend := "${COREBASE}/meta/recipes-devtools/rust/files:"
SRC_URI = "file://sdk"

S = "${UNPACKDIR}/sdk"

inherit ringmaster-sources ringmaster-rust

# The library must be of the compiler's own release. PV is Ringmaster's.
RUST_VERSION = "${@d.getVar('RUSTVERSION').rstrip('%')}"

# nooelint: oelint.file.requirenotfound - it is OE-core's
require recipes-devtools/rust/rust-source.inc

do_compile() {
    oe_runmake -f ${S}/rust/library.mk install LIBRARY=${RUSTSRC}/library CRATES=${RUSTSRC}/vendor \
        DESTDIR=${B} sdkdir=
}

# A system may have both runtimes, and two recipes can't put the same file in one sysroot.
do_install() {
    install -D -m 644 -t ${D}${RINGMASTER_SDK_DIR}/rust-${RINGMASTER_RUNTIME}-rules \
        ${S}/rust/cargo.mk ${S}/rust/program.mk ${S}/rust/posix.c
    cp -R ${B}/rust-${RINGMASTER_RUNTIME} ${D}${RINGMASTER_SDK_DIR}
}
