SUMMARY = "The C library and compiler wrapper for posix enclaves"
DESCRIPTION = "musl, with Ringmaster's layer in place of Linux's system calls."

require ringmaster-musl.inc

EXTRA_OEMAKE += "-C ${S}/posix"
