SUMMARY = "The headers of libc++, for enclaves in C++"
DESCRIPTION = "A ring enclave needs these and ringmaster-libm. A posix enclave needs ringmaster-libcxx, which brings them."

DEPENDS = "ringmaster-libcxx-source"

SRC_URI = "file://sdk/cxx/headers"

S = "${UNPACKDIR}/sdk/cxx/headers"

inherit ringmaster-sources ringmaster-freestanding

do_compile[noexec] = "1"

do_install() {
    oe_runmake -C ${S} install LLVM=${RECIPE_SYSROOT}${RINGMASTER_LLVM_DIR} \
        DESTDIR=${D} sdkdir=${RINGMASTER_SDK_DIR}
}
