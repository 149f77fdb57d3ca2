//! Keywords for the fixed shape of the map.

use foldhash::HashSet;

use super::super::{Holding, Map, Nation, Province, ProvinceGroup, ProvinceId, Scenario, Standing};
use super::{NationId, faction, ratio, sum_over_provinces};
use crate::script::{Keywords, Members, Reader};
use crate::{Decimal, Faction, field};

/// The keywords that take the scenario's own names.
pub(super) fn add_named(words: &mut Keywords, scenario: &Scenario) {
    let terrains = scenario.terrains.iter().map(|it| &it.name);
    words.named_field("has_terrain", field!(Holding.terrain), terrains).about("Its terrain.");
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

    neighbours(words);
    words.value("has_port", has_port).about("It is land beside the sea.");
    words.value("num_of_total_ports", ports).about("How many of its provinces lie beside the sea.");
    words
        .value("num_of_ports", |reader, nation: NationId| {
            home_land(reader, nation)?
                .into_iter()
                .map(|it| Some(u32::from(has_port(reader, it)?)))
                .sum::<Option<u32>>()
        })
        .about("How many of its provinces lie beside the sea, and are `is_in_capital_area`.");
    words
        .value("naval_forcelimit", naval_force_limit)
        .about("The ships that befit it: 6, and one for each port. Without a port it is none.");
    words
        .value("navy_size_percentage", |reader, nation| {
            Some(ratio(reader.number(nation, "navy_size")?, naval_force_limit(reader, nation)?))
        })
        .about("Its `navy_size` as a share of its `naval_forcelimit`.");
    words
        .value("is_in_capital_area", |reader, province: ProvinceId| {
            let Some(owner) = reader.owner(province)? else { return Some(false) };
            Some(home_land(reader, Nation::of(owner))?.contains(&province))
        })
        .about("Its owner's land and straits join it to the capital.");
    words
        .value("is_island", |reader, province| {
            Some(has_port(reader, province)? && !is_beside(reader, province, is_land)?)
        })
        .about("It lies in the sea, with no border or strait to other land.");
    words
        .value("island", |reader, province| {
            let map = reader.content::<Map>();
            Some(
                has_port(reader, province)?
                    && map.land_beside(province).all(|it| map.is_strait(province, it)),
            )
        })
        .about("It lies in the sea, with no border to other land. It may have straits.");
    words
        .test("province_distance", |reader, from, (to, least): (ProvinceId, Decimal)| {
            Some(Decimal::from(reader.content::<Map>().pixels_between(from, to)) >= least)
        })
        .keys(["who", "distance"])
        .about("That province is at least so many pixels away.");
}

/// Triggers meet all the land beside a province, and effects only what is owned.
fn neighbours(words: &mut Keywords) {
    words
        .list("neighbor_province", |reader, province, members: &mut Members<'_, Province>| {
            members.extend(reader.content::<Map>().land_beside(province));
            Some(())
        })
        .only_in_triggers()
        .about("The land across its borders and straits.");
    words
        .list("neighbor_province", |reader, nation, members| {
            add_land_around(reader, nation, members, |_| true)
        })
        .only_in_triggers()
        .about("The land across its outer borders and straits.");
    words
        .list("neighbor_province", |reader, province, members| {
            add_land_beside(reader, province, members, |owner| owner.is_some())
        })
        .only_in_effects()
        .about("The owned land across its borders and straits.");
    words
        .list("neighbor_province", |reader, nation, members| {
            add_land_around(reader, nation, members, |owner| owner.is_some())
        })
        .only_in_effects()
        .about("The owned land across its outer borders and straits.");
}

/// Adds the land beside a province whose owner passes a test.
fn add_land_beside(
    reader: &Reader<'_>,
    province: ProvinceId,
    members: &mut Members<'_, Province>,
    test: impl Fn(Option<Faction>) -> bool,
) -> Option<()> {
    for neighbour in reader.content::<Map>().land_beside(province) {
        members.extend(test(reader.owner(neighbour)?).then_some(neighbour));
    }
    Some(())
}

/// Adds the land beside a nation's that is not its own, and whose owner passes a test.
fn add_land_around(
    reader: &Reader<'_>,
    nation: NationId,
    members: &mut Members<'_, Province>,
    test: fn(Option<Faction>) -> bool,
) -> Option<()> {
    let (own, mut is_known) = (faction(nation), Some(()));
    let counts = |owner| owner != Some(own) && test(owner);
    reader
        .owned(own, |it| is_known = is_known.and(add_land_beside(reader, it, members, counts)))?;
    is_known
}

/// The provinces that a nation's own land joins to its capital.
fn home_land(reader: &Reader<'_>, nation: NationId) -> Option<HashSet<ProvinceId>> {
    let (mut reached, mut waiting) =
        (HashSet::default(), Vec::from_iter(*reader.get(nation, field!(Standing.capital))?));
    while let Some(province) = waiting.pop() {
        if reader.owner(province)? == Some(faction(nation)) && reached.insert(province) {
            waiting.extend(reader.content::<Map>().land_beside(province));
        }
    }
    Some(reached)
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

fn ports(reader: &Reader<'_>, nation: NationId) -> Option<Decimal> {
    sum_over_provinces(reader, nation, |it| Some(u32::from(has_port(reader, it)?).into()))
}

fn naval_force_limit(reader: &Reader<'_>, nation: NationId) -> Option<Decimal> {
    ports(reader, nation).map(|it| if it > Decimal::ZERO { it + 6.into() } else { it })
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
