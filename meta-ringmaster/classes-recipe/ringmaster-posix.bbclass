# Makes an enclave with `runtime: posix` of a project with a build of its own. Inherit it beside
# autotools or cmake, or alone for a Makefile, and name the result in RINGMASTER_PROGRAM.
# For C++, add ringmaster-libcxx to DEPENDS.

inherit ringmaster-linked

DEPENDS:append = " ringmaster-posix-sdk"

export RINGMASTER_CC = "${HOST_PREFIX}gcc ${HOST_CC_ARCH}${TOOLCHAIN_OPTIONS}"
export RINGMASTER_CXX = "${HOST_PREFIX}g++ ${HOST_CC_ARCH}${TOOLCHAIN_OPTIONS}"
# The toolchain's class is read after this one.
CC:class-target = "${RECIPE_SYSROOT}${RINGMASTER_POSIX_DIR}/bin/ringmaster-cc"
CPP:class-target = "${CC} -E"

# OE's cached answers for configure, and its hardening options, are those of Linux's C library.
EXTRA_OECONF:append = " --host=${HOST_ARCH}-linux-musl CONFIG_SITE=/dev/null"
SECURITY_CFLAGS = ""
SECURITY_LDFLAGS = ""

# The secure OS switches on neither pointer authentication nor BTI, so these would only cost time.
TUNE_CCARGS:remove = "-mbranch-protection=standard"

# CMake tries the C++ compiler even in most C projects, which need not fetch LLVM for that.
CXX:class-target = "${@bb.utils.contains('DEPENDS', 'ringmaster-libcxx', '${RECIPE_SYSROOT}${RINGMASTER_POSIX_DIR}/bin/ringmaster-c++', '${CCACHE}${RINGMASTER_CXX}', d)}"
