//! The description's `regions`: secure memory that enclaves share. No call waits.

use core::ptr::{NonNull, null_mut};
use core::slice;

use crate::{Error, Result, sys};

/// Fails with `ENOENT` unless this enclave is one of the region's `readers` or `writers`.
///
/// It is a pointer and not a slice, because another enclave may write there at any moment.
pub fn map(name: &str) -> Result<NonNull<[u8]>> {
    let mut size = 0;
    // SAFETY: the name ends with a NUL.
    let start = unsafe { sys::rm_region_map(sys::Name::new(name)?.as_ptr(), &mut size) };
    Ok(NonNull::slice_from_raw_parts(NonNull::new(start).ok_or(Error::ENOENT)?, size))
}

/// Its physical address, for a bus master under its `devices`.
pub fn dma_address(name: &str) -> Option<u64> {
    // SAFETY: the name ends with a NUL.
    let address = unsafe { sys::rm_region_dma_address(sys::Name::new(name).ok()?.as_ptr()) };
    (address != 0).then_some(address)
}

/// One end of a queue that fills a region. Items are made and read where they lie.
#[derive(Debug)]
pub struct Queue(sys::Queue);

// SAFETY: the region is the same for every thread, and each call takes the end exclusively.
unsafe impl Send for Queue {}

impl Queue {
    /// Fails with `ENOENT` as [`map`] does, `EACCES` for a reader, `EMSGSIZE` if no item fits, and
    /// `EINVAL` if the other end has given another size.
    ///
    /// # Safety
    ///
    /// The region must be written only through queues, of which one sends and one receives.
    pub unsafe fn open(region: &str, item_size: usize) -> Result<Self> {
        let mut queue = sys::Queue { head: null_mut(), item_size: 0, stride: 0, capacity: 0 };
        // SAFETY: the name ends with a NUL.
        let status =
            unsafe { sys::rm_queue_open(&mut queue, sys::Name::new(region)?.as_ptr(), item_size) };
        sys::checked(status).map(|_| Self(queue))
    }

    /// How many items it holds.
    pub fn capacity(&self) -> usize {
        self.0.capacity
    }

    /// Lets `fill` make the next item, and sends as many bytes as that returns. It fails with
    /// `EAGAIN` while the queue is full.
    pub fn send(&mut self, fill: impl FnOnce(&mut [u8]) -> usize) -> Result<()> {
        // SAFETY: the queue is open, and the room is this end's until it is committed.
        unsafe {
            let room = NonNull::new(sys::rm_queue_reserve(&self.0)).ok_or(Error::EAGAIN)?;
            let size = fill(slice::from_raw_parts_mut(room.as_ptr(), self.0.item_size));
            sys::checked(sys::rm_queue_commit(&self.0, size)).map(drop)
        }
    }

    /// Shows `read` the oldest item, if there is one, and then gives its room back.
    pub fn receive<T>(&mut self, read: impl FnOnce(&[u8]) -> T) -> Option<T> {
        let mut size = 0;
        // SAFETY: the queue is open, and the item is this end's until it is released.
        unsafe {
            let item = NonNull::new(sys::rm_queue_peek(&self.0, &mut size))?;
            let result = read(slice::from_raw_parts(item.as_ptr(), size));
            sys::rm_queue_release(&self.0);
            Some(result)
        }
    }
}
