//! What the scenario's files say of the map, which is public and never changes.

use hyper::body::Bytes;
use serde_json::{Value, json};

use crate::GameError;
use crate::strategy::{Map, ProvinceKind, ProvinceSetup};

/// The page's texture has 16 bits a pixel.
const MOST_PROVINCES: usize = 65_000;

pub(super) struct Atlas {
    pub description: Value,
    /// The image, as pairs of little-endian `u16`: a province, and how many pixels in a row have it.
    pub runs: Bytes,
}

impl Atlas {
    pub fn of(map: &Map) -> Result<Self, GameError> {
        let scenario = map.scenario();
        if scenario.provinces.len() > MOST_PROVINCES {
            return Err(format!(
                "the page can show {MOST_PROVINCES} provinces, and the scenario has more"
            )
            .into());
        }
        let image = scenario.province_map()?.ok_or("the scenario has no province image to show")?;
        let province = |it: &ProvinceSetup| {
            let kind = match it.kind {
                ProvinceKind::Land => "land",
                ProvinceKind::Sea => "sea",
                ProvinceKind::Impassable => "impassable",
            };
            json!({
                "name": it.name, "kind": kind, "terrain": it.terrain, "centre": it.centre,
                "pixels": it.pixels, "neighbours": it.neighbours,
            })
        };
        let nations = scenario.nations.iter();
        let description = json!({
            "width": image.width,
            "height": image.height,
            "provinces": Value::from_iter(scenario.provinces.iter().map(province)),
            "nations": Value::from_iter(
                nations.map(|it| json!({ "tag": it.tag, "name": it.name, "colour": it.colour }))
            ),
            "terrains": Value::from_iter(scenario.terrains.iter().map(|it| it.name.clone())),
        });
        let runs = image.indexes.chunk_by(u32::eq).flat_map(|run| run.chunks(u16::MAX.into()));
        let runs =
            runs.flat_map(|run| [run[0] as u16, run.len() as u16]).flat_map(u16::to_le_bytes);
        Ok(Self { description, runs: runs.collect() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_page_shows_only_so_many_provinces() {
        use crate::strategy::{ScenarioSource, Strategy};
        let mut scenario = ScenarioSource::earth().load().unwrap();
        let first = scenario.provinces[0].clone();
        let more = (100_000..).map(|number| ProvinceSetup { number, ..first.clone() });
        scenario.provinces.extend(more.take(MOST_PROVINCES + 1 - scenario.provinces.len()));
        let ruleset = crate::Game::builder(&Strategy::new(scenario).unwrap()).ruleset().unwrap();
        let refusal = Atlas::of(ruleset.schema.content()).err().unwrap();
        assert!(refusal.to_string().contains("65000 provinces"));
    }
}
