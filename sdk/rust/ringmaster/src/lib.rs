//! The enclave API of Ringmaster, for both runtimes.
//!
//! ```no_run
//! #![no_std]
//!
//! use ringmaster::{println, time};
//!
//! fn main() {
//!     loop {
//!         println!("{:?} since power-on", time::now());
//!         time::wait_period();
//!     }
//! }
//! ```
//!
//! No call waits for Linux. Under `runtime: ring`, this crate also supplies the program's start,
//! its panic handler and its heap.
//!
//! Plain `cargo check` and `cargo test` work too. There is no secure OS then, so [`print!`] goes to
//! standard output, and any call that needs one panics.

#![no_std]
#![allow(clippy::needless_doctest_main)] // the example shows that it is an ordinary one

extern crate alloc;
#[cfg(not(target_os = "none"))]
extern crate std;

pub mod channel;
pub mod device;
mod error;
pub mod executor;
#[cfg(any(test, all(target_os = "none", feature = "heap")))]
mod heap;
pub mod io;
pub mod network;
pub mod print;
pub mod process;
pub mod region;
#[cfg(target_os = "none")]
mod runtime;
pub mod supervise;
mod sys;
pub mod task;
pub mod time;

pub use error::{Error, Result};
