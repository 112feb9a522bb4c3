# Through BBCLASSEXTEND, makes the drill's twin of the secure OS, of TF-A or of an image. A twin has
# its own name and its own files in the deploy folder, so it never takes the product's place.

RINGMASTER_FLAVOUR = "-ringmaster-drill"
RINGMASTER_FIRMWARE_SUFFIX = "-drill"

# It keeps the original's files, and the settings that name the original.
SPECIAL_PKGSUFFIX:append = " ${RINGMASTER_FLAVOUR}"
OVERRIDES:prepend = "ringmaster-drill:pn-${BPN}:"

# The probe lets Linux halt the enclaves, so no key may sign it.
RINGMASTER_SIGNING_KEY = ""
RINGMASTER_MUST_SIGN:ringmaster = "0"

IMAGE_INSTALL:append = " ringmaster-drill"
IMAGE_INSTALL:remove = "ringmaster-firmware"
