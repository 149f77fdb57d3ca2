//! The scenario as it is being put together.

use crate::raster::Raster;
use crate::shapefile::Point;

pub struct World {
    /// The index of each pixel's province.
    pub raster: Raster,
    /// The land, in the order of the source's states, and then the water.
    pub provinces: Vec<Province>,
    pub nations: Vec<Nation>,
    pub straits: Vec<(usize, usize)>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Land,
    Wasteland,
    Sea,
    Lake,
}

#[derive(Default)]
pub struct Province {
    pub name: String,
    pub kind: Kind,
    pub middle: Point,
    pub terrain: &'static str,
    pub continent: String,
    /// The part of its country, or the sea, with which it is grouped into areas.
    pub district: String,
    /// The nation in whose figures the source counts it.
    pub counted_in: Option<usize>,
    /// The nation in whose region it lies, owned or not.
    pub country: Option<usize>,
    pub owner: Option<usize>,
    pub people: f64,
    /// In tenths.
    pub wealth: u32,
    /// In tenths.
    pub manpower: u32,
}

pub struct Nation {
    /// Its `adm0_a3`.
    pub code: String,
    pub tag: String,
    pub name: String,
    pub continent: String,
    pub subregion: String,
    pub people: f64,
    /// In millions of dollars.
    pub gdp: f64,
    pub capital: Option<usize>,
    pub colour: [u8; 3],
}

impl World {
    /// The indexes of the provinces that pass a test.
    pub fn select(&self, test: impl Fn(&Province) -> bool) -> Vec<usize> {
        (0..self.provinces.len()).filter(|&index| test(&self.provinces[index])).collect()
    }

    /// The one of `candidates` whose middle is nearest to a point.
    pub fn nearest(&self, point: Point, candidates: impl Iterator<Item = usize>) -> Option<usize> {
        let distance =
            |index: usize| crate::shapefile::squared_distance(point, self.provinces[index].middle);
        candidates.min_by(|&a, &b| distance(a).total_cmp(&distance(b)))
    }
}
