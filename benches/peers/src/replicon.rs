//! The workload on bevy_replicon, with no sockets. Its clients drop what they lose sight of.

use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy_replicon::prelude::*;
use bevy_replicon::server::visibility::client_visibility::ClientVisibility;
use bevy_replicon::server::visibility::filters_mask::FilterBit;
use bevy_replicon::server::visibility::registry::FilterRegistry;
use bevy_replicon::shared::replication::registry::ReplicationRegistry;
use bevy_replicon::shared::server_entity_map::ServerEntityMap;
use serde::{Deserialize, Serialize};

use crate::workload::{Contender, NATIONS, PROVINCES, Workload};

macro_rules! components {
    ($($name:ident($type:ty)),*) => {
        $(
            #[derive(Component, Default, PartialEq, Serialize, Deserialize)]
            struct $name($type);
        )*

        fn replicate_components(app: &mut App) {
            $(app.replicate::<$name>();)*
        }

        fn are_equal(a: EntityRef<'_>, b: EntityRef<'_>) -> bool {
            $(a.get::<$name>() == b.get::<$name>())&&*
        }
    };
}
components! {
    Owner(u16), Controller(u16), Development([u8; 3]), Unrest(i32), Garrison(u16),
    Treasury(i64), Manpower(i32),
    Location(u16), Strength(i32), Morale(i32)
}

fn new_app() -> App {
    let shared = RepliconSharedPlugin { auth_method: AuthMethod::None };
    let replicon = RepliconPlugins.set(ServerPlugin::new(PostUpdate)).set(shared);
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, StatesPlugin, replicon));
    replicate_components(&mut app);
    app.finish();
    app
}

pub struct Replicon {
    server: App,
    fog: FilterBit,
    entities: Vec<Entity>,
    /// Each client's entity on the server, and its own app.
    clients: Vec<(Entity, App)>,
}

impl Contender for Replicon {
    fn new(workload: &Workload) -> Self {
        let mut server = new_app();
        let fog =
            server.world_mut().resource_scope(|world, mut filters: Mut<'_, FilterRegistry>| {
                world.resource_scope(|world, mut registry: Mut<'_, ReplicationRegistry>| {
                    filters.register_scope::<Entity>(
                        world,
                        &mut registry,
                        ScopeLifetime::WhileVisible,
                    )
                })
            });
        server.world_mut().resource_mut::<NextState<ServerState>>().set(ServerState::Running);
        server.update();

        let world = server.world_mut();
        let spawn = |entity: usize| match entity {
            _ if PROVINCES.contains(&entity) => {
                let held = (Owner(0), Controller(0), Development::default());
                world.spawn((Replicated, held, Unrest(0), Garrison(0))).id()
            }
            _ if NATIONS.contains(&entity) => {
                world.spawn((Replicated, Treasury(0), Manpower(0))).id()
            }
            _ => world.spawn((Replicated, Location(0), Strength(0), Morale(0))).id(),
        };
        let entities = (0..workload.values.len()).map(spawn).collect();
        let connect = |_| {
            let mut app = new_app();
            app.world_mut().resource_mut::<NextState<ClientState>>().set(ClientState::Connected);
            app.update();
            (world.spawn(ConnectedClient { max_size: 1200 }).id(), app)
        };
        let clients = workload.seen.iter().map(connect).collect();

        let mut this = Self { server, fog, entities, clients };
        for (entity, values) in workload.values.iter().enumerate() {
            (0..).zip(values).for_each(|(field, &value)| this.set(entity, field, value));
        }
        for (client, unseen) in workload.unseen.iter().enumerate() {
            unseen.iter().for_each(|&entity| this.set_seen(client, entity, false));
        }
        this
    }

    fn set(&mut self, entity: usize, field: usize, value: u64) {
        let mut row = self.server.world_mut().entity_mut(self.entities[entity]);
        macro_rules! set {
            ($component:ty $(, $index:expr)?) => {
                row.get_mut::<$component>().expect("it was spawned with one").0$([$index])? = value as _
            };
        }
        match (PROVINCES.contains(&entity), NATIONS.contains(&entity), field) {
            (true, _, 0) => set!(Owner),
            (true, _, 1) => set!(Controller),
            (true, _, 5) => set!(Unrest),
            (true, _, 6) => set!(Garrison),
            (true, ..) => set!(Development, field - 2),
            (_, true, 0) => set!(Treasury),
            (_, true, _) => set!(Manpower),
            (.., 0) => set!(Location),
            (.., 1) => set!(Strength),
            _ => set!(Morale),
        }
    }

    fn set_seen(&mut self, client: usize, entity: usize, is_seen: bool) {
        let visibility =
            self.server.world_mut().get_mut::<ClientVisibility>(self.clients[client].0);
        visibility.expect("every client has one").set(self.entities[entity], self.fog, is_seen);
    }

    fn serve(&mut self) {
        self.server.update();
    }

    fn deliver(&mut self) -> usize {
        let mut messages = self.server.world_mut().resource_mut::<ServerMessages>();
        let mut size = 0;
        for (to, channel, bytes) in messages.drain_sent() {
            size += bytes.len();
            let (_, app) =
                self.clients.iter_mut().find(|(id, _)| *id == to).expect("it is a client");
            app.world_mut().resource_mut::<ClientMessages>().insert_received(channel, bytes);
        }
        for (id, app) in &mut self.clients {
            app.update();
            for (channel, bytes) in app.world_mut().resource_mut::<ClientMessages>().drain_sent() {
                messages.insert_received(*id, channel, bytes);
            }
        }
        size
    }

    fn verify(&mut self, workload: &Workload) {
        for ((_, app), seen) in self.clients.iter().zip(&workload.seen) {
            let copies = app.world().resource::<ServerEntityMap>().to_client();
            assert_eq!(copies.len(), seen.len() + NATIONS.len());
            for entity in seen.iter().copied().chain(NATIONS).map(|it| self.entities[it]) {
                assert!(are_equal(
                    self.server.world().entity(entity),
                    app.world().entity(copies[&entity])
                ));
            }
        }
    }
}
