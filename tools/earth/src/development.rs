//! Turns countries' population and GDP into provinces' development.

use crate::raster::{covered, pixel_at};
use crate::shapefile::Feature;
use crate::world::World;

/// How much of a country's population, and of its GDP, goes by urban area. The rest goes by the
/// square root of area, since large provinces are mostly large because they are empty.
const URBAN_SHARE_OF_PEOPLE: f64 = 0.6;
const URBAN_SHARE_OF_GDP: f64 = 0.8;

/// A nation's development is its figure to this power: ten times the people give four times
/// the manpower.
const COMPRESSION: f64 = 0.6;
/// The development of one million people, and of a GDP of one thousand million dollars.
const MANPOWER_SCALE: f64 = 15.0;
const WEALTH_SCALE: f64 = 3.6;
const MOST_TENTHS: u32 = 1000;

/// In millions of dollars, for countries whose GDP is missing or rounds to nothing.
const ASSUMED_GDP_PER_HEAD: f64 = 0.011;

pub fn spread(world: &mut World, states: &[Feature], cities: &[Feature]) {
    let urban = urban_areas(world, cities);
    let rural: Vec<f64> = states.iter().map(|state| state.square_kilometres().sqrt()).collect();
    // Figures are spread within the source's borders, so that they move with a corrected province.
    let mut gdp = vec![0.0; states.len()];
    for (index, nation) in world.nations.iter().enumerate() {
        let members = world.select(|province| province.counted_in == Some(index));
        let [all_urban, all_rural] =
            [&urban, &rural].map(|of| members.iter().map(|&m| of[m]).sum::<f64>());
        let national_gdp =
            if nation.gdp > 0.0 { nation.gdp } else { nation.people * ASSUMED_GDP_PER_HEAD };
        for member in members {
            let by_land = rural[member] / all_rural;
            let by_cities = if all_urban > 0.0 { urban[member] / all_urban } else { by_land };
            let share = |urban_share: f64| by_cities * urban_share + by_land * (1.0 - urban_share);
            world.provinces[member].people = nation.people * share(URBAN_SHARE_OF_PEOPLE);
            gdp[member] = national_gdp * share(URBAN_SHARE_OF_GDP);
        }
    }
    for nation in 0..world.nations.len() {
        let owned = world.select(|province| province.owner == Some(nation));
        let manpower =
            tenths(owned.iter().map(|&i| world.provinces[i].people / 1e6), MANPOWER_SCALE);
        let wealth = tenths(owned.iter().map(|&i| gdp[i] / 1e3), WEALTH_SCALE);
        for ((index, manpower), wealth) in owned.into_iter().zip(manpower).zip(wealth) {
            (world.provinces[index].manpower, world.provinces[index].wealth) = (manpower, wealth);
        }
    }
}

/// The square kilometres of city in each province.
fn urban_areas(world: &World, cities: &[Feature]) -> Vec<f64> {
    let mut areas = vec![0.0; world.provinces.len()];
    for city in cities {
        let mut under: Vec<usize> =
            covered(city).filter_map(|pixel| world.raster.get(pixel)).collect();
        if under.is_empty() {
            under.extend(world.raster.get(pixel_at(city.middle())));
        }
        under
            .iter()
            .for_each(|&index| areas[index] += city.amount("area_sqkm") / under.len() as f64);
    }
    areas
}

/// Shares out a nation's development in proportion to its provinces' figures. Handing out a
/// tenth at a time keeps the total exact, whatever the floor and the cap do to single provinces.
fn tenths(figures: impl Iterator<Item = f64>, scale: f64) -> Vec<u32> {
    let figures: Vec<f64> = figures.collect();
    let total = (10.0 * scale * libm::pow(figures.iter().sum(), COMPRESSION)).round() as usize;
    let mut shares = vec![1; figures.len()];
    for _ in figures.len()..total {
        let claim = |index: usize| figures[index] / (f64::from(shares[index]) + 0.5);
        let open = (0..figures.len()).filter(|&index| shares[index] < MOST_TENTHS);
        let Some(best) = open.max_by(|&a, &b| claim(a).total_cmp(&claim(b))) else { break };
        shares[best] += 1;
    }
    shares
}
