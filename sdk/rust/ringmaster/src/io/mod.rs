//! Linux's files and sockets, as futures. They need `shared_memory`, and an [executor].
//!
//! Each operation is a request to the enclave's proxy, whose sandbox decides what it may reach.
//! Linux can delay it for ever, so keep time with [`join`] or [`timeout`]. Dropping a future asks
//! Linux to cancel the request, which may still take effect. If the proxy is replaced, whatever
//! was open fails with `ECONNRESET`.
//!
//! Data goes through a [`Buffer`], which a request owns while it is in flight. The calls that take
//! a slice copy it to or from a buffer of their own.
//!
//! [executor]: crate::executor
//! [`join`]: crate::executor::join
//! [`timeout`]: crate::executor::timeout

mod buffer;
mod file;
mod net;
mod request;
mod stream;

pub use buffer::Buffer;
pub use file::{File, create_dir, remove_file, rename};
pub use net::{TcpListener, TcpStream, UdpSocket};
pub use stream::Stream;
