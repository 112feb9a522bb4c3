//! The module that library.mk adds to `std`. posix.c and the POSIX layer have the functions that it calls.

use crate::ffi::c_long;
use crate::fmt;
use crate::panic::Location;

unsafe extern "C" {
    /// musl's own `syscall` would link every system call into each program.
    #[link_name = "rm_rust_syscall"]
    pub(crate) fn syscall(number: c_long, ...) -> c_long;

    fn rm_rust_panic(location: *const u8) -> !;

    fn rm_is_in_task() -> bool;
    fn rm_print_for_task(text: *const u8, length: usize);
}

/// Gathers a line, so that it is queued whole.
struct Line {
    bytes: [u8; 256],
    length: usize,
}

impl Line {
    fn flush(&mut self) {
        // SAFETY: that many bytes are in the array.
        unsafe { rm_print_for_task(self.bytes.as_ptr(), self.length) };
        self.length = 0;
    }
}

impl fmt::Write for Line {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for &byte in text.as_bytes() {
            if self.length == self.bytes.len() {
                self.flush();
            }
            self.bytes[self.length] = byte;
            self.length += 1;
        }
        Ok(())
    }
}

/// A task must not wait for a stream's lock, whose holder may be waiting for Linux.
pub(crate) fn print_in_task(arguments: fmt::Arguments<'_>) -> bool {
    // SAFETY: it only reads the library's own state.
    if !unsafe { rm_is_in_task() } {
        return false;
    }
    let mut line = Line { bytes: [0; 256], length: 0 };
    let _ = fmt::write(&mut line, arguments);
    line.flush();
    true
}

/// Ends a panic once its hook has run. A hook of ours could be replaced by the program's.
pub(crate) fn fault(location: &Location<'_>) {
    // SAFETY: the address is only reported.
    unsafe { rm_rust_panic(crate::ptr::from_ref(location).cast()) }
}
