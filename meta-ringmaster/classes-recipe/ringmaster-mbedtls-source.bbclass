# Unpacks Mbed TLS into RINGMASTER_MBEDTLS, for a recipe that also inherits ringmaster-sources.

RINGMASTER_MBEDTLS = "${UNPACKDIR}/mbedtls"

LICENSE:append = " & (Apache-2.0 | GPL-2.0-or-later)"
# nooelint: oelint.var.licenseremotefile - it is remote, but lies outside S
LIC_FILES_CHKSUM:append = " file://${RINGMASTER_MBEDTLS}/LICENSE;md5=379d5819937a6c2f1ef1630d341e026d"

# Mbed TLS 3.6.6, as meta-networking pins it, so that they share the download.
SRC_URI:prepend = "git://github.com/Mbed-TLS/mbedtls.git;protocol=https;branch=mbedtls-3.6;name=mbedtls;destsuffix=mbedtls "
SRCREV_mbedtls = "0bebf8b8c7f07abe3571ded48a11aa907a1ffb20"

# OE hides only the paths of S and B.
DEBUG_PREFIX_MAP:append = " -ffile-prefix-map=${RINGMASTER_MBEDTLS}=${TARGET_DBGSRC_DIR}/mbedtls"
