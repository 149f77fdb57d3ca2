//! Changes to knowledge that the rules ask for outright.

use super::{Faction, Key, Level};

/// It waits until the world next settles, since the world cannot reach what factions know.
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
    /// Each is a kind and an entity.
    Report {
        report: (usize, Key),
        about: (usize, Key),
    },
}
