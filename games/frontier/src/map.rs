//! The map, which the server generates as the match starts.

use std::collections::BTreeMap;

use fogline::radius::Hex;
use fogline::{Component, Dice, Field, Id, Kind, Setting, SimBuilder, World};
use serde::{Deserialize, Serialize};

/// The map's columns.
pub const WIDTH: Setting<i16> =
    Setting::number("width", 32, 12..=256).about("The hexes from west to east");
/// The map's rows.
pub const HEIGHT: Setting<i16> =
    Setting::number("height", 20, 12..=256).about("The hexes from north to south");

/// One hex of the map.
#[derive(Kind)]
pub struct Tile;

/// What covers a tile.
#[derive(Field, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Terrain {
    /// Units cannot enter it. It gives a city science.
    Water,
    /// It gives a city food.
    Grass,
    /// It gives a city a little food and industry.
    Forest,
    /// They give a city industry.
    Hills,
}

/// A tile's place and terrain. An empire remembers it once it has seen it.
#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[component(Tile)]
#[know(seen, remember)]
pub struct Land {
    /// Where the tile is.
    pub at: Hex,
    /// What covers it.
    pub terrain: Terrain,
}

/// The tile at each hex. It never leaves the server.
#[derive(Component, Clone, Default, PartialEq, Serialize, Deserialize)]
#[component(fogline::Global)]
struct Atlas {
    tiles: BTreeMap<Hex, Id<Tile>>,
}

pub(crate) fn add(game: SimBuilder) -> SimBuilder {
    game.setting(WIDTH)
        .setting(HEIGHT)
        .component::<Land>()
        .resource(Atlas::default())
        .generate(generate)
}

/// The tile at a hex, and its terrain.
pub fn tile_at(world: &World, at: Hex) -> Option<(Id<Tile>, Terrain)> {
    let tile = *world.peek::<Atlas>(fogline::Global::ID)?.tiles.get(&at)?;
    Some((tile, world.peek::<Land>(tile)?.terrain))
}

fn generate(world: &mut World) {
    let size = (world.setting(WIDTH), world.setting(HEIGHT));
    for (index, (at, terrain)) in (0u64..).zip(continent(size, &mut world.dice("map", 0u64))) {
        let tile = world.spawn(index, "tile", Land { at, terrain });
        world.resource_mut::<Atlas>().tiles.insert(at, tile);
    }
}

/// One piece of land with a ragged coast and lakes, and water all round it.
fn continent((width, height): (i16, i16), dice: &mut Dice) -> BTreeMap<Hex, Terrain> {
    use Terrain::*;
    let mut map = BTreeMap::new();
    for (column, row) in (0..width).flat_map(|x| (0..height).map(move |y| (x, y))) {
        let is_edge = column == 0 || row == 0 || column == width - 1 || row == height - 1;
        let land = [Grass, Grass, Grass, Forest, Forest, Hills][dice.below(6) as usize];
        map.insert(Hex::from_offset(column, row), if is_edge { Water } else { land });
    }
    let hexes = Vec::from_iter(map.keys().copied());
    for _ in 0..hexes.len() {
        let at = hexes[dice.below(hexes.len() as u64) as usize];
        let is_land = at.neighbours().map(|it| map.get(&it).is_some_and(|&it| it != Water));
        // With one shore or none, the land around the hex stays connected without it.
        let shores = (0..6).filter(|&it| is_land[it] && !is_land[(it + 1) % 6]).count();
        if (shores == 1 && dice.below(2) == 0) || (shores == 0 && dice.below(30) == 0) {
            map.insert(at, Water);
        }
    }
    map
}
