# Builds the Cargo package in RINGMASTER_ENCLAVE_SOURCE as an enclave. SRC_URI lists the crates of
# its Cargo.lock, as for OE's cargo class. A description uses it with `recipe: NAME`.

inherit ringmaster-enclave ringmaster-rust

# The package's program.
RINGMASTER_BINARY ?= "${BPN}"
# What debugging data and panics call RINGMASTER_ENCLAVE_SOURCE.
RINGMASTER_SOURCE_NAME ?= "${TARGET_DBGSRC_DIR}"

RINGMASTER_RULES:class-target = "rust-${RINGMASTER_RUNTIME}-rules/program.mk"

DEPENDS:append = " ringmaster-rust-${RINGMASTER_RUNTIME}"

# BitBake's fetcher unpacks the crates there.
EXTRA_OEMAKE += "\
    BINARY=${RINGMASTER_BINARY} \
    CRATES=${UNPACKDIR}/cargo_home/bitbake \
    SOURCE_NAME=${RINGMASTER_SOURCE_NAME} \
"
