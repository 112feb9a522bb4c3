# With the image feature read-only-rootfs, keeps /var/lib and /var/log on a partition of their own.
# OE alone would put /var/lib in RAM, and so lose what the enclaves write there.

# That partition, as Linux names it. The machine sets it, beside a WKS_FILE that has it.
RINGMASTER_DATA_DEVICE ??= ""

# The enclaves whose proxies write somewhere else. Empty it if you mount something there yourself.
RINGMASTER_ROOT_WRITERS ??= ""

# Refused at once, and not hours into the build.
# nooelint: oelint.task.noanonpython
python () {
    if not bb.utils.contains("IMAGE_FEATURES", "read-only-rootfs", True, False, d):
        return
    if not d.getVar("RINGMASTER_DATA_DEVICE"):
        raise bb.parse.SkipRecipe("a read-only root needs a partition for the data that is kept: name it in RINGMASTER_DATA_DEVICE")
    if writers := d.getVar("RINGMASTER_ROOT_WRITERS"):
        raise bb.parse.SkipRecipe("the root is read-only, and these enclaves write to it: %s. Set `linux.read_only`, and `ringmaster check` names the paths" % writers)
}

ringmaster_mount_data[doc] = "Adds the partition for /var/lib and /var/log to /etc/fstab"
ringmaster_mount_data() {
    fstab=${IMAGE_ROOTFS}${sysconfdir}/fstab
    echo "${RINGMASTER_DATA_DEVICE} ${localstatedir}/lib ext4 defaults,nodev,nosuid 0 0" >>$fstab
    # Under systemd, this service would race the partition, and put /var/lib in RAM.
    if [ -e ${IMAGE_ROOTFS}${systemd_system_unitdir}/var-volatile-lib.service ]; then
        ln -sf /dev/null ${IMAGE_ROOTFS}${sysconfdir}/systemd/system/var-volatile-lib.service
    fi
    # In another distro, /var/log may be a link to RAM.
    if [ ! -L ${IMAGE_ROOTFS}${localstatedir}/log ]; then
        mv -T ${IMAGE_ROOTFS}${localstatedir}/log ${IMAGE_ROOTFS}${localstatedir}/lib/.log
        install -d ${IMAGE_ROOTFS}${localstatedir}/log
        echo "${localstatedir}/lib/.log ${localstatedir}/log none bind 0 0" >>$fstab
    fi
}

ROOTFS_POSTUNINSTALL_COMMAND += "${@bb.utils.contains('IMAGE_FEATURES', 'read-only-rootfs', 'ringmaster_mount_data', '', d)}"
