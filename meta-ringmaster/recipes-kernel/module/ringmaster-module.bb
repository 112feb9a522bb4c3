SUMMARY = "Shares io_uring rings and buffers with Ringmaster enclaves"
DESCRIPTION = "It pins the pages of a proxy, and registers them with the secure OS by SMC."

SRC_URI = "file://normal-world/module"

S = "${UNPACKDIR}/normal-world/module"

inherit module ringmaster-sources

COMPATIBLE_HOST = "aarch64.*"

KERNEL_MODULE_AUTOLOAD += "ringmaster"
