# For an image whose Linux can't reach the disk, or is restarted: the same root file system, as an initramfs.

# Where it is loaded, and the bytes of Linux's RAM from there on.
RINGMASTER_INITRAMFS_ADDRESS ??= ""
RINGMASTER_INITRAMFS_ROOM ??= ""
# The bytes that the secure OS has for it and the kernel, if it keeps them for a restart.
RINGMASTER_COPY_ROOM ??= ""

# Its files are in RAM, and there is no partition for /var/lib.
# nooelint: oelint.vars.outofcontext - only images inherit this
IMAGE_FEATURES:remove = "read-only-rootfs"

RINGMASTER_INITRAMFS = "${IMAGE_LINK_NAME}.cpio.gz"
# It isn't deployed yet when wic runs, and wic takes few symbols in a path, so this one is relative.
RINGMASTER_INITRAMFS_FOR_WIC = "${@os.path.relpath(os.path.realpath('${IMGDEPLOYDIR}'), os.path.realpath('${DEPLOY_DIR_IMAGE}'))}/${RINGMASTER_INITRAMFS}"

IMAGE_FSTYPES:append:rpi = " cpio.gz"
# nooelint: oelint.vars.overrideappend,oelint.vars.specific - wic is an image type
IMAGE_TYPEDEP:wic:append:rpi = " cpio.gz"
WKS_FILE:rpi = "ringmaster-initramfs.wks"
IMAGE_BOOT_FILES:append:rpi = " ${RINGMASTER_INITRAMFS_FOR_WIC};initramfs.cpio.gz"

IMAGE_FSTYPES:append:ringmaster-imx8m = " cpio.gz"
# nooelint: oelint.vars.overrideappend,oelint.vars.specific - wic is an image type
IMAGE_TYPEDEP:wic:append:ringmaster-imx8m = " cpio.gz"
WKS_FILE:ringmaster-imx8m = "ringmaster-imx8m-initramfs.wks.in"
IMAGE_BOOT_FILES:append:ringmaster-imx8m = " ${RINGMASTER_INITRAMFS_FOR_WIC};initramfs"

IMAGE_FSTYPES:qemuall = "cpio.gz"
QB_DEFAULT_FSTYPE = "cpio.gz"
# With -bios, runqemu's own -initrd loads nothing.
QB_OPT_APPEND:append = " -device loader,force-raw=on,addr=${RINGMASTER_INITRAMFS_ADDRESS},file=@DEPLOY_DIR_IMAGE@/${RINGMASTER_INITRAMFS}"
# runqemu's root= would make it a ramfs, which has no limit, and its ip= would wait for a card.
QB_KERNEL_CMDLINE_APPEND:append = " rootfstype=tmpfs ip=off initrd=${RINGMASTER_INITRAMFS_ADDRESS},SIZE"

ringmaster_size_initramfs[doc] = "Checks that the initramfs fits, and tells runqemu its size"
ringmaster_size_initramfs() {
    size=$(stat -L -c %s ${IMGDEPLOYDIR}/${RINGMASTER_INITRAMFS})
    [ "$size" -le "${RINGMASTER_INITRAMFS_ROOM}" ] ||
        bbfatal "The initramfs has $size bytes, and Linux's RAM ends ${RINGMASTER_INITRAMFS_ROOM} after its address. Install less."
    if [ -n "${RINGMASTER_COPY_ROOM}" ]; then
        # Its header has the kernel's size in RAM. Each of the two is copied in whole pages.
        needed=$(expr "$(od -An -tu8 -j16 -N8 ${DEPLOY_DIR_IMAGE}/Image | tr -d ' ')" + "$size" + 8192)
        [ "$needed" -le "${RINGMASTER_COPY_ROOM}" ] ||
            bbfatal "The kernel and the initramfs take $needed bytes, and their copy has ${RINGMASTER_COPY_ROOM}. Raise linux.copy_size."
    fi
    settings=${IMGDEPLOYDIR}/${IMAGE_LINK_NAME}.qemuboot.conf
    if [ -e "$settings" ]; then
        sed -i "s/\( initrd=${RINGMASTER_INITRAMFS_ADDRESS},\)[A-Z0-9]*/\1$size/" "$(realpath "$settings")"
    fi
}

IMAGE_POSTPROCESS_COMMAND += "ringmaster_size_initramfs"
do_image_complete[depends] += "virtual/kernel:do_deploy"
