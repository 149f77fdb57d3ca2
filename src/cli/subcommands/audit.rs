//! `fogline audit`.

use clap::Args;

use crate::cli::support::arguments::{ChosenSettings, Content};
use crate::cli::support::game::GameLoader;
use crate::cli::support::terminal::print;
use crate::sim::GameError;
use crate::testing::audit;

/// Show that nothing a nation is sent depends on what it cannot know, or name the leak
#[derive(Args)]
pub(crate) struct Audit {
    #[command(flatten)]
    content: Content,
    #[command(flatten)]
    settings: ChosenSettings,
    /// The nation
    #[arg(long = "as", value_name = "TAG")]
    faction: String,
    /// For how many days inert changes must leave its view alone
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    days: u32,
    /// The seed of the dice
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Audit {
    pub fn execute(self, loader: GameLoader) -> Result<(), GameError> {
        let game = self.content.load(loader)?;
        let found = audit(&self.faction, self.days, || {
            self.settings.apply(game.builder()).seed(self.seed)
        })?;
        Ok(if self.json {
            print(serde_json::to_value(found)?)
        } else {
            print(format_args!("no leak found\n{found}"))
        }?)
    }
}
