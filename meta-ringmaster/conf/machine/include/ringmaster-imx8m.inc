# For an i.MX 8M, on which SPL loads TF-A and the secure OS from the SD card, and U-Boot starts Linux.
RINGMASTER_FIRMWARE = "imx-boot"

# The folder with NXP's files. Without them SPL can't start the RAM, so the card boots only in QEMU.
RINGMASTER_DDR_FIRMWARE ??= ""
RINGMASTER_DDR_FIRMWARE[vardepvalue] = "${@'1' if d.getVar('RINGMASTER_DDR_FIRMWARE') else ''}"
RINGMASTER_FIRMWARE_SUFFIX ?= "${@'' if d.getVar('RINGMASTER_DDR_FIRMWARE') else '-no-ddr'}"

WKS_FILE ?= "${@bb.utils.contains('IMAGE_FEATURES', 'read-only-rootfs', 'ringmaster-imx8m-read-only.wks.in', 'ringmaster-imx8m.wks.in', d)}"

require conf/machine/include/ringmaster.inc

MACHINEOVERRIDES =. "ringmaster-imx8m:"

# The system's layer has U-Boot's configuration, the device tree and Linux's command line.
include conf/machine/include/ringmaster-u-boot.inc

PREFERRED_PROVIDER_virtual/bootloader ?= "u-boot"
KERNEL_IMAGETYPE = "Image"

IMAGE_FSTYPES += "wic.bmap"
IMAGE_BOOT_FILES = "${KERNEL_IMAGETYPE} ${@os.path.basename(d.getVar('KERNEL_DEVICETREE') or '')} linux.env"
do_image_wic[depends] += "trusted-firmware-a${RINGMASTER_FLAVOUR}:do_deploy virtual/bootloader:do_deploy virtual/kernel:do_deploy"
