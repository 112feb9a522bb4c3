# For a machine whose SPL loads TF-A, the secure OS and U-Boot from a FIT image.
# A system's generated layer sets this, and adds the folder u-boot.
RINGMASTER_DDR_FILES ??= ""

DEPENDS:append = " dtc-native u-boot-tools-native virtual/bootloader"

RINGMASTER_BOOT_ARGUMENTS:append = " \
    CC='${CC}' OBJCOPY='${OBJCOPY}' U_BOOT=${RECIPE_SYSROOT}/boot/ringmaster BOOT_FILES=${UNPACKDIR}/u-boot \
    DDR_FIRMWARE=${RINGMASTER_DDR_FIRMWARE} DDR_FILES='${RINGMASTER_DDR_FILES}' \
"

# Refused at once, and not hours into the build.
# nooelint: oelint.task.noanonpython
python () {
    import re
    folder = d.getVar("RINGMASTER_DDR_FIRMWARE")
    for name in d.getVar("RINGMASTER_DDR_FILES").split() if folder else ():
        path = os.path.join(folder, name)
        if not (re.fullmatch(r"/[\w./+@-]+", path) and os.path.isfile(path)):
            raise bb.parse.SkipRecipe("RINGMASTER_DDR_FIRMWARE must be the whole path, without spaces or symbols, of a folder with %s" % name)
        d.appendVarFlag("do_compile", "file-checksums", " %s:True" % path)
}

do_deploy:prepend() {
    [ -n "${RINGMASTER_DDR_FIRMWARE}" ] || bbwarn "Without RINGMASTER_DDR_FIRMWARE, the image boots only in QEMU"
}
