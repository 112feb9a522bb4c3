//! UDP for a client of one of the description's `networks`. No call waits, or needs Linux. Under
//! `runtime: posix`, use either this or `std::net`.

use core::net::{Ipv4Addr, SocketAddrV4};

use crate::{Result, sys};

/// The most that one datagram can carry.
pub const LARGEST_DATAGRAM: usize = 1472;

/// What came with a datagram.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Datagram {
    /// Its whole size, which may be more than was copied.
    pub size: usize,
    /// Its sender.
    pub peer: SocketAddrV4,
    /// The enclave's port that it came to.
    pub port: u16,
}

/// Queues a datagram from one of the enclave's ports. Fails with `EAGAIN` while the queue is full.
pub fn send(port: u16, peer: SocketAddrV4, data: &[u8]) -> Result<()> {
    let ends = sys::UdpEnds { peer: peer.ip().to_bits(), peer_port: peer.port(), own_port: port };
    // SAFETY: it reads only the slice.
    sys::checked(unsafe { sys::rm_udp_send(&ends, data.as_ptr(), data.len()) }).map(drop)
}

/// Takes the oldest datagram to any of its ports. Fails with `EAGAIN` if there is none.
pub fn receive(buffer: &mut [u8]) -> Result<Datagram> {
    let mut ends = sys::UdpEnds::default();
    // SAFETY: it writes only the slice.
    let status = unsafe { sys::rm_udp_receive(&mut ends, buffer.as_mut_ptr(), buffer.len()) };
    let peer = SocketAddrV4::new(Ipv4Addr::from_bits(ends.peer), ends.peer_port);
    sys::checked(status).map(|size| Datagram { size, peer, port: ends.own_port })
}

/// Cuts Linux off the network, or lifts the cut. The client's `may` must have `cut-linux`.
pub fn cut_linux(is_cut: bool) -> Result<()> {
    sys::checked(sys::rm_network_cut_linux(is_cut)).map(drop)
}
