//! What sets one sort of link apart from another, above its wire.

use std::net::SocketAddr;
use std::time::Duration;

use super::Address;
use super::channels::Channels;

#[derive(Clone, Copy)]
pub(crate) struct Carrier {
    /// Makes a connection's reliable channels, given the time and the largest incoming message.
    pub(super) channels: fn(Duration, usize) -> Box<dyn Channels>,
    pub(super) address: fn(SocketAddr) -> Address,
}

impl Carrier {
    /// Datagrams that may be lost, doubled or reordered.
    #[cfg(not(target_family = "wasm"))]
    pub const DATAGRAMS: Self = Self {
        channels: |now, limit| Box::new(super::reliable::Reliable::new(now, limit)),
        address: Address::Udp,
    };

    /// A WebSocket's messages, which all arrive in order.
    #[cfg(feature = "websocket")]
    pub const WEB_SOCKET: Self = Self {
        channels: |now, limit| Box::new(super::in_order::InOrder::new(now, limit)),
        address: Address::Web,
    };
}
