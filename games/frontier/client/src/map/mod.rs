//! The map. Everything on it is a mesh with coloured vertices, so the game needs no picture files.

mod camera;
mod canvas;
mod cities;
mod land;
mod markers;
mod units;

use bevy::prelude::*;
use fogline::radius::Hex;

pub use camera::{Focus, Pointing};

/// From a hex's centre to a corner.
const RADIUS: f32 = 40.0;
const WIDTH: f32 = RADIUS * 1.732_050_8;

/// What is drawn over what.
#[derive(Clone, Copy)]
enum Layer {
    Unexplored,
    Land,
    Borders,
    Markers,
    Cities,
    Units,
    Labels,
}

/// The one material, which leaves the vertices' colours as they are.
#[derive(Resource)]
struct Plain(Handle<ColorMaterial>);

impl FromWorld for Plain {
    fn from_world(world: &mut World) -> Self {
        Self(world.add_asset(ColorMaterial::default()))
    }
}

pub fn add(app: &mut App) {
    app.init_resource::<Plain>().add_plugins((
        camera::add,
        land::add,
        cities::add,
        units::add,
        markers::add,
    ));
}

fn centre(at: Hex) -> Vec2 {
    Vec2::new(WIDTH * (f32::from(at.q) + f32::from(at.r) / 2.0), -1.5 * RADIUS * f32::from(at.r))
}

fn place(at: Hex, layer: Layer) -> Transform {
    Transform::from_translation(centre(at).extend(f32::from(layer as u8)))
}

fn hex_under(point: Vec2) -> Hex {
    let r = (-point.y / (1.5 * RADIUS)).round();
    let near = Hex::new((point.x / WIDTH - r / 2.0).round() as i16, r as i16);
    let distance = |it: &Hex| centre(*it).distance_squared(point);
    near.within(1).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(near)
}
