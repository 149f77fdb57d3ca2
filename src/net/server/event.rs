//! The events that a server reports to its host program.

use crate::ecs::{Faction, MatchResult};
use crate::net::{Chat, Invitation, Member};

/// Something that happened during an [`update`](super::Server::update), or since the one before.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ServerEvent {
    /// A player has its seat and, unless it is kept in the lobby, its view.
    Joined(Faction),
    /// A player has gone. If the AI had the seat before, it has it again from the next tick, or in a match
    /// of turns after a missed deadline.
    Left(Faction),
    /// A client waits for the operator to [admit](super::Server::admit) it.
    Applied(Member),
    /// The clock has started.
    Started,
    /// A player has not ended the turn in time, so the AI has played it.
    MissedDeadline(Faction),
    /// The rules have ended the match. Clients are now brought up to date, and released.
    Ended(MatchResult),
    /// A player has asked for the clock to stop (`true`) or to go on.
    PauseAsked(Faction, bool),
    /// A member or the operator has sent a line of chat.
    Chat(Chat),
    /// A member's copy of its view, or of the match, is wrong.
    Repairing(Member),
    /// A member's copy has been repaired or resynchronised.
    Repaired(Member),
    /// A replica has fallen too far behind, and is disconnected.
    Dropped(Member),
    /// This member will take over if the host goes.
    Successor(Member),
    /// The successor has been dropped, because it has left or fallen silent, or a better candidate has
    /// joined. The members are told.
    SuccessorDropped,
    /// The match may be going on at this dropped successor, so it [stands still](super::Server::is_in_doubt) here.
    InDoubt(Invitation),
    /// The match has moved to another host. This server has stopped, and redirects clients there.
    Replaced(Invitation),
    /// This server has taken over from one that still hosts players too. Stop one of the two.
    RivalHost(Invitation),
}
