# An image that can serve Ringmaster enclaves. A system's own adds launchers, packages and files.

IMAGE_INSTALL = "packagegroup-core-boot ringmaster-firmware ringmaster-module ringmaster-proxy ${CORE_IMAGE_EXTRA_INSTALL}"
IMAGE_LINGUAS = ""

inherit core-image ringmaster-read-only

COMPATIBLE_MACHINE = "^ringmaster$"

RINGMASTER_KERNEL_ARGS ??= ""
QB_KERNEL_CMDLINE_APPEND:append = " ${RINGMASTER_KERNEL_ARGS}"
APPEND:append = " ${RINGMASTER_KERNEL_ARGS}"

# A folder to lay over the packages' files. As a package, it couldn't replace one of theirs.
RINGMASTER_FILES ??= ""
RINGMASTER_FILES_DIGEST ??= ""
RINGMASTER_FILES[vardepvalue] = "${RINGMASTER_FILES_DIGEST}"

ringmaster_copy_files[doc] = "Lays RINGMASTER_FILES over the root file system"
python ringmaster_copy_files() {
    import shutil
    source, rootfs = d.getVar("RINGMASTER_FILES"), d.getVar("IMAGE_ROOTFS")
    for folder, _, names in os.walk(source):
        # A link on the way, such as /bin, leads to a place in the image and not on the host.
        inside = os.path.normpath(os.path.join(rootfs, os.path.relpath(folder, source)))
        if inside != rootfs:
            inside = oe.path.realpath(inside, rootfs, assume_dir=True)
        bb.utils.mkdirhier(inside)
        for name in names:
            original, copy = os.path.join(folder, name), os.path.join(inside, name)
            if os.path.isdir(oe.path.realpath(copy, rootfs, assume_dir=True)):
                bb.fatal("linux.files: /%s is a folder in this image" % os.path.relpath(copy, rootfs))
            if os.path.lexists(copy):
                os.unlink(copy)
            shutil.copyfile(original, copy)
            os.chmod(copy, 0o755 if os.stat(original).st_mode & 0o100 else 0o644)
}

ROOTFS_POSTUNINSTALL_COMMAND += "ringmaster_copy_files"
