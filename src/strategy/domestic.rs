//! Stability and war exhaustion: how a nation fares at home.

use super::{Diplomacy, Domestic, Nation};
use crate::{Decimal, Faction, Row, World};

const MOST_WAR_EXHAUSTION: Decimal = Decimal::from_int(20);
/// A month of war adds this much, and a month of peace takes it away.
const WAR_EXHAUSTION_A_MONTH: Decimal = Decimal::percent(20);

impl Domestic {
    fn add_war_exhaustion(&mut self, amount: Decimal) {
        self.war_exhaustion =
            (self.war_exhaustion + amount).clamp(Decimal::ZERO, MOST_WAR_EXHAUSTION);
    }
}

#[allow(dead_code)]
pub(super) fn add_stability(world: &mut World, nation: Faction, points: i32) {
    if let Some(domestic) = world.get_mut::<Domestic>(Nation::of(nation)) {
        let most = Domestic::MOST_STABILITY;
        domestic.stability = domestic.stability.saturating_add(points).clamp(-most, most);
    }
}

#[allow(dead_code)]
pub(super) fn add_war_exhaustion(world: &mut World, nation: Faction, amount: Decimal) {
    if let Some(domestic) = world.get_mut::<Domestic>(Nation::of(nation)) {
        domestic.add_war_exhaustion(amount);
    }
}

pub(super) fn tire(_: &mut Row<'_, Nation>, (domestic, diplomacy): (&mut Domestic, &Diplomacy)) {
    let step = WAR_EXHAUSTION_A_MONTH;
    domestic.add_war_exhaustion(if diplomacy.wars.is_empty() { -step } else { step });
}
