//! The panels. Each is a function from the match to a [`Widget`], and is spawned again when its result differs.

mod actions;
mod dialogs;
mod lobby;
mod selected;
mod status;
mod widget;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_fogline::{Connection, MatchLobby, Session};
use fogline::{Ruleset, View};

use crate::selection::Selection;
use dialogs::Notice;
pub use widget::Fonts;
use widget::Widget;

#[derive(SystemParam)]
struct Context<'w> {
    session: Res<'w, Session>,
    lobby: Res<'w, MatchLobby>,
    connection: Res<'w, Connection>,
    selection: Res<'w, Selection>,
    notice: Res<'w, Notice>,
}

impl Context<'_> {
    fn ruleset(&self) -> &Ruleset {
        self.session.client().ruleset()
    }

    /// The view, once the match has started.
    fn view(&self) -> Option<View<'_>> {
        self.session.view().filter(|it| self.lobby.clock().has_started || it.result().is_some())
    }

    /// The view, while orders can still be given.
    fn playing(&self) -> Option<View<'_>> {
        self.view()
            .filter(|it| it.result().is_none() && matches!(*self.connection, Connection::Active(_)))
    }
}

#[derive(Component)]
struct Panel {
    describe: fn(&Context) -> Option<Widget>,
    shown: Option<Widget>,
}

pub fn add(app: &mut App) {
    app.init_resource::<Fonts>()
        .init_resource::<Notice>()
        .add_systems(Startup, spawn_panels)
        .add_systems(
            Update,
            (dialogs::take_notice, refresh, status::set_title, widget::light_buttons).chain(),
        )
        .add_observer(actions::press);
}

fn spawn_panels(mut commands: Commands) {
    use {AlignItems as Y, JustifyContent as X};
    let mut add =
        |describe: fn(&Context) -> Option<Widget>, justify_content, align_items, top: f32| {
            let padding = UiRect::all(px(12)).with_top(px(top));
            let node = Node {
                position_type: PositionType::Absolute,
                width: percent(100),
                height: percent(100),
                padding,
                justify_content,
                align_items,
                ..default()
            };
            commands.spawn((Panel { describe, shown: None }, node, Pickable::IGNORE));
        };
    add(status::top_bar, X::Center, Y::Start, 12.0);
    add(status::empires, X::End, Y::Start, 80.0);
    add(status::turn, X::End, Y::End, 12.0);
    add(selected::describe, X::Start, Y::End, 12.0);
    add(dialogs::event, X::Start, Y::Start, 80.0);
    add(lobby::describe, X::Center, Y::Center, 12.0);
    add(dialogs::ending, X::Center, Y::End, 12.0);
    add(dialogs::notice, X::Center, Y::Start, 80.0);
}

fn refresh(
    mut panels: Query<(Entity, &mut Panel)>,
    context: Context,
    fonts: Res<Fonts>,
    mut commands: Commands,
) {
    for (entity, mut panel) in &mut panels {
        let wanted = (panel.describe)(&context);
        if wanted != panel.shown {
            commands
                .entity(entity)
                .despawn_children()
                .with_children(|parent| wanted.iter().for_each(|it| it.spawn(parent, &fonts)));
            panel.shown = wanted;
        }
    }
}
