# armstub.bin, which a Raspberry Pi's GPU loads at address 0: BL31, and the secure OS behind it.
# A system's generated layer sets this.
RINGMASTER_SECURE_BASE ??= ""

SRC_URI += "file://secure-os/tf-a/patches/rpi4.patch"

TFA_BUILD_TARGET = "bl31"

# Or whoever gave the key would take the firmware for signed.
# nooelint: oelint.task.noanonpython
python () {
    if d.getVar("RINGMASTER_SIGNING_KEY"):
        raise bb.parse.SkipRecipe("a Raspberry Pi can't check a signature as it boots, so unset RINGMASTER_SIGNING_KEY")
}

do_compile:prepend() {
    [ -n "${RINGMASTER_SECURE_BASE}" ] || bbfatal "The system's layer was composed for another board."
}

do_compile:append() {
    cp ${BUILD_DIR}/bl31.bin ${BUILD_DIR}/armstub.bin
    [ "$(stat -c %s ${BUILD_DIR}/armstub.bin)" -le ${RINGMASTER_SECURE_BASE} ] ||
        bbfatal "BL31 runs into the board's secure memory"
    truncate -s ${RINGMASTER_SECURE_BASE} ${BUILD_DIR}/armstub.bin
    cat ${RINGMASTER_BL32} >>${BUILD_DIR}/armstub.bin
}
