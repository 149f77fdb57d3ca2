//! `fogline audit`.

use clap::Args;

use super::arguments::Content;
use super::terminal::print;
use crate::sim::{Game, GameError};
use crate::testing::audit;

/// Show that nothing a nation is sent depends on what it cannot know, or name the leak
#[derive(Args)]
pub(super) struct Audit {
    #[command(flatten)]
    content: Content,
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
    pub fn execute<G: Game>(self) -> Result<(), GameError> {
        let game: G = self.content.load()?;
        let found = audit(&self.faction, self.days, || game.builder().seed(self.seed))?;
        Ok(if self.json {
            print(serde_json::to_value(found)?)
        } else {
            print(format_args!("no leak found\n{found}"))
        }?)
    }
}
