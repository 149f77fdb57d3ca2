//! Timing the parts of a step. This is the one clock in a simulation: it is off unless someone asks,
//! and what it reads never reaches the world.

use std::cell::Cell;
use std::cmp::Reverse;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use web_time::Instant;

use super::SharedSort;

/// A sort of work that a match does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Work {
    /// A system or handler, with its deferred writes.
    System,
    /// An event, decision, on-action or effect: testing it, and running it.
    Script,
    /// Checking and applying commands of one type.
    Command,
    /// The AI's turns.
    Ai,
    /// Fogline's own part, such as finding changes and following sight.
    Engine,
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::System => "system",
            Self::Script => "script",
            Self::Command => "command",
            Self::Ai => "ai",
            Self::Engine => "engine",
        })
    }
}

/// The time that one part of a match has taken, from [`Sim::profile`](crate::Sim::profile).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Timing {
    /// What sort of part it is.
    pub work: Work,
    /// What it is called.
    pub name: String,
    /// Its own time, less that of any other part that it set off.
    pub time: Duration,
}

#[derive(Default)]
struct Tally {
    timings: Vec<Timing>,
    places: foldhash::HashMap<Work, foldhash::HashMap<Box<str>, usize>>,
}

fn lock(tally: &Mutex<Tally>) -> MutexGuard<'_, Tally> {
    tally.lock().unwrap_or_else(PoisonError::into_inner)
}

thread_local! {
    /// The time of the laps that have ended inside this thread's present one.
    static INSIDE: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// Adds up the time of each part of a step. It is off by default.
#[derive(Clone, Default)]
pub(crate) struct Stopwatch(Option<Arc<Mutex<Tally>>>);

/// One timed stretch of work. It ends when it is dropped.
pub(crate) struct Lap {
    tally: Arc<Mutex<Tally>>,
    place: usize,
    /// The time of the enclosing lap's earlier inner laps.
    earlier: Duration,
    start: Instant,
}

impl Stopwatch {
    pub fn running() -> Self {
        Self(Some(Arc::default()))
    }

    #[inline]
    pub fn lap(&self, work: Work, name: &str) -> Option<Lap> {
        self.0.as_ref().map(|tally| Lap::start(tally, work, name))
    }

    /// Each part's time, the slowest first.
    pub fn timings(&self) -> Vec<Timing> {
        let mut all = self.0.as_ref().map(|it| lock(it).timings.clone()).unwrap_or_default();
        all.shared_sort_by_key(|it| Reverse(it.time));
        all
    }
}

impl Lap {
    #[cold]
    fn start(tally: &Arc<Mutex<Tally>>, work: Work, name: &str) -> Self {
        let Tally { timings, places } = &mut *lock(tally);
        let places = places.entry(work).or_default();
        let place = places.get(name).copied().unwrap_or_else(|| {
            timings.push(Timing { work, name: name.into(), time: Duration::ZERO });
            *places.entry(name.into()).or_insert(timings.len() - 1)
        });
        Self { tally: tally.clone(), place, earlier: INSIDE.take(), start: Instant::now() }
    }
}

impl Drop for Lap {
    fn drop(&mut self) {
        let whole = self.start.elapsed();
        let own = whole.saturating_sub(INSIDE.replace(self.earlier + whole));
        lock(&self.tally).timings[self.place].time += own;
    }
}
