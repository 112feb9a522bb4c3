SUMMARY = "Rust's standard library for ring enclaves"

require ringmaster-rust.inc

RINGMASTER_RUNTIME = "ring"
