//! Land that war or disaster has ruined, and that recovers with time.

use serde::{Deserialize, Serialize};

use super::modifiers::DEVASTATION;
use super::{Province, ProvinceId};
use crate::{Component, Decimal, Effect, Now, Tick, World};

/// The highest devastation, which a siege leaves behind.
pub(super) const FULL_DEVASTATION: Decimal = Decimal::from_int(100);
const DAYS_TO_RECOVER: u32 = 730;

/// When a province's `devastation` effect ends. A province that was never devastated lacks this component.
#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[component(Province)]
#[know(seen)]
pub(super) struct Devastation {
    pub until: Tick,
}

impl Devastation {
    /// How much of the recovery is still to come, from 0 to 100.
    pub fn points(self, now: Now<'_>) -> Decimal {
        let ticks_until = |end: Tick| Decimal::from(end.0.saturating_sub(now.tick().0));
        FULL_DEVASTATION * ticks_until(self.until) / ticks_until(now.in_days(DAYS_TO_RECOVER))
    }
}

/// Puts off a province's recovery, or with a negative amount hastens it.
pub(super) fn add_devastation(world: &mut World, province: ProvinceId, amount: Decimal) {
    let before = world.get::<Devastation>(province).map(|it| it.points(world.now()));
    let points = (before.unwrap_or_default() + amount).clamp(Decimal::ZERO, FULL_DEVASTATION);
    // Rounded up, because `points` rounds down and would otherwise lose a day each time.
    let days = (points * DAYS_TO_RECOVER.into() / FULL_DEVASTATION).ceil() as u32;
    let (effect, until) = (Effect::new(DEVASTATION), world.now().in_days(days));
    if days == 0 {
        world.remove::<Devastation>(province);
        world.remove_effect(province, effect);
    } else {
        world.insert(province, Devastation { until });
        _ = world.add_effect(province, effect.until(until));
    }
}
