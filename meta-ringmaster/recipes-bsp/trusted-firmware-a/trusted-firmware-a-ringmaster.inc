# TF-A with Ringmaster's dispatcher, the secure OS as BL32, and Linux as BL33.
# A system's generated layer sets the platform and these two from its board file.
RINGMASTER_TFA_OPTIONS ??= ""
RINGMASTER_FIP_OFFSET ??= ""

COMPATIBLE_MACHINE = "^ringmaster$"

FILESEXTRAPATHS:prepend = "${RINGMASTER_SOURCES}:"
SRC_URI += "file://abi file://secure-os/tf-a"

# meta-arm puts OP-TEE on every 64-bit QEMU machine.
DEPENDS:remove = "optee-os"
DEPENDS:append = " ringmaster-secure-os"
do_compile[depends] += "virtual/kernel:do_deploy"

TFA_SPD = "ringmaster"
TFA_INSTALL_TARGET = "flash.bin"

# With an override, so that it comes after meta-arm's BL32 settings on make's command line.
EXTRA_OEMAKE:append:ringmaster = " \
    SPD_MAKE=${UNPACKDIR}/secure-os/tf-a/ringmaster.mk \
    BL32=${RECIPE_SYSROOT}${nonarch_base_libdir}/firmware/ringmaster-bl32.bin \
    BL32_EXTRA1= BL32_EXTRA2= \
    BL33=${DEPLOY_DIR_IMAGE}/${KERNEL_IMAGETYPE} \
    ${RINGMASTER_TFA_OPTIONS} \
"

do_compile:append() {
    cp ${BUILD_DIR}/bl1.bin ${BUILD_DIR}/flash.bin
    truncate -s ${RINGMASTER_FIP_OFFSET} ${BUILD_DIR}/flash.bin
    cat ${BUILD_DIR}/fip.bin >>${BUILD_DIR}/flash.bin
}

do_deploy:append() {
    ln -srn ${DEPLOYDIR}/${PN}/flash.bin ${DEPLOYDIR}/flash.bin
}
