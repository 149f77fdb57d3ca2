//! The server's side of replication, for any number of clients.

use std::sync::atomic::{AtomicU64, Ordering};

use serde_bytes::Bytes;
use smallvec::SmallVec;

use super::dirty::DirtyMark;
use super::feed::{Feed, Scratch};
use super::format::NetId;
use super::traffic::{ComponentTraffic, TrafficMeter};
use super::tree::Root;
use super::{DiffRequest, Urgency};
use crate::ecs::{BuildError, Kind, StateHash};
use crate::ecs::{Faction, FactionSet, Fault};
use crate::net::protocol::{ToClient, pack};
use crate::sim::Sim;
use crate::visibility::{Chain, Filter, Filters, View};
use crate::visibility::{KnowledgeChange, ViewCopy};

/// With fewer diffs than this to write, waking other threads costs more than it saves.
const PARALLEL_DIFFS: usize = 4;
/// Threads finish together if each takes several shares of the clients.
const SHARES_A_THREAD: usize = 4;

/// One client of a [`Replicator`]. No other client of any replicator ever has the same id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FeedId {
    slot: usize,
    serial: u64,
}

/// Writes the diffs that keep each client's [`Mirror`](super::Mirror) equal to its faction's view.
///
/// A [`Server`](crate::net::Server) has one inside. Use it directly to carry diffs yourself; each
/// must arrive exactly once, and in order.
///
/// ```
/// use fogline::Sim;
/// use fogline::net::{Mirror, Replicator};
///
/// let mut sim = Sim::builder().factions(["Ur", "Kish"]).build()?;
/// let ur = sim.faction("Ur").unwrap();
/// let mut replicator = Replicator::new(&sim);
/// let (feed, mut mirror) = (replicator.add(&sim, ur), Mirror::new(sim.ruleset(), ur));
///
/// sim.tick();
/// replicator.note_step(&sim);
/// if let Some(diff) = replicator.catch_up(feed, &sim) {
///     mirror.apply(diff)?;
/// }
/// assert_eq!(mirror.view().hash(), sim.view(ur).hash());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Replicator {
    feeds: Vec<Option<Feed>>,
    /// By slot, the id of its feed.
    ids: Vec<Option<FeedId>>,
    feeds_by_faction: Vec<SmallVec<[usize; 2]>>,
    fed_factions: FactionSet,
    /// The match's history id and step count at the last call of `note_step`.
    noted: (u64, u64),
    watchers: Vec<(Faction, u64)>,
    filters: Filters,
    /// One for each share of the clients, and one at least.
    scratch: Vec<Scratch>,
    meter: TrafficMeter,
    pub(in crate::net) missed_changes: u64,
}

impl Replicator {
    /// A replicator for this match, with no clients.
    pub fn new(sim: &Sim) -> Self {
        Self {
            feeds: Vec::new(),
            ids: Vec::new(),
            feeds_by_faction: vec![SmallVec::new(); sim.ruleset().factions().len()],
            fed_factions: FactionSet::default(),
            noted: (sim.history, sim.steps()),
            watchers: Vec::new(),
            filters: (*sim.ruleset().filters).clone(),
            scratch: vec![Scratch::default()],
            meter: TrafficMeter::new(&sim.world.schema),
            missed_changes: 0,
        }
    }

    /// Adds a client that holds nothing yet.
    ///
    /// # Panics
    /// If the match has no such faction.
    pub fn add(&mut self, sim: &Sim, faction: Faction) -> FeedId {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        let slot = self.feeds.iter().position(Option::is_none).unwrap_or(self.feeds.len());
        let id = FeedId { slot, serial: SERIALS.fetch_add(1, Ordering::Relaxed) };
        self.feeds.resize_with(self.feeds.len().max(slot + 1), || None);
        self.ids.resize(self.feeds.len(), None);
        (self.feeds[slot], self.ids[slot]) =
            (Some(Feed::new(&sim.view(faction), sim.ruleset())), Some(id));
        self.feeds_by_faction
            .resize(self.feeds_by_faction.len().max(faction.index() + 1), SmallVec::new());
        self.feeds_by_faction[faction.index()].push(slot);
        self.fed_factions.insert(faction);
        id
    }

    /// Whether a client has been added to this replicator, and not removed.
    pub fn contains(&self, feed: FeedId) -> bool {
        self.ids.get(feed.slot) == Some(&Some(feed))
    }

    /// The slot of a feed. A stale id panics, because its slot may have gone to another faction's client,
    /// whose diffs must never be given out under it.
    #[track_caller]
    fn slot(&self, feed: FeedId) -> usize {
        assert!(self.contains(feed), "{feed:?} was removed, or is another replicator's");
        feed.slot
    }

    /// Adds a replication filter, for every client from the next diff on.
    ///
    /// # Errors
    /// If the filter's component is not registered, or never leaves the server.
    pub fn filter<K: Kind>(&mut self, sim: &Sim, filter: Filter<K>) -> Result<(), BuildError> {
        self.filters.add(filter.0, &sim.world.schema)?;
        self.mark_all_dirty(sim);
        Ok(())
    }

    /// The digest of what a client that is up to date should hold.
    pub(in crate::net) fn final_digest(&self, feed: FeedId, view: View<'_>) -> StateHash {
        let has_filters = self.filters.has_any(Chain::Replication);
        if has_filters {
            View::of_copy(self.held(feed), view.faction(), view.now().tick())
        } else {
            view
        }
        .hash()
    }

    /// Removes a client, if it is there.
    pub fn remove(&mut self, feed: FeedId) {
        let removed = self.ids.get_mut(feed.slot).and_then(|it| it.take_if(|it| *it == feed));
        let id = feed.slot;
        if let Some(mut feed) = removed.and_then(|_| self.feeds[id].take()) {
            self.meter.collect(&mut feed.held);
            self.feeds_by_faction[feed.faction.index()].retain(|other| *other != id);
            self.fed_factions = self.feeds.iter().flatten().map(|feed| feed.faction).collect();
        }
    }

    /// Marks the last step's changes dirty. Call it after every step or tick. After a missed call or a
    /// rollback the diffs are the same, but finding them means comparing everything.
    pub fn note_step(&mut self, sim: &Sim) {
        let (history, step) = std::mem::replace(&mut self.noted, (sim.history, sim.steps()));
        match (history == sim.history).then(|| sim.steps().wrapping_sub(step)) {
            Some(0) => {}
            Some(1) => self.mark_changes(sim),
            _ => self.mark_all_dirty(sim),
        }
    }

    /// A rollback may have undone the creation of a client's faction.
    fn mark_all_dirty(&mut self, sim: &Sim) {
        let feeds = self
            .feeds
            .iter_mut()
            .flatten()
            .filter(|it| it.faction.index() < sim.ruleset().factions().len());
        feeds.for_each(|it| it.mark_all_dirty(&sim.view(it.faction)));
    }

    fn mark_changes(&mut self, sim: &Sim) {
        let mut mark_dirty = |faction: Faction, mark: DirtyMark| {
            for &id in self.feeds_by_faction.get(faction.index()).into_iter().flatten() {
                if let Some(feed) = &mut self.feeds[id] {
                    feed.mark_dirty(mark);
                }
            }
        };
        for &KnowledgeChange { faction, kind, handle, only_lost_sight } in &sim.knowledge.changes {
            let cause = if only_lost_sight { DirtyMark::LOST_SIGHT } else { DirtyMark::EVERYTHING };
            mark_dirty(faction, DirtyMark::new(NetId::new(kind.into(), handle), cause));
        }
        if Fault::MissedDirtyBits.is_planted() {
            return;
        }
        let world = &sim.world;
        for (component, marks) in world.schema.components.iter().zip(world.marks.iter()) {
            let Some(column) = component.shown_index.filter(|_| !marks.step.is_empty()) else {
                continue;
            };
            let changed = (&world.entities, component.kind, marks);
            sim.knowledge.watchers(
                changed,
                component.fog.level,
                &self.fed_factions,
                &mut self.watchers,
            );
            for &(faction, handle) in &self.watchers {
                mark_dirty(
                    faction,
                    DirtyMark::new(NetId::new(component.kind, handle as u32), column as u8),
                );
            }
        }
    }

    /// Writes the diff for one send: the changes whose [`Priority`](crate::Priority) is due. Returns
    /// `None` if there are none.
    ///
    /// The diff ends with the entity that takes it to `bytes`. What is left waits for a later call.
    ///
    /// # Panics
    /// If it does not [contain](Self::contains) the feed.
    pub fn diff(&mut self, feed: FeedId, sim: &Sim, bytes: usize) -> Option<&[u8]> {
        self.write(feed, sim, Urgency::ByPriority, bytes)
    }

    /// Writes a diff of every change that is waiting, whatever its priority or size. Returns `None` if
    /// there is none.
    ///
    /// # Panics
    /// If it does not [contain](Self::contains) the feed.
    pub fn catch_up(&mut self, feed: FeedId, sim: &Sim) -> Option<&[u8]> {
        self.write(feed, sim, Urgency::AllNow, usize::MAX)
    }

    fn write(&mut self, feed: FeedId, sim: &Sim, urgency: Urgency, bytes: usize) -> Option<&[u8]> {
        self.note_step(sim);
        let id = self.slot(feed);
        let feed = self.feeds[id].as_mut().expect("its id was found");
        sim.ruleset().factions().nth(feed.faction.index())?;
        feed.write((sim, &self.filters), urgency, bytes, &mut self.scratch[0]);
        let status = &sim.world.schema.status.stored;
        // A server tells its members of the status by itself. Here it goes with the first diff that may need it.
        if feed.status != *status {
            feed.status = status.clone();
            feed.message = ToClient::Status
                .message(sim.now().tick(), &pack(&(status, Bytes::new(&feed.message))));
        }
        self.meter.all_bytes += feed.message.len() as u64;
        Some(&feed.message[..]).filter(|it| !it.is_empty())
    }

    /// Asks for a diff from the next call of [`write_requested`](Self::write_requested).
    pub(in crate::net) fn request(&mut self, feed: FeedId, request: DiffRequest) {
        let id = self.slot(feed);
        self.feeds[id].iter_mut().for_each(|feed| feed.request = Some(request));
    }

    /// Writes every diff that was requested, on the match's threads. Each feed is then checked a little further
    /// for changes that were missed.
    pub(in crate::net) fn write_requested(&mut self, sim: &Sim) {
        self.note_step(sim);
        let count = self.feeds.iter().flatten().filter(|it| it.request.is_some()).count();
        let workers = sim.workers.if_large(count >= PARALLEL_DIFFS);
        let shares = if workers.threads() > 1 { workers.threads() * SHARES_A_THREAD } else { 1 };
        self.scratch.resize_with(self.scratch.len().max(shares), Scratch::default);
        let each = self.feeds.len().div_ceil(shares).max(1);
        workers.for_each(self.feeds.chunks_mut(each).zip(&mut self.scratch), |(feeds, scratch)| {
            feeds.iter_mut().flatten().for_each(|feed| feed.serve((sim, &self.filters), scratch));
        });
        for feed in self.feeds.iter_mut().flatten().filter(|it| it.request.is_some()) {
            feed.request = None;
            self.meter.all_bytes += feed.message.len() as u64;
            for net_id in feed.missed.drain(..) {
                let kind = &sim.world.schema.kinds[net_id.kind()];
                let (faction, entity) =
                    (sim.ruleset().faction_name(feed.faction), kind.handle_name(net_id.handle()));
                tracing::error!(
                    faction,
                    kind = kind.name,
                    entity,
                    "a change was missed, and is sent now; this is a bug"
                );
                self.missed_changes += 1;
            }
        }
    }

    /// The diff that was last written for a feed, unless it had nothing in it.
    pub(in crate::net) fn written(&self, feed: FeedId) -> Option<&[u8]> {
        let feed = self.feeds[self.slot(feed)].as_ref()?;
        Some(&feed.message[..]).filter(|it| !it.is_empty())
    }

    /// The bytes of every diff so far, by component, largest first.
    pub fn traffic(&mut self, sim: &Sim) -> Vec<ComponentTraffic> {
        self.feeds.iter_mut().flatten().for_each(|feed| self.meter.collect(&mut feed.held));
        self.meter.report(&sim.world.schema)
    }

    /// Brings the server's record of a client up to date, and discards the diff.
    pub(in crate::net) fn assume_current(&mut self, feed: FeedId, sim: &Sim) {
        let sent = self.meter.all_bytes;
        self.catch_up(feed, sim);
        self.meter.all_bytes = sent;
        let mut unsent = TrafficMeter::new(&sim.world.schema);
        let id = self.slot(feed);
        self.feeds[id].iter_mut().for_each(|feed| unsent.collect(&mut feed.held));
    }

    /// The root hash of what a client will hold once it has read every diff so far.
    pub(in crate::net) fn root(&mut self, feed: FeedId) -> Root {
        let id = self.slot(feed);
        let feed = self.feeds[id].as_mut().expect("its id was found");
        feed.digests.root(&feed.held)
    }

    pub(super) fn held(&self, feed: FeedId) -> &ViewCopy {
        &self.feeds[self.slot(feed)].as_ref().expect("its id was found").held
    }

    /// Makes the next diffs compare everything.
    pub(in crate::net) fn compare_all(&mut self, feed: FeedId, sim: &Sim) {
        let id = self.slot(feed);
        self.feeds[id].iter_mut().for_each(|feed| feed.mark_all_dirty(&sim.view(feed.faction)));
    }

    /// Whether the feed's last diff was cut short.
    pub(in crate::net) fn is_behind(&self, feed: FeedId) -> bool {
        self.feeds[self.slot(feed)].as_ref().is_some_and(Feed::is_behind)
    }
}
