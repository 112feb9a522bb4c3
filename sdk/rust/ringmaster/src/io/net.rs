use core::cell::UnsafeCell;
use core::ffi::c_int;
use core::net::{SocketAddr, SocketAddrV6};
use core::ops::Deref;

use super::request::Descriptor;
use super::{Buffer, Stream};
use crate::{Error, Result, sys};

const BACKLOG: c_int = 16;

/// A TCP connection. The sandbox must grant its port under `connect`.
#[derive(Debug)]
pub struct TcpStream(Stream);

/// A TCP socket that accepts connections. The sandbox must grant its port under `listen`.
#[derive(Debug)]
pub struct TcpListener(Descriptor);

/// A UDP socket.
#[derive(Debug)]
pub struct UdpSocket(Descriptor);

impl TcpStream {
    /// Waits until Linux has made the connection.
    pub async fn connect(peer: SocketAddr) -> Result<Self> {
        let (descriptor, peer) = (socket(peer, sys::RM_SOCK_STREAM).await?, encoded(peer));
        // SAFETY: the address is this future's own.
        let prepare = |entry, fd| unsafe { sys::rm_prep_connect(entry, fd, &peer) };
        descriptor.request(prepare).await?;
        Ok(Self(Stream { descriptor, is_socket: true }))
    }

    /// Tells the peer that nothing more will be written.
    pub async fn shutdown(&self) -> Result<()> {
        // SAFETY: it points to nothing.
        let prepare = |entry, fd| unsafe { sys::rm_prep_shutdown(entry, fd, sys::RM_SHUT_WR) };
        self.descriptor.request(prepare).await.map(drop)
    }
}

impl Deref for TcpStream {
    type Target = Stream;

    fn deref(&self) -> &Stream {
        &self.0
    }
}

impl TcpListener {
    /// Starts to listen. It sets `SO_REUSEADDR`, so that it can do so again after a restart.
    pub async fn bind(address: SocketAddr) -> Result<Self> {
        static ON: c_int = 1;

        let descriptor = socket(address, sys::RM_SOCK_STREAM).await?;
        // SAFETY: the value is static.
        let reuse = |entry, fd| unsafe {
            let (level, name) = (sys::RM_SOL_SOCKET, sys::RM_SO_REUSEADDR);
            sys::rm_prep_setsockopt(entry, fd, level, name, &ON, size_of_val(&ON));
        };
        descriptor.request(reuse).await?;
        bind(&descriptor, address).await?;
        // SAFETY: it points to nothing.
        let listen = |entry, fd| unsafe { sys::rm_prep_listen(entry, fd, BACKLOG) };
        descriptor.request(listen).await?;
        Ok(Self(descriptor))
    }

    /// Waits for a connection, and gives it with the address that Linux says it has come from.
    pub async fn accept(&self) -> Result<(TcpStream, SocketAddr)> {
        let peer = Peer::new();
        // SAFETY: the address is this future's own.
        let prepare = |entry, fd| unsafe { sys::rm_prep_accept(entry, fd, peer.as_ptr()) };
        let descriptor = self.0.derive(prepare).await?;
        Ok((TcpStream(Stream { descriptor, is_socket: true }), peer.decoded()?))
    }
}

impl UdpSocket {
    /// With port 0, Linux chooses one when the first datagram is sent.
    pub async fn bind(address: SocketAddr) -> Result<Self> {
        let descriptor = socket(address, sys::RM_SOCK_DGRAM).await?;
        if address.port() != 0 || !address.ip().is_unspecified() {
            bind(&descriptor, address).await?;
        }
        Ok(Self(descriptor))
    }

    /// Sends the buffer's contents as one datagram.
    pub async fn send_to(&self, buffer: Buffer, peer: SocketAddr) -> (Result<()>, Buffer) {
        let peer = encoded(peer);
        // SAFETY: this future owns the buffer and the address.
        let prepare = |entry, fd| unsafe {
            sys::rm_prep_sendto(entry, fd, buffer.start(), buffer.len(), 0, &peer);
        };
        (self.0.request(prepare).await.map(drop), buffer)
    }

    /// Replaces the buffer's contents with as much of the next datagram as fits. It gives the
    /// address that Linux says it has come from.
    pub async fn recv_from(&self, buffer: Buffer) -> (Result<SocketAddr>, Buffer) {
        let peer = Peer::new();
        // SAFETY: this future owns the buffer and the address.
        let prepare = |entry, fd| unsafe {
            sys::rm_prep_recvfrom(entry, fd, buffer.start(), buffer.capacity(), 0, peer.as_ptr());
        };
        let result = self.0.request(prepare).await;
        let (result, buffer) = buffer.filled(result);
        (result.and_then(|_| peer.decoded()), buffer)
    }
}

async fn socket(address: SocketAddr, kind: c_int) -> Result<Descriptor> {
    // SAFETY: it points to nothing.
    let prepare = |entry| unsafe { sys::rm_prep_socket(entry, family(address).into(), kind, 0) };
    Descriptor::open(prepare).await
}

async fn bind(socket: &Descriptor, address: SocketAddr) -> Result<usize> {
    let address = encoded(address);
    // SAFETY: the address is this future's own.
    let prepare = |entry, fd| unsafe { sys::rm_prep_bind(entry, fd, &address) };
    socket.request(prepare).await
}

fn family(address: SocketAddr) -> u16 {
    if address.is_ipv4() { sys::RM_AF_INET } else { sys::RM_AF_INET6 }
}

/// As Linux's `sockaddr_in` or `sockaddr_in6`.
fn encoded(address: SocketAddr) -> sys::Address {
    let mut bytes = [0; 112];
    bytes[..2].copy_from_slice(&family(address).to_ne_bytes());
    bytes[2..4].copy_from_slice(&address.port().to_be_bytes());
    match address {
        SocketAddr::V4(address) => bytes[4..8].copy_from_slice(&address.ip().octets()),
        SocketAddr::V6(address) => {
            bytes[4..8].copy_from_slice(&address.flowinfo().to_ne_bytes());
            bytes[8..24].copy_from_slice(&address.ip().octets());
            bytes[24..28].copy_from_slice(&address.scope_id().to_ne_bytes());
        }
    }
    sys::Address { size: if address.is_ipv4() { 16 } else { 28 }, bytes }
}

/// An address that the library writes when a request ends.
struct Peer(UnsafeCell<sys::Address>);

// SAFETY: only the library writes it, and only before the request's result is given.
unsafe impl Sync for Peer {}

impl Peer {
    fn new() -> Self {
        Self(UnsafeCell::new(sys::Address { size: 0, bytes: [0; 112] }))
    }

    fn as_ptr(&self) -> *mut sys::Address {
        self.0.get()
    }

    fn decoded(self) -> Result<SocketAddr> {
        fn field<const SIZE: usize>(bytes: &[u8; 112], at: usize) -> [u8; SIZE] {
            core::array::from_fn(|index| bytes[at + index])
        }

        let bytes = &self.0.into_inner().bytes;
        let port = u16::from_be_bytes(field(bytes, 2));
        match u16::from_ne_bytes(field(bytes, 0)) {
            sys::RM_AF_INET => Ok((field::<4>(bytes, 4), port).into()),
            sys::RM_AF_INET6 => {
                let [flow, scope] = [4, 24].map(|at| u32::from_ne_bytes(field(bytes, at)));
                Ok(SocketAddrV6::new(field::<16>(bytes, 8).into(), port, flow, scope).into())
            }
            _ => Err(Error::EPROTO),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_survives_the_trip_and_another_family_is_refused() {
        for text in ["192.0.2.7:8080", "[2001:db8::1%3]:443"] {
            let address = text.parse().unwrap();
            assert_eq!(Peer(UnsafeCell::new(encoded(address))).decoded(), Ok(address));
        }
        assert_eq!(Peer::new().decoded(), Err(Error::EPROTO));
    }
}
