//! `fogline generate`: writes a synthetic scenario.

use std::path::PathBuf;

use clap::Args;

use crate::cli::support::game::GameLoader;
use crate::cli::support::terminal::print;
use crate::sim::{GameError, SyntheticSize};

/// Write a synthetic scenario
#[derive(Args)]
pub(crate) struct Generate {
    /// A new or empty folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// How many provinces
    #[arg(long, value_name = "N")]
    provinces: u32,
    /// How many nations
    #[arg(long, value_name = "N")]
    nations: u32,
    /// How many armies at the start; left out, one for each nation
    #[arg(long, value_name = "N")]
    units: Option<u32>,
    /// How many events
    #[arg(long, value_name = "N", default_value_t = 0)]
    events: u32,
    /// How many decisions
    #[arg(long, value_name = "N", default_value_t = 0)]
    decisions: u32,
    /// How many effect templates
    #[arg(long, value_name = "N", default_value_t = 0)]
    effects: u32,
    /// Picks one of the scenarios of that size
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
}

impl Generate {
    pub fn execute(self, loader: GameLoader) -> Result<(), GameError> {
        let Self { folder, provinces, nations, events, decisions, effects, seed, .. } = self;
        let units = self.units.unwrap_or(nations);
        let asked = SyntheticSize { provinces, nations, units, events, decisions, effects, seed };
        loader.generate(&folder, asked)?;
        let mut size = format!("{provinces} provinces, {nations} nations and {units} units");
        if [events, decisions, effects] != [0; 3] {
            size +=
                &format!(", with {events} events, {decisions} decisions and {effects} effects,");
        }
        Ok(print(format_args!("wrote {size} to {}", folder.display()))?)
    }
}
