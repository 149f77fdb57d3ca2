//! Times in which two nations may not attack each other.

use super::{Diplomacy, Nation};
use crate::{Faction, Row, World};

pub(super) const TRUCE_DAYS: u32 = 5 * 365;

/// Sets the days that are left of two nations' truce. Zero days ends it.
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

/// Ends expired truces. It changes them in a deferred write, because each row that a system borrows mutably
/// is compared with its old value.
pub(super) fn lapse(row: &mut Row<'_, Nation>, diplomacy: &Diplomacy) {
    let (nation, today) = (row.id(), row.now().tick());
    if diplomacy.truces.values().any(|&until| until <= today) {
        row.write(move |world| {
            let own = world.get_mut::<Diplomacy>(nation).into_iter();
            own.for_each(|it| it.truces.retain(|_, &mut until| until > today));
        });
    }
}
