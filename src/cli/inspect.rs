//! `fogline inspect`.

use std::path::PathBuf;

use clap::Args;

use super::arguments::Stored;
use super::reports::dump;
use super::terminal::print;
use crate::sim::{Game, GameError, Save};

/// Print a saved world, or one nation's view of it, as JSON
#[derive(Args)]
pub(super) struct Inspect {
    /// The save
    save: PathBuf,
    /// Print only what this nation knows
    #[arg(long = "as", value_name = "TAG")]
    viewer: Option<String>,
    #[command(flatten)]
    content: Stored,
}

impl Inspect {
    pub fn execute<G: Game>(self) -> Result<(), GameError> {
        let save = Save::read(&self.save)?;
        let sim = self.content.game::<G>(&save)?.1.load(&save)?;
        Ok(print(dump(&sim, self.viewer.as_deref())?)?)
    }
}
