//! What `std` does for other programs, under `runtime: ring`.

extern crate ringmaster_start;

use core::ffi::CStr;
use core::fmt::Debug;
use core::panic::PanicInfo;
use core::ptr;
use core::sync::atomic::{AtomicBool, Ordering};

use crate::{println, sys};

#[cfg(feature = "heap")]
#[global_allocator]
static HEAP: crate::heap::Heap<crate::heap::Private> = crate::heap::Heap::new();

#[panic_handler]
fn fault(info: &PanicInfo<'_>) -> ! {
    // Formatting the message may panic too.
    static HAS_PANICKED: AtomicBool = AtomicBool::new(false);

    if !HAS_PANICKED.swap(true, Ordering::Relaxed) {
        println!("{info}");
    }
    let location = info.location().map_or(ptr::null(), ptr::from_ref);
    sys::rm_abort(sys::RM_FAILURE_PANIC, location.cast())
}

/// `ringmaster_start` calls this when `main` returns an error.
#[unsafe(no_mangle)]
fn rm_rust_print_error(error: &dyn Debug) {
    println!("Error: {error:?}");
}

/// The enclave's name, and then the description's `args`.
pub fn args() -> impl Iterator<Item = &'static str> {
    let argv = ringmaster_start::ARGV.load(Ordering::Relaxed);
    assert!(!argv.is_null(), "only a program with `fn main` has `args`");
    // SAFETY: the list ends with a null pointer, and stays on the stack of `main`.
    (0..).map_while(move |index| unsafe { text(*argv.add(index)) }).fuse()
}

/// A variable from the description's `env` or `secrets`, if it is there and is UTF-8.
pub fn var(name: &str) -> Option<&'static str> {
    // SAFETY: the name ends with a NUL, and this runtime never changes a variable.
    unsafe { text(sys::rm_getenv(sys::Name::new(name).ok()?.as_ptr())) }
}

/// `start` must be null, or a C string that lasts for good.
unsafe fn text(start: *const u8) -> Option<&'static str> {
    // SAFETY: see above.
    (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) })?.to_str().ok()
}
