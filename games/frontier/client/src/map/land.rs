//! Tiles: bright while they are seen, faded while they are remembered, and dark until they are explored.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_fogline::{Knowledge, Latest, Session};
use fogline::radius::Hex;
use frontier::map::{HEIGHT, Land, Terrain, WIDTH};

use super::canvas::{Canvas, Drawing, Painter, around};
use super::{Layer, RADIUS, centre, place};
use crate::{names, palette};

/// How many looks each terrain has.
const VARIANTS: usize = 6;

pub fn add(app: &mut App) {
    app.add_systems(Update, (draw_unexplored, draw_tiles));
}

/// The map's size is a public setting, so its outline gives nothing away.
fn draw_unexplored(
    session: Res<Session>,
    mut drawn: Local<Option<((i16, i16), Entity)>>,
    mut painter: Painter,
    mut commands: Commands,
) {
    let settings = session.client().ruleset().settings();
    let size = (settings.get(WIDTH), settings.get(HEIGHT));
    if drawn.is_some_and(|it| it.0 == size) {
        return;
    }
    let grid = painter.paint(|canvas| {
        for at in (0..size.0).flat_map(|x| (0..size.1).map(move |y| Hex::from_offset(x, y))) {
            canvas.origin = centre(at);
            canvas.hexagon(
                RADIUS - 1.5,
                palette::UNEXPLORED.lighter((names::scatter(at) % 4) as f32 * 0.0007),
            );
        }
    });
    let grid = commands.spawn((grid, place(Hex::default(), Layer::Unexplored))).id();
    drawn.replace((size, grid)).inspect(|old| commands.entity(old.1).despawn());
}

fn draw_tiles(
    tiles: Query<(Entity, Latest<Land>), Changed<Knowledge>>,
    mut looks: Local<BTreeMap<(u8, usize, bool), Drawing>>,
    mut painter: Painter,
    mut commands: Commands,
) {
    for (tile, land) in &tiles {
        let (terrain, variant, is_seen) =
            (land.get().terrain, names::scatter(land.get().at) % VARIANTS, land.is_seen());
        let tint = if is_seen { std::convert::identity } else { palette::faded };
        let look = looks
            .entry((terrain as u8, variant, is_seen))
            .or_insert_with(|| painter.paint(|it| draw(it, terrain, variant as f32, tint)));
        commands.entity(tile).insert((look.clone(), place(land.get().at, Layer::Land)));
    }
}

fn draw(canvas: &mut Canvas, terrain: Terrain, variant: f32, tint: fn(Color) -> Color) {
    let (hue, saturation, lightness) = match terrain {
        Terrain::Water => (205.0, 0.56, 0.38),
        Terrain::Grass => (84.0, 0.40, 0.54),
        Terrain::Forest => (112.0, 0.29, 0.41),
        Terrain::Hills => (44.0, 0.36, 0.57),
    };
    let shade = |lighter: f32| {
        tint(Color::hsl(hue + variant - 3.0, saturation, lightness + lighter + variant * 0.004))
    };
    canvas.hexagon(RADIUS + 0.3, shade(-0.09));
    canvas.shaded((Vec2::ZERO, RADIUS - 1.0), 6, [shade(0.025), shade(-0.02)]);

    let count = [3, 4, 5, 3][terrain as usize];
    let spot = |it: u8| {
        around(
            (f32::from(it) + variant / VARIANTS as f32) / f32::from(count),
            14.0 + (f32::from(it) * 3.0 + variant) % 4.0 * 1.6,
        )
    };
    let mut spots = Vec::from_iter((0..count).map(spot));
    spots.sort_by(|a, b| b.y.total_cmp(&a.y));
    for spot in spots {
        canvas.origin = spot;
        match terrain {
            Terrain::Water => canvas.line(
                &[(-8.0, 0.0), (-4.0, 2.0), (0.0, 0.0), (4.0, 2.0), (8.0, 0.0)],
                1.3,
                shade(0.13),
            ),
            Terrain::Grass => [(-3.0, 3.5), (0.0, 5.5), (3.0, 4.0)].into_iter().for_each(|tip| {
                canvas.polygon(
                    &[(tip.0 / 3.0 - 0.8, -1.0), (tip.0 / 3.0 + 0.8, -1.0), tip],
                    shade(-0.13),
                )
            }),
            Terrain::Forest => {
                canvas.rectangle((-1.1, -10.0), (1.1, -5.0), tint(Color::srgb_u8(78, 58, 40)));
                for (base, half) in [(-7.0, 7.5), (-1.0, 5.8)] {
                    canvas.polygon(&[(-half, base), (0.0, base), (0.0, base + 12.0)], shade(-0.12));
                    canvas.polygon(&[(half, base), (0.0, base), (0.0, base + 12.0)], shade(-0.19));
                }
            }
            Terrain::Hills => {
                canvas
                    .polygon(&[(2.0, -6.0), (-13.0, -6.0), (-6.0, 4.0), (-1.0, 8.0)], shade(0.11));
                canvas.polygon(&[(2.0, -6.0), (-1.0, 8.0), (5.0, 4.5), (13.0, -6.0)], shade(-0.15));
            }
        }
    }
}
