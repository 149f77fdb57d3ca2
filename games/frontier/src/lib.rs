//! Frontier, a small 4X on hexes. Empires explore a generated map, found cities, and win by conquest or by science.
//!
//! Each module adds its own state, rules and commands to the game. `docs/grid.md` is a guide to them.

mod ai;
mod chart;
pub mod cities;
pub mod empires;
pub mod map;
mod scripts;
mod sight;
pub mod units;

use fogline::script::Files;
use fogline::{Field, Game, GameError, GameSource, Settled, Sim, SimBuilder};

const EMPIRES: [&str; 4] = ["Amber", "Cobalt", "Jade", "Scarlet"];

/// The game, with its scripts and any mods.
pub struct Frontier(Files);

impl Game for Frontier {
    fn load(source: &GameSource) -> Result<Self, GameError> {
        let mut files = scripts::built_in();
        source.scenario.iter().chain(&source.mods).try_for_each(|it| files.add_folder(it))?;
        Ok(Self(files))
    }

    fn builder(&self) -> SimBuilder {
        Sim::builder()
            .factions(EMPIRES)
            .turn_based()
            .plugin(map::add)
            .plugin(units::add)
            .plugin(cities::add)
            .plugin(empires::add)
            .plugin(sight::add)
            .plugin(scripts::add)
            .scripts(self.0.clone())
            .discloses(include_str!("../data/disclosures.txt"))
            .ai(1, ai::play)
    }

    fn seats(&self) -> Vec<String> {
        EMPIRES.map(String::from).into()
    }

    fn summary(&self, world: Settled<'_>) -> Vec<(&'static str, u64)> {
        vec![
            ("tiles", world.count::<map::Tile>() as u64),
            ("cities", world.count::<cities::City>() as u64),
            ("units", world.count::<units::Unit>() as u64),
            ("empires", world.factions().len() as u64),
        ]
    }
}

/// Why a command was refused.
#[derive(Field, Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Objection {
    #[error("that is not yours")]
    NotYours,
    #[error("the unit has too few moves left")]
    TooFar,
    #[error("each step of a path must be next to the one before")]
    BrokenPath,
    #[error("only settlers can found a city")]
    NotSettlers,
    #[error("another city is too near")]
    Crowded,
    #[error("that needs a technology which you lack")]
    NeedsTechnology,
    #[error("you have too little science")]
    TooDear,
    #[error("you have that already")]
    AlreadyDone,
    #[error("a queue holds at most {} projects", cities::QUEUE_LIMIT)]
    LongQueue,
    #[error("there is no such rival")]
    NoSuchRival,
}

impl Objection {
    fn unless(self, is_allowed: bool) -> Result<(), Self> {
        if is_allowed { Ok(()) } else { Err(self) }
    }
}
