//! Draws the land provinces, and finds their terrain and continent.

use std::collections::BTreeMap;

use crate::raster::{Raster, offset, pixel_at};
use crate::shapefile::Feature;
use crate::world::{Kind, Province, World};

/// The terrain that each class of geographic region gives. All other land is plains.
const TERRAIN_OF_CLASS: [(&str, &str); 7] = [
    ("Range/mtn", "mountain"),
    ("Foothills", "hills"),
    ("Plateau", "highlands"),
    ("Desert", "desert"),
    ("Tundra", "tundra"),
    ("Wetlands", "marsh"),
    ("Delta", "marsh"),
];

pub fn draw(states: &[Feature]) -> World {
    let province = |state: &Feature| Province {
        name: match state.text("name") {
            "" => format!("Islets of {}", state.text("admin")),
            name => name.to_owned(),
        },
        middle: state.middle(),
        district: state.text("region").to_owned(),
        ..Default::default()
    };
    let provinces: Vec<Province> = states.iter().map(province).collect();
    let mut raster = Raster::of(states.iter().enumerate());
    rescue_undrawn(&mut raster, &provinces);
    World { raster, provinces, nations: Vec::new(), straits: Vec::new() }
}

/// Gives each province that covers no pixel's centre the nearest pixel that can be spared.
fn rescue_undrawn(raster: &mut Raster, provinces: &[Province]) {
    const REACH: isize = 20;
    let mut steps: Vec<_> =
        (-REACH..=REACH).flat_map(|x| (-REACH..=REACH).map(move |y| (x, y))).collect();
    steps.sort_by_key(|(x, y)| x * x + y * y);
    let mut sizes = vec![0; provinces.len()];
    raster.labelled().for_each(|(_, province)| sizes[province] += 1);
    for (index, province) in provinces.iter().enumerate() {
        if sizes[index] > 0 {
            continue;
        }
        let mut around = steps.iter().map(|&(x, y)| offset(pixel_at(province.middle), x, y));
        let spare = around.find(|&pixel| raster.get(pixel).is_none_or(|holder| sizes[holder] > 1));
        let pixel = spare.expect("no place on Earth has a thousand one-pixel provinces together");
        if let Some(holder) = raster.get(pixel) {
            sizes[holder] -= 1;
        }
        (raster.0[pixel], sizes[index]) = (index as u32, 1);
    }
}

pub fn classify(world: &mut World, regions: &[Feature]) {
    let terrain = |region: &Feature| {
        let class = TERRAIN_OF_CLASS.iter().find(|(class, _)| *class == region.text("featurecla"));
        class.map(|&(_, terrain)| terrain)
    };
    let terrains = commonest(world, regions, terrain, Some("plains"));
    let continents = commonest(world, regions, |region| Some(region.text("region")), None);
    for ((province, terrain), continent) in world.provinces.iter_mut().zip(terrains).zip(continents)
    {
        let is_ice = province.kind == Kind::Wasteland;
        province.terrain = terrain.filter(|_| !is_ice).unwrap_or("glacier");
        let of_country = province.country.map(|country| world.nations[country].continent.as_str());
        let continent =
            continent.filter(|name| !name.is_empty()).or(of_country).unwrap_or_default();
        province.continent = continent.split(" (").next().unwrap_or(continent).to_owned();
    }
}

/// The class that covers most of each province, where uncovered pixels count as `otherwise`.
fn commonest<'a, 'b>(
    world: &World,
    regions: &'a [Feature],
    class: impl Fn(&'a Feature) -> Option<&'b str>,
    otherwise: Option<&'b str>,
) -> Vec<Option<&'b str>> {
    let classes: Vec<_> = regions.iter().map(class).collect();
    let layer =
        Raster::of(regions.iter().enumerate().filter(|&(index, _)| classes[index].is_some()));
    let mut votes = vec![BTreeMap::new(); world.provinces.len()];
    for (pixel, province) in world.raster.labelled() {
        if let Some(class) = layer.get(pixel).map_or(otherwise, |region| classes[region]) {
            *votes[province].entry(class).or_insert(0) += 1;
        }
    }
    let winner = |votes: BTreeMap<_, usize>| Some(votes.into_iter().max_by_key(|vote| vote.1)?.0);
    votes.into_iter().map(winner).collect()
}
