//! Frontier's window. The map is drawn from `bevy_fogline`'s entities, and the panels from the session's view.

#[cfg(target_family = "wasm")]
mod browser;
#[cfg(not(target_family = "wasm"))]
mod desktop;
mod map;
mod names;
mod palette;
mod panels;
mod selection;

use bevy::prelude::*;
use bevy_fogline::{AppExt, FoglinePlugin};
#[cfg(target_family = "wasm")]
use browser as platform;
#[cfg(not(target_family = "wasm"))]
use desktop as platform;
use frontier::{cities::Town, map::Land, units::Troop};

fn main() -> AppExit {
    let session = match platform::start() {
        Ok(session) => session,
        Err(error) => {
            platform::report(&error.to_string());
            return AppExit::error();
        }
    };
    let window = Window {
        title: "Frontier".into(),
        canvas: Some("#frontier".into()),
        fit_canvas_to_parent: true,
        // The browser's own keys, such as F5, go on working.
        prevent_default_event_handling: false,
        ..default()
    };
    App::new()
        .add_plugins((
            DefaultPlugins.set(WindowPlugin { primary_window: Some(window), ..default() }),
            FoglinePlugin,
        ))
        .show::<Land>()
        .show::<Town>()
        .show::<Troop>()
        .insert_resource(session)
        .insert_resource(ClearColor(palette::NIGHT))
        .add_plugins((map::add, selection::add, panels::add, platform::add))
        .run()
}
