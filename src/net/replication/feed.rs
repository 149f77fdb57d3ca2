//! What one client is sent: which entities, in what order, and within what budget.

use std::collections::BTreeSet;
use std::ops::Range;

use smallvec::SmallVec;

use super::digests::Digests;
use super::dirty::{DirtyEntity, DirtyMark, DirtyMarks};
use super::format::NetId;
use super::referrers::{Referrers, unknown};
use super::sweep::{NetIds, is_current, next_net_ids};
use super::writer::{Due, Writer};
use crate::ecs::MatchStatus;
use crate::ecs::{BitWriter, Faction, SeenRows};
use crate::net::protocol::ToClient;
use crate::sim::{Ruleset, Sim};
use crate::visibility::{Filters, Priority, View, ViewCopy};

/// The most entities to prefetch. A longer list is dense enough for the hardware prefetcher to follow.
const PREFETCHED: usize = 256;
const KEPT_BYTES: usize = 8 << 10;
const SWEPT_AT_ONCE: usize = 16;
/// Entities of low priority take turns in slices, so that they never all fall on one send.
const SLICES: u32 = 4;
const EVERY_SLICE: u8 = (1 << SLICES) - 1;
/// The time from one slice's turn to the next, in thirds of a send.
const SLICE_TIME: u64 = 3 * (Priority::Low.period() / SLICES) as u64;
/// Neighbouring handles share a slice, since a small gap between two takes fewer bits.
const HANDLES_IN_A_ROW: u32 = 8;
/// A feed counts as overloaded once this many sends in a row have run out of budget. Until then, no entity
/// of normal priority has waited much longer than a low one does for its turn.
const LONGEST_BURST: u32 = Priority::Low.period();

/// Whether priorities hold anything back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::net) enum Urgency {
    ByPriority,
    AllNow,
}

/// One pass over the dirty entities of one priority. It records only what was written, never which
/// entities are still dirty, because a spurious dirty mark must not change when anything is sent.
#[derive(Clone, Copy)]
struct Pass {
    priority: Priority,
    /// A bit for each slice whose turn has come, and has not begun.
    due_slices: u8,
    /// The slices that the budget cut short. They are finished before any others are begun.
    begun_slices: u8,
    resume_at: NetId,
    /// How many sends in a row have ended with a slice unfinished.
    sends_late: u32,
}

impl Pass {
    fn unfinished_slices(&self) -> u8 {
        self.due_slices | self.begun_slices
    }

    /// Whether this pass writes the entity. The low-priority pass takes whatever is still waiting;
    /// otherwise an entity whose priority rose and then fell could miss both passes.
    fn takes(&self, urgency: u8) -> bool {
        urgency == self.priority as u8 || self.priority == Priority::Low
    }
}

fn is_in_slices(net_id: NetId, slices: u8) -> bool {
    slices & 1 << (net_id.handle() / HANDLES_IN_A_ROW % SLICES) != 0
}

/// What a server wants written for a client at this send.
#[derive(Clone, Copy)]
pub(in crate::net) struct DiffRequest {
    pub urgency: Urgency,
    pub bytes: usize,
    /// Whether to work out the root hash as well, since the next send will ask for it.
    pub prepares_root: bool,
    /// Whether the link has lately lost something.
    pub is_lossy: bool,
}

/// The replication state of one client.
pub(super) struct Feed {
    pub faction: Faction,
    /// What the client will hold once it has read every diff so far.
    pub held: ViewCopy,
    /// The status that has gone with its diffs, if they are not a server's.
    pub status: MatchStatus,
    pub digests: Digests,
    pub request: Option<DiffRequest>,
    /// The last diff that was written, or nothing if it had no entity.
    pub message: Vec<u8>,
    /// What the last sweep found.
    pub missed: NetIds,
    next_to_sweep: NetId,
    marks: DirtyMarks,
    referrers: Referrers,
    /// Kinds of which the faction may have just learnt of an entity. An unknown reference to such a kind
    /// may have become known.
    newly_known_kinds: BTreeSet<usize>,
    /// Whether the diff being written removes an entity to which others refer.
    has_lost_target: bool,
    passes: [Pass; 3],
    /// Every send counts, or one with no room for a diff would put off each later turn of the lower priorities.
    sends: u64,
    /// The time by which slices of low priority take their turns. See [`SLICE_TIME`].
    slice_clock: u64,
    is_lossy: bool,
    /// The sends that had room for a diff.
    diffs: u64,
    /// How many sends in a row have run out of budget.
    sends_behind: u32,
}

/// Buffers that all the feeds on one thread share.
#[derive(Default)]
pub(super) struct Scratch {
    bits: BitWriter,
    dirty: Vec<DirtyEntity>,
    due: Vec<Due>,
    /// For each due entity with values to compare: its slot, the client's row and the columns.
    values: Vec<(u32, u32, u64)>,
    /// By kind, rows for the sweep.
    rows: Vec<SeenRows>,
}

impl Feed {
    pub fn new(view: &View<'_>, ruleset: &Ruleset) -> Self {
        let pass = |priority| Pass {
            priority,
            due_slices: 0,
            begun_slices: 0,
            resume_at: NetId::default(),
            sends_late: 0,
        };
        let mut feed = Self {
            faction: view.faction(),
            held: ViewCopy::new(ruleset.schema.clone()),
            status: MatchStatus::default(),
            digests: Digests::default(),
            request: None,
            message: Vec::new(),
            missed: NetIds::new(),
            next_to_sweep: NetId::default(),
            marks: DirtyMarks::default(),
            referrers: Referrers::default(),
            newly_known_kinds: BTreeSet::new(),
            has_lost_target: false,
            passes: [Priority::Top, Priority::Normal, Priority::Low].map(pass),
            // Clients join together, and their low priorities would otherwise all fall on one tick.
            sends: view.faction().index() as u64,
            slice_clock: 3 * view.faction().index() as u64,
            is_lossy: false,
            diffs: view.faction().index() as u64,
            sends_behind: 0,
        };
        feed.mark_all_dirty(view);
        feed
    }

    pub fn is_behind(&self) -> bool {
        self.sends_behind > 0
    }

    #[inline]
    pub fn mark_dirty(&mut self, mark: DirtyMark) {
        self.marks.add(mark);
        if mark.is_state_dirty() && !self.referrers.is_empty() {
            self.mark_referrers(mark.net_id());
            self.newly_known_kinds.insert(mark.net_id().kind());
        }
    }

    fn mark_referrers(&mut self, target: NetId) {
        for holder in self.referrers.of(target) {
            self.marks.add(DirtyMark::new(holder, DirtyMark::EVERYTHING));
        }
    }

    pub fn mark_all_dirty(&mut self, view: &View<'_>) {
        for kind in 0..self.held.kinds.len() {
            self.marks.add_whole(kind, self.held.kinds[kind].handles());
            self.marks.add_whole(kind, view.entries(kind).map(|(handle, _)| handle));
        }
    }

    /// Writes a diff into `message`. The diff ends after the entity that takes it to `bytes`. The rest stay
    /// dirty, and are sent later with their newest values.
    pub fn write(
        &mut self,
        game: (&Sim, &Filters),
        urgency: Urgency,
        bytes: usize,
        scratch: &mut Scratch,
    ) {
        let mut bits = std::mem::take(&mut scratch.bits);
        bits.begin_diff(game.0.now().tick());
        self.message.clear();
        if self.write_bits(game, urgency, bytes, (&mut bits, scratch)) {
            self.message.extend(ToClient::Diff.header(game.0.now().tick()));
            bits.drain_into(&mut self.message);
        }
        scratch.bits = bits;
    }

    /// Does what a server has requested, and sweeps a few more entities.
    pub fn serve(&mut self, game @ (sim, filters): (&Sim, &Filters), scratch: &mut Scratch) {
        let Some(DiffRequest { urgency, bytes, prepares_root, is_lossy }) = self.request else {
            return self.count_send(Urgency::ByPriority);
        };
        self.is_lossy = is_lossy;
        // The diffs of a join are far larger than any that follow.
        self.message.clear();
        self.message.shrink_to(bytes.max(KEPT_BYTES));
        self.write(game, urgency, bytes, scratch);
        self.missed = self.sweep(sim, filters, scratch);
        if prepares_root {
            self.digests.root(&self.held);
        }
    }

    fn count_send(&mut self, urgency: Urgency) {
        self.sends += 1;
        // With loss the turns come sooner, which leaves time for a diff to be sent three times.
        let before = self.slice_clock / SLICE_TIME;
        self.slice_clock += if self.is_lossy { 5 } else { 3 };
        let turn = self.slice_clock / SLICE_TIME;
        for pass in &mut self.passes {
            pass.sends_late =
                if pass.unfinished_slices() == 0 { 0 } else { pass.sends_late.saturating_add(1) };
            pass.due_slices |= match pass.priority {
                _ if urgency == Urgency::AllNow => EVERY_SLICE,
                Priority::Low => u8::from(turn > before) << (turn % u64::from(SLICES)),
                other if self.sends.is_multiple_of(other.period().into()) => EVERY_SLICE,
                _ => 0,
            };
        }
    }

    /// Returns whether the diff has anything in it.
    fn write_bits(
        &mut self,
        (sim, filters): (&Sim, &Filters),
        urgency: Urgency,
        bytes: usize,
        (out, scratch): (&mut BitWriter, &mut Scratch),
    ) -> bool {
        while let Some(kind) = self.newly_known_kinds.pop_first() {
            self.mark_referrers(unknown(kind));
        }
        self.count_send(urgency);
        self.diffs += 1;
        let mut writer = Writer::new(sim, filters, sim.view(self.faction), out);
        // Prefetch the records, so that they load while the list is sorted.
        let (mut kind, mut lookup) = (0, writer.lookup(0));
        for net_id in self.marks.net_ids().take(PREFETCHED) {
            if net_id.kind() != kind {
                (kind, lookup) = (net_id.kind(), writer.lookup(net_id.kind()));
            }
            self.held.kinds[kind].prefetch_record(net_id.handle());
            lookup.prefetch(net_id.handle());
        }
        let lower = &self.passes[1..];
        if lower.iter().any(|pass| pass.unfinished_slices() != 0) {
            self.marks.unpark(|net_id, urgency| {
                lower
                    .iter()
                    .any(|it| is_in_slices(net_id, it.unfinished_slices()) && it.takes(urgency))
            });
        }
        self.marks.merge();
        let is_overloaded = self.sends_behind >= LONGEST_BURST;
        let order = match self.diffs % 8 {
            // Each lower priority sometimes goes first, so that none starves.
            3 if is_overloaded => [1, 0, 2],
            7 if is_overloaded => [2, 0, 1],
            _ if is_overloaded || urgency == Urgency::AllNow => [0, 1, 2],
            // A burst of top priority can last a second, and the low priority has waited two already.
            _ if self.passes[2].sends_late > 0 => [2, 0, 1],
            _ => [0, 2, 1],
        };
        let is_done = order.into_iter().all(|it| self.pass(it, bytes, &mut writer, scratch));
        self.sends_behind = if is_done { 0 } else { self.sends_behind.saturating_add(1) };
        if is_done {
            self.marks.park();
        }
        // The client also drops these references, once it has read the diff.
        if std::mem::take(&mut self.has_lost_target) {
            self.held.drop_lost_references();
            self.digests = Digests::default();
        }
        writer.finish()
    }

    /// Compares a few more entities with the view, just after a diff. Marks dirty and returns those that
    /// differ but had no dirty mark.
    fn sweep(&mut self, sim: &Sim, filters: &Filters, scratch: &mut Scratch) -> NetIds {
        let view = &sim.view(self.faction);
        let kind = &view.schema.kinds[self.next_to_sweep.kind()];
        let mut net_ids = next_net_ids(view, &self.held, self.next_to_sweep, SWEPT_AT_ONCE);
        let next_kind = NetId::new((kind.index + 1) % self.held.kinds.len(), 0);
        self.next_to_sweep =
            net_ids.get(SWEPT_AT_ONCE - 1).map_or(next_kind, |last| NetId(last.0 + 1));
        let missing = view.schema.kinds[scratch.rows.len()..].iter();
        scratch.rows.extend(missing.map(|kind| SeenRows::new(view.schema, kind)));
        net_ids.retain(|&mut it| {
            !is_current((sim, filters), view, &self.held, it, &mut scratch.rows[kind.index])
                && !self.marks.has(it)
        });
        net_ids.iter().for_each(|&it| self.mark_dirty(DirtyMark::new(it, DirtyMark::EVERYTHING)));
        net_ids
    }

    /// Continues one pass, and returns whether there is budget left.
    fn pass(
        &mut self,
        index: usize,
        bytes: usize,
        writer: &mut Writer<'_>,
        scratch: &mut Scratch,
    ) -> bool {
        while self.passes[index].unfinished_slices() != 0 {
            let pass = &mut self.passes[index];
            if pass.begun_slices == 0 {
                pass.begun_slices = std::mem::take(&mut pass.due_slices);
            }
            let stopped_at = self.write_begun(self.passes[index], bytes, writer, scratch);
            self.marks.compact();
            let pass = &mut self.passes[index];
            if let Some(last) = stopped_at {
                pass.resume_at = NetId(last.0 + 1);
                return false;
            }
            (pass.begun_slices, pass.resume_at, pass.sends_late) = (0, NetId::default(), 0);
        }
        true
    }

    /// Writes the rest of the slices that a pass has begun. If the budget runs out, returns the last entity
    /// that it wrote.
    fn write_begun(
        &mut self,
        pass: Pass,
        bytes: usize,
        writer: &mut Writer<'_>,
        scratch: &mut Scratch,
    ) -> Option<NetId> {
        let mut part = self.marks.starting_at(pass.resume_at);
        while let Some((kind, batch)) = self.marks.next_batch(&mut part) {
            self.find_due(kind, batch, pass, writer, scratch);
            if let Some(last) = self.write_due(kind, &scratch.due, bytes, writer) {
                return Some(last);
            }
        }
        None
    }

    /// Collects in `scratch` the dirty entities of a batch that this pass takes, and prefetches their
    /// values.
    fn find_due(
        &mut self,
        kind: usize,
        batch: Range<usize>,
        pass: Pass,
        writer: &Writer<'_>,
        scratch: &mut Scratch,
    ) {
        let (held, lookup) = (&self.held.kinds[kind], writer.lookup(kind));
        scratch.due.clear();
        scratch.values.clear();
        scratch.dirty.clear();
        for dirty in self.marks.entities(batch) {
            if is_in_slices(dirty.net_id, pass.begun_slices)
                && dirty.waits_for.is_none_or(|it| pass.takes(it))
            {
                if dirty.waits_for.is_some() {
                    held.prefetch_record(dirty.net_id.handle());
                    lookup.prefetch(dirty.net_id.handle());
                }
                scratch.dirty.push(dirty);
            }
        }
        for &dirty in &scratch.dirty {
            let due @ Due { record, dirty, .. } = writer.due(dirty, &lookup, held);
            if !pass.takes(due.urgency) {
                if due.is_urgency_stable {
                    self.marks.set_waiting(&dirty, due.urgency);
                }
            } else {
                scratch.due.push(due);
                if dirty.columns != 0 {
                    let row =
                        if record.state.is_live() { record.live_row } else { record.memory_row() };
                    scratch.values.push((due.entry.live_at, row, dirty.columns));
                }
            }
        }
        held.rows.prefetch(lookup.world, &scratch.values);
    }

    /// Writes the entities that are due. If the budget runs out, returns the last that it wrote.
    fn write_due(
        &mut self,
        kind: usize,
        due: &[Due],
        bytes: usize,
        writer: &mut Writer<'_>,
    ) -> Option<NetId> {
        let (lookup, has_references) =
            (writer.lookup(kind), self.held.kinds[kind].rows.referring() != 0);
        for due in due {
            self.marks.clear_entity(&due.dirty);
            // An earlier entity of the batch may have referred to this one, and so introduced it.
            let renewed =
                has_references.then(|| writer.due(due.dirty, &lookup, &self.held.kinds[kind]));
            let (due, net_id) = (renewed.as_ref().unwrap_or(due), due.dirty.net_id);
            let was_written = writer.entity(due, &lookup, &mut self.held.kinds[kind]);
            if has_references {
                self.follow_references(net_id, writer);
            }
            if was_written {
                self.digests.note(net_id);
                let is_removal = !due.entry.state.is_known();
                self.has_lost_target |= is_removal && self.referrers.of(net_id).next().is_some();
                if writer.out.position() / 8 >= bytes {
                    return Some(net_id);
                }
            }
        }
        None
    }

    /// Records what an entity refers to, and introduces those that the client lacks.
    fn follow_references(&mut self, holder: NetId, writer: &mut Writer<'_>) {
        let references = self.held.references(holder.kind(), holder.handle());
        let follow = |(kind, handle): (usize, Option<u32>)| {
            let target = handle.map(|handle| NetId::new(kind, handle));
            let introduce = |&it: &NetId| {
                writer.introduce(it, &mut self.held.kinds[kind]);
                self.digests.note(it);
            };
            target.inspect(introduce).unwrap_or(unknown(kind))
        };
        let targets: SmallVec<[NetId; 8]> = references.into_iter().map(follow).collect();
        self.referrers.set(holder, &targets);
    }
}
