# For a kernel's recipe, in a system whose layer has set RINGMASTER_GUARD.

SRC_URI:append:ringmaster = " file://ringmaster-guard.cfg"

# linux-yocto.inc then builds with pahole, which writes the kernel's BTF.
KERNEL_DEBUG:ringmaster = "True"
