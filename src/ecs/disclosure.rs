//! Changes to knowledge that the rules ask for outright.

use super::{Faction, Key, Level};

/// A requested change to a faction's knowledge. It waits until the world next settles, since the world
/// cannot reach what factions know.
#[derive(Clone)]
pub(crate) enum Disclosure {
    Map {
        kind: usize,
        from: Faction,
        to: Faction,
        up_to: Level,
    },
    LossOfMap {
        kind: usize,
        faction: Faction,
    },
    /// A report and its subject, each as a kind and a key.
    Report {
        report: (usize, Key),
        about: (usize, Key),
    },
}

/// An entity, by kind and key, has been at a place on its way. Sight systems are told of that once.
#[derive(Clone)]
pub(crate) struct Passing {
    pub entity: (usize, Key),
    pub place: std::sync::Arc<dyn std::any::Any + Send + Sync>,
}
