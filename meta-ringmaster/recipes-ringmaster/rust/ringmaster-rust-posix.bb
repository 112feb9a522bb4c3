SUMMARY = "Rust's standard library for posix enclaves"

require ringmaster-rust.inc

RINGMASTER_RUNTIME = "posix"
