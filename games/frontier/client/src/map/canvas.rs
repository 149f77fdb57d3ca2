//! Builds a mesh from flat shapes. Later shapes cover earlier ones.

use std::f32::consts::TAU;

use bevy::asset::RenderAssetUsages;
use bevy::ecs::system::SystemParam;
use bevy::mesh::PrimitiveTopology;
use bevy::prelude::*;

use super::Plain;

#[derive(Default)]
pub struct Canvas {
    positions: Vec<[f32; 3]>,
    colours: Vec<[f32; 4]>,
    /// Added to every point.
    pub origin: Vec2,
}

/// A point of a circle, as a share of a turn clockwise from the top.
pub fn around(turn: f32, radius: f32) -> Vec2 {
    Vec2::new((turn * TAU).sin(), (turn * TAU).cos()) * radius
}

impl Canvas {
    fn vertex(&mut self, point: Vec2, colour: Color) {
        self.positions.push((self.origin + point).extend(0.0).into());
        self.colours.push(colour.to_linear().to_f32_array());
    }

    /// A shape all of whose points can be seen from the first.
    pub fn polygon(&mut self, points: &[impl Into<Vec2> + Copy], colour: Color) {
        for pair in points[1..].windows(2) {
            [points[0], pair[0], pair[1]].into_iter().for_each(|it| self.vertex(it.into(), colour));
        }
    }

    /// A regular polygon with a corner at the top, shaded from its middle to its rim.
    pub fn shaded(&mut self, (middle, radius): (Vec2, f32), sides: u8, [inner, outer]: [Color; 2]) {
        for side in (0..sides).map(f32::from) {
            self.vertex(middle, inner);
            [side, side + 1.0]
                .into_iter()
                .for_each(|it| self.vertex(middle + around(it / f32::from(sides), radius), outer));
        }
    }

    pub fn hexagon(&mut self, radius: f32, colour: Color) {
        self.shaded((Vec2::ZERO, radius), 6, [colour; 2]);
    }

    pub fn disc(&mut self, middle: impl Into<Vec2>, radius: f32, colour: Color) {
        self.shaded((middle.into(), radius), 28, [colour; 2]);
    }

    pub fn rectangle(
        &mut self,
        (left, bottom): (f32, f32),
        (right, top): (f32, f32),
        colour: Color,
    ) {
        self.polygon(&[(left, bottom), (right, bottom), (right, top), (left, top)], colour);
    }

    pub fn line(&mut self, points: &[impl Into<Vec2> + Copy], width: f32, colour: Color) {
        for pair in points.windows(2) {
            let (from, to): (Vec2, Vec2) = (pair[0].into(), pair[1].into());
            let side = (to - from).perp().normalize_or_zero() * width / 2.0;
            self.polygon(&[from + side, to + side, to - side, from - side], colour);
        }
    }

    /// One side of a ring with this many sides, counted clockwise from the top.
    pub fn rim(&mut self, (side, sides): (u8, u8), [inner, outer]: [f32; 2], colour: Color) {
        let [from, to] = [side, side + 1].map(|it| f32::from(it) / f32::from(sides));
        self.polygon(
            &[around(from, inner), around(from, outer), around(to, outer), around(to, inner)],
            colour,
        );
    }

    pub fn outline(&mut self, radii: [f32; 2], colour: Color) {
        (0..6).for_each(|side| self.rim((side, 6), radii, colour));
    }
}

/// Turns canvases into components.
#[derive(SystemParam)]
pub struct Painter<'w> {
    meshes: ResMut<'w, Assets<Mesh>>,
    plain: Res<'w, Plain>,
}

pub type Drawing = (Mesh2d, MeshMaterial2d<ColorMaterial>);

impl Painter<'_> {
    pub fn paint(&mut self, draw: impl FnOnce(&mut Canvas)) -> Drawing {
        let mut canvas = Canvas::default();
        draw(&mut canvas);
        let mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, canvas.positions)
            .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, canvas.colours);
        (Mesh2d(self.meshes.add(mesh)), MeshMaterial2d(self.plain.0.clone()))
    }
}
