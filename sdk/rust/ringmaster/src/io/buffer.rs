use core::ffi::c_int;
use core::fmt;

use super::request::Promise;
use crate::{Error, Result, sys};

const WORD: usize = size_of::<u64>();

/// Memory that is shared with Linux, for the data of one request at a time.
///
/// A request takes the buffer, and gives it back with its result:
///
/// ```no_run
/// # use ringmaster::io::{Buffer, File};
/// # async fn example(file: File, mut buffer: Buffer) {
/// let writing = file.write_buffer(buffer);
/// (_, buffer) = writing.await;
/// buffer.clear();
/// # }
/// ```
///
/// So the program can't touch a buffer that is in flight:
///
/// ```compile_fail,E0382
/// # use ringmaster::io::{Buffer, File};
/// # async fn example(file: File, mut buffer: Buffer) {
/// let writing = file.write_buffer(buffer);
/// buffer.clear();
/// writing.await;
/// # }
/// ```
///
/// Dropping the future doesn't give it back. Its memory is freed once Linux has answered:
///
/// ```compile_fail,E0382
/// # use ringmaster::io::{Buffer, File};
/// # async fn example(file: File, mut buffer: Buffer) {
/// drop(file.read_buffer(buffer));
/// buffer.clear();
/// # }
/// ```
///
/// Forgetting the future only leaks it:
///
/// ```compile_fail,E0382
/// # use ringmaster::io::{Buffer, File};
/// # async fn example(file: File, mut buffer: Buffer) {
/// core::mem::forget(file.read_buffer(buffer));
/// buffer.clear();
/// # }
/// ```
///
/// No second handle can be kept:
///
/// ```compile_fail,E0599
/// # fn example(buffer: ringmaster::io::Buffer) {
/// let second = buffer.clone();
/// # }
/// ```
///
/// Linux can change the bytes at any moment, even between requests. So there is no reference to
/// them, by which a value could change after it was checked. Copy them out with [`Self::copy_to`].
///
/// ```compile_fail,E0308
/// # fn example(buffer: ringmaster::io::Buffer) {
/// let bytes: &[u8] = &buffer;
/// # }
/// ```
///
/// ```compile_fail,E0599
/// # fn example(buffer: ringmaster::io::Buffer) {
/// let bytes: &[u8] = buffer.as_ref();
/// # }
/// ```
#[derive(Debug)]
pub struct Buffer {
    arena: c_int,
    start: *mut u8,
    capacity: usize,
    length: usize,
}

// SAFETY: it is the only handle to its arena, and the library serves any thread.
unsafe impl Send for Buffer {}
// SAFETY: a shared reference can only copy bytes out.
unsafe impl Sync for Buffer {}

impl Buffer {
    /// Waits until Linux has shared the memory, of which it takes the next power of two. It fails
    /// with `EDQUOT` if `shared_memory` can never hold that, and with `ENODEV` if there is none.
    pub async fn new(capacity: usize) -> Result<Self> {
        let size = capacity.max(1);
        let arena = Promise(sys::rm_promise_arena(size)).result().await? as c_int;
        // SAFETY: the arena is ours, and is empty.
        let start = unsafe { sys::rm_arena_push(arena, size) };
        let buffer = Self { arena, start, capacity, length: 0 };
        if start.is_null() { Err(Error::ENOMEM) } else { Ok(buffer) }
    }

    /// The most that it can hold, which is what a read asks for.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// How many bytes have been added, or read into it.
    pub fn len(&self) -> usize {
        self.length
    }

    /// Whether [`Self::len`] is 0.
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// Sets its length to 0.
    pub fn clear(&mut self) {
        self.length = 0;
    }

    /// Adds all the bytes, which Linux can then see, or fails with `EMSGSIZE`.
    pub fn extend_from_slice(&mut self, mut bytes: &[u8]) -> Result<()> {
        if bytes.len() > self.capacity - self.length {
            return Err(Error::EMSGSIZE);
        }
        while let Some(&byte) = bytes.first() {
            let to = self.start.wrapping_add(self.length);
            let word = bytes.first_chunk().filter(|_| to.addr() % WORD == 0);
            // SAFETY: the bytes fit, and a word is aligned.
            unsafe {
                match word {
                    Some(word) => to.cast::<u64>().write_volatile(u64::from_ne_bytes(*word)),
                    None => to.write_volatile(byte),
                }
            }
            let step = word.map_or(1, |word| word.len());
            self.length += step;
            bytes = &bytes[step..];
        }
        Ok(())
    }

    /// Copies as much as fits from `offset` on, reading each byte once, and returns the copy.
    pub fn copy_to<'a>(&self, offset: usize, room: &'a mut [u8]) -> &'a mut [u8] {
        let size = room.len().min(self.length.saturating_sub(offset));
        let (copy, mut done) = (&mut room[..size], 0);
        while done < size {
            let from = self.start.wrapping_add(offset + done);
            if let Some(word) = copy[done..].first_chunk_mut().filter(|_| from.addr() % WORD == 0) {
                // SAFETY: the word lies in the buffer, and is aligned.
                *word = unsafe { from.cast::<u64>().read_volatile() }.to_ne_bytes();
                done += WORD;
            } else {
                // SAFETY: the byte lies in the buffer.
                copy[done] = unsafe { from.read_volatile() };
                done += 1;
            }
        }
        copy
    }

    pub(super) fn start(&self) -> *mut u8 {
        self.start
    }

    /// Takes the result of a read into it.
    pub(super) fn filled(mut self, result: Result<usize>) -> (Result<usize>, Self) {
        self.length = result.unwrap_or(0).min(self.capacity);
        (result, self)
    }
}

/// Lets `write!` add text.
impl fmt::Write for Buffer {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.extend_from_slice(text.as_bytes()).map_err(|_| fmt::Error)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: the arena is ours. The library keeps its memory while any request names it.
        unsafe { sys::rm_arena_close(self.arena) };
    }
}
