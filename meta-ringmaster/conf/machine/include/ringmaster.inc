# For every machine on which TF-A starts the secure OS, and then Linux directly.
MACHINEOVERRIDES =. "ringmaster:"

# The dispatcher is written against this series.
PREFERRED_VERSION_trusted-firmware-a ?= "2.12.%"
EXTRA_IMAGEDEPENDS += "trusted-firmware-a"

# What TF-A's recipe makes: flash.bin, or with "armstub" a Raspberry Pi's armstub.bin.
RINGMASTER_FIRMWARE ?= "flash"

# TF-A starts the kernel, so the disk needs no boot loader.
IMAGE_FSTYPES += "wic"
WKS_FILE ?= "ringmaster.wks"
WKS_FILE_DEPENDS_BOOTLOADERS:ringmaster = ""
