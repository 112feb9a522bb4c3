# For code that runs in the secure world. Nothing of it goes into Linux's file system: it reaches
# the firmware through the sysroot.

inherit nopackages

COMPATIBLE_HOST = "aarch64.*"

B = "${WORKDIR}/build"

# Linux's hardening options, such as _FORTIFY_SOURCE, need its C library.
SECURITY_CFLAGS = ""
SECURITY_LDFLAGS = ""
INHIBIT_SYSROOT_STRIP = "1"

EXTRA_OEMAKE += "O=${B}"

RINGMASTER_SDK_DIR = "${nonarch_libdir}/ringmaster"
RINGMASTER_ENCLAVE_DIR = "${RINGMASTER_SDK_DIR}/enclaves"
SYSROOT_DIRS += "${RINGMASTER_SDK_DIR}"

do_configure[noexec] = "1"
do_compile[cleandirs] = "${B}"
