//! Areas, regions, superregions and continents.

use std::collections::BTreeMap;

use crate::world::{Kind, World};

const PROVINCES_IN_AN_AREA: usize = 5;

/// The members of each group, by its name: numbers of provinces, or names of smaller groups.
pub type Lists = BTreeMap<String, Vec<String>>;

#[derive(Default)]
pub struct Groups {
    pub areas: Lists,
    /// A region is a country, or all the seas.
    pub regions: Lists,
    pub superregions: Lists,
    pub continents: Lists,
}

pub fn of(world: &World) -> Groups {
    let number = |index: usize| (index + 1).to_string();
    let mut groups = Groups::default();
    let mut districts: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for index in world.select(|province| province.kind != Kind::Lake) {
        let province = &world.provinces[index];
        districts.entry((province.country, &province.district)).or_default().push(index);
        if province.kind != Kind::Sea {
            groups.continents.entry(slug(&province.continent)).or_default().push(number(index));
        }
    }
    for ((country, _), members) in districts {
        let nation = country.map(|country| &world.nations[country]);
        let (prefix, region, superregion) = nation.map_or(("sea", "Seas", "Seas"), |nation| {
            (nation.tag.as_str(), nation.name.as_str(), nation.subregion.as_str())
        });
        let region = format!("{}_region", slug(region));
        if !groups.regions.contains_key(&region) {
            let superregion = format!("{}_superregion", slug(superregion));
            groups.superregions.entry(superregion).or_default().push(region.clone());
        }
        let areas = groups.regions.entry(region).or_default();
        for cluster in clusters(world, members) {
            let name = format!("{}_{}_area", slug(prefix), areas.len() + 1);
            groups.areas.insert(name.clone(), cluster.into_iter().map(number).collect());
            areas.push(name);
        }
    }
    groups
}

/// Groups of about equal size, each the westernmost province left and those nearest to it.
fn clusters(world: &World, mut left: Vec<usize>) -> Vec<Vec<usize>> {
    let middle = |index: usize| world.provinces[index].middle;
    left.sort_by(|&a, &b| middle(a)[0].total_cmp(&middle(b)[0]));
    let mut clusters = Vec::new();
    for remaining in (1..=left.len().div_ceil(PROVINCES_IN_AN_AREA)).rev() {
        let (west, mut cluster) = (middle(left[0]), Vec::new());
        for _ in 0..left.len().div_ceil(remaining) {
            cluster.extend(world.nearest(west, left.iter().copied()));
            left.retain(|index| !cluster.contains(index));
        }
        cluster.sort_unstable();
        clusters.push(cluster);
    }
    clusters
}

/// A name as a word of script: `Côte d'Ivoire` gives `cote_d_ivoire`.
fn slug(name: &str) -> String {
    let plain = |letter: char| match letter {
        'ã' | 'å' => 'a',
        'ç' => 'c',
        'é' => 'e',
        'í' => 'i',
        'ô' => 'o',
        other => other,
    };
    let name: String = name.to_lowercase().chars().map(plain).collect();
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}
