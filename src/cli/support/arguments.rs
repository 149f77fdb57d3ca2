//! The arguments that several subcommands share, and the parsers of their values.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::game::{DynGame, GameLoader};
use crate::net::Invitation;
use crate::num::Date;
use crate::sim::{GameError, GameSource, Save, SimBuilder};

/// Builds a subcommand's arguments from a fixed command line, whose first word is the subcommand's name.
pub(crate) fn parsed<T: Args>(words: impl IntoIterator<Item = &'static str>) -> T {
    let matches = T::augment_args(clap::Command::new("fogline")).get_matches_from(words);
    T::from_arg_matches(&matches).expect("the words are the program's own")
}

/// Flags that need the `viewer` feature.
#[derive(Args, Clone, Copy)]
pub(crate) struct ViewerFlags {
    /// Show it on a map in the browser
    #[arg(long)]
    pub view: bool,
    /// Print the map's address, but start no browser
    #[arg(long, requires = "view")]
    pub no_open: bool,
}

pub(crate) const NO_VIEWER: &str = "--view needs a build with the `viewer` feature";

/// The mods and the start date that are laid over a scenario.
#[derive(Args, Clone, Default)]
pub(crate) struct Overrides {
    /// A folder laid over the scenario; repeat it for several, and later ones win
    #[arg(long = "mod", value_name = "DIR")]
    mods: Vec<PathBuf>,
    /// The first day, in place of the scenario's
    #[arg(long, value_name = "Y.M.D", allow_hyphen_values = true)]
    start: Option<Date>,
}

impl Overrides {
    pub fn source(self, scenario: Option<PathBuf>) -> GameSource {
        GameSource { scenario, mods: self.mods, start: self.start }
    }

    /// Loads the game for a new match or for a save. A save supplies whatever the arguments leave out.
    fn game(
        self,
        loader: GameLoader,
        scenario: Option<PathBuf>,
        save: Option<&Save>,
    ) -> Result<(Box<dyn DynGame>, SimBuilder), GameError> {
        let (mut source, saved) =
            (self.source(scenario), save.and_then(Save::source).unwrap_or_default());
        let still_there = |path: PathBuf, sort, advice| match path.is_dir() {
            true => Ok(path),
            false => Err(format!(
                "the save needs the {sort} {path:?}, which is missing; if it has moved, {advice}"
            )),
        };
        if source.scenario.is_none() {
            source.scenario = saved
                .scenario
                .map(|it| still_there(it, "scenario", "name its folder"))
                .transpose()?;
        }
        if source.mods.is_empty() {
            let mods = saved
                .mods
                .into_iter()
                .map(|it| still_there(it, "mod", "name every mod with --mod"));
            source.mods = mods.collect::<Result<_, _>>()?;
        }
        source.start = source.start.or(saved.start);
        let game = loader.load(&source)?;
        let builder = game.builder().source(&source);
        Ok((game, builder))
    }
}

#[derive(Args, Clone, Default)]
pub(crate) struct Content {
    /// The scenario's folder; left out, the built-in one
    pub scenario: Option<PathBuf>,
    #[command(flatten)]
    pub overrides: Overrides,
}

impl From<GameSource> for Content {
    fn from(GameSource { scenario, mods, start }: GameSource) -> Self {
        Self { scenario, overrides: Overrides { mods, start } }
    }
}

impl Content {
    pub fn load(self, loader: GameLoader) -> Result<Box<dyn DynGame>, GameError> {
        loader.load(&self.source())
    }

    pub fn source(self) -> GameSource {
        self.overrides.source(self.scenario)
    }

    pub fn game(
        self,
        loader: GameLoader,
        save: Option<&Save>,
    ) -> Result<(Box<dyn DynGame>, SimBuilder), GameError> {
        self.overrides.game(loader, self.scenario, save)
    }
}

/// The content of a command that is given a save or a record.
#[derive(Args)]
pub(crate) struct StoredContent {
    /// The scenario's folder, in place of the one that the file names
    #[arg(long, value_name = "DIR")]
    scenario: Option<PathBuf>,
    #[command(flatten)]
    overrides: Overrides,
}

impl StoredContent {
    pub fn game(
        &self,
        loader: GameLoader,
        save: &Save,
    ) -> Result<(Box<dyn DynGame>, SimBuilder), GameError> {
        self.overrides.clone().game(loader, self.scenario.clone(), Some(save))
    }
}

/// The settings of a new match.
#[derive(Args, Clone, Default)]
pub(crate) struct ChosenSettings {
    /// One of the game's settings; repeat it for several. A wrong key lists them
    #[arg(long = "set", id = "set", value_name = "KEY=VALUE", value_parser = setting)]
    all: Vec<(String, String)>,
}

impl ChosenSettings {
    pub fn has(&self, key: &str) -> bool {
        self.all.iter().any(|it| it.0.trim().eq_ignore_ascii_case(key))
    }

    pub fn apply(&self, builder: SimBuilder) -> SimBuilder {
        self.all.iter().fold(builder, |it, (key, value)| it.set(key, value))
    }
}

pub(crate) fn setting(text: &str) -> Result<(String, String), String> {
    text.split_once('=')
        .map(|(key, value)| (key.into(), value.into()))
        .ok_or_else(|| "write KEY=VALUE".into())
}

/// Reads a time such as `90`, `90s`, `15m`, `12h` or `3d`.
pub(crate) fn duration(text: &str) -> Result<Duration, String> {
    let units = [("s", 1.0), ("m", 60.0), ("h", 3_600.0), ("d", 86_400.0), ("", 1.0)];
    let seconds =
        |(unit, size)| Some(text.strip_suffix::<&str>(unit)?.trim().parse::<f64>().ok()? * size);
    let time =
        units.into_iter().find_map(seconds).and_then(|it| Duration::try_from_secs_f64(it).ok());
    time.filter(|it| !it.is_zero())
        .ok_or_else(|| "write a time above zero, such as 90s, 15m, 12h or 3d".into())
}

#[derive(Args)]
pub(crate) struct Threads {
    /// How many threads, which never changes the result; left out, one for each core
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl Threads {
    pub fn apply(&self, builder: SimBuilder) -> SimBuilder {
        self.threads.into_iter().fold(builder, |it, threads| it.threads(threads.into()))
    }
}

/// Reads `HOST:PORT`. A bare port, or `:PORT`, is on loopback.
pub(crate) fn address(text: &str) -> Result<SocketAddr, String> {
    if let Ok(port) = text.strip_prefix(':').unwrap_or(text).parse() {
        return Ok(([127, 0, 0, 1], port).into());
    }
    let found = text.to_socket_addrs().map_err(|error| format!("{error}; write HOST:PORT"))?;
    // `localhost` may be listed as IPv6 first, while a server on it most often has IPv4.
    found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "the host has no address".into())
}

/// A server to join, with the relay that its invitation names.
#[derive(Clone)]
pub(crate) struct Destination {
    pub server: Invitation,
    pub relay: Option<String>,
}

/// Reads an address, with `KEY@` before it if it is an invitation, and `?relay=URL` after it if it has a relay.
pub(crate) fn invitation(text: &str) -> Result<Destination, String> {
    let (text, relay) = text
        .trim()
        .split_once("?relay=")
        .map_or((text.trim(), None), |it| (it.0, Some(it.1.into())));
    let (key, place) = text.split_at(text.find('@').map_or(0, |it| it + 1));
    // Only a socket may have a name to look up.
    let place = if place.starts_with("iroh:") { place.into() } else { address(place)?.to_string() };
    Ok(Destination {
        server: format!("{key}{place}").parse().map_err(|it| format!("{it}"))?,
        relay,
    })
}

pub(crate) fn speed(text: &str) -> Result<f64, String> {
    let speed = text.parse().ok().filter(|speed: &f64| speed.is_finite() && *speed > 0.0);
    speed.ok_or_else(|| "write a number above zero".into())
}
