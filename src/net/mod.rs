//! Hosting and joining matches.
//!
//! A [`Server`] and a [`Client`] take the time as an argument and talk through a [`Link`], so the
//! same code runs over [`UdpLink`] and over [`testing::Network`](crate::testing::Network). To carry
//! diffs some other way, use a [`Replicator`] and a [`Mirror`].

mod cache;
mod checks;
mod client;
mod link;
mod player;
mod protocol;
mod repair;
mod replication;
mod server;

pub use client::{Client, ClientError, ClientStatus, Traffic};
pub use link::{
    Address, Delivery, DisconnectReason, Invitation, Link, LinkEvent, LinkStats, ParseKeyError,
    PeerId, PublicKey, SendError, ServerKey, UdpLink,
};
pub(crate) use link::{Endpoint, Wire};
pub use protocol::JoinRefusal;
pub(crate) use protocol::describe_message;
pub use repair::{Check, ClientEvent, Repair};
pub use replication::{FeedId, Mirror, Replicator};
pub use server::{Server, ServerEvent, ServerOptions};
