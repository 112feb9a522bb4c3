//! Text for Linux's console. It needs `shared_memory`, and never waits.

use core::fmt::{self, Write};

use crate::{Error, Result, sys};

/// A message up to this size is queued whole or not at all. A longer one goes in pieces.
const PIECE: usize = 256;

/// As `std`'s, but text that the queue has no room for is dropped.
#[macro_export]
macro_rules! print {
    ($($argument:tt)*) => {{
        let _ = $crate::print::write(::core::format_args!($($argument)*));
    }};
}

/// As [`print!`], with a newline.
#[macro_export]
macro_rules! println {
    () => { $crate::print!("\n") };
    ($($argument:tt)*) => { $crate::print!("{}\n", ::core::format_args!($($argument)*)) };
}

/// As [`print!`], but it says why text was dropped: `EAGAIN` while the queue is too full, `ENODEV`
/// without `shared_memory`, or the error with which Linux has refused earlier text.
pub fn write(message: fmt::Arguments<'_>) -> Result<()> {
    let mut piece = Piece { bytes: [0; PIECE], length: 0, error: Error::EINVAL };
    let written = piece.write_fmt(message).and_then(|()| piece.send());
    written.map_err(|_| piece.error)
}

/// Moves queued text a step towards Linux, and returns true until all is out.
pub fn flush() -> bool {
    sys::rm_print_flush()
}

struct Piece {
    bytes: [u8; PIECE],
    length: usize,
    error: Error,
}

impl Piece {
    fn send(&mut self) -> fmt::Result {
        let length = core::mem::take(&mut self.length);
        queue(&self.bytes[..length]).map_err(|error| {
            self.error = error;
            fmt::Error
        })
    }
}

impl Write for Piece {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            if self.length == PIECE {
                self.send()?;
            }
            self.bytes[self.length] = byte;
            self.length += 1;
        }
        Ok(())
    }
}

#[cfg(ringmaster)]
fn queue(text: &[u8]) -> Result<()> {
    // SAFETY: it copies that many bytes.
    sys::checked(unsafe { sys::rm_print(text.as_ptr(), text.len()) }).map(drop)
}

#[cfg(not(ringmaster))]
fn queue(text: &[u8]) -> Result<()> {
    std::print!("{}", std::string::String::from_utf8_lossy(text));
    Ok(())
}
