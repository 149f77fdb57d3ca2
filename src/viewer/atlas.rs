//! The atlas: the part of the map that comes from the scenario's files, is public and never changes.

use hyper::body::Bytes;
use serde::Serialize;

use crate::GameError;
use crate::strategy::{Map, ProvinceKind, ProvinceSetup};

/// The page's texture has 16 bits a pixel.
const MAX_PROVINCES: usize = 65_000;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Atlas {
    width: u32,
    height: u32,
    provinces: Vec<AtlasProvince>,
    nations: Vec<AtlasNation>,
    /// The names of the terrains, which provinces refer to by index.
    terrains: Vec<String>,
    /// The run-length encoded image: pairs of little-endian `u16`, each a province and a number of pixels.
    #[serde(skip)]
    pub runs: Bytes,
    /// For each run, the pixels up to its end.
    #[serde(skip)]
    run_ends: Vec<u32>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct AtlasProvince {
    name: String,
    kind: Surface,
    terrain: u8,
    centre: Option<(u32, u32)>,
    pixels: u32,
    neighbours: Vec<usize>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
enum Surface {
    Land,
    Sea,
    Impassable,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct AtlasNation {
    tag: String,
    name: String,
    colour: [u8; 3],
}

impl Atlas {
    pub fn of(map: &Map) -> Result<Self, GameError> {
        let scenario = map.scenario();
        if scenario.provinces.len() > MAX_PROVINCES {
            return Err(format!(
                "the page can show {MAX_PROVINCES} provinces, and the scenario has more"
            )
            .into());
        }
        let image = scenario.province_map()?.ok_or("the scenario has no province image to show")?;
        let province = |it: &ProvinceSetup| AtlasProvince {
            name: it.name.clone(),
            kind: match it.kind {
                ProvinceKind::Land => Surface::Land,
                ProvinceKind::Sea => Surface::Sea,
                ProvinceKind::Impassable => Surface::Impassable,
            },
            terrain: it.terrain,
            centre: it.centre,
            pixels: it.pixels,
            neighbours: it.neighbours.clone(),
        };
        let nations = scenario.nations.iter().map(|it| AtlasNation {
            tag: it.tag.clone(),
            name: it.name.clone(),
            colour: it.colour,
        });
        let runs = image.indexes.chunk_by(u32::eq).flat_map(|run| run.chunks(u16::MAX.into()));
        let run_ends = runs
            .clone()
            .scan(0, |end, run| Some(*end + run.len() as u32).inspect(|it| *end = *it))
            .collect();
        let runs =
            runs.flat_map(|run| [run[0] as u16, run.len() as u16]).flat_map(u16::to_le_bytes);
        Ok(Self {
            width: image.width,
            height: image.height,
            provinces: scenario.provinces.iter().map(province).collect(),
            nations: nations.collect(),
            terrains: scenario.terrains.iter().map(|it| it.name.clone()).collect(),
            runs: runs.collect(),
            run_ends,
        })
    }

    pub fn size(&self) -> [u32; 2] {
        [self.width, self.height]
    }

    /// The index of the province at a pixel. It is out of range where there is none.
    pub fn province_at(&self, x: u32, y: u32) -> u32 {
        let run = self.run_ends.partition_point(|&end| end <= y * self.width + x);
        self.runs[4 * run..].first_chunk().map_or(u32::MAX, |&it| u16::from_le_bytes(it).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_page_shows_only_so_many_provinces() {
        let mut scenario = crate::strategy::Scenario::empty("1444.11.11".parse().unwrap());
        scenario.provinces = vec![ProvinceSetup::default(); MAX_PROVINCES + 1];
        let refusal = Atlas::of(&Map::new(scenario.into())).err().unwrap();
        assert!(refusal.to_string().contains("65000 provinces"));
    }
}
