//! Keywords for the fixed shape of the map.

use super::super::{Holding, Map, Province, ProvinceGroup, ProvinceId, Scenario};
use super::{NationId, sum_over_provinces};
use crate::script::{Keywords, Members, Name, Names, Reader};
use crate::{Decimal, field};

pub(super) fn groups(words: &mut Keywords, scenario: &Scenario) {
    for (name, groups) in [
        ("area", &scenario.areas),
        ("region", &scenario.regions),
        ("superregion", &scenario.superregions),
        ("continent", &scenario.continents),
    ] {
        let members = |group: &ProvinceGroup| {
            Vec::from_iter(group.provinces.iter().map(|&it| ProvinceId::new(it as u32)))
        };
        words
            .groups(name, groups.iter().map(|group| (&group.name, members(group))))
            .also(&format!("{name}_for_scope_province"))
            .about(&format!("The {name} that it is in."));
    }
}

pub(super) fn add(words: &mut Keywords) {
    words.value("is_land", is_land).about("It is land that can be owned.");
    words.in_play::<Province>("is_land");
    words.value("is_sea", is_sea).about("It is water that armies can cross.");
    words
        .value("is_wasteland", |reader, province| has_flag(reader, province, Holding::IMPASSABLE))
        .about("No army can enter it.");
    words
        .test("has_terrain", |reader, province: ProvinceId, terrain: Name| {
            let own = usize::from(*reader.get(province, field!(Holding.terrain))?);
            let own = reader.content::<Map>().scenario().terrains.get(own)?;
            Some(own.name == reader.content::<Names>().text(terrain))
        })
        .about("Its terrain.");

    words
        .list("neighbor_province", |reader, province, members: &mut Members<'_, Province>| {
            members.extend(reader.content::<Map>().neighbours(province));
            Some(())
        })
        .about("The provinces across its borders and straits.");
    words.value("has_port", has_port).about("It is land beside the sea.");
    words
        .value("num_of_ports", |reader, nation: NationId| {
            sum_over_provinces(reader, nation, |it| Some(u32::from(has_port(reader, it)?).into()))
        })
        .also("num_of_total_ports")
        .about("How many of its provinces lie beside the sea.");
    words
        .value("is_island", |reader, province| {
            Some(has_port(reader, province)? && !is_beside(reader, province, is_land)?)
        })
        .also("island")
        .about("It lies in the sea, with no border or strait to other land.");
    words
        .test("province_distance", |reader, from, (to, least): (ProvinceId, Decimal)| {
            Some(Decimal::from(reader.content::<Map>().pixels_between(from, to)) >= least)
        })
        .keys(["who", "distance"])
        .about("That province is at least so many pixels away.");
}

pub(super) fn has_flag(reader: &Reader<'_>, province: ProvinceId, flag: u8) -> Option<bool> {
    Some(reader.get(province, field!(Holding.flags))? & flag != 0)
}

pub(super) fn is_land(reader: &Reader<'_>, province: ProvinceId) -> Option<bool> {
    Some(!has_flag(reader, province, Holding::SEA | Holding::IMPASSABLE)?)
}

fn is_sea(reader: &Reader<'_>, province: ProvinceId) -> Option<bool> {
    has_flag(reader, province, Holding::SEA)
}

fn has_port(reader: &Reader<'_>, province: ProvinceId) -> Option<bool> {
    Some(is_land(reader, province)? && is_beside(reader, province, is_sea)?)
}

fn is_beside(
    reader: &Reader<'_>,
    province: ProvinceId,
    test: fn(&Reader<'_>, ProvinceId) -> Option<bool>,
) -> Option<bool> {
    let mut neighbours = reader.content::<Map>().neighbours(province);
    neighbours.try_fold(false, |found, it| Some(found || test(reader, it)?))
}
