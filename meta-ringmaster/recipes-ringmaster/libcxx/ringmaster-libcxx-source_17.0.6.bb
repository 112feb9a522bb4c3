SUMMARY = "The source of LLVM's C++ library, for enclaves"
DESCRIPTION = "It has libc++, libc++abi and libunwind, in the release that `ringmaster build` uses. As a recipe of its own, it is named in the SBOM and scanned for CVEs."
HOMEPAGE = "https://libcxx.llvm.org/"
LICENSE = "Apache-2.0-with-LLVM-exception"
LIC_FILES_CHKSUM = "file://libcxx/LICENSE.TXT;md5=55d89dd7eec8d3b4204b680e27da3953"

CVE_PRODUCT = "llvm:llvm"

SRC_URI = "https://github.com/llvm/llvm-project/releases/download/llvmorg-${PV}/llvm-project-${PV}.src.tar.xz"
SRC_URI[sha256sum] = "58a8818c60e6627064f312dbf46c02d9949956558340938b71cf731ad8bc0813"

S = "${UNPACKDIR}/llvm-project-${PV}.src"

inherit allarch nopackages ringmaster-paths

SYSROOT_DIRS += "${RINGMASTER_LLVM_DIR}"

do_configure[noexec] = "1"
do_compile[noexec] = "1"

do_install() {
    for part in libcxx libcxxabi libunwind; do
        install -d ${D}${RINGMASTER_LLVM_DIR}/$part
        # nooelint: oelint.task.nocopy - whole folders
        cp -R ${S}/$part/include ${S}/$part/src ${S}/$part/LICENSE.TXT ${D}${RINGMASTER_LLVM_DIR}/$part
    done
}
