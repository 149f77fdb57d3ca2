//! The `Game` trait, through which the command line loads and describes a game, and the types that it uses.

use std::path::{Path, PathBuf};

use super::{Diagnostic, Sim, SimBuilder};
use crate::ecs::{Faction, Settled};
use crate::num::Date;

/// Any error of a game's own.
pub type GameError = Box<dyn std::error::Error + Send + Sync>;

/// Which content to load.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GameSource {
    /// The scenario's folder; `None` for the game's built-in scenario.
    pub scenario: Option<PathBuf>,
    /// Folders laid over it; later ones win.
    pub mods: Vec<PathBuf>,
    /// The first day, in place of the scenario's own.
    pub start: Option<Date>,
}

/// How large a synthetic scenario should be.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct SyntheticSize {
    /// How many provinces there are.
    pub provinces: u32,
    /// How many factions there are.
    pub nations: u32,
    /// How many units there are at the start.
    pub units: u32,
    /// How many scripted events there are.
    pub events: u32,
    /// How many scripted decisions there are.
    pub decisions: u32,
    /// How many effect templates there are.
    pub effects: u32,
    /// Picks one of the scenarios of that size.
    pub seed: u64,
}

/// What a game found as it read its own content, apart from its scripts.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ContentCheck {
    /// How many files it read as script.
    pub files: usize,
    /// How many of each thing there are, such as `("provinces", 4596)`.
    pub counts: Vec<(&'static str, u64)>,
    /// The problems that were found.
    pub diagnostics: Vec<Diagnostic>,
}

/// Which picture of a match to draw.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MapRequest {
    /// The faction whose knowledge is drawn; `None` for the world as it is.
    pub viewer: Option<Faction>,
    /// The picture's width in pixels; `None` lets the game choose.
    pub width: Option<u32>,
    /// The part of the map to draw, as its left, top, width and height; `None` for the whole map.
    pub crop: Option<[u32; 4]>,
}

/// A loaded game. Implementing this trait lets `cli::main` give the game Fogline's command line.
pub trait Game: Sized + Send + Sync + 'static {
    /// Reads the game's content.
    ///
    /// # Errors
    /// If the content cannot be read, or is invalid.
    fn load(source: &GameSource) -> Result<Self, GameError>;

    /// As [`load`](Self::load), for the `check` command: it notes problems rather than logging
    /// them, and reads past as many as it can.
    ///
    /// # Errors
    /// If a problem stops the game from loading at all.
    fn load_for_check(source: &GameSource, _check: &mut ContentCheck) -> Result<Self, GameError> {
        Self::load(source)
    }

    /// A builder that holds the whole game, its AI included.
    fn builder(&self) -> SimBuilder;

    /// The names of the factions that are worth playing, the most interesting first.
    fn seats(&self) -> Vec<String>;

    /// Figures that sum a match up, such as `("units", 3120)`.
    fn summary(&self, world: Settled<'_>) -> Vec<(&'static str, u64)>;

    /// Draws a match of this game as a PNG, for the `map` command.
    ///
    /// # Errors
    /// If the request cannot be drawn. The default implementation always fails.
    fn draw_map(&self, _sim: &Sim, _request: &MapRequest) -> Result<Vec<u8>, GameError> {
        Err("this game cannot draw maps".into())
    }

    /// Writes a synthetic scenario into `folder`.
    ///
    /// # Errors
    /// If the size is not possible, or the files cannot be written. The default implementation always fails.
    fn generate(_folder: &Path, _size: SyntheticSize) -> Result<(), GameError> {
        Err("this game cannot generate scenarios".into())
    }
}
