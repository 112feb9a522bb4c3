//! The module that library.mk adds to `std`. posix.c has the functions that it calls.

use crate::ffi::c_long;
use crate::panic::Location;

unsafe extern "C" {
    /// musl's own `syscall` would link every system call into each program.
    #[link_name = "rm_rust_syscall"]
    pub(crate) fn syscall(number: c_long, ...) -> c_long;

    fn rm_rust_panic(location: *const u8) -> !;
}

/// Ends a panic once its hook has run. A hook of ours could be replaced by the program's.
pub(crate) fn fault(location: &Location<'_>) {
    // SAFETY: the address is only reported.
    unsafe { rm_rust_panic(crate::ptr::from_ref(location).cast()) }
}
