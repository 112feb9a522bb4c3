# The parts of U-Boot from which TF-A's recipe assembles the firmware.
# A system's generated layer sets these.
RINGMASTER_BOOT_COMMAND ??= ""
RINGMASTER_COMMAND_LINE ??= ""

FILESEXTRAPATHS:prepend := "${RINGMASTER_SOURCES}/normal-world/u-boot:"
SRC_URI += "file://ringmaster.cfg"

UBOOT_BINARY = "u-boot-nodtb.bin"
UBOOT_MAKE_TARGET = "u-boot-nodtb.bin u-boot.dtb spl/u-boot-spl.bin"
# Only binman needs Python's libfdt.
UBOOT_MAKE_OPTS += "DTC=$(command -v dtc) CONFIG_PYLIBFDT="
UBOOT_INITIAL_ENV = ""

do_configure:append() {
    echo 'CONFIG_BOOTCOMMAND="${RINGMASTER_BOOT_COMMAND}"' >>${B}/.config
    # This release's configuration expects OP-TEE.
    echo '# CONFIG_TEE is not set' >>${B}/.config
    oe_runmake -C ${S} O=${B} olddefconfig
}

do_install:append() {
    for part in ${UBOOT_MAKE_TARGET}; do
        install -D -m 644 -t ${D}/boot/ringmaster ${B}/$part
    done
    install -m 644 ${B}/.config ${D}/boot/ringmaster/u-boot.config
}

do_deploy:append() {
    echo "bootargs=${@' '.join(d.getVar('RINGMASTER_COMMAND_LINE').split())}" >${DEPLOYDIR}/linux.env
}
