//! Stirring up unrest in a province, and letting it fade.

use super::modifiers::{GLOBAL_UNREST, LOCAL_UNREST};
use super::{Holding, Nation, Province, ProvinceId, Unrest};
use crate::{Decimal, Row, World};

const MOST_STIRRED: Decimal = Decimal::from_int(50);
const FADES_A_MONTH: Decimal = Decimal::percent(10);

/// A province's whole unrest, with its modifiers as they were before this command or tick.
#[allow(dead_code)]
pub(super) fn unrest(world: &World, province: ProvinceId) -> Decimal {
    let owner = world.get::<Holding>(province).and_then(|holding| holding.owner);
    let global = owner.and_then(|owner| world.modifier(Nation::of(owner), GLOBAL_UNREST));
    let local = world.modifier(province, LOCAL_UNREST);
    let stored = world.get::<Unrest>(province);
    Unrest::total(stored.as_ref(), local.unwrap_or_default(), global.unwrap_or_default())
}

/// Stirs a province up, or with a negative amount calms it.
pub(super) fn add_unrest(world: &mut World, province: ProvinceId, amount: Decimal) {
    let before = world.get::<Unrest>(province).unwrap_or_default().stirred;
    let stirred = (before + amount).clamp(-MOST_STIRRED, MOST_STIRRED);
    if stirred == Decimal::ZERO {
        world.remove::<Unrest>(province);
    } else {
        world.insert(province, (Unrest { stirred },));
    }
}

pub(super) fn fade(row: &mut Row<'_, Province>, unrest: &Unrest) {
    let Some(province) = row.id().public() else { return };
    let faded = unrest.stirred.clamp(-FADES_A_MONTH, FADES_A_MONTH);
    row.write(move |world| add_unrest(world, province, -faded));
}
