SUMMARY = "Shares io_uring rings and buffers with Ringmaster enclaves"

SRC_URI = "file://normal-world/module"

S = "${UNPACKDIR}/normal-world/module"

inherit module ringmaster-sources

COMPATIBLE_HOST = "aarch64.*"

KERNEL_MODULE_AUTOLOAD += "ringmaster"
