//! Made-up scenarios of any size, for tests and benchmarks.

mod scripts;
mod world;
mod write;

use std::fs;
use std::path::Path;

use super::{Scenario, ScenarioError};

/// A made-up scenario: all land and connected, with contiguous nations at war with neighbours.
/// The same numbers always give the same files.
///
/// ```
/// use fogline::strategy::{ScenarioSource, Synthetic};
///
/// let folder = tempfile::tempdir()?;
/// Synthetic::new(200, 8).units(30).seed(7).write(folder.path())?;
/// let scenario = ScenarioSource::folder(folder.path()).load()?;
/// assert_eq!((scenario.provinces.len(), scenario.nations.len()), (200, 8));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Synthetic {
    provinces: usize,
    nations: usize,
    units: usize,
    events: usize,
    decisions: usize,
    effects: usize,
    seed: u64,
}

impl Synthetic {
    /// The most starting armies.
    pub const MAX_UNITS: usize = 1_000_000;
    /// The most events, and likewise the most decisions and the most effect templates.
    pub const MAX_SCRIPTS: usize = 100_000;

    /// A scenario of this size, with one army for each nation, no scripts and seed 1.
    pub fn new(provinces: usize, nations: usize) -> Self {
        Self { provinces, nations, units: nations, events: 0, decisions: 0, effects: 0, seed: 1 }
    }

    /// Sets the number of starting armies, which are shared evenly among the nations.
    #[must_use]
    pub fn units(self, units: usize) -> Self {
        Self { units, ..self }
    }

    /// Sets the number of events. A tenth are for provinces, and about a fifth are triggered only.
    #[must_use]
    pub fn events(self, events: usize) -> Self {
        Self { events, ..self }
    }

    /// Sets the number of decisions.
    #[must_use]
    pub fn decisions(self, decisions: usize) -> Self {
        Self { decisions, ..self }
    }

    /// Sets the number of effect templates. Three quarters are modifiers that events and
    /// decisions give, and the rest have a cost and conditions of their own.
    #[must_use]
    pub fn effects(self, effects: usize) -> Self {
        Self { effects, ..self }
    }

    /// Sets the seed from which the map, the nations, their wars and the scripts follow.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Writes the scenario into a folder that is new or empty.
    ///
    /// # Errors
    /// - [`ScenarioError::Impossible`] if a count is out of range, or there are more nations than provinces.
    /// - [`ScenarioError::NotEmpty`] if the folder already holds something.
    /// - [`ScenarioError::Io`] if a file or folder cannot be written.
    pub fn write(&self, folder: impl AsRef<Path>) -> Result<(), ScenarioError> {
        self.check()?;
        // The path is made absolute, since an empty one would list as missing and yet write to the working
        // folder.
        let folder = folder.as_ref();
        let folder = &std::path::absolute(folder).map_err(ScenarioError::io(folder))?;
        fs::create_dir_all(folder).map_err(ScenarioError::io(folder))?;
        if fs::read_dir(folder).map_err(ScenarioError::io(folder))?.next().is_some() {
            return Err(ScenarioError::NotEmpty(folder.to_owned()));
        }
        write::write(&world::World::new(self), scripts::files(self), folder)
    }

    fn check(&self) -> Result<(), ScenarioError> {
        let Self { provinces, nations, units, events, decisions, effects, .. } = *self;
        let ranges = [
            ("provinces", provinces, 1, Scenario::MAX_PROVINCES),
            ("nations", nations, 1, Scenario::MAX_NATIONS),
            ("units", units, 0, Self::MAX_UNITS),
            ("events", events, 0, Self::MAX_SCRIPTS),
            ("decisions", decisions, 0, Self::MAX_SCRIPTS),
            ("effect templates", effects, 0, Self::MAX_SCRIPTS),
        ];
        for (noun, asked, least, most) in ranges {
            if !(least..=most).contains(&asked) {
                let message = format!("a scenario has {least} to {most} {noun}, not {asked}");
                return Err(ScenarioError::Impossible(message));
            }
        }
        if nations > provinces {
            let message = format!("{nations} nations need as many provinces, not {provinces}");
            return Err(ScenarioError::Impossible(message));
        }
        Ok(())
    }
}
