//! The messages of host migration, and the times that a host and its successor must agree on.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::ecs::Faction;
use crate::net::Invitation;
use crate::sim::ClientId;

/// After reading a successor's [`Confirmation`], a host answers nothing without it for this long.
pub(in crate::net) const LEASE: Duration = Duration::from_secs(3);
/// How long a successor counts a player's call as a vote.
pub(in crate::net) const VOTE_TIME: Duration = Duration::from_secs(8);

/// Tells a member who will take over.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(in crate::net) struct SuccessorNotice {
    /// It grows with each successor that is named.
    pub term: u64,
    /// Empty if the successor of this term is dropped, which the member must acknowledge.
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

#[derive(Serialize, Deserialize)]
pub(in crate::net) struct Confirmation {
    pub number: u64,
    /// By the successor's own clock.
    pub sent: Duration,
}

/// A player whose call counts towards a takeover.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::net) struct Voter {
    pub seat: Faction,
    #[serde(with = "serde_bytes")]
    pub client: ClientId,
}

/// With these the successor has a majority of the voters and itself.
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
