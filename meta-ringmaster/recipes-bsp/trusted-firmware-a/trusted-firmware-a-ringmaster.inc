# TF-A with Ringmaster's dispatcher, and the secure OS as BL32.
# A system's generated layer sets the platform and this.
RINGMASTER_TFA_OPTIONS ??= ""

inherit ringmaster-secrets

COMPATIBLE_MACHINE = "^ringmaster$"

# meta-arm puts OP-TEE on every 64-bit QEMU machine.
DEPENDS:remove = "optee-os"
DEPENDS:append = " ringmaster-secure-os${RINGMASTER_FLAVOUR}"

FILESEXTRAPATHS:prepend := "${RINGMASTER_SOURCES}:"
SRC_URI += "file://abi file://secure-os/tf-a"

RINGMASTER_BL32 = "${RECIPE_SYSROOT}${nonarch_base_libdir}/firmware/ringmaster-bl32.bin"

TFA_SPD = "ringmaster"
TFA_INSTALL_TARGET = "${RINGMASTER_FIRMWARE}"
TFA_INSTALL_SUFFIX = "${RINGMASTER_FIRMWARE_SUFFIX}"

# With an override, so that it comes after meta-arm's BL32 settings on make's command line.
EXTRA_OEMAKE:append:ringmaster = " \
    SPD_MAKE=${UNPACKDIR}/secure-os/tf-a/ringmaster.mk \
    BL32=${RINGMASTER_BL32} \
    BL32_EXTRA1= BL32_EXTRA2= \
    ${RINGMASTER_TFA_OPTIONS} \
"

do_deploy:append() {
    ln -srn ${DEPLOYDIR}/${PN}/${RINGMASTER_FIRMWARE_FILE} ${DEPLOYDIR}/${RINGMASTER_FIRMWARE_FILE}
}
