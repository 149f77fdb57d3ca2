//! The messages of host migration, and the times that a host and its successor must agree on.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::ecs::Faction;
use crate::net::Invitation;
use crate::sim::ClientId;

/// For this long after reading a successor's [`Confirmation`], a host sends no answer that the successor has
/// not confirmed.
pub(in crate::net) const LEASE: Duration = Duration::from_secs(3);
/// How long a successor counts a player's connection as a vote.
pub(in crate::net) const VOTE_TIME: Duration = Duration::from_secs(8);

/// Tells a member who will take over.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(in crate::net) struct SuccessorNotice {
    /// The number of this appointment. It grows with each successor that is named.
    pub term: u64,
    /// The successor's address; `None` if the successor of this term is dropped, which the member must
    /// acknowledge.
    pub successor: Option<Invitation>,
    pub is_recipient: bool,
}

/// Asks the successor to confirm that it has all that was sent before.
#[derive(Serialize, Deserialize)]
pub(in crate::net) struct Checkpoint {
    pub number: u64,
    /// The time in the latest confirmation that the host has read.
    pub lease_from: Option<Duration>,
}

/// The successor's answer to a [`Checkpoint`].
#[derive(Serialize, Deserialize)]
pub(in crate::net) struct Confirmation {
    pub number: u64,
    /// When the confirmation was sent, by the successor's own clock.
    pub sent: Duration,
}

/// A player whose connection to the successor counts as a vote for a takeover.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::net) struct Voter {
    pub seat: Faction,
    #[serde(with = "serde_bytes")]
    pub client: ClientId,
}

/// How many votes give a successor a majority, counting the successor itself as one more voter.
pub(in crate::net) fn votes_needed(voters: usize) -> usize {
    voters.div_ceil(2)
}

/// A secret that a host gives only to the successor of one term.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(in crate::net) struct Token {
    pub term: u64,
    #[serde(with = "serde_bytes")]
    pub secret: [u8; 32],
}

/// Tells a host that it has been replaced.
#[derive(Serialize, Deserialize)]
pub(in crate::net) struct TakeoverNotice {
    pub token: Token,
    pub new_host: Invitation,
}
