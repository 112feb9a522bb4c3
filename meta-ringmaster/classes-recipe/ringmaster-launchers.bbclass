# Installs the launchers that `ringmaster compose` has rendered, in the form that the distro's init
# system takes, and adds their users.

RINGMASTER_LAUNCHERS ??= ""
# NAME:ID for each user, and its group
RINGMASTER_USERS ??= ""

DEPENDS += "update-rc.d-native"

S = "${UNPACKDIR}"

inherit systemd
inherit_defer ${@'useradd' if d.getVar('RINGMASTER_USERS') else ''}

PACKAGE_ARCH = "${MACHINE_ARCH}"
INHIBIT_DEFAULT_DEPS = "1"

SYSTEMD_SERVICE:${PN} = "${@' '.join(name + '.service' for name in d.getVar('RINGMASTER_LAUNCHERS').split())}"

def ringmaster_for_each_user(d, options):
    return "; ".join(options.format(*user.split(":")) for user in d.getVar("RINGMASTER_USERS").split())

USERADD_PACKAGES = "${PN}"
GROUPADD_PARAM:${PN} = "${@ringmaster_for_each_user(d, '--gid {1} {0}')}"
USERADD_PARAM:${PN} = "${@ringmaster_for_each_user(d, '--system --uid {1} --gid {0} --no-log-init --no-create-home --home-dir / --shell /bin/false {0}')}"

RINGMASTER_HAS_UNITS = "${@bb.utils.contains('DISTRO_FEATURES', 'systemd', 'true', 'false', d)}"

do_configure[noexec] = "1"
do_compile[noexec] = "1"

do_install() {
    if ${RINGMASTER_HAS_UNITS}; then
        install -D -m 644 -t ${D}${systemd_system_unitdir} ${S}/systemd/*.service
        if [ -e ${S}/systemd/tmpfiles.conf ]; then
            install -D -m 644 ${S}/systemd/tmpfiles.conf ${D}${nonarch_libdir}/tmpfiles.d/ringmaster.conf
        fi
    else
        # Each script starts those that it must follow, so one number serves them all.
        for launcher in ${S}/ringmaster-*; do
            install -D -m 755 -t ${D}${sysconfdir}/init.d "$launcher"
            update-rc.d -r ${D} "$(basename "$launcher")" start 80 2 3 4 5 . stop 20 0 1 6 .
        done
    fi
}

FILES:${PN} += "${nonarch_libdir}/tmpfiles.d"
RDEPENDS:${PN} += "ringmaster-module ringmaster-proxy"
