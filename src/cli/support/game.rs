//! A [`Game`] with its type erased.
//!
//! The subcommands use only what is here, so they are compiled once, in this crate. A user's crate
//! compiles no more than these few forwarding functions.

use std::any::TypeId;
use std::path::Path;

use super::hook::ServerHook;
use super::relay::Relay;
use crate::ecs::Settled;
use crate::sim::{
    ContentCheck, Game, GameError, GameSource, MapRequest, Sim, SimBuilder, SyntheticSize,
};

/// The methods of a loaded [`Game`], which cannot itself be a trait object.
pub(crate) trait DynGame: Send + Sync {
    fn builder(&self) -> SimBuilder;
    fn seats(&self) -> Vec<String>;
    fn summary(&self, world: Settled<'_>) -> Vec<(&'static str, u64)>;
    fn draw_map(&self, sim: &Sim, request: &MapRequest) -> Result<Vec<u8>, GameError>;
}

impl<G: Game> DynGame for G {
    fn builder(&self) -> SimBuilder {
        Game::builder(self)
    }

    fn seats(&self) -> Vec<String> {
        Game::seats(self)
    }

    fn summary(&self, world: Settled<'_>) -> Vec<(&'static str, u64)> {
        Game::summary(self, world)
    }

    fn draw_map(&self, sim: &Sim, request: &MapRequest) -> Result<Vec<u8>, GameError> {
        Game::draw_map(self, sim, request)
    }
}

type Opened = Result<Box<dyn Relay>, GameError>;
type Loaded = Result<Box<dyn DynGame>, GameError>;

/// The associated functions of a [`Game`], as function pointers.
#[derive(Clone, Copy)]
pub(crate) struct GameLoader {
    game_type: TypeId,
    load: fn(&GameSource) -> Loaded,
    load_for_check: fn(&GameSource, &mut ContentCheck) -> Loaded,
    generate: fn(&Path, SyntheticSize) -> Result<(), GameError>,
    pub new_hook: fn() -> Box<dyn ServerHook>,
    pub open_relay: fn(&str) -> Opened,
}

impl GameLoader {
    pub fn of<G: Game>() -> Self {
        Self {
            game_type: TypeId::of::<G>(),
            load: |source| Ok(Box::new(G::load(source)?)),
            load_for_check: |source, check| Ok(Box::new(G::load_for_check(source, check)?)),
            generate: G::generate,
            new_hook: || Box::new(()),
            open_relay: |_| {
                Err("this build has no relays; the one from the crate fogline-iroh has".into())
            },
        }
    }

    pub fn with_hook(self, new_hook: fn() -> Box<dyn ServerHook>) -> Self {
        Self { new_hook, ..self }
    }

    pub fn with_relay<R: Relay + 'static>(self) -> Self {
        Self { open_relay: |url| Ok(Box::new(R::open(url)?)), ..self }
    }

    pub fn game_type(self) -> TypeId {
        self.game_type
    }

    pub fn load(self, source: &GameSource) -> Loaded {
        (self.load)(source)
    }

    pub fn load_for_check(self, source: &GameSource, check: &mut ContentCheck) -> Loaded {
        (self.load_for_check)(source, check)
    }

    pub fn generate(self, folder: &Path, size: SyntheticSize) -> Result<(), GameError> {
        (self.generate)(folder, size)
    }
}
