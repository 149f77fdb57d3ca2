//! The modifiers that the starter game's rules read.

use super::{Nation, Province, Unit};
use crate::{Decimal, EffectTemplate, Level, Modifier, SimBuilder};

/// Multiplies a province's base tax.
pub const TAX: Modifier<Province> = Modifier::new("tax", Decimal::ONE);
/// Multiplies a province's base production.
pub const PRODUCTION: Modifier<Province> = Modifier::new("production", Decimal::ONE);
/// Multiplies a province's base manpower.
pub const MANPOWER: Modifier<Province> = Modifier::new("manpower", Decimal::ONE);
/// The price of a regiment of 1,000 men.
pub const REGIMENT_COST: Modifier<Nation> = Modifier::new("regiment_cost", Decimal::from_int(10));
/// What 1,000 men cost a month.
pub const UPKEEP: Modifier<Nation> = Modifier::new("upkeep", Decimal::percent(50));
/// Multiplies the losses that an army inflicts.
pub const DISCIPLINE: Modifier<Unit> = Modifier::new("discipline", Decimal::ONE);
/// Divides an army's travel time.
pub const SPEED: Modifier<Unit> = Modifier::new("speed", Decimal::ONE);

/// On a nation's capital.
pub(super) const CAPITAL: &str = "capital";
/// On a province that was taken by siege.
pub(super) const DEVASTATION: &str = "devastation";
/// On a nation that has gone to war.
pub(super) const MOBILISATION: &str = "mobilisation";
/// On a new army.
pub(super) const RAW_RECRUITS: &str = "raw_recruits";

pub(super) fn install(builder: SimBuilder) -> SimBuilder {
    let (percent, template) = (Decimal::percent, EffectTemplate::new);
    let devastation = [TAX, PRODUCTION, MANPOWER]
        .into_iter()
        .fold(template(DEVASTATION), |effect, modifier| effect.multiply(modifier, percent(-50)));
    builder
        .modifier(TAX)
        .modifier(PRODUCTION)
        .modifier(MANPOWER)
        .modifier(REGIMENT_COST)
        .modifier(UPKEEP)
        .modifier(DISCIPLINE)
        .modifier(SPEED)
        .effect(devastation.known_at(Level::SEEN))
        .effect(template(CAPITAL).add(TAX, percent(25)).known_at(Level::PUBLIC))
        .effect(template(RAW_RECRUITS).multiply(DISCIPLINE, percent(-25)))
        .effect(
            template(MOBILISATION)
                .multiply(TAX, percent(20))
                .multiply(MANPOWER, percent(25))
                .multiply(REGIMENT_COST, percent(-20)),
        )
}
