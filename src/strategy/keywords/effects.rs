//! The modifier keys of effect templates, and the folders of templates that can be switched on and off.

use super::super::economy::pay;
use super::super::modifiers::*;
use super::super::{Construction, Nation, Province, Treasury, construction};
use crate::script::{Keywords, Reader};
use crate::{Decimal, Faction, Level, Operation, field};

pub(super) fn add(words: &mut Keywords) {
    for (modifier, keys) in [
        (TAX, &["global_tax_modifier", "local_tax_modifier"][..]),
        (PRODUCTION, &["local_production_efficiency"]),
        (GOODS_SIZE, &["global_trade_goods_size_modifier", "trade_goods_size_modifier"]),
        (TRADE_POWER, &["global_trade_power", "province_trade_power_modifier"]),
        (MANPOWER, &["global_manpower_modifier", "local_manpower_modifier"]),
        (DEVELOPMENT_COST, &["local_development_cost"]),
        (BUILD_COST, &["local_build_cost"]),
    ] {
        keys.iter().for_each(|key| words.modifier(key, modifier, Operation::Add));
    }
    words.modifier("prestige", YEARLY_PRESTIGE, Operation::Add);
    words.modifier("global_spy_cost", SPY_COST, Operation::Add);
    words.modifier("spy_action_cost_modifier", SPY_COST, Operation::Add);
    words.modifier("global_regiment_cost", REGIMENT_COST, Operation::Multiply);
    words.modifier("land_maintenance_modifier", UPKEEP, Operation::Multiply);
    words.modifier("movement_speed", SPEED, Operation::Add);

    words.switches::<Nation>("common/effects", treasury, pay);
    words
        .switches::<Province>("common/buildings", treasury, pay)
        .known_at(Level::SEEN)
        .priced(|reader, province, cost| Some(cost * reader.modifier(province, BUILD_COST)?))
        .delayed(
            |reader, province| Some(reader.get(province, field!(Construction.finished)).is_some()),
            construction::begin,
        );
    words.triggered_effects::<Nation>("common/triggered_modifiers", None);
    let is_added = Some("has_province_triggered_modifier");
    words.triggered_effects::<Province>("common/province_triggered_modifiers", is_added);
}

fn treasury(reader: &Reader<'_>, nation: Faction) -> Option<Decimal> {
    reader.get(Nation::of(nation), field!(Treasury.treasury)).copied()
}
