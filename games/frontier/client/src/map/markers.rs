//! Markers for the selection: its hex, where it can go, and the path to the hex under the pointer.

use bevy::prelude::*;
use fogline::radius::Hex;

use super::canvas::Painter;
use super::{Layer, Pointing, RADIUS, centre, place};
use crate::palette;
use crate::selection::Reach;

pub fn add(app: &mut App) {
    app.add_systems(
        Update,
        draw_markers.run_if(resource_changed::<Reach>.or_eager(resource_changed::<Pointing>)),
    );
}

fn draw_markers(
    reach: Res<Reach>,
    pointing: Res<Pointing>,
    mut drawn: Local<Option<Entity>>,
    mut painter: Painter,
    mut commands: Commands,
) {
    drawn.take().inspect(|&it| commands.entity(it).despawn());
    let Some(from) = reach.from else { return };
    let markers = painter.paint(|canvas| {
        for (&at, route) in &reach.routes {
            let colour = if route.is_attack { palette::BAD } else { Color::WHITE };
            canvas.origin = centre(at);
            canvas
                .hexagon(RADIUS - 5.0, colour.with_alpha(if route.is_attack { 0.4 } else { 0.05 }));
            canvas.outline(
                [RADIUS - 6.5, RADIUS - 5.0],
                colour.with_alpha(if route.is_attack { 1.0 } else { 0.45 }),
            );
        }
        canvas.origin = centre(from);
        canvas.outline([RADIUS - 4.5, RADIUS], palette::GOLD);
        canvas.origin = Vec2::ZERO;
        if let Some(route) = pointing.0.and_then(|it| reach.routes.get(&it)) {
            let points = Vec::from_iter([from].iter().chain(&route.path).map(|&it| centre(it)));
            canvas.line(&points, 4.0, palette::GOLD);
            points[1..].iter().for_each(|&it| canvas.disc(it, 6.0, palette::GOLD));
        }
    });
    *drawn = Some(commands.spawn((markers, place(Hex::default(), Layer::Markers))).id());
}
