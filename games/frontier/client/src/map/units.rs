//! Units: a token in the owner's colour, which slides to its hex and makes room for others there.

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;
use bevy_fogline::{Knowledge, Known, Latest, Seen};
use frontier::cities::Town;
use frontier::units::{Class, FULL_HEALTH, Troop, TroopView, Unit};

use super::canvas::{Canvas, Painter, around};
use super::{Layer, place};
use crate::palette;
use crate::selection::Selection;

pub fn add(app: &mut App) {
    app.add_systems(Update, (draw_units, slide).chain());
}

type Altered = Or<(Changed<Seen<Troop>>, Changed<Knowledge>)>;

fn draw_units(
    units: Query<(Entity, Latest<Troop>), Altered>,
    mut painter: Painter,
    mut commands: Commands,
) {
    for (unit, troop) in &units {
        let tint = if troop.is_seen() { std::convert::identity } else { palette::faded };
        let start = place(troop.get().at, Layer::Units).with_scale(Vec3::splat(0.2));
        commands
            .entity(unit)
            .insert_if_new(start)
            .insert(painter.paint(|it| draw(it, troop.get(), tint)));
    }
}

fn slide(
    mut units: Query<(&Known<Unit>, Latest<Troop>, &mut Transform)>,
    towns: Query<Latest<Town>>,
    (selection, time): (Res<Selection>, Res<Time>),
) {
    let towns = BTreeSet::from_iter(towns.iter().map(|it| it.get().at));
    let mut stacks = BTreeMap::<_, Vec<_>>::new();
    units.iter_mut().for_each(|(unit, troop, transform)| {
        stacks.entry(troop.get().at).or_default().push((unit.handle(), transform))
    });
    for (at, mut stack) in stacks {
        stack.sort_by_key(|it| it.0);
        let count = stack.len() as f32;
        for (index, (unit, mut transform)) in (0u16..).map(f32::from).zip(stack) {
            let (offset, scale) = match towns.contains(&at) {
                true => (
                    Vec2::new((index - (count - 1.0) / 2.0) * (64.0 / count).min(22.0), -24.0),
                    0.62,
                ),
                false if count > 1.0 => {
                    (around(index / count + if count == 2.0 { 0.25 } else { 0.0 }, 17.0), 0.76)
                }
                false => (Vec2::ZERO, 1.0),
            };
            let is_selected = *selection == Selection::Unit(unit);
            let depth = if is_selected { 0.9 } else { index / count * 0.8 };
            let goal = place(at, Layer::Units).translation + offset.extend(depth);
            let scale = Vec3::splat(if is_selected { scale * 1.25 } else { scale });
            if !transform.translation.abs_diff_eq(goal, 0.01)
                || !transform.scale.abs_diff_eq(scale, 0.001)
            {
                transform.translation.smooth_nudge(&goal, 12.0, time.delta_secs());
                transform.scale.smooth_nudge(&scale, 12.0, time.delta_secs());
            }
        }
    }
}

fn draw(canvas: &mut Canvas, troop: &TroopView, tint: fn(Color) -> Color) {
    let (colour, ink) = (tint(palette::of(troop.owner)), tint(Color::WHITE));
    canvas.shaded((Vec2::new(1.5, -3.0), 25.0), 28, [Color::BLACK, Color::BLACK.with_alpha(0.0)]);
    canvas.disc(Vec2::ZERO, 19.5, palette::NIGHT);
    let health = if troop.health == FULL_HEALTH { ink } else { tint(palette::BAD) };
    (0..troop.health.div_ceil(4))
        .for_each(|side| canvas.rim((side, FULL_HEALTH / 4), [16.0, 18.3], health));
    canvas.shaded((Vec2::ZERO, 15.3), 28, [colour.lighter(0.04), colour.darker(0.03)]);
    match troop.class {
        Class::Settlers => {
            canvas.polygon(&[(-11.0, -7.0), (11.0, -7.0), (0.0, 10.5)], ink);
            canvas.polygon(&[(-3.5, -7.0), (3.5, -7.0), (0.0, 2.0)], colour);
        }
        Class::Scouts => {
            let point =
                |it: u8| around(f32::from(it) / 8.0, if it.is_multiple_of(2) { 12.5 } else { 4.2 });
            canvas
                .polygon(&Vec::from_iter([Vec2::ZERO].into_iter().chain((0..=8).map(point))), ink);
            canvas.disc(Vec2::ZERO, 1.8, colour);
        }
        Class::Warriors => {
            for side in [-1.0, 1.0] {
                canvas.line(&[(-8.0 * side, -8.0), (7.0 * side, 7.0)], 2.8, ink);
                canvas.polygon(&[(6.0 * side, 8.0), (8.0 * side, 6.0), (9.4 * side, 9.4)], ink);
                canvas.line(&[(-8.0 * side, -2.0), (-2.0 * side, -8.0)], 1.9, ink);
            }
        }
        Class::Rangers => {
            canvas.line(
                &Vec::from_iter(
                    (0..=8u8).map(|it| around(0.04 + f32::from(it) * 0.0525, 11.0) - Vec2::X * 6.0),
                ),
                2.2,
                ink,
            );
            canvas.line(&[(-3.3, 10.6), (-9.0, 0.0), (-3.3, -10.6)], 0.9, ink);
            canvas.line(&[(-9.0, 0.0), (9.0, 0.0)], 1.6, ink);
            canvas.polygon(&[(8.0, 3.0), (8.0, -3.0), (13.0, 0.0)], ink);
        }
    }
    // Only the owner knows the moves that are left.
    let moves = troop.moves.unwrap_or(0);
    for pip in (0..moves)
        .map(|it| around(0.5 + (f32::from(it) - f32::from(moves - 1) / 2.0) * 0.055, 19.0))
    {
        canvas.disc(pip, 3.6, palette::NIGHT);
        canvas.disc(pip, 2.4, palette::GOLD);
    }
}
