//! `fogline play`: hosts a match and takes part in it.

use clap::Args;

use super::serve::Serve;
use crate::cli::playing::player::PlayerFlags;
use crate::cli::playing::screen::{Screen, Terminal};
use crate::cli::support::game::GameLoader;
use crate::sim::GameError;

/// Host a match that friends can join, and play it on a map in the browser
#[derive(Args, Clone)]
pub(crate) struct Play {
    #[command(flatten)]
    serve: Serve,
    #[command(flatten)]
    player: PlayerFlags,
    /// Print the map's address, but start no browser
    #[arg(long)]
    pub no_open: bool,
    /// Have a console in place of the map, as a game or a scenario without one does
    #[arg(long)]
    pub no_view: bool,
}

impl Play {
    pub fn execute(self, loader: GameLoader) -> Result<(), GameError> {
        self.host(loader, &mut Terminal)
    }

    pub fn host(self, loader: GameLoader, screen: &mut dyn Screen) -> Result<(), GameError> {
        self.serve.host(loader, screen, Some(self.player))
    }
}

/// The matches that the page asks to host.
#[cfg(feature = "viewer")]
impl Play {
    pub fn of(source: crate::sim::GameSource, is_json: bool) -> Self {
        let mut play: Self = crate::cli::support::arguments::parsed(["play"]);
        (play.serve.content, play.serve.json) = (source.into(), is_json);
        play
    }

    pub fn is_json(&self) -> bool {
        self.serve.json
    }

    pub fn source(&self) -> crate::sim::GameSource {
        self.serve.content.clone().source()
    }

    pub fn again(&self, save: Option<std::path::PathBuf>, is_public: bool) -> Self {
        let mut player = self.player.clone();
        player.faction = None;
        Self { serve: self.serve.again(save, is_public), player, ..*self }
    }
}
