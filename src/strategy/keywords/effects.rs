//! The modifier keys of effect templates, the folders of templates that go on and off, and keywords for buildings.

use super::super::economy::pay;
use super::super::modifiers::*;
use super::super::{Construction, Holding, Nation, Province, ProvinceId, Treasury, construction};
use super::NationId;
use super::provinces::is_seen;
use crate::script::{Keywords, Name, Names, Reader, Scripts};
use crate::{Decimal, Faction, Level, Operation, field};

pub(super) fn add(words: &mut Keywords) {
    for (modifier, keys) in [
        (TAX, &["global_tax_modifier", "local_tax_modifier", "tax_efficiency"][..]),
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

/// Keywords that end effects, and that put up buildings.
pub(super) fn add_for_buildings(words: &mut Keywords) {
    words
        .effect("end_modifiers_from", |world, nation: NationId, source: Name| {
            let source = world.content::<Names>().text(source).to_owned();
            world.remove_effects_from(nation, &source);
        })
        .about("Ends the effects that a declaration with that `source` gave it.");
    words
        .test("has_construction", |reader, province: ProvinceId, sort: Name| {
            is_seen(reader, province)?;
            let is_any = ["any", "building"].contains(&reader.content::<Names>().text(sort));
            Some(reader.get(province, field!(Construction.building)).is_some_and(|&it| is_any || it == sort))
        })
        .about("That building is being put up, or with `any` or `building` some is. Nothing else takes time to make.");
    words.value("num_free_building_slots", free_slots).about(
        "Two, and one for every 10 development, less its buildings and any under way. The rules set no such limit.",
    );
    words
        .effect("begin_construction", |world, province: ProvinceId, (building, months, share): (Name, Decimal, Decimal)| {
            match world.get::<Construction>(province) {
                None if months * share > Decimal::ZERO => construction::begin(world, province, building, months * share),
                _ => world.switch_on(province, building),
            }
        })
        .keys(["building", "months", "share"])
        .about("Puts up a building in that share of so many months, or at once if another is under way.");
    words
        .effect(
            "charge_owner",
            |world, province: ProvinceId, (price, share): (Decimal, Decimal)| {
                let owner = world.get::<Holding>(province).and_then(|it| it.owner);
                owner.into_iter().for_each(|owner| pay(world, owner, price * share));
            },
        )
        .keys(["price", "share"])
        .about("Its owner pays that share of the price.");
    words
        .effect("cancel_construction", |world, province: ProvinceId, ()| {
            _ = world.remove::<Construction>(province)
        })
        .about("Gives up the building that is under way. Nothing is paid back.");
}

fn free_slots(reader: &Reader<'_>, province: ProvinceId) -> Option<i32> {
    is_seen(reader, province)?;
    let mut used = i32::from(reader.get(province, field!(Construction.building)).is_some());
    for building in reader.content::<Scripts>().switches_in("common/buildings") {
        used += i32::from(reader.has_effect(province, building)?);
    }
    Some((2 + i32::from(*reader.get(province, field!(Holding.development))?) / 10 - used).max(0))
}

fn treasury(reader: &Reader<'_>, nation: Faction) -> Option<Decimal> {
    reader.get(Nation::of(nation), field!(Treasury.treasury)).copied()
}
