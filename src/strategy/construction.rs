//! Buildings that are paid for, but not yet finished.

use serde::{Deserialize, Serialize};

use super::{Holding, Province, ProvinceId};
use crate::script::Name;
use crate::{Component, Decimal, Row, Tick, World};

const DAYS_PER_MONTH: Decimal = Decimal::from_int(30);
const LONGEST_DAYS: i64 = 100 * 365;

/// What is being built in a province. A province with no building work lacks this component.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[component(Province)]
#[know(seen, remember)]
#[non_exhaustive]
pub struct Construction {
    /// The building's name in `common/buildings`.
    pub building: Name,
    /// When it will be finished, unless the province is occupied then.
    pub finished: Tick,
}

pub(super) fn begin(world: &mut World, province: ProvinceId, building: Name, months: Decimal) {
    let days = (months * DAYS_PER_MONTH).ceil().clamp(0, LONGEST_DAYS) as u32;
    let finished = world.now().in_days(days);
    world.insert(province, Construction { building, finished });
}

pub(super) fn finish(
    row: &mut Row<'_, Province>,
    (&Construction { building, finished }, holding): (&Construction, &Holding),
) {
    let is_done = row.now().tick() >= finished && holding.controller == holding.owner;
    let Some(province) = row.id().public().filter(|_| is_done) else { return };
    row.write(move |world| {
        world.remove::<Construction>(province);
        world.switch_on(province, building);
    });
}
