//! Measuring how far a client's copy lags behind its faction's view.

use std::collections::HashMap;
use std::time::Duration;

use crate::ecs::{BitWriter, Faction};
use crate::net::{FeedId, Mirror, Replicator};
use crate::sim::Sim;
use crate::visibility::{Origin, View};

/// An entity's kind and handle.
type KindAndHandle = (usize, u32);

/// Follows a faction's view with no delay, to measure the age of the stalest entity in a client's copy.
///
/// ```
/// # use std::time::Duration;
/// # use fogline::{Game, net::Mirror, strategy::Strategy, testing::Staleness};
/// let sim = Strategy::earth().builder().seed(1).build()?;
/// let france = sim.faction("FRA").unwrap();
/// let (mut staleness, empty) = (Staleness::new(&sim, france), Mirror::new(sim.ruleset(), france));
/// let [start, later] = [0, 3].map(Duration::from_secs);
/// assert_eq!(staleness.measure(start, &sim, &empty.view()), Duration::ZERO);
/// assert_eq!(staleness.measure(later, &sim, &empty.view()), later);
/// # Ok::<(), fogline::BuildError>(())
/// ```
pub struct Staleness {
    replicator: Replicator,
    feed: FeedId,
    ideal: Mirror,
    digests: HashMap<KindAndHandle, Option<u64>>,
    /// For each entity that the client may have wrong, its past digests and when each ceased to be true.
    pasts: HashMap<KindAndHandle, Vec<(Option<u64>, Duration)>>,
    bits: BitWriter,
}

impl Staleness {
    /// Starts following a faction's view. The client is assumed to hold nothing until the first measurement.
    pub fn new(sim: &Sim, faction: Faction) -> Self {
        let mut replicator = Replicator::new(sim);
        let (feed, ideal) = (replicator.add(sim, faction), Mirror::new(sim.ruleset(), faction));
        let (digests, pasts, bits) = Default::default();
        Self { replicator, feed, ideal, digests, pasts, bits }
    }

    /// Returns the longest time for which any entity in `held`, the client's copy, has been out of date.
    /// Call this after every step.
    ///
    /// # Panics
    /// If `held` is not a fogged client's view.
    pub fn measure(&mut self, now: Duration, sim: &Sim, held: &View<'_>) -> Duration {
        let mut digest = |view: &View<'_>, (kind, handle): KindAndHandle| match view.origin {
            Origin::Copy(copy) => copy.kinds[kind].digest(handle, &mut self.bits),
            Origin::Server(..) => panic!("a server's view is never stale"),
        };
        if let Some(diff) = self.replicator.catch_up(self.feed, sim) {
            self.ideal.apply(diff).expect("the diff is the replicator's own");
            for &entity in &self.ideal.changed {
                let former =
                    self.digests.insert(entity, digest(&self.ideal.view(), entity)).flatten();
                self.pasts.entry(entity).or_default().push((former, now));
            }
        }
        self.pasts.retain(|entity, past| {
            let held = digest(held, *entity);
            // An entity that matches no past state is a mixture of them, and counts as the oldest.
            past.drain(..past.iter().rposition(|it| it.0 == held).unwrap_or(0));
            self.digests[entity] != held
        });
        self.pasts.values().map(|past| now - past[0].1).max().unwrap_or_default()
    }
}
