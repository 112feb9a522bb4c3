# nooelint: oelint.var.licenseremotefile - it is remote, but lies outside S
LIC_FILES_CHKSUM:append = " file://${RINGMASTER_MUSL}/COPYRIGHT;md5=0c2904cdc34777fb4067732bae145506"

CVE_PRODUCT = "musl"
CVE_VERSION = "1.2.6"
CVE_STATUS[CVE-2026-6042] = "fixed-version: SRCREV_musl has upstream's fix"
CVE_STATUS[CVE-2026-40200] = "fixed-version: SRCREV_musl has upstream's fix"

SRC_URI = "\
    git://git.musl-libc.org/musl;protocol=git;branch=master;name=musl;destsuffix=musl \
    file://sdk \
"
# Eleven commits after the release 1.2.6. PV is Ringmaster's own version.
SRCREV_musl = "5122f9f3c99fee366167c5de98b31546312921ab"

S = "${UNPACKDIR}/sdk"

inherit ringmaster-sources ringmaster-freestanding

RINGMASTER_MUSL = "${UNPACKDIR}/musl"

EXTRA_OEMAKE += "MUSL=${RINGMASTER_MUSL}"

# OE hides only the paths of S and B.
DEBUG_PREFIX_MAP:append = " -ffile-prefix-map=${RINGMASTER_MUSL}=${TARGET_DBGSRC_DIR}/musl"

do_compile() {
    oe_runmake
}

do_install() {
    oe_runmake install DESTDIR=${D} sdkdir=${RINGMASTER_SDK_DIR}
}
