//! Links: encrypted connections that carry whole messages.
//!
//! A link knows nothing of matches or worlds. Only `udp_socket` may name a socket, and nothing here reads
//! the time, so the same code runs on the simulated network. `docs/transport.md` has the formats.

mod carrier;
mod channels;
mod chunks;
mod cipher;
mod connection;
#[cfg(not(target_family = "wasm"))]
mod datagrams;
mod endpoint;
mod frame;
mod handshake;
#[cfg(feature = "websocket")]
mod in_order;
mod invitation;
mod key;
#[cfg(not(target_family = "wasm"))]
mod laminar;
pub(crate) mod limits;
mod pacing;
mod rate_limit;
#[cfg(not(target_family = "wasm"))]
mod reliable;
mod sequence;
mod shared;
#[cfg(not(target_family = "wasm"))]
mod udp;
#[cfg(not(target_family = "wasm"))]
mod udp_socket;

use std::time::Duration;

pub(crate) use carrier::Carrier;
#[cfg(not(target_family = "wasm"))]
pub use datagrams::{DatagramLink, Datagrams};
pub(crate) use endpoint::{Endpoint, Wire};
pub(crate) use invitation::origin_of;
pub use invitation::{Address, Invitation, ParseInvitationError};
pub use key::{ParseKeyError, PublicKey, ServerKey};
pub(crate) use shared::SharedLink;
#[cfg(not(target_family = "wasm"))]
pub use udp::UdpLink;
#[cfg(all(feature = "websocket", not(target_family = "wasm")))]
pub(crate) use udp_socket::reachable;

/// Connections to any number of peers: a server's clients, or a client's one server.
///
/// `now` is the time since any fixed start, and must not go backwards. See [`UdpLink`] for an
/// example.
pub trait Link: Send {
    /// Queues a message for the next [`flush`](Self::flush). A refused message changes nothing.
    ///
    /// # Errors
    /// If the peer is not connected, the message is too large for its delivery, or the peer's queue is
    /// full.
    fn send(&mut self, peer: PeerId, delivery: Delivery, message: &[u8]) -> Result<(), SendError>;

    /// The next event, without blocking. Call it until it returns `None`.
    fn receive(&mut self, now: Duration) -> Option<LinkEvent>;

    /// Runs timers, and transmits as much as pacing allows. Call it every few milliseconds.
    fn flush(&mut self, now: Duration);

    /// Reliable bytes that are queued or not yet acknowledged, length prefixes included.
    fn backlog(&self, peer: PeerId) -> usize;

    /// Measurements of a connection, for as long as it lasts.
    fn stats(&self, peer: PeerId) -> Option<LinkStats>;

    /// Delivers what is queued, for a bounded time, and then tells the peer. Both sides get
    /// [`LinkEvent::Disconnected`]; until then, messages may still arrive.
    fn close(&mut self, peer: PeerId);

    /// Caps what a peer is sent in any second, resends and overhead included, or lifts the cap. Messages wait
    /// in the link until there is room for them.
    ///
    /// A link that wraps another should forward this. Without it, resends can take a client over its
    /// [budget](crate::net::ServerOptions::bytes_per_second).
    fn limit_rate(&mut self, _peer: PeerId, _bytes_per_second: Option<u32>) {}

    /// A peer's address, for as long as its connection lasts.
    fn address(&self, _peer: PeerId) -> Option<Address> {
        None
    }

    /// A value that both ends of a connection have, and that no other connection has. A client signs
    /// it, so that its proof of identity is of no use on any other connection.
    ///
    /// A link that wraps another should forward this. Without it, a proof is bound only to the key in
    /// the link's [invitation](Self::invitation).
    fn handshake_hash(&self, _peer: PeerId) -> Option<[u8; 32]> {
        None
    }

    /// How to reach the server. A server gives its own address. A client gives the address that it last
    /// dialled, with any key that has been proved.
    fn invitation(&self) -> Option<Invitation> {
        None
    }

    /// The invitation as one string for a player to paste, with whatever else is needed to use it, such as a relay.
    fn invitation_text(&self) -> Option<String> {
        self.invitation().map(|it| it.to_string())
    }

    /// Makes a client drop its connection, without telling the peer or reporting an event, and connect to
    /// `server`. Returns whether the link can do so. A client whose link cannot does not reconnect.
    fn dial(&mut self, _server: Invitation) -> bool {
        false
    }
}

/// What a link promises about a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Delivery {
    /// At most once, in any order. The message must fit one datagram.
    Unreliable,
    /// Exactly once, in any order.
    Unordered,
    /// Exactly once, after every earlier ordered message.
    Ordered,
}

/// One connection of a link. A link never uses an id again, even for the same address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PeerId(pub u64);

/// Something that happened on a link.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LinkEvent {
    /// The peer has finished the handshake and can be sent messages.
    Connected(PeerId),
    /// A whole message.
    Message(PeerId, Vec<u8>),
    /// The last event of a peer. A client that fails to connect gets only this event.
    Disconnected(PeerId, DisconnectReason),
}

/// Why a connection ended, or never began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DisconnectReason {
    /// This side called [`Link::close`].
    #[error("the connection was closed")]
    Closed,
    /// The other side called [`Link::close`].
    #[error("the peer closed the connection")]
    ClosedByPeer,
    /// The peer stopped acknowledging.
    #[error("the connection timed out")]
    TimedOut,
    /// The stream under the link, such as a WebSocket, ended before either side had closed the link.
    #[error("the connection was cut")]
    Cut,
    /// The handshake was not completed in time.
    #[error("the server did not answer")]
    NoAnswer,
    /// The server proved a key other than the pinned one.
    #[error("the server's key has changed: expected {pinned}, found {found}")]
    KeyChanged {
        /// The key that the client asked for.
        pinned: PublicKey,
        /// The key that the server holds.
        found: PublicKey,
    },
    /// One side sent, under the connection's keys, something that the protocol forbids.
    #[error("the link's protocol was violated")]
    ProtocolViolation,
    /// A new connection was made from the peer's address, as happens when it restarts.
    #[error("a new connection from the same address replaced this one")]
    Replaced,
    /// The server has as many peers as it can hold, in all or from this address.
    #[error("the server is full")]
    ServerFull,
    /// The platform under the link, such as Steam, did not confirm the client's identity.
    #[error("the client's identity was not confirmed")]
    Unauthenticated,
}

/// Why a message was not queued.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SendError {
    /// The peer is unknown, gone or being closed.
    #[error("the peer is not connected")]
    NotConnected,
    /// The message can never be sent with this delivery.
    #[error("a message of {size} bytes exceeds the limit of {limit}")]
    TooLarge {
        /// The message's length in bytes.
        size: usize,
        /// The greatest length allowed.
        limit: usize,
    },
    /// Too much is waiting for this peer already.
    #[error("the peer's send queue is full")]
    QueueFull,
}

/// Measurements of one connection. Bytes are UDP payload after the handshake, overhead included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkStats {
    /// The smoothed round trip; a guess of 200 ms until the first acknowledgement.
    pub round_trip: Duration,
    /// Bytes sent.
    pub bytes_sent: u64,
    /// Authenticated bytes received, not counting duplicates.
    pub bytes_received: u64,
    /// Datagrams sent.
    pub datagrams_sent: u64,
    /// Authenticated datagrams received, not counting duplicates.
    pub datagrams_received: u64,
    /// Reliable chunks that were given up as lost and sent again.
    pub resends: u64,
    /// Datagrams that the peer is known to have sent, and that have not come.
    pub datagrams_lost: u64,
    /// For a client, how often the server's machine has answered that nothing listens on its port.
    pub port_refusals: u64,
    /// Whether the [cap on the rate](Link::limit_rate) is holding reliable data back.
    pub is_throttled: bool,
}

impl LinkStats {
    /// The share of the peer's datagrams that were lost, from 0 to 1.
    pub fn loss(&self) -> f64 {
        self.datagrams_lost as f64 / (self.datagrams_lost + self.datagrams_received).max(1) as f64
    }
}
