//! What a client tells its game.

use super::Repair;
use crate::ecs::DecodeError;
use crate::net::{
    Chat, DisconnectReason, Dismissal, Invitation, JoinRefusal, LinkStats, Member, MemberId,
    SendError,
};

/// How far a [`Client`](super::Client) has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClientStatus {
    /// It has no role yet.
    Connecting,
    /// It waits for the operator's consent.
    Waiting,
    /// It is receiving its view, or the match.
    Joining,
    /// It has all that it may have. Before the match starts that is only the lobby, and no view.
    Playing,
    /// It has lost its host, and is looking for it or its successor. Its view stands still.
    Reconnecting,
    /// The match is over, and its copy has been checked against the server's.
    Finished,
}

/// Why a [`Client`](super::Client) is out of the match.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ClientError {
    /// The server turned it away.
    #[error(transparent)]
    Refused(#[from] JoinRefusal),
    /// The server sent it away.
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
    /// At the end of the match, its copy was not the server's.
    #[error("this client's view differs from the server's")]
    Diverged,
}

/// Something that happened during an [`update`](super::Client::update).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClientEvent {
    /// It waits for the operator, who knows it by this number.
    Waiting(MemberId),
    /// It has all that its role gives it: in the lobby, as the match starts, in a new role, or again.
    Synchronised,
    /// It asked for another role, and keeps the one that it had.
    RoleRefused(JoinRefusal),
    /// Someone has come. A new client is told so of all who are there, itself included.
    Joined(Member),
    /// Someone has another role, or is or is not ready.
    Changed(Member),
    /// Someone has gone.
    Left(Member),
    /// The clock has started, stopped or changed its speed.
    ClockChanged,
    /// Someone has said something.
    Chat(Chat),
    /// A line of chat or a request for a pause came too soon after the others, and was dropped.
    Throttled,
    /// Its copy of its view has been found wrong. Until it is repaired, it stands still.
    Repairing,
    /// Its copy is right again.
    Repaired(Box<Repair>),
    /// It is a replica, and has diverged.
    Resyncing,
    /// It has the host's match again.
    Resynced(Box<Resync>),
    /// It has lost its host.
    Reconnecting,
    /// It has found the match at another host.
    Migrated(Invitation),
    /// The host has dropped its successor, so nobody will take over until it has named another.
    SuccessorDropped,
    /// It has lost its host and cannot be sure that it is still the successor, so it
    /// [takes over](super::Client::take_over) only if it is told to.
    TakeoverNeedsOperator,
    /// It has taken over, and now has a [server](super::Client::server).
    Hosting,
}

/// The two sides of a divergence, at one step. Each is the file of a [`Save`](crate::Save).
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resync {
    /// The replica's.
    pub before: Vec<u8>,
    /// The host's, which the replica now has.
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
    /// Message bytes while it was joining, or coming back.
    pub join_bytes: u64,
    /// Message bytes at other times.
    pub play_bytes: u64,
    /// The diffs, or batches of steps, among those.
    pub diffs: u64,
    /// How often its copy has been repaired or resynchronised.
    pub repairs: u64,
    /// The figures of its latest connection.
    pub link: LinkStats,
}
