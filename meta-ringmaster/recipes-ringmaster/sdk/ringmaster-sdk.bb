SUMMARY = "libringmaster, and the rules that build an enclave"
DESCRIPTION = "The class ringmaster-enclave compiles and links against it."

SRC_URI = "file://sdk file://normal-world/proxy"

S = "${UNPACKDIR}/sdk"

inherit ringmaster-sources ringmaster-freestanding

do_compile() {
    oe_runmake -C ${S}
}

do_install() {
    oe_runmake -C ${S} install DESTDIR=${D} sdkdir=${RINGMASTER_SDK_DIR}
}
