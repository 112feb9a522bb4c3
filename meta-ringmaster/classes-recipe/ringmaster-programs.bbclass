# Packages the programs of the enclaves with `start: proxy`, which the proxies hand to the secure OS.

inherit ringmaster-paths

# INDEX:RECIPE for each such enclave
RINGMASTER_PROGRAMS ??= ""

DEPENDS += "${@' '.join(program.split(':')[1] for program in d.getVar('RINGMASTER_PROGRAMS').split())}"

S = "${UNPACKDIR}"

PACKAGE_ARCH = "${MACHINE_ARCH}"

# nooelint: oelint.vars.pathhardcode.libdir - the proxy has this path built in, on every distro
RINGMASTER_PROGRAM_DIR = "/usr/lib/ringmaster/programs"

# The firmware has each file's hash, so no byte may change.
INHIBIT_PACKAGE_STRIP = "1"
INHIBIT_PACKAGE_DEBUG_SPLIT = "1"

do_configure[noexec] = "1"
do_compile[noexec] = "1"

do_install() {
    for program in ${RINGMASTER_PROGRAMS}; do
        set -- $(echo "$program" | tr : ' ')
        install -D -m 644 "${RECIPE_SYSROOT}${RINGMASTER_ENCLAVE_DIR}/$2.elf" "${D}${RINGMASTER_PROGRAM_DIR}/$1.elf" ||
            bbfatal "The recipe $2 must inherit ringmaster-enclave or ringmaster-posix, and leave RINGMASTER_ENCLAVE as it is."
    done
}

FILES:${PN} += "${RINGMASTER_PROGRAM_DIR}"
