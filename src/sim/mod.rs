//! A match and its builder, which join the layers before this one; and the `Game` trait.

mod builder;
mod directives;
mod game;
mod ruleset;
mod scripting;
mod simulation;
mod watcher;

pub use builder::{Plugin, SimBuilder};
pub use game::{ContentCheck, Game, GameError, GameSource, SyntheticSize};
pub use ruleset::Ruleset;
pub use simulation::{Sim, StaleCache};
pub use watcher::Watcher;
