//! Prestige, infamy and reputation: what the world thinks of a nation.

use super::modifiers::{AE_IMPACT, DIPLOMATIC_REPUTATION, IMPROVE_RELATIONS, YEARLY_PRESTIGE};
use super::{Holding, Nation, ProvinceId, Standing};
use crate::{Decimal, Faction, Modifiers, Row, World};

pub(super) const MAX_PRESTIGE: Decimal = Decimal::from_int(100);
const PRESTIGE_LOST_PER_YEAR: Decimal = Decimal::percent(5);
const MONTHS_PER_YEAR: Decimal = Decimal::from_int(12);
const MAX_INFAMY: Decimal = Decimal::from_int(100);
const INFAMY_PER_POINT_OF_DEVELOPMENT: Decimal = Decimal::percent(20);
/// A richer province earns its conqueror no more infamy than one of this development.
const MAX_RESENTED_DEVELOPMENT: u8 = 30;
const INFAMY_LOST_PER_MONTH: Decimal = Decimal::percent(25);

impl Standing {
    fn add_prestige(&mut self, amount: Decimal) {
        self.prestige = (self.prestige + amount).clamp(-MAX_PRESTIGE, MAX_PRESTIGE);
    }

    fn add_infamy(&mut self, amount: Decimal) {
        self.infamy = (self.infamy + amount).clamp(Decimal::ZERO, MAX_INFAMY);
    }
}

pub(super) fn add_prestige(world: &mut World, nation: Faction, amount: Decimal) {
    if let Some(standing) = world.get_mut::<Standing>(Nation::of(nation)) {
        standing.add_prestige(amount);
    }
}

/// Adds infamy without scaling it, since `ae_impact` applies only to conquests.
pub(super) fn add_infamy(world: &mut World, nation: Faction, amount: Decimal) {
    if let Some(standing) = world.get_mut::<Standing>(Nation::of(nation)) {
        standing.add_infamy(amount);
    }
}

/// Gives a nation the infamy of taking a province by force.
pub(super) fn add_conquest_infamy(world: &mut World, nation: Faction, province: ProvinceId) {
    let development = world.get::<Holding>(province).map_or(0, |holding| holding.development);
    let points = Decimal::from_int(development.min(MAX_RESENTED_DEVELOPMENT).into());
    let impact = world.settled().modifier(Nation::of(nation), AE_IMPACT).unwrap_or_default();
    add_infamy(world, nation, points * INFAMY_PER_POINT_OF_DEVELOPMENT * impact.max(Decimal::ZERO));
}

pub(super) fn drift(
    _: &mut Row<'_, Nation>,
    (standing, modifiers): (&mut Standing, &Modifiers<Nation>),
) {
    let yearly = modifiers.get(YEARLY_PRESTIGE) - standing.prestige * PRESTIGE_LOST_PER_YEAR;
    standing.add_prestige(yearly / MONTHS_PER_YEAR);
    standing
        .add_infamy(-INFAMY_LOST_PER_MONTH * modifiers.get(IMPROVE_RELATIONS).max(Decimal::ZERO));
    standing.reputation = modifiers.get(DIPLOMATIC_REPUTATION);
}
