SUMMARY = "A small Linux that can serve Ringmaster enclaves"
DESCRIPTION = "It has the module and the proxy, and starts no launcher."
LICENSE = "MIT"

inherit ringmaster-image
