//! Stirring up unrest in a province, and letting it fade.

use super::{Province, ProvinceId, Unrest};
use crate::{Decimal, Row, World};

const MAX_STIRRED: Decimal = Decimal::from_int(50);
const FADES_PER_MONTH: Decimal = Decimal::percent(10);

/// Stirs a province up, or with a negative amount calms it.
pub(super) fn add_unrest(world: &mut World, province: ProvinceId, amount: Decimal) {
    let before = world.get::<Unrest>(province).unwrap_or_default().stirred;
    let stirred = (before + amount).clamp(-MAX_STIRRED, MAX_STIRRED);
    if stirred == Decimal::ZERO {
        world.remove::<Unrest>(province);
    } else {
        world.insert(province, (Unrest { stirred },));
    }
}

pub(super) fn fade(row: &mut Row<'_, Province>, unrest: &Unrest) {
    let Some(province) = row.id().public() else { return };
    let faded = unrest.stirred.clamp(-FADES_PER_MONTH, FADES_PER_MONTH);
    row.write(move |world| add_unrest(world, province, -faded));
}
