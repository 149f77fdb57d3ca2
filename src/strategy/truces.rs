//! Times in which two nations may not attack each other.

use super::{Diplomacy, Nation};
use crate::{Faction, Row, World};

pub(super) const DAYS_AFTER_A_PEACE: u32 = 5 * 365;

/// Sets how long two nations' truce has to run. With no days, they have none.
pub(super) fn set_truce(world: &mut World, [a, b]: [Faction; 2], days: u32) {
    let until = world.now().in_days(days);
    for (nation, other) in [(a, b), (b, a)] {
        let Some(Diplomacy { truces, wars, .. }) = world.get_mut(Nation::of(nation)) else {
            continue;
        };
        truces.remove(&other);
        if days > 0 && a != b && !wars.contains_key(&other) {
            truces.insert(other, until);
        }
    }
}

pub(super) fn lapse(row: &mut Row<'_, Nation>, diplomacy: &mut Diplomacy) {
    let today = row.now().tick();
    diplomacy.truces.retain(|_, &mut until| until > today);
}
