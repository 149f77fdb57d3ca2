//! `fogline generate`.

use std::path::PathBuf;

use clap::Args;

use super::terminal::print;
use crate::sim::{Game, GameError, SyntheticSize};

/// Write a synthetic scenario
#[derive(Args)]
pub(super) struct Generate {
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
    /// Picks one of the scenarios of that size
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
}

impl Generate {
    pub fn execute<G: Game>(self) -> Result<(), GameError> {
        let Self { folder, provinces, nations, seed, .. } = self;
        let units = self.units.unwrap_or(nations);
        G::generate(&folder, SyntheticSize { provinces, nations, units, seed })?;
        let size = format!("{provinces} provinces, {nations} nations and {units} units");
        Ok(print(format_args!("wrote {size} to {}", folder.display()))?)
    }
}
