//! Messages between enclaves, along the description's `channels`. No call waits.

use core::time::Duration;

use crate::{Error, Result, sys};

/// A channel of which this enclave is a sender or a receiver.
#[derive(Clone, Copy, Debug)]
pub struct Channel(i32);

/// An enclave that can send to this one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sender(i32);

/// A message that was received. The secure OS fills in its origin, so no sender can forge that.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Message<'a> {
    /// What was sent.
    pub bytes: &'a [u8],
    /// Who sent it.
    pub sender: Sender,
    /// Its place among that sender's messages on this channel, from 1.
    pub number: u64,
    /// When it was sent, on the clock of [`now`](crate::time::now).
    pub sent: Duration,
}

impl Sender {
    /// Fails with `ENOENT` for any other enclave.
    pub fn named(enclave: &str) -> Result<Self> {
        // SAFETY: the name ends with a NUL.
        sys::handle(enclave, |name| unsafe { sys::rm_channel_sender(name) }).map(Self)
    }
}

impl Channel {
    /// Fails with `ENOENT` for any other channel.
    pub fn open(name: &str) -> Result<Self> {
        // SAFETY: the name ends with a NUL.
        sys::handle(name, |name| unsafe { sys::rm_channel_open(name) }).map(Self)
    }

    /// Fails with `EACCES` if this enclave is no sender, `EMSGSIZE` past the channel's `size`,
    /// `EDQUOT` past `per_job`, and `EAGAIN` while this sender's part of the queue is full.
    pub fn send(&self, message: &[u8]) -> Result<()> {
        // SAFETY: it reads that many bytes.
        let status = unsafe { sys::rm_channel_send(self.0, message.as_ptr(), message.len()) };
        sys::checked(status).map(drop)
    }

    /// Takes a queue's next message, or copies the latest value, if there is one. It fails with
    /// `EACCES` if this enclave is no receiver, and `EMSGSIZE` if `room` is less than `size`.
    pub fn receive<'a>(&self, room: &'a mut [u8]) -> Result<Option<Message<'a>>> {
        let mut origin = sys::Origin::default();
        // SAFETY: it writes at most that many bytes, and the origin.
        let status =
            unsafe { sys::rm_channel_receive(self.0, room.as_mut_ptr(), room.len(), &mut origin) };
        match sys::checked(status) {
            Err(Error::EAGAIN) => Ok(None),
            size => Ok(Some(Message {
                bytes: &room[..size?],
                sender: Sender(origin.sender),
                number: origin.number,
                sent: Duration::from_nanos(origin.sent_ns),
            })),
        }
    }
}
