//! An army's will to fight: losses break it, and rest mends it.

use super::{Activity, Army, Diplomacy, Holding, Map, Nation, ProvinceId, Unit};
use crate::{Decimal, Row, World};

/// What an army would lose with all of its men. So it breaks at about a third of them.
const LOST_WITH_ALL_MEN: Decimal = Decimal::from_int(250);
const REGAINED_IN_A_REST: u8 = 20;
pub(super) const DAYS_OF_A_REST: u32 = 15;

/// Lowers an army's morale for a day on which it lost this share of its men.
pub(super) fn shake(army: &mut Army, losses: Decimal) {
    let lost = (losses * LOST_WITH_ALL_MEN).ceil().clamp(1, Army::FULL_MORALE.into());
    army.morale = army.morale.saturating_sub(lost as u8);
}

pub(super) fn recover(_: &mut Row<'_, Unit>, army: &mut Army) {
    if army.activity != Activity::Fighting {
        army.morale = army.morale.saturating_add(REGAINED_IN_A_REST).min(Army::FULL_MORALE);
    }
}

/// Where a broken army flees: next door, to land that its nation holds, or failing that an ally.
pub(super) fn refuge(world: &World, army: &Army) -> Option<ProvinceId> {
    let own = world.peek::<Diplomacy>(Nation::of(army.owner))?;
    let near = world.content::<Map>().neighbours(army.location);
    let held = near.filter_map(|it| Some((it, world.get::<Holding>(it)?.controller?)));
    let friendly = held.filter(|(_, holder)| *holder == army.owner || own.allies.contains(holder));
    friendly.min_by_key(|&(_, holder)| holder != army.owner).map(|(province, _)| province)
}
