//! Made-up scenarios of any size, for tests and benchmarks.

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
    seed: u64,
}

impl Synthetic {
    /// The most starting armies.
    pub const MAX_UNITS: usize = 1_000_000;

    /// A scenario of this size, with one army for each nation and seed 1.
    pub fn new(provinces: usize, nations: usize) -> Self {
        Self { provinces, nations, units: nations, seed: 1 }
    }

    /// Sets the number of starting armies, which are shared evenly among the nations.
    #[must_use]
    pub fn units(self, units: usize) -> Self {
        Self { units, ..self }
    }

    /// Sets the seed from which the map, the nations and their wars follow.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Writes the scenario into a folder that is new or empty.
    pub fn write(&self, folder: impl AsRef<Path>) -> Result<(), ScenarioError> {
        self.check()?;
        // Spelt out, since an empty path would list as missing and yet write to the working folder.
        let folder = folder.as_ref();
        let folder = &std::path::absolute(folder).map_err(ScenarioError::io(folder))?;
        fs::create_dir_all(folder).map_err(ScenarioError::io(folder))?;
        if fs::read_dir(folder).map_err(ScenarioError::io(folder))?.next().is_some() {
            return Err(ScenarioError::NotEmpty(folder.to_owned()));
        }
        write::write(&world::World::new(self), folder)
    }

    fn check(&self) -> Result<(), ScenarioError> {
        let Self { provinces, nations, units, .. } = *self;
        let ranges = [
            ("provinces", provinces, 1, Scenario::MAX_PROVINCES),
            ("nations", nations, 1, Scenario::MAX_NATIONS),
            ("units", units, 0, Self::MAX_UNITS),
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
