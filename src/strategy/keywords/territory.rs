//! Keywords for who owns and holds the land.

use super::super::capital::move_capital;
use super::super::territory::{annex, change_controller, change_owner};
use super::super::{Holding, Map, Nation, Province, ProvinceId, Standing};
use super::geography::{has_flag, is_land};
use super::{NationId, faction, of_nation};
use crate::script::{Keywords, Members, Reader};
use crate::{Decimal, Faction, FactionSet, field};

pub(super) fn add(words: &mut Keywords) {
    holders(words);
    realms(words);
    capitals(words);
}

fn holders(words: &mut Keywords) {
    words.field("owner", field!(Holding.owner)).also("owned_by").about("Its owner.");
    words
        .field("controller", field!(Holding.controller))
        .also("controlled_by")
        .about("Who holds it: the owner, unless it is occupied.");
    words
        .value("is_empty", |reader, province: ProvinceId| {
            Some(is_land(reader, province)? && reader.owner(province)?.is_none())
        })
        .about("It is land that nobody owns.");
    words
        .effect("cede_province", change_owner)
        .about("Gives it to a nation, or with `---` to nobody.");
    words
        .effect("change_controller", change_controller)
        .about("Lets a nation that has land occupy it, or gives it back to its owner.");
}

fn realms(words: &mut Keywords) {
    words
        .test("owns", |reader, nation: NationId, province: ProvinceId| {
            Some(reader.owner(province)? == Some(faction(nation)))
        })
        .about("It owns that province.");
    words
        .test("controls", |reader, nation: NationId, province: ProvinceId| {
            Some(*reader.get(province, field!(Holding.controller))? == Some(faction(nation)))
        })
        .about("It holds that province.");
    words.value("num_of_cities", size).about("How many provinces it owns.");
    words
        .list("owned_province", |reader, nation: NationId, members: &mut Members<'_, Province>| {
            reader.owned(faction(nation), |province| members.push(province))
        })
        .about("Its provinces.");
    words
        .list("neighbor_country", |reader, nation, members: &mut Members<'_, Nation>| {
            neighbours(reader, nation).map(|all| members.extend(all.iter().map(Nation::of)))
        })
        .about("The nations across its borders and straits.");
    words
        .test("is_neighbor_of", |reader, nation, other: Faction| {
            Some(neighbours(reader, nation)?.contains(other))
        })
        .about("It shares a border or a strait with that nation.");
    words.effect("inherit", of_nation(annex)).about("It gains all of that nation's provinces.");
}

fn capitals(words: &mut Keywords) {
    words.field("capital", field!(Standing.capital)).also("capital_scope").about("Its capital.");
    words
        .value("is_capital", |reader, province| has_flag(reader, province, Holding::CAPITAL))
        .about("It is its owner's capital.");
    words
        .test("is_capital_of", |reader, province: ProvinceId, nation: NationId| {
            Some(*reader.get(nation, field!(Standing.capital))? == Some(province))
        })
        .about("It is that nation's capital.");
    words
        .effect("set_capital", of_nation(move_capital))
        .about("Moves its capital to that province, if it owns that.");
}

pub(super) fn size(reader: &Reader<'_>, nation: NationId) -> Option<Decimal> {
    let mut count = 0_u32;
    reader.owned::<Province>(faction(nation), |_| count += 1).map(|()| count.into())
}

fn neighbours(reader: &Reader<'_>, nation: NationId) -> Option<FactionSet> {
    let (map, own, mut found) = (reader.content::<Map>(), faction(nation), FactionSet::default());
    let owner = reader.column(field!(Holding.owner));
    reader.owned(own, |province| {
        found.extend(map.neighbours(province).filter_map(|it| *owner(it)?).filter(|&it| it != own));
    })?;
    Some(found)
}
