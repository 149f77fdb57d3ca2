//! The statuses, errors, events and traffic figures that a client reports to its game.

use super::Repair;
use crate::ecs::{DecodeError, MatchResult};
use crate::net::{
    Chat, DisconnectReason, Dismissal, Invitation, JoinRefusal, LinkStats, Member, MemberId,
    SendError,
};
use crate::num::Tick;

/// How far a [`Client`](super::Client) has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClientStatus {
    /// The client has no role yet.
    Connecting,
    /// The client waits for the operator's consent.
    Waiting,
    /// The client is receiving its view, or a snapshot of the match.
    Joining,
    /// The client is up to date. Before the match starts it has only the lobby, and no view.
    Playing,
    /// The client has lost its host, and is looking for the host or a successor. The view does not change
    /// meanwhile.
    Reconnecting,
    /// The match is over, and the client's copy has been checked against the server's.
    Finished,
}

/// Why a [`Client`](super::Client) is out of the match.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ClientError {
    /// The server refused to admit the client.
    #[error(transparent)]
    Refused(#[from] JoinRefusal),
    /// The server removed the client from the match.
    #[error(transparent)]
    Dismissed(#[from] Dismissal),
    /// The connection ended before the match did, and no other could be made.
    #[error(transparent)]
    Disconnected(#[from] DisconnectReason),
    /// The server sent something that makes no sense.
    #[error("the server broke the protocol: {0}")]
    Protocol(#[from] DecodeError),
    /// The link refused a message.
    #[error(transparent)]
    Send(#[from] SendError),
    /// A replica cannot load or play what it was sent, for this reason.
    #[error("the host's match cannot be followed: {0}")]
    Replica(String),
    /// At the end of the match, the client's copy differed from the server's.
    #[error("this client's view differs from the server's")]
    Diverged,
}

/// Something that happened during an [`update`](super::Client::update).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClientEvent {
    /// The client waits for the operator's consent. The operator knows it by this id.
    Waiting(MemberId),
    /// The client has received all that its role gives it. This happens in the lobby, as the match starts,
    /// in a new role and after reconnecting.
    Synchronised,
    /// The client has a seat that the AI has played since its last player left, from the first tick to the second.
    AiHasPlayed(Tick, Tick),
    /// A request for another role was refused, and the client keeps the role that it had.
    RoleRefused(JoinRefusal),
    /// A member has joined. A new client gets this event for every member, itself included.
    Joined(Member),
    /// A member's name, role or readiness has changed.
    Changed(Member),
    /// A member has gone. [`Client::departure`](super::Client::departure) says why.
    Left(Member),
    /// The clock has started, stopped or changed its speed.
    ClockChanged,
    /// A turn has begun, and the view holds all of it. It comes again after reconnecting.
    TurnArrived(Tick),
    /// Somebody has ended the [turn](crate::net::Lobby::turn) or taken that back, or its deadline has moved.
    TurnChanged,
    /// The match's [settings](crate::Ruleset::settings) are not those that the client had.
    SettingsChanged,
    /// A faction has been created, or its [status](crate::Ruleset::faction_status) has changed.
    FactionsChanged,
    /// The rules have ended the match. The last of the view follows.
    Ended(MatchResult),
    /// A line of chat has arrived.
    Chat(Chat),
    /// A line of chat, a name or a request for a pause came too soon after the others, and was dropped.
    Throttled,
    /// The client's view has been found wrong. The view does not change until it is repaired.
    Repairing,
    /// The client's view has been repaired.
    Repaired(Box<Repair>),
    /// The client is a replica, and has diverged from its host.
    Resyncing,
    /// The replica has loaded a new snapshot, and agrees with its host again.
    Resynced(Box<Resync>),
    /// The client has lost its host.
    Reconnecting,
    /// The client has found the match at another host.
    Migrated(Invitation),
    /// The host has dropped its successor, so nobody will take over until it has named another.
    SuccessorDropped,
    /// The client has lost its host and cannot be sure that it is still the successor, so it [takes
    /// over](super::Client::take_over) only if it is told to.
    TakeoverNeedsOperator,
    /// The client has taken over as host, and has a [server](super::Client::server).
    Hosting,
}

/// The two sides of a divergence, at one step. Each is the file of a [`Save`](crate::Save).
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resync {
    /// The replica's state before it was resynchronised.
    pub before: Vec<u8>,
    /// The host's state, which the replica has loaded.
    pub after: Vec<u8>,
}

/// The files hold the seed, which must stay out of logs.
impl std::fmt::Debug for Resync {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Resync").finish_non_exhaustive()
    }
}

/// What a [`Client`](super::Client) has received.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// The bytes of messages received while joining or reconnecting.
    pub join_bytes: u64,
    /// The bytes of messages received while playing.
    pub play_bytes: u64,
    /// How many diffs, or batches of steps, were received while playing.
    pub diffs: u64,
    /// How often the client's copy has been repaired or resynchronised.
    pub repairs: u64,
    /// The statistics of the latest connection.
    pub link: LinkStats,
}
