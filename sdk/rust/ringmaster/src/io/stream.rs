use core::ptr::null;

use super::Buffer;
use super::request::Descriptor;
use crate::{Error, Result, sys};

/// The most that a call with a slice moves in one request, so that a small quota is enough.
const PIECE: usize = 2048;

/// What a [`File`](super::File) and a [`TcpStream`](super::TcpStream) have in common. Dropping it
/// closes it. Await one read or write before you start the next, or their order is Linux's choice.
#[derive(Debug)]
pub struct Stream {
    pub(super) descriptor: Descriptor,
    pub(super) is_socket: bool,
}

impl Stream {
    /// Replaces the buffer's contents, and returns their size, which is 0 at the end.
    pub async fn read_buffer(&self, buffer: Buffer) -> (Result<usize>, Buffer) {
        self.read_from(sys::RM_CURRENT_OFFSET, buffer).await
    }

    /// Writes all of the buffer's contents, and leaves them as they are.
    pub async fn write_buffer(&self, buffer: Buffer) -> (Result<()>, Buffer) {
        self.write_to(None, buffer).await
    }

    /// Reads up to 2KiB, and returns how much, which is 0 at the end.
    pub async fn read(&self, room: &mut [u8]) -> Result<usize> {
        let buffer = Buffer::new(room.len().min(PIECE)).await?;
        let (result, buffer) = self.read_buffer(buffer).await;
        result.map(|_| buffer.copy_to(0, room).len())
    }

    /// Writes all the bytes, in pieces of 2KiB.
    pub async fn write_all(&self, bytes: &[u8]) -> Result<()> {
        let mut buffer = Buffer::new(bytes.len().min(PIECE)).await?;
        for piece in bytes.chunks(PIECE) {
            buffer.clear();
            buffer.extend_from_slice(piece)?;
            let (result, returned) = self.write_buffer(buffer).await;
            buffer = result.and(Ok(returned))?;
        }
        Ok(())
    }

    pub(super) async fn read_from(&self, offset: u64, buffer: Buffer) -> (Result<usize>, Buffer) {
        // SAFETY: this future owns the buffer.
        let reading = self.descriptor.request(|entry, fd| unsafe {
            sys::rm_prep_read(entry, fd, buffer.start(), buffer.capacity(), offset);
        });
        let result = reading.await;
        buffer.filled(result)
    }

    pub(super) async fn write_to(
        &self,
        offset: Option<u64>,
        buffer: Buffer,
    ) -> (Result<()>, Buffer) {
        let mut done = 0;
        while done < buffer.len() {
            let at = offset.map_or(sys::RM_CURRENT_OFFSET, |offset| offset + done as u64);
            // SAFETY: this future owns the buffer.
            let writing = self.descriptor.request(|entry, fd| unsafe {
                let (rest, size) = (buffer.start().add(done), buffer.len() - done);
                if self.is_socket {
                    sys::rm_prep_sendto(entry, fd, rest, size, 0, null());
                } else {
                    sys::rm_prep_write(entry, fd, rest, size, at);
                }
            });
            match writing.await {
                Ok(0) => return (Err(Error::EIO), buffer),
                Ok(size) => done += size,
                Err(error) => return (Err(error), buffer),
            }
        }
        (Ok(()), buffer)
    }
}
