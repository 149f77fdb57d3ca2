//! Keywords of nations.

use super::super::{Diplomacy, Domestic, Holding, Map, Nation, Province, ProvinceId, Standing};
use super::super::{StateFaith, Treasury, domestic, economy, religion, standing};
use super::{NationId, faction};
use crate::script::{Keywords, Members, Name};
use crate::{Decimal, Faction, Global, PublicId, field};

pub(super) fn add(words: &mut Keywords) {
    words.value("tag", |_, nation: NationId| Some(nation)).about("It is this nation.");
    words.field("exists", field!(Diplomacy.exists)).about("It owns land.");
    words
        .test("exists", |reader, _: PublicId<Global>, nation: NationId| {
            reader.get(nation, field!(Diplomacy.exists)).copied()
        })
        .about("That nation owns land.");
    words.in_play::<Nation>("exists");

    words.field("treasury", field!(Treasury.treasury)).about("Its money.");
    words
        .effect("add_treasury", |world, nation: NationId, amount: Decimal| {
            economy::pay(world, faction(nation), -amount);
        })
        .about("Adds to its money.");
    words.field("prestige", field!(Standing.prestige)).about("Its prestige, from -100 to 100.");
    words
        .effect("add_prestige", |world, nation: NationId, amount| {
            standing::add_prestige(world, faction(nation), amount);
        })
        .about("Adds to its prestige.");
    words.field("stability", field!(Domestic.stability)).about("Its stability, from -3 to 3.");
    words
        .effect("add_stability", |world, nation: NationId, points| {
            domestic::add_stability(world, faction(nation), points);
        })
        .about("Adds to its stability.");
    words.field("religion", field!(StateFaith.religion)).about("Its religion.");
    words
        .effect("change_religion", |world, nation: NationId, to| {
            religion::convert(world, faction(nation), to);
        })
        .like("religion")
        .about("Converts it.");
    words
        .effect("religion", |world, nation: NationId, religion: Name| {
            world.insert(nation, StateFaith { religion: Some(religion) });
        })
        .only_in_history()
        .about("Its religion.");

    words.field("capital", field!(Standing.capital)).also("capital_scope").about("Its capital.");
    words
        .value("num_of_cities", |reader, nation: NationId| {
            reader.total(faction(nation), field!(Holding.owner), |_| Decimal::ONE)
        })
        .about("How many provinces it owns.");
    words
        .value("total_development", |reader, nation: NationId| {
            reader.total(faction(nation), field!(Holding.development), |&it| u32::from(it).into())
        })
        .about("The development of its provinces.");
    words
        .test("owns", |reader, nation: NationId, province: ProvinceId| {
            Some(reader.owner(province)? == Some(faction(nation)))
        })
        .about("It owns that province.");
    words
        .list("owned_province", |reader, nation: NationId, members: &mut Members<'_, Province>| {
            reader.owned(faction(nation), |province| members.push(province))
        })
        .about("Its provinces.");
    words
        .list("neighbor_country", |reader, nation: NationId, members: &mut Members<'_, Nation>| {
            let (map, own) = (reader.content::<Map>(), faction(nation));
            reader.owned(own, |province| {
                let owners = map.neighbours(province).filter_map(|it| reader.owner(it).flatten());
                members.extend(owners.filter(|&it: &Faction| it != own).map(Nation::of));
            })
        })
        .about("The nations across its borders and straits.");
    words
        .value("is_at_war", |reader, nation: NationId| {
            Some(!reader.get(nation, field!(Diplomacy.wars))?.is_empty())
        })
        .about("It is at war.");
}
