//! `fogline inspect`: prints a save as JSON.

use std::path::PathBuf;

use clap::Args;

use crate::cli::support::arguments::StoredContent;
use crate::cli::support::game::GameLoader;
use crate::cli::support::reports::dump;
use crate::cli::support::terminal::print;
use crate::sim::{GameError, Save};

/// Print a saved world, or one nation's view of it, as JSON
#[derive(Args)]
pub(crate) struct Inspect {
    /// The save
    save: PathBuf,
    /// Print only what this nation knows
    #[arg(long = "as", value_name = "TAG")]
    viewer: Option<String>,
    #[command(flatten)]
    content: StoredContent,
}

impl Inspect {
    pub fn execute(self, loader: GameLoader) -> Result<(), GameError> {
        let save = Save::read(&self.save)?;
        let sim = self.content.game(loader, &save)?.1.load(&save)?;
        Ok(print(dump(&sim, self.viewer.as_deref())?)?)
    }
}
