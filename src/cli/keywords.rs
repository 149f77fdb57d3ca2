//! `fogline keywords`.

use clap::Args;

use super::arguments::Content;
use super::terminal::print;
use crate::sim::{Game, GameError};

/// Print every keyword that scripts can use, as Markdown
#[derive(Args)]
pub(super) struct Keywords {
    #[command(flatten)]
    content: Content,
}

impl Keywords {
    pub fn execute<G: Game>(self) -> Result<(), GameError> {
        let ruleset = self.content.load::<G>()?.builder().ruleset()?;
        Ok(print(ruleset.scripts().ok_or("this game has no scripts")?.reference().trim_end())?)
    }
}
