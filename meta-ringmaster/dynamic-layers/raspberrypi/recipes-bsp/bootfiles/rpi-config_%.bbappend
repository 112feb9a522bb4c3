# A system's generated layer sets RINGMASTER_CARD_SETTINGS and, if Linux has no SD card,
# RINGMASTER_INITRAMFS_ADDRESS.
DEPENDS:append:ringmaster = " dtc-native"

FILESEXTRAPATHS:prepend:ringmaster := "${THISDIR}/files:"

SRC_URI:append:ringmaster = " file://ringmaster.dtso"

do_deploy:append:ringmaster() {
    dtc -I dts -O dtb -o ${DEPLOYDIR}/ringmaster.dtbo ${UNPACKDIR}/ringmaster.dtso

    # Later lines win, and [all] ends any filter that RPI_EXTRA_CONFIG has left open.
    printf '%s\n' '[all]' ${RINGMASTER_CARD_SETTINGS} armstub=armstub.bin dtoverlay=ringmaster >>$CONFIG
    if [ -n "${RINGMASTER_INITRAMFS_ADDRESS}" ]; then
        echo "initramfs initramfs.cpio.gz ${RINGMASTER_INITRAMFS_ADDRESS}" >>$CONFIG
    fi
}
