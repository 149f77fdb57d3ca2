//! Divides the water into seas and lakes, and joins up whatever is then cut off.

use std::collections::BTreeMap;

use crate::raster::{Borders, EMPTY, HEIGHT, Raster, WIDTH, beside, pixel_areas, point_at};
use crate::shapefile::{Feature, Point, cosine};
use crate::world::{Kind, Province, World};

/// Large seas are cut into tiles of about 900 km a side, in this many rows from pole to pole.
const TILE_ROWS: usize = 22;
/// In square kilometres, as are the next three. A sea up to this size stays whole.
const LARGEST_WHOLE_SEA: f64 = 900_000.0;
/// Smaller pieces of a cut sea join a neighbour.
const SMALLEST_TILE: f64 = 200_000.0;
/// Smaller whole seas join a neighbour.
const SMALLEST_SEA: f64 = 20_000.0;
/// Smaller water with no outlet becomes part of the land around it.
const SMALLEST_LAKE: f64 = 4_000.0;

/// Connected water of one sea and one tile.
struct Piece {
    /// `None` for a lake.
    sea: Option<usize>,
    is_tile: bool,
    area: f64,
    pixels: Vec<usize>,
}

pub fn divide(world: &mut World, seas: &[Feature], lakes: &[Feature]) {
    let (labels, mut pieces) = cut(&world.raster, seas);
    merge_small(&mut pieces, &labels.borders());
    pieces.retain(|piece| piece.area >= SMALLEST_LAKE);

    let lake_layer = Raster::of(lakes.iter().enumerate());
    let name = |piece: &Piece| match piece.sea {
        Some(sea) => title_case(seas[sea].text("name")),
        None => {
            let mut votes = BTreeMap::new();
            let names =
                piece.pixels.iter().filter_map(|&p| Some(lakes[lake_layer.get(p)?].text("name")));
            names
                .filter(|name| !name.is_empty())
                .for_each(|name| *votes.entry(name).or_insert(0) += 1);
            votes.into_iter().max_by_key(|vote| vote.1).map_or("Lake", |vote| vote.0).to_owned()
        }
    };
    let mut named: BTreeMap<String, Vec<Piece>> = BTreeMap::new();
    pieces.into_iter().for_each(|piece| named.entry(name(&piece)).or_default().push(piece));
    for (name, pieces) in named {
        for (piece, number) in pieces.iter().zip(1..) {
            piece.pixels.iter().for_each(|&p| world.raster.0[p] = world.provinces.len() as u32);
            world.provinces.push(Province {
                name: if pieces.len() > 1 { format!("{name} {number}") } else { name.clone() },
                kind: if piece.sea.is_some() { Kind::Sea } else { Kind::Lake },
                middle: middle(piece),
                terrain: "ocean",
                district: name.clone(),
                ..Default::default()
            });
        }
    }
    world.raster.flood(|_| true);
}

/// The source writes two oceans in capitals.
fn title_case(name: &str) -> String {
    if name.chars().any(char::is_lowercase) {
        return name.to_owned();
    }
    let word = |word: &str| {
        let (first, rest) = word.split_at(word.ceil_char_boundary(1));
        first.to_owned() + &rest.to_lowercase()
    };
    name.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

fn middle(piece: &Piece) -> Point {
    point_at(piece.pixels[piece.pixels.len() / 2])
}

/// The pieces, and the index of each pixel's.
fn cut(land: &Raster, seas: &[Feature]) -> (Raster, Vec<Piece>) {
    let is_water = |pixel: usize| land.get(pixel).is_none();
    let mut layer =
        Raster::of(seas.iter().enumerate().filter(|(_, sea)| !sea.text("name").is_empty()));
    land.labelled().for_each(|(pixel, _)| layer.0[pixel] = EMPTY);
    layer.flood(is_water);

    let is_large: Vec<bool> =
        seas.iter().map(|sea| sea.square_kilometres() > LARGEST_WHOLE_SEA).collect();
    let tiles_in_row = |row: usize| {
        let latitude = 90.0 - (row as f64 + 0.5) * 180.0 / TILE_ROWS as f64;
        (2.0 * TILE_ROWS as f64 * cosine(latitude)).round() as usize
    };
    let tiles_in_rows: Vec<usize> = (0..TILE_ROWS).map(tiles_in_row).collect();
    let tile = |pixel: usize| {
        let row = pixel / WIDTH * TILE_ROWS / HEIGHT;
        // Odd rows are shifted by half a tile, so that routes can run diagonally.
        let tiles = tiles_in_rows[row];
        (row, (pixel % WIDTH * tiles + row % 2 * WIDTH / 2) / WIDTH % tiles)
    };
    let key = |pixel: usize| layer.get(pixel).map(|sea| (sea, is_large[sea].then(|| tile(pixel))));

    let (mut labels, mut pieces, areas) = (Raster::empty(), Vec::new(), pixel_areas());
    for first in (0..WIDTH * HEIGHT).filter(|&pixel| is_water(pixel)) {
        if labels.get(first).is_some() {
            continue;
        }
        let (wanted, mut pixels, mut frontier) = (key(first), Vec::new(), vec![first]);
        while let Some(pixel) = frontier.pop() {
            if labels.get(pixel).is_none() && is_water(pixel) && key(pixel) == wanted {
                labels.0[pixel] = pieces.len() as u32;
                pixels.push(pixel);
                frontier.extend(beside(pixel));
            }
        }
        let (sea, area) = (layer.get(first), pixels.iter().map(|pixel| areas[pixel / WIDTH]).sum());
        pieces.push(Piece { sea, is_tile: sea.is_some_and(|sea| is_large[sea]), area, pixels });
    }
    (labels, pieces)
}

/// Empties each small piece, smallest first, into the one with which it has the longest border.
fn merge_small(pieces: &mut [Piece], borders: &Borders) {
    let mut shores = vec![BTreeMap::new(); pieces.len()];
    for (&(a, b), &length) in borders {
        shores[a].insert(b, length);
        shores[b].insert(a, length);
    }
    let mut order: Vec<usize> = (0..pieces.len()).collect();
    order.sort_by(|&a, &b| pieces[a].area.total_cmp(&pieces[b].area));
    for small in order {
        let least = if pieces[small].is_tile { SMALLEST_TILE } else { SMALLEST_SEA };
        let longest = shores[small].iter().max_by_key(|(_, length)| **length);
        let Some((&host, _)) = longest.filter(|_| pieces[small].area < least) else { continue };
        for (other, length) in std::mem::take(&mut shores[small]) {
            shores[other].remove(&small);
            if other != host {
                *shores[other].entry(host).or_default() += length;
                *shores[host].entry(other).or_default() += length;
            }
        }
        let mut pixels = std::mem::take(&mut pieces[small].pixels);
        pieces[host].pixels.append(&mut pixels);
        pieces[host].area += std::mem::take(&mut pieces[small].area);
    }
}

/// Adds a strait to each group of provinces, such as an island in a lake, that has no way out.
pub fn join_stranded(world: &mut World, borders: &Borders) {
    let passable = world.select(|province| matches!(province.kind, Kind::Land | Kind::Sea));
    let mut neighbours = vec![Vec::new(); world.provinces.len()];
    for &(a, b) in borders.keys() {
        neighbours[a].push(b);
        neighbours[b].push(a);
    }
    let mut is_reached = vec![false; world.provinces.len()];
    for &start in &passable {
        if is_reached[start] {
            continue;
        }
        let reached = passable.iter().copied().filter(|&index| is_reached[index]);
        let nearest = world.nearest(world.provinces[start].middle, reached);
        world.straits.extend(nearest.map(|nearest| (start, nearest)));
        let mut frontier = vec![start];
        while let Some(index) = frontier.pop() {
            if !is_reached[index] && passable.binary_search(&index).is_ok() {
                is_reached[index] = true;
                frontier.extend(&neighbours[index]);
            }
        }
    }
}
