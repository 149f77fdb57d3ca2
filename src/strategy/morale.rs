//! Army morale: losses lower it, rest restores it, and an army with none flees.

use super::{Activity, Army, Diplomacy, Holding, Map, Nation, ProvinceId, Unit};
use crate::{Decimal, Row, World};

/// The morale that losing all its men would cost an army. An army therefore breaks after losing about a
/// third.
const MORALE_LOST_WITH_ALL_MEN: Decimal = Decimal::from_int(250);
const MORALE_PER_REST: u8 = 20;
pub(super) const DAYS_PER_REST: u32 = 15;

/// Lowers an army's morale for a day on which it lost this share of its men.
pub(super) fn lower_morale(army: &mut Army, losses: Decimal) {
    let lost = (losses * MORALE_LOST_WITH_ALL_MEN).ceil().clamp(1, Army::FULL_MORALE.into());
    army.morale = army.morale.saturating_sub(lost as u8);
}

pub(super) fn recover(_: &mut Row<'_, Unit>, army: &mut Army) {
    if army.activity != Activity::Fighting {
        army.morale = army.morale.saturating_add(MORALE_PER_REST).min(Army::FULL_MORALE);
    }
}

/// The neighbouring province that a broken army flees to: one that its nation holds, or else one that an ally
/// holds.
pub(super) fn retreat_target(world: &World, army: &Army) -> Option<ProvinceId> {
    let own = world.peek::<Diplomacy>(Nation::of(army.owner))?;
    let near = world.content::<Map>().neighbours(army.location);
    let held = near.filter_map(|it| Some((it, world.get::<Holding>(it)?.controller?)));
    let friendly = held.filter(|(_, holder)| *holder == army.owner || own.allies.contains(holder));
    friendly.min_by_key(|&(_, holder)| holder != army.owner).map(|(province, _)| province)
}
