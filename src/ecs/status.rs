//! The match's status: its settings, the factions that have come and gone, and its result. All of it is public.
//!
//! It is a component, so that hashes, saves, records and rollbacks cover it. The schema has a copy, since the
//! number of factions decides what can be decoded, and since visitors have no view.

use std::collections::BTreeMap;
use std::sync::Arc;

use fogline_macros::{Component, Field};
use serde::{Deserialize, Serialize};

use super::{Faction, Global, Level, Schema, Settings};
use crate::num::Tick;

/// Whether a faction is in play, and whether a person may play it.
#[derive(Field, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum FactionStatus {
    /// A player may take its seat, and otherwise the AI plays it.
    #[default]
    Playable,
    /// Only the AI plays it.
    NotPlayable,
    /// It is out of the match. Its commands are refused, and it has no AI or scripts. Its player keeps the view.
    Eliminated,
}

/// How the rules have [ended](crate::Entities::end_match) a match.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MatchResult {
    /// The winners, in order. A draw may have none.
    pub winners: Vec<Faction>,
    /// The game's word for what has ended it, such as `conquest`.
    pub reason: String,
    /// When it ended.
    pub tick: Tick,
}

/// Why a faction was not [created](crate::Entities::create_faction).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FactionError {
    /// Another faction has the name, in some letter case. An eliminated faction keeps its name.
    #[error("a faction is named {0:?} already")]
    NameTaken(String),
    /// The name is empty or too long, or has a control character.
    #[error("a faction's name takes 1 to {} bytes, and no control character", Faction::NAME_LIMIT)]
    InvalidName,
    /// The match has had [`Faction::LIMIT`] factions.
    #[error("a match may have {} factions", Faction::LIMIT)]
    TooMany,
    /// The game has spawned entities of the kind that stands for factions, whose handles a new faction would take.
    #[error("the kind that stands for factions has spawned entities")]
    KindHasSpawns,
}

/// Factions are named and not numbered, so that this can be read before their number is known.
#[derive(Field, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct StoredResult {
    pub winners: Vec<String>,
    pub reason: String,
    pub tick: Tick,
}

const LOWEST: Level = Level::new(1);

#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[component(Global)]
#[know(LOWEST)]
pub(crate) struct MatchStatus {
    /// Every setting's value, in its normal spelling.
    pub settings: BTreeMap<String, String>,
    /// Whether the settings may still change, since the world has yet to be generated.
    pub is_in_lobby: bool,
    /// The factions that the rules have created, in order.
    pub new_factions: Vec<String>,
    /// By name, the factions that are not playable.
    pub factions: BTreeMap<String, FactionStatus>,
    pub result: Option<StoredResult>,
}

/// The schema's copy of the status, with names looked up.
#[derive(Clone, Default)]
pub(crate) struct StatusCache {
    pub stored: MatchStatus,
    /// How many factions the game itself has named.
    pub scenario_factions: usize,
    /// By faction. It ends with the last that is not playable.
    factions: Vec<FactionStatus>,
    pub result: Option<MatchResult>,
}

impl StatusCache {
    #[inline]
    pub fn of(&self, faction: Faction) -> FactionStatus {
        self.factions.get(faction.index()).copied().unwrap_or_default()
    }
}

pub(super) fn is_faction_name(name: &str) -> bool {
    (1..=Faction::NAME_LIMIT).contains(&name.len()) && !name.contains(char::is_control)
}

impl Schema {
    /// The schema with this status. Settings that it lacks have their defaults. A status from outside may be refused.
    pub(crate) fn with_status(self: &Arc<Self>, status: &MatchStatus) -> Result<Arc<Self>, String> {
        if self.status.stored == *status {
            return Ok(self.clone());
        }
        let (mut next, scenario) = (Self::clone(self), self.status.scenario_factions);
        let settings = self.content::<Settings>().with_values(&status.settings)?;
        let stored = MatchStatus { settings: settings.values().clone(), ..status.clone() };
        next.set_content(settings);
        if scenario + stored.new_factions.len() > Faction::LIMIT {
            return Err(FactionError::TooMany.to_string());
        } else if !stored.new_factions.iter().all(|it| is_faction_name(it)) {
            return Err(FactionError::InvalidName.to_string());
        }
        next.factions.truncate(scenario);
        next.factions.extend_from_slice(&stored.new_factions);
        for kind in next.kinds.iter_mut().filter(|it| it.stands_for_factions) {
            kind.public_names = next.factions.iter().map(|it| it.as_str().into()).collect();
        }
        let mut by_name = BTreeMap::new();
        for (faction, name) in next.all_factions().zip(&next.factions) {
            if by_name.insert(name, faction).is_some() {
                return Err(FactionError::NameTaken(name.clone()).to_string());
            }
        }
        let find = |name: &String| {
            by_name.get(name).copied().ok_or_else(|| format!("there is no faction {name:?}"))
        };
        let mut factions = Vec::new();
        for (name, &status) in &stored.factions {
            let index = find(name)?.index();
            factions.resize(factions.len().max(index + 1), FactionStatus::Playable);
            factions[index] = status;
        }
        let result = stored.result.as_ref().map(|StoredResult { winners, reason, tick }| {
            let winners = winners.iter().map(find).collect::<Result<_, String>>()?;
            Ok::<_, String>(MatchResult { winners, reason: reason.clone(), tick: *tick })
        });
        let result = result.transpose()?;
        next.status = StatusCache { stored, scenario_factions: scenario, factions, result };
        Ok(next.into())
    }
}
