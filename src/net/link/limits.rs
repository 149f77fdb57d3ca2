//! Every bound on what a peer can make a link hold or wait for.

use std::time::Duration;

use super::cipher::SEAL_BYTES;
use super::frame::MAX_HEADER_BYTES;

/// The most message bytes in one datagram.
pub const CHUNK_BYTES: usize = 1024;
/// The most that a frame's header and its encryption add to a payload.
pub const DATAGRAM_OVERHEAD: usize = MAX_HEADER_BYTES + SEAL_BYTES;
/// The size of the receive buffer. No link sends so much, so a longer datagram can be truncated and left
/// to fail authentication.
pub const DATAGRAM_BYTES: usize = 1200;
/// Chunks that may await acknowledgement.
pub const CHUNKS_IN_FLIGHT: usize = 64;
/// How far a channel may run ahead of its oldest missing chunk, and so what a receiver buffers.
pub const CHUNK_SPAN: u16 = 128;
/// Unreliable messages waiting for one peer.
pub const UNRELIABLE_QUEUE: usize = 256;
/// Connections to one server: 1,024 players and a full lobby of visitors. Each costs about 2 MB, nearly all of
/// it inside laminar.
pub const PEERS: usize = 1_280;
/// Connections from one IP address, or one IPv6 network.
pub const PEERS_PER_ORIGIN: usize = 128;
/// Connections from one loopback address. The limit is higher because load tests come from there.
pub const PEERS_ON_LOOPBACK: usize = 256;
/// Handshakes that a server has answered and that the client has yet to confirm.
pub const HANDSHAKES: usize = 1024;
/// Unconfirmed handshakes from one IP address, or one IPv6 network.
pub const HANDSHAKES_PER_ORIGIN: usize = 256;
/// Unconfirmed handshakes from one address and port.
pub const HANDSHAKES_PER_ADDRESS: usize = 4;
/// Datagrams read before `receive` returns `None`, so that a flood cannot block its caller.
pub const DATAGRAMS_PER_POLL: usize = 4096;

/// How long a handshake may take, and how long a peer may acknowledge nothing.
pub const TIMEOUT: Duration = Duration::from_secs(15);
/// How long a closing connection goes on delivering.
pub const DRAIN_TIME: Duration = Duration::from_secs(5);
/// How long a drained connection waits for the peer to confirm the close.
pub const CLOSE_TIME: Duration = Duration::from_secs(2);

/// The sizes that depend on which side of a connection this is.
#[derive(Clone, Copy)]
pub struct MessageLimits {
    pub outgoing: usize,
    pub incoming: usize,
}

impl MessageLimits {
    /// A server sends snapshots, but must hold a partial message from every client at once.
    pub const SERVER: Self = Self { outgoing: 64 << 20, incoming: 1 << 20 };
    pub const CLIENT: Self =
        Self { outgoing: Self::SERVER.incoming, incoming: Self::SERVER.outgoing };

    /// The most bytes that may be queued for a peer. It leaves room for other traffic behind the largest
    /// message.
    pub fn backlog(self) -> usize {
        self.outgoing + (4 << 20)
    }
}
