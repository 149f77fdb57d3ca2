//! Frontier's rules, its AI, and its command line.

mod command_line;
mod fleet;
mod matches;
mod rules;
#[path = "../../../../tests/cli/sidecar.rs"]
mod sidecar;

use fogline::{Game, GameSource, SimBuilder};

fn game() -> SimBuilder {
    frontier::Frontier::load(&GameSource::default()).unwrap().builder()
}
