//! Terrain, wasteland, and the named groups of provinces.

use std::collections::{BTreeMap, BTreeSet};

use super::error::Result;
use super::map_files::MapFiles;
use super::report::{Report, excerpt, keyword, refuse};
use super::{ProvinceGroup, ProvinceKind, ProvinceSetup, Scenario, Terrain};
use crate::Decimal;
use crate::script::{Document, Entry};

/// The most members in one file's groups. Groups may overlap, so a small file could otherwise ask for
/// billions.
const MAX_MEMBERS: usize = 4_000_000;

fn entries(document: &Option<Document>) -> impl Iterator<Item = Entry<'_>> {
    document.iter().flat_map(Document::root)
}

pub(super) fn mark_wasteland(
    map_files: &MapFiles,
    provinces: &mut [ProvinceSetup],
    report: &mut Report,
) -> Result<()> {
    for entry in entries(&map_files.script("climate", report)?) {
        if entry.has_key("impassable") {
            for index in report.province_list(entry, provinces) {
                provinces[index].kind = ProvinceKind::Impassable;
            }
        } else {
            report.unused("map/climate.txt", entry);
        }
    }
    Ok(())
}

/// Reads the kinds of terrain, and gives each province its own.
pub(super) fn terrains(
    map_files: &MapFiles,
    provinces: &mut [ProvinceSetup],
    report: &mut Report,
) -> Result<Vec<Terrain>> {
    let plain = |name| Terrain { name, movement_cost: Decimal::ONE, defence: 0 };
    let mut terrains = vec![plain("plains".to_owned())];
    let (mut stated, mut first_water) = (vec![None; provinces.len()], None);
    let document = map_files.script("terrain_definition", report)?;
    let mut categories = Vec::new();
    for entry in entries(&document) {
        if entry.has_key("categories") {
            categories.extend(report.block(entry).into_iter().flatten());
        } else {
            report.unused("map/terrain.txt", entry);
        }
    }
    for category in categories {
        let Some(block) = report.block(category) else { continue };
        let name = keyword(category);
        let index = terrains.iter().position(|known| known.name == name).unwrap_or(terrains.len());
        if index == Scenario::MAX_TERRAINS {
            return Err(refuse(category, format!("more than {index} kinds of terrain")));
        } else if index == terrains.len() {
            terrains.push(plain(name));
        }
        let terrain = &mut terrains[index];
        for entry in block {
            match keyword(entry).as_str() {
                "movement_cost" => {
                    let positive = |word: &str| word.parse().ok().filter(|&n| n > Decimal::ZERO);
                    let cost = report.value(entry, "a number above zero", positive);
                    terrain.movement_cost = cost.unwrap_or(terrain.movement_cost);
                }
                "defence" => {
                    terrain.defence =
                        report.parsed(entry, "a whole number").unwrap_or(terrain.defence);
                }
                "is_water" => {
                    if report.flag(entry) == Some(true) {
                        first_water.get_or_insert(index as u8);
                    }
                }
                "terrain_override" => {
                    for province in report.province_list(entry, provinces) {
                        stated[province] = Some(index as u8);
                    }
                }
                _ => report.unused("map/terrain.txt", entry),
            }
        }
    }
    for (province, stated) in provinces.iter_mut().zip(stated) {
        let water = first_water.filter(|_| province.kind == ProvinceKind::Sea);
        province.terrain = stated.or(water).unwrap_or(0);
    }
    Ok(terrains)
}

/// What a file of groups lists.
#[derive(Clone, Copy)]
pub(super) enum Members<'a> {
    Provinces(&'a [ProvinceSetup]),
    /// Smaller groups, and what one of them is called.
    Groups(&'a [ProvinceGroup], &'a str),
}

/// The groups in one of the map's files, by ascending name.
pub(super) fn groups(
    map_files: &MapFiles,
    part: &str,
    members: Members,
    report: &mut Report,
) -> Result<Vec<ProvinceGroup>> {
    let place = format!("map/{part}.txt");
    let (mut groups, mut member_count) = (BTreeMap::new(), 0);
    for group in entries(&map_files.script(part, report)?) {
        // `island_check_provinces` is a list for the original game's path finder, not a continent.
        if group.key().is_none() || group.has_key("island_check_provinces") {
            report.unused(&place, group);
            continue;
        }
        let Some(block) = report.block(group) else { continue };
        let mut items = Vec::new();
        for entry in block {
            if entry.has_key("areas") {
                items.extend(report.block(entry).into_iter().flatten());
            } else if entry.key().is_some() {
                report.unused(&place, entry);
            } else if entry.value().scalar().is_some_and(|word| word.is("restrict_charter")) {
                *report.unused_keys.entry(format!("{place}: restrict_charter")).or_default() += 1;
            } else {
                items.push(entry);
            }
        }
        let mut provinces = BTreeSet::new();
        for item in items {
            match members {
                Members::Provinces(all) => provinces.extend(report.province(item, all)),
                Members::Groups(smaller, wanted) => {
                    let found = report.value(item, wanted, |name| members_of(smaller, name));
                    member_count += found.map_or(0, <[usize]>::len);
                    provinces.extend(found.unwrap_or_default());
                }
            }
            if member_count > MAX_MEMBERS {
                return Err(refuse(item, format!("the groups have over {MAX_MEMBERS} members")));
            }
        }
        if groups.insert(keyword(group), provinces).is_some() {
            let name = keyword(group);
            report.warn(group, format!("`{}` is defined again; this one counts", excerpt(&name)));
        }
    }
    let group = |(name, provinces)| ProvinceGroup { name, provinces: Vec::from_iter(provinces) };
    Ok(groups.into_iter().map(group).collect())
}

fn members_of<'a>(groups: &'a [ProvinceGroup], name: &str) -> Option<&'a [usize]> {
    let name = name.to_lowercase();
    let index = groups.binary_search_by(|group| group.name.cmp(&name)).ok()?;
    Some(&groups[index].provinces)
}
