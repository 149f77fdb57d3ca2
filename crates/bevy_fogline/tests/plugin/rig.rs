//! A headless app on a virtual clock, and the ships with a few more commands.

use std::time::Duration;

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_fogline::*;
use fogline::net::{Client, Server, ServerOptions};
use fogline::{Command, Faction, Handle, Issuer, Prediction, SimBuilder, View};

use crate::rules::{self, CannotSail, Hull, Ship};

pub const UR: Faction = Faction::new(0);
pub const KISH: Faction = Faction::new(1);

#[derive(fogline::Component, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
#[component(Ship)]
#[know(owner)]
pub struct Cargo(pub u8);

/// Builds a ship. The prediction wrongly gives it a cargo, and wrongly builds one beyond 12.
#[derive(Command, Clone, Debug, PartialEq)]
pub struct Launch(pub i16);

impl Command for Launch {
    type Refusal = CannotSail;

    fn check(&self, _: &View<'_>) -> Result<(), CannotSail> {
        Ok(())
    }

    fn apply(&self, world: &mut fogline::World, issuer: &Issuer<'_>) {
        if self.0 <= 12 {
            issuer.spawn(world, issuer.faction(), Hull { owner: issuer.faction(), at: self.0 });
        }
    }

    fn predict(&self, prediction: &mut Prediction<'_>) {
        let (ship, owner) = (prediction.spawn::<Ship>().unwrap(), prediction.view().faction());
        prediction.insert(ship, &Hull { owner, at: self.0 });
        prediction.insert(ship, &Cargo(1));
    }
}

pub fn game() -> SimBuilder {
    rules::game().component::<Cargo>().command::<Launch>().seed(1)
}

pub fn server(game: SimBuilder) -> Server {
    let mut options = ServerOptions::default();
    (options.open_seats, options.quick_passwords) = (true, true);
    Server::offline(game.build().unwrap(), options)
}

/// What systems and observers have noticed.
#[derive(Resource, Default)]
pub struct Noticed(pub Vec<String>);

pub struct Rig(pub App);

impl Rig {
    pub fn new(session: Session) -> Self {
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, FoglinePlugin))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(20)))
            .init_resource::<Noticed>()
            .show::<Hull>()
            .show::<Hull>()
            .show::<Cargo>()
            .insert_resource(session);
        Self(app)
    }

    pub fn hosting(game: SimBuilder) -> Self {
        let mut rig = Self::new(Session::host(server(game), "Ur"));
        rig.run(50);
        rig
    }

    /// A second app, whose client is on this one's server.
    pub fn guest(&mut self, faction: &str) -> Self {
        Self::new(Session::join(Client::new(
            game().ruleset().unwrap(),
            self.server().local_link(),
            faction,
        )))
    }

    pub fn run(&mut self, frames: usize) {
        for _ in 0..frames {
            self.0.update();
            self.assert_mirrors_view();
        }
    }

    pub fn session(&mut self) -> &mut Session {
        self.0.world_mut().resource_mut::<Session>().into_inner()
    }

    pub fn server(&mut self) -> &mut Server {
        self.session().server_mut().unwrap()
    }

    pub fn submit(&mut self, command: impl Command) {
        self.0.world_mut().commands().submit(command);
        self.0.world_mut().flush();
    }

    pub fn noticed(&mut self) -> Vec<String> {
        std::mem::take(&mut self.0.world_mut().resource_mut::<Noticed>().0)
    }

    /// Each ship with its latest place, in order of handle.
    pub fn ships(&mut self) -> Vec<(Entity, Handle<Ship>, i16)> {
        let mut query = self.0.world_mut().query::<(Entity, &Known<Ship>, Latest<Hull>)>();
        let mut ships = Vec::from_iter(
            query.iter(self.0.world()).map(|it| (it.0, it.1.handle(), it.2.get().at)),
        );
        ships.sort_by_key(|it| it.1);
        ships
    }

    pub fn mirrors_view(&mut self) -> bool {
        let mut query = self.0.world_mut().query::<(Entity, &Known<Ship>, &Knowledge)>();
        let world = self.0.world();
        let view = world.get_resource::<Session>().and_then(Session::view);
        query.iter(world).count() == view.map_or(0, |it| it.all::<Ship>().count())
            && query.iter(world).all(|(entity, known, knowledge)| {
                let Some(ship) = view.and_then(|it| it.entity(known.handle())) else {
                    return false;
                };
                world.resource::<EntityMap<Ship>>().get(known.handle()) == Some(entity)
                    && (knowledge.level, knowledge.memory)
                        == (ship.level(), ship.memory().map(|it| (it.tick(), it.level())))
                    && world.get::<Seen<Hull>>(entity).map(|it| &**it)
                        == ship.get::<Hull>().as_ref()
                    && world.get::<Seen<Cargo>>(entity).map(|it| &**it)
                        == ship.get::<Cargo>().as_ref()
                    && world.get::<Remembered<Hull>>(entity).map(|it| &**it)
                        == ship.memory().and_then(|it| it.get::<Hull>()).as_ref()
            })
    }

    #[track_caller]
    fn assert_mirrors_view(&mut self) {
        assert!(self.mirrors_view(), "{:?}", self.ships());
    }
}
