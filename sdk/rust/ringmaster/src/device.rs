//! Owned devices, which work whatever becomes of Linux.

use core::ptr::NonNull;

use crate::{Error, Result, sys};

/// The registers of an owned device that has no kernel driver, to read and write as volatile. It
/// fails with `ENOENT` for any other name, and for a device whose `registers` the board lists.
pub fn map(name: &str) -> Result<NonNull<u32>> {
    // SAFETY: the name ends with a NUL.
    NonNull::new(unsafe { sys::rm_device_map(sys::Name::new(name)?.as_ptr()) }).ok_or(Error::ENOENT)
}

/// One of the enclave's `devices`. No call waits, and after a bus error each fails with `EIO`.
#[derive(Clone, Copy, Debug)]
pub struct Device(i32);

/// What has gone wrong on a serial line. A byte with one of the first three is dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LineErrors {
    /// There was no stop bit: noise, or another speed.
    pub framing: bool,
    /// The parity bit was wrong.
    pub parity: bool,
    /// The line was held low.
    pub line_break: bool,
    /// Bytes came while there was no room.
    pub overrun: bool,
    /// The UART could not be reached.
    pub bus_error: bool,
}

impl Device {
    /// Fails with `ENOENT` unless the enclave owns it.
    pub fn open(name: &str) -> Result<Self> {
        // SAFETY: the name ends with a NUL.
        sys::handle(name, |name| unsafe { sys::rm_device_open(name) }).map(Self)
    }

    /// Returns how many bytes the device gave at once, which may be 0.
    pub fn read(&self, buffer: &mut [u8]) -> Result<usize> {
        // SAFETY: it writes at most that many bytes.
        sys::checked(unsafe { sys::rm_device_read(self.0, buffer.as_mut_ptr(), buffer.len()) })
    }

    /// Returns how many bytes the device took at once, which may be 0.
    pub fn write(&self, bytes: &[u8]) -> Result<usize> {
        // SAFETY: it reads at most that many bytes.
        sys::checked(unsafe { sys::rm_device_write(self.0, bytes.as_ptr(), bytes.len()) })
    }

    /// For a device that has no kernel driver. It fails with `EACCES` at an offset that the board
    /// doesn't allow.
    pub fn read_register(&self, offset: u32) -> Result<u32> {
        let mut value = 0;
        // SAFETY: it writes that one word.
        sys::checked(unsafe { sys::rm_register_read(self.0, offset, &mut value) }).map(|_| value)
    }

    /// As [`read_register`](Self::read_register). The bits that may not be written must be 0.
    pub fn write_register(&self, offset: u32, value: u32) -> Result<()> {
        sys::checked(sys::rm_register_write(self.0, offset, value)).map(drop)
    }

    /// The errors that a UART has had since the last call.
    pub fn errors(&self) -> Result<LineErrors> {
        let set = sys::checked(sys::rm_device_errors(self.0))?;
        Ok(LineErrors {
            framing: set & sys::RM_LINE_FRAMING != 0,
            parity: set & sys::RM_LINE_PARITY != 0,
            line_break: set & sys::RM_LINE_BREAK != 0,
            overrun: set & sys::RM_LINE_OVERRUN != 0,
            bus_error: set & sys::RM_LINE_BUS_ERROR != 0,
        })
    }
}
