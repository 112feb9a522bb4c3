"""The keys of an enclave whose `source` is a Cargo package."""

from ringmaster.analysis.core import Analysis, Entry, enclaves
from ringmaster.base.diagnostics import BadInput, Rule
from ringmaster.checks.registry import ALL, Findings, check
from ringmaster.model.system import Enclave

RUST_NEEDS_STD = Rule(
    "rust-needs-std",
    "A Rust program uses `std`, and its runtime has none.",
    "`std` needs the C library of `runtime: posix`. Under `ring`, a program has `core`, `alloc` "
    "and the `ringmaster` crate.",
    "add `runtime: posix`, or start the program with `#![no_std]`",
)
KEY_NOT_FOR_RUST = Rule(
    "key-not-for-rust",
    "A Rust program has `cflags` or `include_paths`.",
    "Those are for the C compiler. Cargo takes its settings from the package.",
    "set the compiler's options under [profile.release] in Cargo.toml, and those for C in build.rs",
)


@check(ALL, each=enclaves)
def keys_suit_rust(analysis: Analysis, enclave: Entry[Enclave]) -> Findings:
    name, given = enclave.name, enclave.settings
    try:
        package = analysis.sources(name).package if given.source else None
    except BadInput:
        return  # another check reports it
    if not package:
        return
    for key in (key for key in ("cflags", "include_paths") if given.if_known(key)):
        message = f"`{name}` is a Rust program, to which `{key}` doesn't apply"
        yield KEY_NOT_FOR_RUST(message, enclave.key_label(key))
    if not package.is_no_std and not given.runs_on.has_libc:
        message = f"`{name}` uses Rust's `std`, which `runtime: {given.runtime}` doesn't have"
        yield RUST_NEEDS_STD(message, enclave.label("source"))
