//! Lets a `no_std` program have an ordinary `fn main`, which only the compiler's own libraries can
//! arrange. The `ringmaster` crate links it.

#![no_std]
#![feature(lang_items, never_type)]
#![allow(internal_features)]

use core::fmt::Debug;

/// What `main` may return.
#[lang = "termination"]
pub trait Termination {
    fn status(self) -> isize;
}

impl Termination for () {
    fn status(self) -> isize {
        0
    }
}

impl Termination for ! {
    fn status(self) -> isize {
        self
    }
}

impl<T: Termination, E: Debug> Termination for Result<T, E> {
    fn status(self) -> isize {
        unsafe extern "Rust" {
            safe fn rm_rust_print_error(error: &dyn Debug);
        }
        self.map(T::status).unwrap_or_else(|error| {
            rm_rust_print_error(&error);
            1
        })
    }
}

/// The arguments, as C's `main` gets them.
pub static ARGV: core::sync::atomic::AtomicPtr<*const u8> =
    core::sync::atomic::AtomicPtr::new(core::ptr::null_mut());

#[lang = "start"]
fn start<T: Termination + 'static>(
    main: fn() -> T,
    _argc: isize,
    argv: *const *const u8,
    _sigpipe: u8,
) -> isize {
    ARGV.store(argv.cast_mut(), core::sync::atomic::Ordering::Relaxed);
    main().status()
}
