//! The built-in Earth.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use fogline::strategy::{ProvinceGroup, ProvinceKind, ProvinceSetup, Scenario, ScenarioSource};
use fogline::{Date, Decimal};

use super::support::{Folder, assert_warnings, is_connected, owner};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../data/earth");
/// The land comes first in the numbering.
const LAND: usize = 4596;

static EARTH: LazyLock<Scenario> = LazyLock::new(|| ScenarioSource::earth().load().unwrap());

fn named(name: &str) -> usize {
    EARTH.provinces.iter().position(|province| province.name == name).expect(name)
}

fn total(tag: &str, of: fn(&ProvinceSetup) -> Decimal) -> Decimal {
    let nation = EARTH.nation_index(tag).unwrap();
    EARTH.provinces.iter().filter(|province| province.owner == Some(nation)).map(of).sum()
}

fn bytes_in(path: &Path) -> u64 {
    match path.read_dir() {
        Ok(entries) => entries.map(|entry| bytes_in(&entry.unwrap().path())).sum(),
        Err(_) => path.metadata().unwrap().len(),
    }
}

#[test]
fn it_is_a_small_ordinary_folder_that_loads_cleanly() {
    assert_warnings(&EARTH, &[]);
    assert!(EARTH.unused_keys.is_empty() && EARTH.wars.is_empty() && EARTH.alliances.is_empty());
    assert_eq!((EARTH.start, EARTH.nations.len()), (Date::new(2020, 1, 1), 251));
    assert_eq!(ScenarioSource::folder(FOLDER).load().unwrap().digests, EARTH.digests);
    assert!(bytes_in(Path::new(FOLDER)) < 5_000_000);
}

#[test]
fn every_province_has_a_pixel() {
    let map = EARTH.province_map().unwrap().unwrap();
    assert_eq!((map.width, map.height), (5632, 2816));
    for (index, province) in EARTH.provinces.iter().enumerate() {
        let (x, y) = province.centre.expect(&province.name);
        assert_eq!(map.at(x, y), Some(index));
        assert_eq!(EARTH.terrains[usize::from(province.terrain)].name == "ocean", index >= LAND);
    }
}

#[test]
fn every_passable_province_is_reachable() {
    assert!(is_connected(&EARTH, |index| EARTH.provinces[index].kind != ProvinceKind::Impassable));
}

#[test]
fn no_sea_spans_an_ocean() {
    let seas = EARTH.provinces.iter().filter(|province| province.kind == ProvinceKind::Sea);
    // The projection stretches the seas near the poles.
    let temperate = seas.filter(|sea| (470..2346).contains(&sea.centre.unwrap().1));
    let largest = temperate.map(|sea| sea.pixels).max().unwrap();
    assert!(largest < 45_000, "{largest}");
}

#[test]
fn owners_follow_iso_3166_and_empty_land_has_none() {
    let owners = ["Crimea", "Northern Cyprus", "Somaliland", "Andorra la Vella", "Bouvet Island"]
        .map(|name| owner(&EARTH, named(name)));
    assert_eq!(owners, [Some("UKR"), Some("CYP"), Some("SOM"), Some("ADR"), None]);
    let antarctica = &EARTH.provinces[named("Antarctica")];
    assert_eq!((antarctica.kind, antarctica.owner), (ProvinceKind::Impassable, None));
}

#[test]
fn nations_with_land_have_a_fortified_capital_and_a_colour_of_their_own() {
    for province in &EARTH.provinces {
        let Some(nation) = province.owner else { continue };
        let capital = &EARTH.provinces[EARTH.nations[nation].capital.unwrap()];
        assert_eq!((capital.owner, capital.fort), (Some(nation), 1));
    }
    assert_eq!(EARTH.nations[EARTH.nation_index("DEU").unwrap()].capital, Some(named("Berlin")));
    let colours: BTreeSet<_> = EARTH.nations.iter().map(|nation| nation.colour).collect();
    assert_eq!(colours.len(), EARTH.nations.len());
}

#[test]
fn development_follows_people_and_gdp_rather_than_province_counts() {
    let by_gdp = ["USA", "CHN", "JPN", "DEU", "GBR", "POL", "SVN", "LVA", "MLT", "VAT"];
    assert!(by_gdp.map(|tag| total(tag, |p| p.base_tax)).is_sorted_by(|a, b| a > b));
    let by_people = ["CHN", "IND", "USA", "NGA", "DEU", "POL", "SVN", "LVA", "MLT", "VAT"];
    let manpower = by_people.map(|tag| total(tag, |p| p.base_manpower));
    assert!(manpower.is_sorted_by(|a, b| a > b));
    assert!(manpower[0] > manpower[6] * Decimal::from_int(40));
    let range = Decimal::percent(10)..=Decimal::from_int(100);
    for province in EARTH.provinces.iter().filter(|province| province.owner.is_some()) {
        let development = [province.base_tax, province.base_production, province.base_manpower];
        assert!(development.iter().all(|amount| range.contains(amount)), "{}", province.name);
    }
}

#[test]
fn all_land_is_in_one_group_of_each_kind() {
    for groups in [&EARTH.areas, &EARTH.regions, &EARTH.superregions, &EARTH.continents] {
        let members = groups.iter().flat_map(|group: &ProvinceGroup| group.provinces.clone());
        let mut land: Vec<usize> = members.filter(|&index| index < LAND).collect();
        land.sort_unstable();
        assert!(land.into_iter().eq(0..LAND));
    }
}

#[test]
fn a_mod_changes_one_province_with_one_file() {
    let paris = named("Paris");
    let file = format!("history/provinces/{} - Paris.txt", EARTH.provinces[paris].number);
    let folder = Folder::empty().with(&file, "owner = DEU");
    let modded = ScenarioSource::earth().with_mod(folder.path()).load().unwrap();
    assert_eq!(owner(&modded, paris), Some("DEU"));
    assert_eq!(modded.provinces[paris].base_tax, EARTH.provinces[paris].base_tax);
    assert_warnings(&modded, &[]);
}
