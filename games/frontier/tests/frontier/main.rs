//! Frontier's rules, its AI, and its command line.

mod command_line;
mod matches;
mod rules;

use fogline::{Game, GameSource, SimBuilder};

fn game() -> SimBuilder {
    frontier::Frontier::load(&GameSource::default()).unwrap().builder()
}
