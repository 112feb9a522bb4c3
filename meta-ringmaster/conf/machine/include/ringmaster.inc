# For every machine on which TF-A starts the secure OS, and then Linux directly.
MACHINEOVERRIDES =. "ringmaster:"

# The dispatcher is written against this series.
PREFERRED_VERSION_trusted-firmware-a ?= "2.12.%"
EXTRA_IMAGEDEPENDS += "trusted-firmware-a"

# The kernel is part of the firmware, so the disk needs no boot loader.
IMAGE_FSTYPES += "wic"
WKS_FILE ?= "ringmaster.wks"
WKS_FILE_DEPENDS_BOOTLOADERS:ringmaster = ""
