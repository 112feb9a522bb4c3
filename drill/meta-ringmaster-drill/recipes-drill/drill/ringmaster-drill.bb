SUMMARY = "Plays a compromised Linux in Ringmaster's drill"
DESCRIPTION = "A kernel module, and the two scripts that drive it before and after the launchers start."
LICENSE = "MIT"

DEPENDS = "update-rc.d-native"

# nooelint: oelint.vars.fileextrapaths,oelint.vars.outofcontext - the scripts are rendered for each drill
FILESEXTRAPATHS:prepend := "${RINGMASTER_SOURCES}/../drill/root/etc/init.d:"

SRC_URI = "\
    file://0-drill \
    file://drill/calls.h \
    file://drill/linux \
    file://normal-world/module/mailbox.h \
    file://normal-world/module/net.h \
    file://ringmaster-drill-early.service \
    file://ringmaster-drill.service \
    file://zz-drill \
"

S = "${UNPACKDIR}/drill/linux"

inherit module ringmaster-sources systemd

EXTRA_OEMAKE += "-C ${STAGING_KERNEL_DIR} M=${S}"

SYSTEMD_SERVICE:${PN} = "ringmaster-drill-early.service ringmaster-drill.service"

do_install:append() {
    if ${@bb.utils.contains('DISTRO_FEATURES', 'systemd', 'true', 'false', d)}; then
        install -D -m 755 -t ${D}${libexecdir} ${UNPACKDIR}/*-drill
        install -D -m 644 -t ${D}${systemd_system_unitdir} ${UNPACKDIR}/*.service
    else
        install -D -m 755 -t ${D}${sysconfdir}/init.d ${UNPACKDIR}/*-drill
        # The launchers have the number 80.
        update-rc.d -r ${D} 0-drill start 79 2 3 4 5 .
        update-rc.d -r ${D} zz-drill start 81 2 3 4 5 .
    fi
}

FILES:${PN} += "${libexecdir}/*-drill ${sysconfdir}/init.d ${sysconfdir}/rc?.d"
