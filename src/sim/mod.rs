//! A match and its builder, which join the layers before this one; and the `Game` trait.

mod builder;
mod game;
mod ruleset;
mod simulation;

pub use builder::{Plugin, SimBuilder};
pub use game::{Game, GameError, GameSource, SyntheticSize};
pub use ruleset::Ruleset;
pub use simulation::{Sim, StaleCache};
