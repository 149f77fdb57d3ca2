//! The modifiers that the starter game's rules read.
//!
//! A factor has the base 1 and a sum the base 0, so an effect can simply add to either.

use super::{Nation, Province, Unit};
use crate::{Decimal, Modifier, SimBuilder};

const fn factor<K>(name: &'static str) -> Modifier<K> {
    Modifier::new(name, Decimal::ONE)
}

const fn sum<K>(name: &'static str) -> Modifier<K> {
    Modifier::new(name, Decimal::ZERO)
}

/// Multiplies a province's base tax.
pub const TAX: Modifier<Province> = factor("tax");
/// Multiplies a province's base production, to give its goods.
pub const GOODS_SIZE: Modifier<Province> = factor("goods_size");
/// Multiplies what a province pays for making its goods.
pub const PRODUCTION: Modifier<Province> = factor("production_efficiency");
/// Raises the share of a province's goods that its owner trades, which is a quarter at 1.
pub const TRADE_POWER: Modifier<Province> = factor("trade_power");
/// Multiplies a province's base manpower.
pub const MANPOWER: Modifier<Province> = factor("manpower");
/// Adds to a province's unrest.
pub const LOCAL_UNREST: Modifier<Province> = sum("local_unrest");
/// Multiplies the price of developing a province.
pub const DEVELOPMENT_COST: Modifier<Province> = factor("development_cost");
/// Multiplies the price of a building.
pub const BUILD_COST: Modifier<Province> = factor("build_cost");
/// What a province's buildings cost its owner a month.
pub const LOCAL_UPKEEP: Modifier<Province> = sum("local_upkeep");
/// The level of fort that a province's buildings give it.
pub const FORT_LEVEL: Modifier<Province> = sum("fort_level");

/// Multiplies a nation's income from trade.
pub const TRADE_EFFICIENCY: Modifier<Nation> = factor("trade_efficiency");
/// The price of a regiment of 1,000 men.
pub const REGIMENT_COST: Modifier<Nation> = Modifier::new("regiment_cost", Decimal::from_int(10));
/// What 1,000 men cost a month.
pub const UPKEEP: Modifier<Nation> = Modifier::new("upkeep", Decimal::percent(50));
/// Adds to the unrest of each of a nation's provinces.
pub const GLOBAL_UNREST: Modifier<Nation> = sum("global_unrest");
/// The prestige that a nation gains in a year.
pub const YEARLY_PRESTIGE: Modifier<Nation> = sum("yearly_prestige");
/// Makes the AI readier to ally with a nation. A point outweighs a point of infamy.
pub const DIPLOMATIC_REPUTATION: Modifier<Nation> = sum("diplomatic_reputation");
/// Multiplies the rate at which a nation's infamy fades.
pub const IMPROVE_RELATIONS: Modifier<Nation> = factor("improve_relation_modifier");
/// Multiplies the infamy that a nation's conquests earn.
pub const AE_IMPACT: Modifier<Nation> = factor("ae_impact");
/// Multiplies the price of a spy.
pub const SPY_COST: Modifier<Nation> = factor("spy_cost");

/// Multiplies the losses that an army inflicts.
pub const DISCIPLINE: Modifier<Unit> = factor("discipline");
/// Multiplies the losses that an army inflicts on a day of fire.
pub const FIRE_DAMAGE: Modifier<Unit> = factor("fire_damage");
/// Multiplies the losses that an army inflicts on a day of shock.
pub const SHOCK_DAMAGE: Modifier<Unit> = factor("shock_damage");
/// Multiplies the losses that an army inflicts, which its enemies' morale divides.
pub const MORALE_DAMAGE: Modifier<Unit> = factor("morale_damage");
/// Divides an army's losses on land.
pub const LAND_MORALE: Modifier<Unit> = factor("land_morale");
/// Divides an army's losses at sea.
pub const NAVAL_MORALE: Modifier<Unit> = factor("naval_morale");
/// Divides an army's travel time.
pub const SPEED: Modifier<Unit> = factor("speed");

pub(super) const OF_PROVINCES: &[Modifier<Province>] = &[
    TAX,
    GOODS_SIZE,
    PRODUCTION,
    TRADE_POWER,
    MANPOWER,
    LOCAL_UNREST,
    DEVELOPMENT_COST,
    BUILD_COST,
    LOCAL_UPKEEP,
    FORT_LEVEL,
];
pub(super) const OF_NATIONS: &[Modifier<Nation>] = &[
    TRADE_EFFICIENCY,
    REGIMENT_COST,
    UPKEEP,
    GLOBAL_UNREST,
    YEARLY_PRESTIGE,
    DIPLOMATIC_REPUTATION,
    IMPROVE_RELATIONS,
    AE_IMPACT,
    SPY_COST,
];
pub(super) const OF_UNITS: &[Modifier<Unit>] =
    &[DISCIPLINE, FIRE_DAMAGE, SHOCK_DAMAGE, MORALE_DAMAGE, LAND_MORALE, NAVAL_MORALE, SPEED];

// These templates are in `data/base`. A mod may delete any, so the rules ignore a failure to add an effect.

/// The effect on a nation's capital.
pub(super) const CAPITAL: &str = "capital";
/// The effect on a province that was taken by siege.
pub(super) const DEVASTATION: &str = "devastation";
/// The effect on a nation that has gone to war.
pub(super) const MOBILISATION: &str = "mobilisation";
/// The effect on a new army.
pub(super) const RAW_RECRUITS: &str = "raw_recruits";
/// The effect on a nation, with a strength equal to its stability.
pub(super) const STABILITY: &str = "stability";
/// The effect on a nation, at full strength at 100 prestige.
pub(super) const PRESTIGE: &str = "prestige";
/// The effect on a nation, with a strength equal to its whole points of war exhaustion.
pub(super) const WAR_EXHAUSTION: &str = "war_exhaustion";

pub(super) fn install(builder: SimBuilder) -> SimBuilder {
    let builder = OF_PROVINCES.iter().copied().fold(builder, SimBuilder::modifier);
    let builder = OF_NATIONS.iter().copied().fold(builder, SimBuilder::modifier);
    OF_UNITS.iter().copied().fold(builder, SimBuilder::modifier)
}
