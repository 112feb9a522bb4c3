# For recipes that run the makefiles of sdk/rust, with OE's own rustc and Cargo.

inherit ringmaster-freestanding rust-common

DEPENDS:append = " cargo-native rust-native"

# As the description's `runtime`: ring or posix.
RINGMASTER_RUNTIME ?= "ring"

EXTRA_OEMAKE += "RUNTIME=${RINGMASTER_RUNTIME} HOST_CC=${RUST_BUILD_CCLD}"
