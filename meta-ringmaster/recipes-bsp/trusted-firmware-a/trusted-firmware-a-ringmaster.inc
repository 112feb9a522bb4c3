# TF-A with Ringmaster's dispatcher, and the secure OS as BL32.
# A system's generated layer sets the platform and these.
RINGMASTER_TFA_OPTIONS ??= ""
# The Makefile in firmware/ that assembles the image, and its variables.
RINGMASTER_BOOT_MAKEFILE ??= ""
RINGMASTER_BOOT_ARGUMENTS ??= ""

inherit ringmaster-secrets

COMPATIBLE_MACHINE = "^ringmaster$"

# meta-arm puts OP-TEE on every 64-bit QEMU machine.
DEPENDS:remove = "optee-os"
DEPENDS:append = " ringmaster-secure-os${RINGMASTER_FLAVOUR}"

FILESEXTRAPATHS:prepend := "${RINGMASTER_SOURCES}:"
SRC_URI += "file://abi file://firmware file://secure-os/tf-a"

RINGMASTER_BL32 = "${RECIPE_SYSROOT}${nonarch_base_libdir}/firmware/ringmaster-bl32.bin"

TFA_SPD = "ringmaster"
TFA_BUILD_TARGET = "bl31"
TFA_INSTALL_TARGET = "${RINGMASTER_FIRMWARE}"
TFA_INSTALL_SUFFIX = "${RINGMASTER_FIRMWARE_SUFFIX}"

# With an override, so that it comes after meta-arm's BL32 settings on make's command line.
EXTRA_OEMAKE:append:ringmaster = " \
    SPD_MAKE=${UNPACKDIR}/secure-os/tf-a/ringmaster.mk \
    BL32=${RINGMASTER_BL32} \
    BL32_EXTRA1= BL32_EXTRA2= \
    ${RINGMASTER_TFA_OPTIONS} \
"

# Or whoever gave the key would take the firmware for signed.
# nooelint: oelint.task.noanonpython
python () {
    if d.getVar("RINGMASTER_SIGNING_KEY") and not d.getVar("RINGMASTER_HAS_FIP"):
        raise bb.parse.SkipRecipe("this machine can't check a signature as it boots, so unset RINGMASTER_SIGNING_KEY")
}

do_compile:append() {
    make -f ${UNPACKDIR}/firmware/${RINGMASTER_BOOT_MAKEFILE} ${RINGMASTER_BOOT_ARGUMENTS} \
        O=${BUILD_DIR} TFA=${BUILD_DIR} FIP=${BUILD_DIR}/fip.bin BL32=${RINGMASTER_BL32} \
        ${BUILD_DIR}/${RINGMASTER_FIRMWARE}.bin ||
        bbfatal "Cannot assemble ${RINGMASTER_FIRMWARE}.bin. Is the system's layer for this machine?"
}

do_deploy:append() {
    ln -srn ${DEPLOYDIR}/${PN}/${RINGMASTER_FIRMWARE_FILE} ${DEPLOYDIR}/${RINGMASTER_FIRMWARE_FILE}
}
