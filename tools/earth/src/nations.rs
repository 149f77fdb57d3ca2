//! Nations: their land, capitals and colours.

use std::collections::BTreeSet;

use crate::Result;
use crate::overrides::{self, Holder, Overrides};
use crate::raster::Borders;
use crate::shapefile::{Feature, cosine};
use crate::world::{Kind, Nation, World};

/// A nation for each country that has a state, by ascending code.
pub fn from_countries(
    countries: &[Feature],
    states: &[Feature],
    overrides: &Overrides,
) -> Vec<Nation> {
    let codes: BTreeSet<&str> = states.iter().map(|state| state.text("adm0_a3")).collect();
    let nation = |code: &str| {
        let country = countries.iter().find(|country| country.text("adm0_a3") == code)?;
        Some(Nation {
            code: code.to_owned(),
            tag: overrides.tag(code).to_owned(),
            name: country.text("name_long").to_owned(),
            continent: country.text("continent").to_owned(),
            subregion: country.text("subregion").to_owned(),
            people: country.amount("pop_est"),
            gdp: country.amount("gdp_md"),
            capital: None,
            colour: [0; 3],
        })
    };
    codes.into_iter().filter_map(nation).collect()
}

fn find(nations: &[Nation], code: &str) -> Result<usize> {
    let index = nations.iter().position(|nation| nation.code == code);
    Ok(index.ok_or_else(|| format!("the source has no country {code}"))?)
}

pub fn assign_land(world: &mut World, states: &[Feature], overrides: &Overrides) -> Result<()> {
    for (province, state) in world.provinces.iter_mut().zip(states) {
        let source = find(&world.nations, state.text("adm0_a3"))?;
        // The source gathers a country's nameless rocks into one state.
        let is_inhabited = world.nations[source].people > 0.0 && !state.text("name").is_empty();
        province.owner = match overrides.holder(state) {
            None => is_inhabited.then_some(source),
            Some(Holder::Nation(code)) => Some(find(&world.nations, code)?),
            Some(Holder::Nobody) => None,
            Some(Holder::Wasteland) => {
                province.kind = Kind::Wasteland;
                None
            }
        };
        province.counted_in = province.owner.and(Some(source));
        province.country = province.owner.or(Some(source));
    }
    Ok(())
}

pub fn choose_capitals(world: &mut World, states: &[Feature]) -> Result<()> {
    let seats = overrides::capitals()?;
    seats.keys().try_for_each(|code| find(&world.nations, code).map(drop))?;
    for nation in 0..world.nations.len() {
        let owned = world.select(|province| province.owner == Some(nation)).into_iter();
        let people = |index: usize| world.provinces[index].people;
        world.nations[nation].capital = match seats.get(world.nations[nation].code.as_str()) {
            Some(&seat) => (owned.clone().find(|&index| states[index].contains(seat)))
                .or_else(|| world.nearest(seat, owned)),
            None => owned.max_by(|&a, &b| people(a).total_cmp(&people(b))),
        };
    }
    Ok(())
}

/// Gives each nation a colour of its own, far from those of the nations that it touches.
pub fn paint(world: &mut World, borders: &Borders) {
    /// A choice among a few keeps the map varied; a choice among all would use only extremes.
    const CHOICES: usize = 12;
    let owners = |&(a, b): &(usize, usize)| world.provinces[a].owner.zip(world.provinces[b].owner);
    let touching: BTreeSet<_> =
        borders.keys().filter_map(owners).flat_map(|(a, b)| [(a, b), (b, a)]).collect();
    let mut unused: Vec<[u8; 3]> = (0..world.nations.len() + 4 * CHOICES).map(tint).collect();
    for nation in 0..world.nations.len() {
        let painted = || touching.range((nation, 0)..(nation, nation)).map(|&(_, other)| other);
        let contrast = |colour: [u8; 3]| {
            let differences = |other: usize| {
                let channels = colour.into_iter().zip(world.nations[other].colour);
                channels.map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum::<u32>()
            };
            painted().map(differences).min()
        };
        let best = (0..CHOICES).rev().max_by_key(|&choice| contrast(unused[choice])).unwrap_or(0);
        world.nations[nation].colour = unused.remove(best);
    }
}

/// Steps round the hues by the golden angle, at several depths of light and colour.
fn tint(index: usize) -> [u8; 3] {
    let (light, depth) = (125.0 + (index % 5) as f64 * 13.0, 48.0 + (index % 3) as f64 * 14.0);
    [0.0, 120.0, 240.0].map(|turn| (light + depth * cosine(index as f64 * 137.508 + turn)) as u8)
}
