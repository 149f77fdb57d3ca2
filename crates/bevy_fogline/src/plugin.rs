//! The plugin, and the system that updates the session.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use bevy_time::{Real, Time};
use fogline::net::ClientEvent;
use fogline::{Faction, Kind};

use crate::entity_map::EntityMap;
use crate::messages::{Answered, ClientMessage, NotSubmitted, ServerMessage};
use crate::mirroring::{Extent, Newcomers, announce, mirror_component, mirror_entities};
use crate::session::Session;
use crate::status::{Connection, MatchLobby};

/// Updates the [`Session`], if there is one. It needs Bevy's `TimePlugin`, which the minimal and default plugins have.
#[derive(Clone, Copy, Debug, Default)]
pub struct FoglinePlugin;

/// The plugin's systems. They run in `PreUpdate`, in this order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FoglineSystems {
    /// Updates the server and the client, and writes the messages.
    Receive,
    /// Spawns and despawns entities.
    Entities,
    /// Inserts and removes their components.
    Components,
    /// Triggers [`Appeared`](crate::Appeared).
    Announce,
}

impl Plugin for FoglinePlugin {
    fn build(&self, app: &mut App) {
        use FoglineSystems::*;
        app.init_resource::<Connection>()
            .init_resource::<MatchLobby>()
            .init_resource::<Extent>()
            .init_resource::<Newcomers>()
            .add_message::<Answered>()
            .add_message::<NotSubmitted>()
            .add_message::<ClientMessage>()
            .add_message::<ServerMessage>()
            .configure_sets(PreUpdate, (Receive, Entities, Components, Announce).chain())
            .add_systems(PreUpdate, (receive.in_set(Receive), announce.in_set(Announce)));
    }
}

/// Chooses what appears in Bevy's world.
pub trait AppExt {
    /// Shows the component `T` as [`Seen`](crate::Seen) and [`Remembered`](crate::Remembered), and the entities of its
    /// kind. A resource is a component of the one entity of kind [`Global`](fogline::Global).
    ///
    /// A frame panics if the match's game has not registered `T`.
    fn show<T: fogline::Component>(&mut self) -> &mut Self;

    /// Shows the entities of a kind, with none of their components.
    fn show_kind<K: Kind>(&mut self) -> &mut Self;
}

#[derive(Resource)]
struct Shown<T: fogline::Component>(std::marker::PhantomData<fn() -> T>);

impl AppExt for App {
    fn show<T: fogline::Component>(&mut self) -> &mut Self {
        if self.world().contains_resource::<Shown<T>>() {
            return self;
        }
        self.show_kind::<T::Kind>()
            .insert_resource(Shown::<T>(Default::default()))
            .add_systems(PreUpdate, mirror_component::<T>.in_set(FoglineSystems::Components))
    }

    fn show_kind<K: Kind>(&mut self) -> &mut Self {
        if self.world().contains_resource::<EntityMap<K>>() {
            return self;
        }
        self.insert_resource(EntityMap::<K>::new())
            .add_systems(PreUpdate, mirror_entities::<K>.in_set(FoglineSystems::Entities))
    }
}

#[derive(SystemParam)]
struct Outputs<'w> {
    connection: ResMut<'w, Connection>,
    lobby: ResMut<'w, MatchLobby>,
    answers: MessageWriter<'w, Answered>,
    client: MessageWriter<'w, ClientMessage>,
    server: MessageWriter<'w, ServerMessage>,
}

fn receive(
    session: Option<ResMut<Session>>,
    time: Res<Time<Real>>,
    mut extent: ResMut<Extent>,
    mut viewer: Local<Option<Faction>>,
    mut out: Outputs,
) {
    let Some(mut session) = session else {
        *extent = if viewer.take().is_some() { Extent::NewView } else { Extent::Listed };
        out.connection.set_if_neq(Connection::Idle);
        out.lobby.set_if_neq(MatchLobby::default());
        return;
    };
    let is_new = session.updated.is_none();
    let (events, result) = session.update(time.elapsed());
    out.server.write_batch(events.iter().cloned().map(ServerMessage));
    let (frame, client) = (session.frame(), session.client());
    out.answers.write_batch(frame.outcomes().iter().cloned().map(Answered));
    out.client.write_batch(frame.events().iter().cloned().map(ClientMessage));
    out.connection.set_if_neq(
        result.map_or_else(Connection::Failed, |()| Connection::Active(client.status())),
    );
    if out.lobby.0 != *client.lobby() {
        out.lobby.0 = client.lobby().clone();
    }
    let faction = frame.view().map(|view| view.faction());
    *extent = match std::mem::replace(&mut *viewer, faction) != faction || is_new {
        true => Extent::NewView,
        false if frame.events().contains(&ClientEvent::Synchronised) => Extent::All,
        false => Extent::Listed,
    };
}
