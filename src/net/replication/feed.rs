//! What one client is sent: which entities, in what order, and within what budget.

use std::collections::BTreeSet;
use std::ops::Range;

use smallvec::SmallVec;

use super::digests::Digests;
use super::format::Place;
use super::nominations::{Nomination, Nominations};
use super::referrers::{Referrers, unknown};
use super::sweep::{Places, is_current, next_places};
use super::writer::{Due, Writer};
use crate::ecs::{BitWriter, Faction, SeenRows};
use crate::sim::{Ruleset, Sim};
use crate::visibility::{Filters, Priority, View, ViewCopy};

/// The most entities fetched ahead. A longer list is dense enough for the hardware to follow.
const PREFETCHED: usize = 256;
const SWEPT_AT_ONCE: usize = 16;
/// Entities of low priority take turns in slices, so that they never all fall on one send.
const SLICES: u32 = 4;
const EVERY_SLICE: u8 = (1 << SLICES) - 1;
/// Neighbouring handles share a slice, since a small gap between two takes fewer bits.
const HANDLES_IN_A_ROW: u32 = 8;
/// After so many sends that ran out of budget, it is no burst but an overload.
const LONGEST_BURST: u32 = 10;

/// Whether priorities hold anything back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::net) enum Urgency {
    ByPriority,
    AllNow,
}

/// One turn through the nominees of one priority. It records only what was written, never which
/// nominees remain, since false leads must not change when anything is sent.
#[derive(Clone, Copy)]
struct Pass {
    priority: Priority,
    /// A bit for each slice that has had its turn, and is not yet written.
    owed: u8,
    resume_at: Place,
}

impl Pass {
    /// The slices whose turn it is at a send.
    fn turn(&self, send: u64) -> u8 {
        let period = u64::from(self.priority.period());
        let (every, slices) = match self.priority {
            Priority::Low => {
                (period / u64::from(SLICES), 1 << (send % period * u64::from(SLICES) / period))
            }
            _ => (period, EVERY_SLICE),
        };
        if send.is_multiple_of(every) { slices } else { 0 }
    }

    fn owes(&self, place: Place) -> bool {
        self.owed & 1 << (place.handle() / HANDLES_IN_A_ROW % SLICES) != 0
    }

    /// The low priority takes whatever still waits, or one that rose and fell could miss both turns.
    fn takes(&self, due: &Due) -> bool {
        due.urgency == self.priority as u8 || self.priority == Priority::Low
    }
}

pub(super) struct Feed {
    pub faction: Faction,
    pub held: ViewCopy,
    pub digests: Digests,
    next_to_sweep: Place,
    nominations: Nominations,
    referrers: Referrers,
    /// The kinds of which the faction may have met an entity, that an unknown reference may name.
    kinds_met: BTreeSet<usize>,
    /// The diff being written removes an entity to which others refer.
    has_lost_target: bool,
    passes: [Pass; 3],
    sends: u64,
    /// How many sends in a row have run out of budget.
    sends_behind: u32,
}

/// Buffers that all feeds share.
#[derive(Default)]
pub(super) struct Scratch {
    due: Vec<Due>,
    /// For each of those, its slot, the client's row and the columns to compare.
    values: Vec<(u32, u32, u64)>,
    /// By kind, rows for the sweep.
    rows: Vec<SeenRows>,
}

impl Feed {
    pub fn new(view: &View<'_>, ruleset: &Ruleset) -> Self {
        let pass = |priority| Pass { priority, owed: 0, resume_at: Place::default() };
        let mut feed = Self {
            faction: view.faction(),
            held: ViewCopy::new(ruleset.schema.clone()),
            digests: Digests::default(),
            next_to_sweep: Place::default(),
            nominations: Nominations::default(),
            referrers: Referrers::default(),
            kinds_met: BTreeSet::new(),
            has_lost_target: false,
            passes: [Priority::Top, Priority::Normal, Priority::Low].map(pass),
            // Clients join together, and their low priorities would otherwise all fall on one tick.
            sends: view.faction().index() as u64,
            sends_behind: 0,
        };
        feed.nominate_all(view);
        feed
    }

    pub fn is_behind(&self) -> bool {
        self.sends_behind > 0
    }

    #[inline]
    pub fn nominate(&mut self, nomination: Nomination) {
        self.nominations.add(nomination);
        if nomination.is_of_standing() && !self.referrers.is_empty() {
            self.nominate_referrers(nomination.place());
            self.kinds_met.insert(nomination.place().kind());
        }
    }

    fn nominate_referrers(&mut self, target: Place) {
        for holder in self.referrers.of(target) {
            self.nominations.add(Nomination::new(holder, Nomination::EVERYTHING));
        }
    }

    pub fn nominate_all(&mut self, view: &View<'_>) {
        for kind in 0..self.held.kinds.len() {
            self.nominations.add_whole(kind, self.held.kinds[kind].handles());
            self.nominations.add_whole(kind, view.entries(kind).map(|(handle, _)| handle));
        }
    }

    /// Writes a diff and says whether it has anything in it. It stops after the entity that takes
    /// it to `bytes`; the rest stay nominated, and get their newest values later.
    pub fn write(
        &mut self,
        (sim, filters): (&Sim, &Filters),
        urgency: Urgency,
        bytes: usize,
        (out, scratch): (&mut BitWriter, &mut Scratch),
    ) -> bool {
        while let Some(kind) = self.kinds_met.pop_first() {
            self.nominate_referrers(unknown(kind));
        }
        self.sends += 1;
        for pass in &mut self.passes {
            pass.owed |=
                if urgency == Urgency::AllNow { EVERY_SLICE } else { pass.turn(self.sends) };
        }
        if self.passes[1..].iter().any(|pass| pass.owed != 0) {
            self.nominations.unpark();
        }
        let mut writer = Writer::new(sim, filters, sim.view(self.faction), out);
        // These arrive from memory while the list is sorted.
        let (mut kind, mut lookup) = (0, writer.lookup(0));
        for place in self.nominations.places().take(PREFETCHED) {
            if place.kind() != kind {
                (kind, lookup) = (place.kind(), writer.lookup(place.kind()));
            }
            self.held.kinds[kind].prefetch_record(place.handle());
            lookup.prefetch(place.handle());
        }
        self.nominations.merge();
        let is_overloaded = self.sends_behind >= LONGEST_BURST;
        let order = match self.sends % 8 {
            // Each lower priority sometimes goes first, so that none starves.
            3 if is_overloaded => [1, 0, 2],
            7 if is_overloaded => [2, 0, 1],
            // The low priority has waited longest by the time its turn comes.
            _ if !is_overloaded && urgency == Urgency::ByPriority => [0, 2, 1],
            _ => [0, 1, 2],
        };
        let is_done = order.into_iter().all(|it| self.pass(it, bytes, &mut writer, scratch));
        self.sends_behind = if is_done { 0 } else { self.sends_behind.saturating_add(1) };
        // What is left is not of top priority. Only a game's own rule can raise that without a change of
        // level, which would nominate the whole entity anew.
        if is_done {
            self.nominations.park(|kind| !sim.ruleset().has_priority_rule(kind));
        }
        // The client does the same once it has read the diff.
        if std::mem::take(&mut self.has_lost_target) {
            self.held.drop_lost_references();
            self.digests = Digests::default();
        }
        writer.finish()
    }

    /// Compares a few more entities with the view, just after a diff. Nominates and returns those
    /// that differ although nothing had nominated them.
    pub fn sweep(&mut self, sim: &Sim, filters: &Filters, scratch: &mut Scratch) -> Places {
        let view = &sim.view(self.faction);
        let kind = &view.schema.kinds[self.next_to_sweep.kind()];
        let mut places = next_places(view, &self.held, self.next_to_sweep, SWEPT_AT_ONCE);
        let next_kind = Place::new((kind.index + 1) % self.held.kinds.len(), 0);
        self.next_to_sweep =
            places.get(SWEPT_AT_ONCE - 1).map_or(next_kind, |last| Place(last.0 + 1));
        let unmade = view.schema.kinds[scratch.rows.len()..].iter();
        scratch.rows.extend(unmade.map(|kind| SeenRows::new(view.schema, kind)));
        places.retain(|&mut it| {
            !is_current((sim, filters), view, &self.held, it, &mut scratch.rows[kind.index])
                && !self.nominations.has(it)
        });
        places.iter().for_each(|&it| self.nominate(Nomination::new(it, Nomination::EVERYTHING)));
        places
    }

    /// Carries on one pass, and says whether there is budget left.
    fn pass(
        &mut self,
        index: usize,
        bytes: usize,
        writer: &mut Writer<'_>,
        scratch: &mut Scratch,
    ) -> bool {
        let pass = self.passes[index];
        if pass.owed == 0 {
            return true;
        }
        let stopped_at =
            self.nominations.split_at(pass.resume_at).into_iter().find_map(|mut part| {
                while let Some((kind, batch)) = self.nominations.next_batch(&mut part) {
                    self.find_due(kind, batch, pass, writer, scratch);
                    if let Some(last) = self.write_due(kind, &scratch.due, bytes, writer) {
                        return Some(last);
                    }
                }
                None
            });
        self.nominations.tidy();
        let resume_at = stopped_at.map_or(Place::default(), |place| Place(place.0 + 1));
        let owed = if stopped_at.is_some() { pass.owed } else { 0 };
        self.passes[index] = Pass { owed, resume_at, ..pass };
        stopped_at.is_none()
    }

    /// Picks out the nominees of a batch that this pass takes, and fetches their values.
    fn find_due(
        &self,
        kind: usize,
        batch: Range<usize>,
        pass: Pass,
        writer: &Writer<'_>,
        scratch: &mut Scratch,
    ) {
        let (held, lookup) = (&self.held.kinds[kind], writer.lookup(kind));
        scratch.due.clear();
        scratch.values.clear();
        for nominee in self.nominations.nominees(batch).filter(|it| pass.owes(it.place)) {
            let due @ Due { record, .. } = writer.due(nominee, &lookup, held);
            if pass.takes(&due) {
                scratch.due.push(due);
                if nominee.columns != 0 {
                    let row = if record.standing.is_live() {
                        record.live_row
                    } else {
                        record.memory_row()
                    };
                    scratch.values.push((due.entry.live_at, row, nominee.columns));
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
    ) -> Option<Place> {
        let (lookup, has_references) =
            (writer.lookup(kind), self.held.kinds[kind].rows.referring() != 0);
        for due in due {
            self.nominations.dismiss(&due.nominee);
            // An earlier entity of the batch may have referred to this one, and so introduced it.
            let renewed =
                has_references.then(|| writer.due(due.nominee, &lookup, &self.held.kinds[kind]));
            let (due, place) = (renewed.as_ref().unwrap_or(due), due.nominee.place);
            let was_written = writer.entity(due, &lookup, &mut self.held.kinds[kind]);
            if has_references {
                self.follow_references(place, writer);
            }
            if was_written {
                self.digests.note(place);
                let is_removal = !due.entry.standing.is_known();
                self.has_lost_target |= is_removal && self.referrers.of(place).next().is_some();
                if writer.out.position() / 8 >= bytes {
                    return Some(place);
                }
            }
        }
        None
    }

    /// Records what an entity refers to, and introduces those that the client lacks.
    fn follow_references(&mut self, holder: Place, writer: &mut Writer<'_>) {
        let references = self.held.references(holder.kind(), holder.handle());
        let follow = |(kind, handle): (usize, Option<u32>)| {
            let target = handle.map(|handle| Place::new(kind, handle));
            let introduce = |&it: &Place| {
                writer.introduce(it, &mut self.held.kinds[kind]);
                self.digests.note(it);
            };
            target.inspect(introduce).unwrap_or(unknown(kind))
        };
        let targets: SmallVec<[Place; 8]> = references.into_iter().map(follow).collect();
        self.referrers.set(holder, &targets);
    }
}
