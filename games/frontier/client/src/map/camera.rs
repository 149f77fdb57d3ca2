//! The camera, and the pointer on the map. Dragging pans, the wheel zooms, and a click goes to the selection.

use bevy::input::mouse::MouseScrollUnit;
use bevy::prelude::*;
use bevy_fogline::Session;
use fogline::radius::Hex;
use frontier::map::{HEIGHT, WIDTH};

use super::{centre, hex_under};
use crate::selection::HexClicked;

/// A press that moves further than this many pixels is a drag, and no click.
const DRAG_DISTANCE: f32 = 6.0;

/// The hex under the pointer, unless a panel is.
#[derive(Resource, Default, PartialEq)]
pub struct Pointing(pub Option<Hex>);

/// Asks for a hex to be in sight.
#[derive(Event)]
pub struct Focus(pub Hex);

/// Where the camera is going.
#[derive(Resource)]
struct Goal {
    centre: Vec2,
    scale: f32,
    is_dragged: bool,
}

type Lens<'w, 's> = Single<'w, 's, (&'static Camera, &'static GlobalTransform)>;

pub fn add(app: &mut App) {
    app.init_resource::<Pointing>()
        .insert_resource(Goal {
            centre: centre(Hex::from_offset(8, 6)),
            scale: 1.0,
            is_dragged: false,
        })
        .add_systems(Startup, spawn)
        .add_systems(Update, glide)
        .add_observer(focus);
}

fn spawn(mut commands: Commands) {
    commands.spawn(Camera2d);
    // This lies behind the panels, and so gets what they do not.
    commands
        .spawn((Node { width: percent(100), height: percent(100), ..default() }, GlobalZIndex(-1)))
        .observe(|_: On<Pointer<Press>>, mut goal: ResMut<Goal>| goal.is_dragged = false)
        .observe(|_: On<Pointer<Out>>, mut pointing: ResMut<Pointing>| pointing.0 = None)
        .observe(|on: On<Pointer<Move>>, lens: Lens, mut pointing: ResMut<Pointing>| {
            pointing.set_if_neq(Pointing(hex_at(&lens, on.pointer_location.position)));
        })
        .observe(|on: On<Pointer<Drag>>, mut goal: ResMut<Goal>| {
            goal.is_dragged |= on.distance.length() > DRAG_DISTANCE;
            if goal.is_dragged {
                goal.centre = goal.centre + on.delta * Vec2::new(-1.0, 1.0) * goal.scale;
            }
        })
        .observe(|on: On<Pointer<Scroll>>, mut goal: ResMut<Goal>| {
            let notches = if on.unit == MouseScrollUnit::Line { on.y } else { on.y / 100.0 };
            goal.scale = (goal.scale * 0.87_f32.powf(notches)).clamp(0.5, 4.0);
        })
        .observe(|on: On<Pointer<Click>>, lens: Lens, goal: Res<Goal>, mut commands: Commands| {
            if let Some(at) =
                hex_at(&lens, on.pointer_location.position).filter(|_| !goal.is_dragged)
            {
                commands
                    .trigger(HexClicked { at, is_order: on.button == PointerButton::Secondary });
            }
        });
}

fn hex_at(lens: &Lens, pixel: Vec2) -> Option<Hex> {
    lens.0.viewport_to_world_2d(lens.1, pixel).ok().map(hex_under)
}

/// A hex near the middle is left where it is, so that the map does not move under the player's hand.
fn focus(
    on: On<Focus>,
    mut goal: ResMut<Goal>,
    window: Single<&Window>,
    mut has_moved: Local<bool>,
) {
    let (target, near) = (centre(on.0), window.size() * 0.2 * goal.scale);
    if !std::mem::replace(&mut *has_moved, true) || (target - goal.centre).abs().cmpgt(near).any() {
        goal.centre = target;
    }
}

fn glide(
    mut camera: Single<&mut Transform, With<Camera>>,
    mut goal: ResMut<Goal>,
    (keys, time): (Res<ButtonInput<KeyCode>>, Res<Time>),
    session: Res<Session>,
) {
    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    let push = Vec2::new(
        axis(KeyCode::ArrowLeft, KeyCode::ArrowRight),
        axis(KeyCode::ArrowDown, KeyCode::ArrowUp),
    );
    let settings = session.client().ruleset().settings();
    let map = Rect::from_corners(
        Vec2::ZERO,
        centre(Hex::from_offset(settings.get(WIDTH) - 1, settings.get(HEIGHT) - 1)),
    );
    goal.centre =
        (goal.centre + push * 700.0 * goal.scale * time.delta_secs()).clamp(map.min, map.max);
    camera.translation.smooth_nudge(&goal.centre.extend(0.0), 16.0, time.delta_secs());
    camera.scale.smooth_nudge(&Vec2::splat(goal.scale).extend(1.0), 16.0, time.delta_secs());
}
