# Where the SDK and the enclaves lie in a sysroot.

RINGMASTER_SDK_DIR = "${nonarch_libdir}/ringmaster"
RINGMASTER_POSIX_DIR = "${RINGMASTER_SDK_DIR}/posix"
RINGMASTER_ENCLAVE_DIR = "${RINGMASTER_SDK_DIR}/enclaves"
