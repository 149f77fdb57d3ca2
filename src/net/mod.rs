//! Hosting and joining matches.
//!
//! A [`Server`] and a [`Client`] take the time as an argument and talk through a [`Link`], so the
//! same code runs over [`UdpLink`] and over [`testing::Network`](crate::testing::Network). To carry
//! diffs some other way, use a [`Replicator`] and a [`Mirror`].

mod client;
mod combined;
mod identity;
pub(crate) mod key_file;
mod link;
mod lobby;
mod local;
mod password;
mod protocol;
mod replication;
mod server;
#[cfg(not(target_family = "wasm"))]
#[cfg(any(feature = "steam", feature = "testing"))]
pub mod steam;

pub(crate) use client::Received;
pub use client::{Check, Client, ClientError, ClientEvent, ClientStatus, Repair, Resync, Traffic};
pub use identity::PlayerKey;
pub(crate) use link::SharedLink;
#[cfg(feature = "websocket")]
pub(crate) use link::limits as link_limits;
#[cfg(all(feature = "websocket", not(target_family = "wasm")))]
pub(crate) use link::reachable;
pub use link::{
    Address, Delivery, DisconnectReason, Invitation, Link, LinkEvent, LinkStats,
    ParseInvitationError, ParseKeyError, PeerId, PublicKey, SendError, ServerKey,
};
pub(crate) use link::{Carrier, Endpoint, Wire, origin_of};
#[cfg(not(target_family = "wasm"))]
pub use link::{DatagramLink, Datagrams, UdpLink};
pub use lobby::{Chat, Clock, Departure, Lobby, Member, MemberId, Role, Turn};
pub use local::LocalLink;
pub use password::Password;
pub(crate) use protocol::{
    Acknowledgement, INPUT_BYTES, Input, MAX_INPUT_STREAMS, Report, STAMP_REACH, Steered,
    describe_message,
};
pub use protocol::{Dismissal, JoinRefusal};
pub use replication::{ComponentTraffic, FeedId, Mirror, Replicator};
pub(crate) use server::SENDS_PER_SECOND;
pub use server::{MemberReport, SeatReport, Server, ServerEvent, ServerOptions};

fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system supplies randomness");
    bytes
}
