//! The events that a server reports to its host program.

use crate::ecs::Faction;
use crate::net::{Chat, Invitation, Member};

/// Something that happened during an [`update`](super::Server::update), or since the one before.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ServerEvent {
    /// A player has its seat and, unless it is kept in the lobby, its view.
    Joined(Faction),
    /// A player has gone. If the AI had the seat before, it has it again from the next tick.
    Left(Faction),
    /// Someone waits for the operator to [admit](super::Server::admit) it.
    Applied(Member),
    /// The clock has started.
    Started,
    /// A player has asked for the clock to stop (`true`) or to go on.
    PauseAsked(Faction, bool),
    /// Someone has said something.
    Chat(Chat),
    /// A member's copy of its view, or of the match, is wrong.
    Repairing(Member),
    /// Its copy is right again.
    Repaired(Member),
    /// A replica has fallen too far behind, and is disconnected.
    Dropped(Member),
    /// This member will take over if the host goes.
    Successor(Member),
    /// The successor has left or fallen silent, or a better one has come. Members are told.
    SuccessorDropped,
    /// The match may be going on at this dropped successor, so it [stands still](super::Server::is_in_doubt) here.
    InDoubt(Invitation),
    /// The match has gone on at another host. This server has stopped, and sends its callers there.
    Replaced(Invitation),
    /// This server has taken over from one that still hosts players too. Stop one of the two.
    RivalHost(Invitation),
}
