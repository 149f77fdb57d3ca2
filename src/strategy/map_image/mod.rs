//! Drawing a match's map as a PNG, either in full or as one nation knows it.

mod canvas;
mod paint;

use super::{Army, Holding, Map, ProvinceId, Unit};
use crate::script::Reader;
use crate::{Faction, GameError, Level, MapRequest, Settled, Sim, View};

/// How well a province is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Knowledge {
    Seen,
    Remembered,
    /// Nothing but what is public.
    Unknown,
}

#[derive(Clone, Copy)]
struct Land {
    owner: Option<Faction>,
    controller: Option<Faction>,
    knowledge: Knowledge,
}

struct Marker {
    owner: Faction,
    location: ProvinceId,
    men: u32,
    /// Whether the army is in sight. If not, it is drawn from memory.
    is_seen: bool,
}

/// Everything that is drawn. Contents made from a view cannot show more than the view holds.
struct MapContents {
    lands: Vec<Land>,
    armies: Vec<Marker>,
    /// Each nation's colour, which is that of the tag that it now bears.
    colours: Vec<canvas::Colour>,
}

fn colours(reader: Reader<'_>) -> Vec<canvas::Colour> {
    let nations = &reader.content::<Map>().scenario().nations;
    (0..nations.len() as u16)
        .map(|it| nations[reader.known_as(Faction::new(it)).index()].colour)
        .collect()
}

impl MapContents {
    fn of_world(world: Settled<'_>) -> Self {
        let land = |province| {
            let holders = world.get::<Holding>(province).map(|it| (it.owner, it.controller));
            let (owner, controller) = holders.unwrap_or_default();
            Land { owner, controller, knowledge: Knowledge::Seen }
        };
        let marker = |(_, &Army { owner, location, men, .. })| Marker {
            owner,
            location,
            men,
            is_seen: true,
        };
        Self {
            lands: world.content::<Map>().provinces().map(land).collect(),
            armies: world.values::<Army>().iter().map(marker).collect(),
            colours: colours(world.into()),
        }
    }

    fn of_view(view: View<'_>) -> Self {
        let land = |province| {
            let holders = view.get::<Holding>(province).map(|it| (it.owner, it.controller));
            let (owner, controller) = holders.unwrap_or_default();
            let knowledge = match view.entity(province) {
                Some(known) if known.level() >= Level::SEEN => Knowledge::Seen,
                Some(known) if known.memory().is_some() => Knowledge::Remembered,
                _ => Knowledge::Unknown,
            };
            Land { owner, controller, knowledge }
        };
        let armies = view.all::<Unit>().filter_map(|unit| {
            let army = unit.latest::<Army>()?;
            let is_seen = unit.get::<Army>().is_some();
            let (owner, location, men) = (army.owner, army.location, army.men.middle());
            Some(Marker { owner, location, men, is_seen })
        });
        Self {
            lands: view.content::<Map>().provinces().map(land).collect(),
            armies: armies.collect(),
            colours: colours(view.into()),
        }
    }
}

/// Draws a PNG.
pub(super) fn draw(sim: &Sim, request: &MapRequest) -> Result<Vec<u8>, GameError> {
    let scenario = sim.world().content::<Map>().scenario();
    let provinces = scenario.province_map()?.ok_or("the scenario has no province image to draw")?;
    let mut canvas = canvas::Canvas::new((provinces.width, provinces.height), request)?;
    let contents = match request.viewer {
        Some(nation) => MapContents::of_view(sim.view(nation)),
        None => MapContents::of_world(sim.world()),
    };
    paint::lands(&mut canvas, &contents, scenario, &provinces);
    paint::armies(&mut canvas, &contents, scenario);
    Ok(canvas.into_png()?)
}
