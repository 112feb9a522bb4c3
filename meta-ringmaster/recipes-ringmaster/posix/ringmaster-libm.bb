SUMMARY = "libm for ring enclaves"
DESCRIPTION = "The mathematics of musl, and the headers that C++ needs, for each recipe that has it in DEPENDS."

require ringmaster-musl.inc

EXTRA_OEMAKE += "-C ${S}/libm"
