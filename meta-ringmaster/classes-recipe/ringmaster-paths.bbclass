# Where the SDK, the enclaves and the sources of Mbed TLS and LLVM lie in a sysroot.

RINGMASTER_SDK_DIR = "${nonarch_libdir}/ringmaster"
RINGMASTER_POSIX_DIR = "${RINGMASTER_SDK_DIR}/posix"
RINGMASTER_ENCLAVE_DIR = "${RINGMASTER_SDK_DIR}/enclaves"
RINGMASTER_SYMBOLS_DIR = "${RINGMASTER_ENCLAVE_DIR}/symbols"
RINGMASTER_MBEDTLS_DIR = "${RINGMASTER_SDK_DIR}/mbedtls"
RINGMASTER_LLVM_DIR = "${RINGMASTER_SDK_DIR}/llvm"
