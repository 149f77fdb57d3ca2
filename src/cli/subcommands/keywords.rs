//! `fogline keywords`: prints the reference of script keywords.

use clap::Args;

use crate::cli::support::arguments::Content;
use crate::cli::support::game::GameLoader;
use crate::cli::support::terminal::print;
use crate::sim::GameError;

/// Print every keyword that scripts can use, as Markdown
#[derive(Args)]
pub(crate) struct Keywords {
    #[command(flatten)]
    content: Content,
}

impl Keywords {
    pub fn execute(self, loader: GameLoader) -> Result<(), GameError> {
        let ruleset = self.content.load(loader)?.builder().ruleset()?;
        Ok(print(ruleset.scripts().ok_or("this game has no scripts")?.reference().trim_end())?)
    }
}
