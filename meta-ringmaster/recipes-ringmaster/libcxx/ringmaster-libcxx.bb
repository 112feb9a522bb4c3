SUMMARY = "The C++ library and compiler wrapper for posix enclaves"
DESCRIPTION = "It lies beside their C library, for each recipe that has it in DEPENDS."

DEPENDS = "ringmaster-libcxx-headers ringmaster-libcxx-source ringmaster-posix-sdk"

SRC_URI = "file://sdk/cxx/library file://sdk/probes.mk"

S = "${UNPACKDIR}/sdk"

inherit ringmaster-sources ringmaster-freestanding

EXTRA_OEMAKE += "\
    -C ${S}/cxx/library \
    LIBCXX_HEADERS_DIR=${RECIPE_SYSROOT}${RINGMASTER_SDK_DIR}/c++ \
    LLVM=${RECIPE_SYSROOT}${RINGMASTER_LLVM_DIR} \
    MUSL_BUILD=${RECIPE_SYSROOT}${RINGMASTER_POSIX_DIR} \
"

do_compile() {
    oe_runmake
}

do_install() {
    oe_runmake install DESTDIR=${D} sdkdir=${RINGMASTER_SDK_DIR}
}
