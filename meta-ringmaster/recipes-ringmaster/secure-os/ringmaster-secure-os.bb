SUMMARY = "Ringmaster's secure OS, as TF-A's BL32"
DESCRIPTION = "A system's generated layer adds the configuration and the enclaves."

# NAME:RECIPE:MEMORY for each enclave. MEMORY is in bytes, less its children's, and less what a
# posix program's stack and heap need beyond the loader's least stack.
RINGMASTER_ENCLAVES ??= ""

DEPENDS = "${@' '.join(enclave.split(':')[1] for enclave in d.getVar('RINGMASTER_ENCLAVES').split())} ringmaster-mbedtls-source"

SRC_URI = "\
    file://sdk \
    file://secure-os \
"

S = "${UNPACKDIR}/secure-os"

inherit deploy ringmaster-sources ringmaster-freestanding ringmaster-secrets

PACKAGE_ARCH = "${MACHINE_ARCH}"
COMPATIBLE_MACHINE = "^ringmaster$"

EXTRA_OEMAKE += "CONFIG=${UNPACKDIR}/config IMAGES=${B}/images MBEDTLS=${RECIPE_SYSROOT}${RINGMASTER_MBEDTLS_DIR}"

# OE hides only the paths of S and B.
DEBUG_PREFIX_MAP:append = " -ffile-prefix-map=${UNPACKDIR}/config=${TARGET_DBGSRC_DIR}/config"

do_compile() {
    [ -d ${UNPACKDIR}/config ] || bbfatal "Add the layer that 'ringmaster compose' writes for your system."
    mkdir ${B}/images
    for enclave in ${RINGMASTER_ENCLAVES}; do
        set -- $(echo "$enclave" | tr : ' ')
        cp "${RECIPE_SYSROOT}${RINGMASTER_ENCLAVE_DIR}/$2.elf" "${B}/images/$1.elf" ||
            bbfatal "The recipe $2 must inherit ringmaster-enclave or ringmaster-posix, and leave RINGMASTER_ENCLAVE as it is."
        sh ${UNPACKDIR}/sdk/check-enclave "${B}/images/$1.elf" "$3" ||
            bbfatal "$1 can't be loaded. What it has excludes its children's memory, and 24KiB of a posix program's heap."
    done
    oe_runmake -C ${S} SECRETS="${RINGMASTER_SECRETS}"
}

do_install() {
    oe_runmake -C ${S} SECRETS="${RINGMASTER_SECRETS}" install DESTDIR=${D} firmwaredir=${nonarch_base_libdir}/firmware
}

# What `ringmaster run` needs to name a fault's line, to trace and to debug.
do_deploy() {
    symbols=${DEPLOYDIR}/${PN}
    install -D -m 644 -t $symbols ${B}/secure-os.elf ${UNPACKDIR}/config/config.c
    for enclave in ${RINGMASTER_ENCLAVES}; do
        set -- $(echo "$enclave" | tr : ' ')
        install -D -m 644 "${RECIPE_SYSROOT}${RINGMASTER_SYMBOLS_DIR}/$2.elf" "$symbols/enclaves/$1.elf"
    done
}
do_deploy[postfuncs] += "write_manifest"
addtask deploy after do_install before do_build

# For `ringmaster verify` and `ringmaster sign`. The system's layer has named each part's file.
write_manifest[doc] = "Writes the hashes that a statement is checked against"
python write_manifest() {
    import json

    with open(d.expand("${UNPACKDIR}/manifest.json")) as file:
        record = json.load(file)
    for part, path in record["parts"].items():
        record["parts"][part] = bb.utils.sha256_file(os.path.join(d.getVar("B"), path))
    with open(d.expand("${DEPLOYDIR}/${PN}/manifest.json"), "w") as file:
        json.dump(record, file, indent=2)
}
