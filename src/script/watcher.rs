//! The watcher, which reloads scripts when their files are saved.

use std::time::Duration;

use super::sources::Stamps;
use super::{ScriptError, Scripts};
use crate::sim::Sim;

/// How often the files are checked. Polling their dates works on every system and with every editor's way of
/// saving, which notifications do not.
const INTERVAL: Duration = Duration::from_millis(100);

/// [Reloads](Sim::reload) a match's scripts when their files are saved.
#[derive(Debug, Default)]
pub struct Watcher {
    next_check: Duration,
    /// The paths that scripts are read from, and the revision that they were listed for.
    paths: Option<(usize, Vec<String>)>,
    seen: Option<Stamps>,
    tried: Option<Stamps>,
}

impl Watcher {
    /// Checks the files, and returns whether a reload was queued. Call it between steps, with the time since
    /// any fixed start.
    ///
    /// Files are read only when two checks in a row find them the same, so that one that is half written, or
    /// the first of several that are saved together, is not taken for the edit.
    ///
    /// # Errors
    /// If [`Sim::reload`] refuses the edit. Each broken edit is reported once.
    pub fn update(&mut self, sim: &mut Sim, now: Duration) -> Result<bool, ScriptError> {
        let Some(scripts) = sim.latest_extension::<Scripts>().filter(|_| now >= self.next_check)
        else {
            return Ok(false);
        };
        self.next_check = now + INTERVAL;
        self.paths.take_if(|(revision, _)| *revision != scripts.revision());
        let (_, paths) = self.paths.get_or_insert_with(|| (scripts.revision(), scripts.paths()));
        let stamps = Some(scripts.stamps(paths));
        if std::mem::replace(&mut self.seen, stamps) != self.seen || self.tried == self.seen {
            return Ok(false);
        }
        self.tried.clone_from(&self.seen);
        sim.reload()
    }
}
