# For code that runs in the secure world. It makes no package: other recipes take it from the
# sysroot.

inherit nopackages ringmaster-paths

COMPATIBLE_HOST = "aarch64.*"

B = "${WORKDIR}/build"

# Linux's hardening options, such as _FORTIFY_SOURCE, need its C library.
SECURITY_CFLAGS = ""
SECURITY_LDFLAGS = ""
INHIBIT_SYSROOT_STRIP = "1"

# The secure OS switches on neither pointer authentication nor BTI, so these would only cost time.
TUNE_CCARGS:remove = "-mbranch-protection=standard"

EXTRA_OEMAKE += "O=${B}"

SYSROOT_DIRS += "${RINGMASTER_SDK_DIR}"

do_configure[noexec] = "1"
do_compile[cleandirs] = "${B}"
