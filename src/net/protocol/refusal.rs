//! The reasons for which a server refuses or disconnects a client.

use serde::{Deserialize, Serialize};

use crate::net::Invitation;
use crate::sim::{PartDigests, Ruleset};

/// Why a server turned a client away.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum JoinRefusal {
    /// The server and the client speak different versions of the protocol.
    #[error("the server speaks protocol version {server}, and this client version {client}")]
    Version {
        /// The server's version.
        server: u16,
        /// The client's version.
        client: u16,
    },
    /// The server and the client loaded different content. The list names the parts that differ.
    #[error("the server has other content ({}): load the same scenario, mods and start date", list(.0))]
    Content(Vec<String>),
    /// The server and the client were built with different kinds, components or commands. The list names
    /// them.
    #[error("the server runs another build of the game, which differs in {}", list(.0))]
    Rules(Vec<String>),
    /// The client's scripts match no version that the match has had. These files differ from the latest
    /// version.
    #[error("the server runs other scripts ({}): load the same mods, with no edit that it has not reloaded", list(.0))]
    Scripts(Vec<String>),
    /// The game has no faction of that name.
    #[error("the match has no faction of that name")]
    NoSuchFaction,
    /// Another client plays the faction.
    #[error("another player has that seat")]
    SeatTaken,
    /// Taking a seat now would reveal its secrets.
    #[error("the match has started, so a vacant seat needs the operator's consent")]
    Started,
    /// The seat belongs to a player with another key.
    #[error("that seat belongs to another player, so taking it needs the operator's consent")]
    Owned,
    /// The client or the seat's player was kicked, or the client has been an observer.
    #[error("after a kick, or after observing, coming in needs the operator's consent")]
    Barred,
    /// The operator refused the client, or did not answer for ten minutes.
    #[error("the operator has not admitted this client")]
    NotAdmitted,
    /// The seat has a password, and the client did not give it.
    #[error("the seat's password is wrong or missing")]
    WrongPassword,
    /// The server has a password, and the client did not give it.
    #[error("the server's password is wrong or missing")]
    WrongServerPassword,
    /// The client's proof of its key is wrong, or was made for another connection.
    #[error("this client's proof of its key does not hold for this connection")]
    WrongProof,
    /// Too many clients are waiting or guessing passwords, in all or from this client's address.
    #[error("the server has too many others to see to; try again later")]
    Busy,
    /// The role is a replica's, and the client was not [given the game](crate::net::Client::replicating).
    #[error("this client cannot run the match, as its role needs")]
    NoReplica,
    /// The client has reconnected, and the server has no record of it.
    #[error("the server now has another match, or the seat has been taken or reset since")]
    Forgotten,
    /// The match is ending.
    #[error("the match is over")]
    Over,
    /// The rules have made the faction the AI's alone, or have eliminated it.
    #[error("that faction cannot be played")]
    NotPlayable,
    /// The client has [taken its request back](crate::net::Client::withdraw_request).
    #[error("the request was withdrawn")]
    Withdrawn,
}

fn list(names: &[String]) -> String {
    const SHOWN: usize = 5;
    let shown = Vec::from_iter(names.iter().take(SHOWN).map(|it| it.escape_debug().to_string()));
    match names.len() {
        0 => "the order of its parts".into(),
        1..=SHOWN => shown.join(", "),
        all => format!("{} and {} more", shown.join(", "), all - SHOWN),
    }
}

/// The part of a client's game that differs from the server's.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(in crate::net) enum Mismatch {
    Content,
    Rules,
    /// Components that are never sent differ, which matters only to a replica.
    HiddenRules,
    Scripts,
}

impl Mismatch {
    pub fn parts(self, ruleset: &Ruleset) -> PartDigests {
        match self {
            Self::Content => ruleset.content.parts.clone(),
            Self::Rules => ruleset.rule_parts(false),
            Self::HiddenRules => ruleset.rule_parts(true),
            Self::Scripts => ruleset.extension_parts(),
        }
    }

    pub fn refusal(self, theirs: &PartDigests, ruleset: &Ruleset) -> JoinRefusal {
        let names = self.parts(ruleset).differences(theirs);
        match self {
            Self::Content => JoinRefusal::Content(names),
            Self::Rules | Self::HiddenRules => JoinRefusal::Rules(names),
            Self::Scripts => JoinRefusal::Scripts(names),
        }
    }
}

/// Why a server sent a member away for good.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum Dismissal {
    /// The operator kicked the member, or reset its seat.
    #[error("the operator has removed this client")]
    Kicked,
    /// Another client gave the seat's key or password.
    #[error("another client has logged in to this seat")]
    Displaced,
    /// The member is a replica that keeps diverging.
    #[error("this replica diverges as often as it is resynchronised")]
    Unstable,
    /// The host has stopped the match, with no state folder and no successor.
    #[error("the host has quit")]
    HostQuit,
    /// The match goes on at another host, which this client's link cannot dial.
    #[error("the match has moved; join it at {0}")]
    Moved(Invitation),
    /// The rules have made the player's faction the AI's alone.
    #[error("that faction can no longer be played")]
    NotPlayable,
}

/// A server's last message to a member, which says what the member should do next.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(in crate::net) enum DisconnectNotice {
    /// The member must not reconnect.
    Final(Dismissal),
    /// The member should reconnect to this host.
    ComeBack,
    /// The host has quit for good, and its successor takes over at once.
    GoToSuccessor,
    /// The host may be restarting. The successor takes over if the host is not back soon.
    ComeBackOrGoOn,
}
