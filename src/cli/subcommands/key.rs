//! `fogline key`: prints the player's public key.

use clap::Args;

use crate::cli::support::keys::player_key;
use crate::cli::support::terminal::print;
use crate::sim::GameError;

/// Print this installation's public key, by which a matchmaker can assign it a seat
#[derive(Args)]
pub(crate) struct Key;

impl Key {
    pub fn execute(self) -> Result<(), GameError> {
        Ok(print(
            player_key()?.ok_or("there is no folder to keep a key in; set FOGLINE_HOME")?.public(),
        )?)
    }
}
