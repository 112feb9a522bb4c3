SUMMARY = "Shares io_uring rings and buffers with Ringmaster enclaves"
DESCRIPTION = "It pins the pages of a proxy, and registers them with the secure OS by SMC."

# nooelint: oelint.vars.fileextrapaths,oelint.vars.outofcontext - the fragments lie with the kernel's append
FILESEXTRAPATHS:prepend := "${THISDIR}/../linux/files:"

SRC_URI = "\
    file://check-kernel-config \
    file://normal-world/module \
    file://ringmaster-boot.cfg \
    file://ringmaster-guard.cfg \
    file://ringmaster-tee.rules \
    file://ringmaster.cfg \
"

S = "${UNPACKDIR}/normal-world/module"

inherit module ringmaster-sources

COMPATIBLE_HOST = "aarch64.*"

RINGMASTER_NETWORKS ??= ""
KERNEL_MODULE_AUTOLOAD += "ringmaster ${@'ringmaster_net' if d.getVar('RINGMASTER_NETWORKS') else ''}"

# Those that must have taken effect. For a root file system of another kind, leave out the second.
RINGMASTER_KERNEL_FRAGMENTS ?= "ringmaster.cfg ringmaster-boot.cfg"
RINGMASTER_GUARD_FRAGMENT = "${@'ringmaster-guard.cfg' if d.getVar('RINGMASTER_GUARD') else ''}"
RINGMASTER_CALLS ??= ""

# Leaves out the other modules, even if the kernel could load them.
EXTRA_OEMAKE += "${@'' if d.getVar('RINGMASTER_CALLS') else 'CONFIG_TEE='}"
EXTRA_OEMAKE += "${@'' if d.getVar('RINGMASTER_NETWORKS') else 'RINGMASTER_NET='}"

# The check is here, and not in an append, so that it holds for any kernel's recipe.
do_compile:prepend() {
    faults=$(cd ${UNPACKDIR} && sh check-kernel-config ${STAGING_KERNEL_BUILDDIR}/.config ${RINGMASTER_KERNEL_FRAGMENTS} ${RINGMASTER_GUARD_FRAGMENT} 2>&1) ||
        bbfatal "$faults"
    [ -z "${RINGMASTER_CALLS}" ] || grep -q '^CONFIG_TEE=[ym]$' ${STAGING_KERNEL_BUILDDIR}/.config ||
        bbfatal "An enclave has calls, so the kernel needs CONFIG_TEE."
}

do_install:append() {
    [ -z "${RINGMASTER_CALLS}" ] ||
        install -D -m 644 ${UNPACKDIR}/ringmaster-tee.rules ${D}${nonarch_base_libdir}/udev/rules.d/99-ringmaster-tee.rules
}

FILES:${PN} += "${nonarch_base_libdir}/udev/rules.d"
