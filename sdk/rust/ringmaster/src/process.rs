//! The program itself. Under `runtime: posix`, `std::env` has its arguments and variables.

use crate::{Result, sys};

#[cfg(target_os = "none")]
pub use crate::runtime::{args, var};

/// The enclave's name, and then the description's `args`.
#[cfg(not(target_os = "none"))]
pub fn args() -> impl Iterator<Item = &'static str> {
    use std::{string::String, sync::LazyLock, vec::Vec};

    static ARGS: LazyLock<Vec<String>> = LazyLock::new(|| std::env::args().collect());
    ARGS.iter().map(String::as_str)
}

/// A variable from the description's `env` or `secrets`, as it was at the first call.
#[cfg(not(target_os = "none"))]
pub fn var(name: &str) -> Option<&'static str> {
    use std::{ffi::OsString, sync::LazyLock, vec::Vec};

    static ALL: LazyLock<Vec<(OsString, OsString)>> =
        LazyLock::new(|| std::env::vars_os().collect());
    ALL.iter().find(|(key, _)| key == name)?.1.to_str()
}

/// Ends the program, as returning from `main` does.
pub fn exit(status: i32) -> ! {
    sys::rm_exit(status)
}

/// How often this enclave has faulted or exited before, in this boot.
pub fn restarts() -> u64 {
    sys::rm_restarts()
}

/// Fills `buffer` with bytes that are fit for keys. `ENODEV` if the board's firmware gave no seed.
pub fn random(buffer: &mut [u8]) -> Result<()> {
    // SAFETY: it writes only that many bytes.
    sys::checked(unsafe { sys::rm_random(buffer.as_mut_ptr(), buffer.len()) }).map(drop)
}
