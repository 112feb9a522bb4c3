# For every machine on which TF-A starts the secure OS, beside Linux.
MACHINEOVERRIDES =. "ringmaster:"

# The dispatcher is written against this series.
PREFERRED_VERSION_trusted-firmware-a ?= "2.12.%"
EXTRA_IMAGEDEPENDS += "trusted-firmware-a${RINGMASTER_FLAVOUR}"

# What is added to the names of the secure world's recipes. Only a drill has one.
RINGMASTER_FLAVOUR ??= ""

# What TF-A's recipe makes: "flash", a Raspberry Pi's "armstub", or an i.MX's "imx-boot".
RINGMASTER_FIRMWARE ?= "flash"
# Whether BL1 loads a FIP. Only then is Linux a part of the firmware, and can that be signed.
RINGMASTER_HAS_FIP ?= "${@'1' if d.getVar('RINGMASTER_FIRMWARE') == 'flash' else ''}"

# The whole path of an RSA key, in PEM form, for trusted board boot. Its content, and not its path,
# decides whether firmware from sstate will do.
RINGMASTER_SIGNING_KEY ??= ""
RINGMASTER_SIGNING_KEY[vardepvalue] = "${RINGMASTER_IS_SIGNED}"
RINGMASTER_IS_SIGNED = "${@'1' if d.getVar('RINGMASTER_SIGNING_KEY') else ''}"
RINGMASTER_IS_SIGNED[vardepvalue] = "${RINGMASTER_IS_SIGNED}"

# A key is easily lost on its way here, as through kas-container. So only signed firmware is flash.bin.
RINGMASTER_FIRMWARE_SUFFIX ?= "${@'-unsigned' if '${RINGMASTER_HAS_FIP}' and not '${RINGMASTER_IS_SIGNED}' else ''}"
RINGMASTER_FIRMWARE_FILE = "${RINGMASTER_FIRMWARE}${RINGMASTER_FIRMWARE_SUFFIX}.bin"

# TF-A starts the kernel, so the disk needs no boot loader.
IMAGE_FSTYPES += "wic"
WKS_FILE ?= "${@bb.utils.contains('IMAGE_FEATURES', 'read-only-rootfs', 'ringmaster-read-only.wks', 'ringmaster.wks', d)}"
WKS_FILE_DEPENDS_BOOTLOADERS:ringmaster = ""

# For an emulated board, the system's layer has runqemu's machine, cores and RAM.
include conf/machine/include/ringmaster-qemu.inc
