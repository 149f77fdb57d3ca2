//! Cities: their houses, the land that feeds them, and a label.

use bevy::prelude::*;
use bevy_fogline::{Knowledge, Latest, Seen};
use fogline::radius::Hex;
use frontier::cities::Town;

use super::canvas::{Canvas, Painter};
use super::{Layer, RADIUS, centre, place};
use crate::panels::Fonts;
use crate::{names, palette};

/// Each house's place and height, from the back to the front, with the size from which a city has it.
const HOUSES: [(f32, f32, f32, u8); 7] = [
    (-11.0, 12.0, 9.0, 4),
    (12.0, 12.0, 11.0, 6),
    (0.0, 4.0, 19.0, 1),
    (-19.0, 0.0, 8.0, 2),
    (19.0, 0.0, 9.0, 3),
    (-9.0, -8.0, 9.0, 1),
    (9.0, -9.0, 8.0, 1),
];

pub fn add(app: &mut App) {
    app.add_systems(Update, draw_cities);
}

type Altered = Or<(Changed<Seen<Town>>, Changed<Knowledge>)>;

fn draw_cities(
    cities: Query<(Entity, Latest<Town>), Altered>,
    fonts: Res<Fonts>,
    mut painter: Painter,
    mut commands: Commands,
) {
    for (city, latest) in &cities {
        let (town, tint) =
            (latest.get(), if latest.is_seen() { std::convert::identity } else { palette::faded });
        let (colour, name) =
            (tint(palette::of(town.owner)), format!("{}  {}", names::city(town.at), town.size));
        let layer = |layer| place(Hex::default(), layer);
        let plate = painter.paint(|canvas| {
            let half = name.len() as f32 * 3.5;
            for (radius, colour) in [(10.5, palette::NIGHT), (9.0, colour)] {
                [-half, half].into_iter().for_each(|x| canvas.disc((x, 0.0), radius, colour));
                canvas.rectangle((-half, -radius), (half, radius), colour);
            }
        });
        // The text is laid out large, so that it stays sharp when the camera is near.
        let text = (
            Text2d::new(name),
            fonts.bold(26.0),
            TextColor(tint(Color::WHITE).lighter(0.2)),
            Transform::from_xyz(0.0, 0.0, 0.1).with_scale(Vec3::splat(0.5)),
        );
        commands
            .entity(city)
            .despawn_children()
            .insert((place(town.at, Layer::Unexplored), Visibility::default()))
            .with_children(|city| {
                city.spawn((painter.paint(|it| draw_border(it, colour)), layer(Layer::Borders)));
                city.spawn((
                    painter.paint(|it| draw_houses(it, town.size, colour, tint)),
                    layer(Layer::Cities),
                ));
                city.spawn((
                    plate,
                    layer(Layer::Labels) * Transform::from_xyz(0.0, RADIUS + 2.0, 0.0),
                    children![text],
                ));
            });
    }
}

fn draw_border(canvas: &mut Canvas, colour: Color) {
    for (direction, at) in (0..).zip(Hex::default().neighbours()) {
        canvas.origin = centre(at);

        // The first neighbour is to the east, and so is a hexagon's second side.
        (0..3).for_each(|it| canvas.rim(((direction + it) % 6, 6), [RADIUS - 3.5, RADIUS], colour));
    }
}

fn draw_houses(canvas: &mut Canvas, size: u8, roof: Color, tint: fn(Color) -> Color) {
    canvas.hexagon(RADIUS - 1.0, tint(Color::srgb_u8(122, 108, 88)));
    canvas.shaded(
        (Vec2::ZERO, RADIUS - 4.5),
        6,
        [Color::srgb_u8(196, 180, 148), Color::srgb_u8(172, 156, 126)].map(tint),
    );
    for (x, y, height, _) in HOUSES.into_iter().filter(|it| it.3 <= size) {
        canvas.origin = Vec2::new(x, y - 4.0);
        canvas.rectangle((-6.0, 0.0), (1.5, height), tint(Color::srgb_u8(248, 240, 222)));
        canvas.rectangle((1.5, 0.0), (6.0, height), tint(Color::srgb_u8(206, 194, 172)));
        canvas.rectangle((-3.6, 0.0), (-1.0, 4.8), tint(Color::srgb_u8(84, 64, 50)));
        canvas.polygon(&[(-8.0, height), (1.5, height), (0.0, height + 8.5)], roof);
        canvas.polygon(&[(1.5, height), (8.0, height), (0.0, height + 8.5)], roof.darker(0.06));
    }
}
