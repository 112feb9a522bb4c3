SUMMARY = "The C library and compiler wrapper for posix enclaves"
DESCRIPTION = "musl, with Ringmaster's layer in place of Linux's system calls."
# nooelint: oelint.var.licenseremotefile - it is remote, but lies outside S
LIC_FILES_CHKSUM:append = " file://${RINGMASTER_MUSL}/COPYRIGHT;md5=b03f1cc25363d094011f8f4fd8bcfb68"

CVE_PRODUCT = "musl"
CVE_VERSION = "1.2.5"

# The release and the fixes that `ringmaster build` takes from Debian. PV is Ringmaster's own
# version, and the patches are musl's own commits, which have no sign-off.
# nooelint: oelint.vars.downloadfilename,oelint.file.patchsignedoff
SRC_URI = "\
    https://musl.libc.org/releases/musl-${CVE_VERSION}.tar.gz \
    file://CVE-2025-26519-1.patch;patchdir=${RINGMASTER_MUSL} \
    file://CVE-2025-26519-2.patch;patchdir=${RINGMASTER_MUSL} \
    file://renameat2.patch;patchdir=${RINGMASTER_MUSL} \
    file://CVE-2026-6042.patch;patchdir=${RINGMASTER_MUSL} \
    file://CVE-2026-40200.patch;patchdir=${RINGMASTER_MUSL} \
    file://sdk \
"
SRC_URI[sha256sum] = "a9a118bbe84d8764da0ea0d28b3ab3fae8477fc7e4085d90102b8596fc7c75e4"

S = "${UNPACKDIR}/sdk"

inherit ringmaster-sources ringmaster-freestanding

RINGMASTER_MUSL = "${UNPACKDIR}/musl-${CVE_VERSION}"

EXTRA_OEMAKE += "-C ${S}/posix MUSL=${RINGMASTER_MUSL}"

# OE hides only the paths of S and B.
DEBUG_PREFIX_MAP:append = " -ffile-prefix-map=${RINGMASTER_MUSL}=${TARGET_DBGSRC_DIR}/musl"

do_compile() {
    oe_runmake
}

do_install() {
    oe_runmake install DESTDIR=${D} sdkdir=${RINGMASTER_SDK_DIR}
}
