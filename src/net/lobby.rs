//! The public state of a match: its members, their roles, the chat and the clock.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::ecs::Faction;
use crate::num::Tick;
use crate::sim::Ruleset;

/// What a client is in a match, which fixes all that it is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Role {
    /// Sees the lobby and the chat, and nothing of the world.
    Visitor,
    /// Has this faction's seat.
    Player(Faction),
    /// Has this faction's view, and gives no commands. The operator must admit an observer.
    Observer(Faction),
    /// Has the whole match, as a replica. The operator must admit an overseer.
    Overseer,
    /// Has the whole match as an overseer does, and takes over if the host goes.
    Standby,
}

impl Role {
    /// The faction whose view this role has.
    pub fn faction(self) -> Option<Faction> {
        match self {
            Self::Player(faction) | Self::Observer(faction) => Some(faction),
            Self::Visitor | Self::Overseer | Self::Standby => None,
        }
    }

    /// The faction that this role commands.
    pub fn seat(self) -> Option<Faction> {
        self.faction().filter(|&faction| self == Self::Player(faction))
    }

    /// The role as text: `FRA`, `observer of FRA`, `overseer`, `standby` or `visitor`.
    pub fn describe(self, ruleset: &Ruleset) -> String {
        match self {
            Self::Visitor => "visitor".into(),
            Self::Player(faction) => ruleset.faction_name(faction).into(),
            Self::Observer(faction) => format!("observer of {}", ruleset.faction_name(faction)),
            Self::Overseer => "overseer".into(),
            Self::Standby => "standby".into(),
        }
    }

    /// The same sort of role for another faction.
    pub(super) fn for_faction(self, faction: Faction) -> Self {
        if self.seat().is_some() { Self::Player(faction) } else { Self::Observer(faction) }
    }

    pub(super) fn is_in(self, ruleset: &Ruleset) -> bool {
        self.faction().is_none_or(|faction| faction.index() < ruleset.factions().len())
    }
}

/// Tells the members of one server apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct MemberId(pub u64);

/// Someone who is in a match, or has asked to be.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Member {
    /// The member's id on this server.
    pub id: MemberId,
    /// The name that the member has chosen. This is any text, perhaps empty, and proves nothing.
    pub name: String,
    /// The member's role.
    pub role: Role,
    /// Whether the member is ready for the clock to start.
    pub is_ready: bool,
    /// Whether the member is in the server's own process.
    pub is_host: bool,
}

impl Member {
    /// The longest name, in bytes.
    pub const NAME_LIMIT: usize = 64;
}

/// Why a member has gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Departure {
    /// It has left, or the match is over.
    Left,
    /// The operator or the rules have sent it away, or another client has logged in to its seat.
    Removed,
    /// Its connection has failed, and it may come back.
    Disconnected,
}

/// How a match's clock runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Clock {
    /// The speed that the host has set.
    pub days_per_second: f64,
    /// Whether the clock has started.
    pub has_started: bool,
    /// Whether the host or a player has paused the clock.
    pub is_paused: bool,
    /// The player whose pause it is. No player can end a pause that has none, since it is the host's.
    pub paused_by: Option<Faction>,
    /// Whether the clock [waits](super::ServerOptions::pause_for_major_events) for some player to answer an event.
    pub awaits_answer: bool,
    /// Whether the clock is slowed for a replica that lags.
    pub is_slowed: bool,
    /// Whether the match is played in [turns](Lobby::turn). The speed is then only the most that it may have.
    pub has_turns: bool,
}

impl Clock {
    /// How many times as long a tick takes while the clock is slowed.
    const SLOWDOWN: f64 = 4.0;

    /// The present rate of ticks; zero while the clock is stopped, and in a match of turns.
    pub fn ticks_per_second(&self, ruleset: &Ruleset) -> f64 {
        let full = self.days_per_second * f64::from(ruleset.schema.calendar.ticks_in(1));
        match (self.has_started && !self.is_paused && !self.has_turns, self.is_slowed) {
            (false, _) => 0.0,
            (true, true) => full / Self::SLOWDOWN,
            (true, false) => full,
        }
    }
}

/// The turn that is being played.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Turn {
    /// The tick at which the match stands.
    pub tick: Tick,
    /// The seats whose players, connected or not, have yet to end the turn.
    pub awaited: Vec<Faction>,
    /// When it ends without them, in the time that is given to `update`. It is `None` without a time limit, and in a pause.
    pub deadline: Option<Duration>,
}

impl Turn {
    /// The turn with its deadline on another clock. A message holds the time that is left.
    pub(super) fn retimed(&self, retime: impl FnOnce(Duration) -> Duration) -> Self {
        Self { deadline: self.deadline.map(retime), ..self.clone() }
    }
}

/// A line of chat.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Chat {
    /// The member that sent the line; `None` for the operator.
    pub from: Option<Member>,
    /// Any text, so escape it for wherever it is shown.
    pub text: String,
}

impl Chat {
    /// The longest text, in bytes.
    pub const TEXT_LIMIT: usize = 1_000;
}

/// The members of a match, and its clock.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lobby {
    pub(super) members: BTreeMap<MemberId, Member>,
    pub(super) clock: Clock,
    pub(super) turn: Option<Turn>,
}

/// How a lobby has changed.
#[derive(Serialize, Deserialize)]
pub(super) struct LobbyUpdate {
    pub changed: Vec<Member>,
    pub gone: Vec<(MemberId, Departure)>,
    pub clock: Clock,
    pub turn: Option<Turn>,
}

impl Lobby {
    /// The members, in order of arrival.
    pub fn members(&self) -> impl ExactSizeIterator<Item = &Member> {
        self.members.values()
    }

    /// The state of the clock.
    pub fn clock(&self) -> Clock {
        self.clock
    }

    /// The turn that is being played, once a match of turns has started.
    pub fn turn(&self) -> Option<&Turn> {
        self.turn.as_ref()
    }

    pub(super) fn changes_since(
        &self,
        earlier: &Self,
        departures: &HashMap<MemberId, Departure>,
        now: Duration,
    ) -> LobbyUpdate {
        let changed = self.members().filter(|it| earlier.members.get(&it.id) != Some(it));
        let gone = earlier.members.keys().filter(|id| !self.members.contains_key(id));
        LobbyUpdate {
            changed: changed.cloned().collect(),
            gone: gone
                .map(|&id| (id, departures.get(&id).copied().unwrap_or(Departure::Left)))
                .collect(),
            clock: self.clock,
            turn: self.turn().map(|it| it.retimed(|deadline| deadline.saturating_sub(now))),
        }
    }
}

/// The longest prefix of `text` that fits in `bytes` bytes.
pub(super) fn truncated(text: &str, bytes: usize) -> String {
    text[..text.floor_char_boundary(bytes)].into()
}
