# Installs each file in SRC_URI as an init script that starts after the modules are loaded.

S = "${UNPACKDIR}"

PACKAGE_ARCH = "${MACHINE_ARCH}"
INHIBIT_DEFAULT_DEPS = "1"
DEPENDS += "update-rc.d-native"
RDEPENDS:${PN} += "ringmaster-module ringmaster-proxy"

do_configure[noexec] = "1"
do_compile[noexec] = "1"

do_install() {
    for launcher in ${S}/ringmaster-*; do
        install -D -m 755 -t ${D}${sysconfdir}/init.d "$launcher"
        update-rc.d -r ${D} "$(basename "$launcher")" start 20 2 3 4 5 .
    done
}
