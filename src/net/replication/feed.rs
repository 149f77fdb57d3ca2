//! What one client is sent: which entities, in what order, and within what budget.

use super::format::{Cursor, Place, write_standing};
use crate::ecs::{BitWriter, Faction, Source};
use crate::sim::Ruleset;
use crate::visibility::{Entry, Priority, Standing, View, ViewCopy};

/// Every column, and the memory too.
pub(super) const EVERYTHING: u64 = u64::MAX;

/// Whether priorities hold anything back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::net) enum Urgency {
    ByPriority,
    AllNow,
}

/// An entity that may differ from what the client holds.
#[derive(Clone, Copy)]
struct Nominee {
    place: Place,
    /// The columns to compare; none once that is done.
    columns: u64,
    /// Known once this send has worked it out.
    priority: Option<Priority>,
}

/// A pass over the nominees of one priority. It records only what was written, never which
/// nominees remain, since false leads must not change when anything is sent.
#[derive(Clone, Copy)]
struct Sweep {
    priority: Priority,
    every: u64,
    is_owed: bool,
    resume_at: Place,
}

pub(super) struct Feed {
    pub faction: Faction,
    held: ViewCopy,
    nominees: Vec<Nominee>,
    /// The length at which `nominees` is next merged, which bounds it for a stalled client.
    merge_at: usize,
    /// The faction met or lost some entity, so references to it may read differently.
    pub references_may_differ: bool,
    sweeps: [Sweep; 3],
    sends: u64,
    /// The last send ran out of budget.
    pub is_behind: bool,
}

/// One diff in the making.
struct Writing<'a> {
    view: View<'a>,
    ruleset: &'a Ruleset,
    out: &'a mut BitWriter,
    cursor: Cursor,
    has_removals: bool,
}

impl Feed {
    pub fn new(view: &View<'_>, ruleset: &Ruleset) -> Self {
        let sweep = |(priority, every)| Sweep {
            priority,
            every,
            is_owed: false,
            resume_at: Place::default(),
        };
        let mut feed = Self {
            faction: view.faction(),
            held: ViewCopy::new(ruleset.schema.clone()),
            nominees: Vec::new(),
            merge_at: 0,
            references_may_differ: false,
            sweeps: [(Priority::Top, 1), (Priority::Normal, 5), (Priority::Low, 20)].map(sweep),
            sends: 0,
            is_behind: false,
        };
        feed.nominate_all(view);
        feed
    }

    #[inline]
    pub fn nominate(&mut self, place: Place, columns: u64) {
        self.nominees.push(Nominee { place, columns, priority: None });
        if self.nominees.len() > self.merge_at {
            self.merge_nominees();
        }
    }

    pub fn nominate_all(&mut self, view: &View<'_>) {
        for kind in 0..self.held.kinds.len() {
            self.nominate_held(kind);
            for (handle, _) in view.entries(kind) {
                self.nominate(Place::new(kind, handle), EVERYTHING);
            }
        }
    }

    fn nominate_held(&mut self, kind: usize) {
        let nominee =
            |it| Nominee { place: Place::new(kind, it), columns: EVERYTHING, priority: None };
        self.nominees.extend(self.held.kinds[kind].handles().map(nominee));
    }

    fn merge_nominees(&mut self) {
        self.nominees.sort_unstable_by_key(|nominee| nominee.place);
        self.nominees.dedup_by(|later, kept| {
            let is_same = later.place == kept.place;
            kept.columns |= if is_same { later.columns } else { 0 };
            is_same
        });
        self.merge_at = self.nominees.len() * 2 + 1024;
    }

    /// Writes a diff and says whether it has anything in it. It stops after the entity that takes
    /// it to `bytes`; the rest stay nominated, and get their newest values later.
    pub fn write(
        &mut self,
        (view, ruleset): (View<'_>, &Ruleset),
        urgency: Urgency,
        bytes: usize,
        out: &mut BitWriter,
    ) -> bool {
        if std::mem::take(&mut self.references_may_differ) {
            for kind in 0..self.held.kinds.len() {
                if self.held.kinds[kind].rows.referring() != 0 {
                    self.nominate_held(kind);
                }
            }
        }
        self.merge_nominees();
        self.sends += 1;
        for sweep in &mut self.sweeps {
            sweep.is_owed |= urgency == Urgency::AllNow || self.sends.is_multiple_of(sweep.every);
        }
        // Under a lasting overload each lower priority sometimes goes first, so that none starves.
        let order = match self.sends % 8 {
            3 if self.is_behind => [1, 0, 2],
            7 if self.is_behind => [2, 0, 1],
            _ => [0, 1, 2],
        };
        let cursor = Cursor::new(self.held.kinds.len());
        let mut writing = Writing { view, ruleset, out, cursor, has_removals: false };
        self.is_behind = !order.into_iter().all(|sweep| self.sweep(sweep, bytes, &mut writing));
        self.nominees.retain_mut(|nominee| {
            nominee.priority = None;
            nominee.columns != 0
        });
        if writing.has_removals {
            self.held.drop_lost_references();
        }
        writing.cursor.finish(out)
    }

    /// Carries on one sweep, and says whether there is budget left.
    fn sweep(&mut self, index: usize, bytes: usize, writing: &mut Writing<'_>) -> bool {
        let sweep = self.sweeps[index];
        if !sweep.is_owed {
            return true;
        }
        let start = self.nominees.partition_point(|nominee| nominee.place < sweep.resume_at);
        for at in (start..self.nominees.len()).chain(0..start) {
            let Nominee { place, columns, priority } = self.nominees[at];
            if columns == 0 || priority.is_some_and(|priority| priority != sweep.priority) {
                continue;
            }
            let entry = writing.view.entry(place.kind(), place.handle());
            let own_priority = writing.priority(place, entry);
            // Losing an entity is as urgent as having it was.
            let record = self.held.kinds[place.kind()].record(place.handle());
            let priority = own_priority.max(record.map(|it| it.priority).unwrap_or_default());
            self.nominees[at].priority = Some(priority);
            if priority != sweep.priority {
                continue;
            }
            self.nominees[at].columns = 0;
            if self.write_entity(place, entry, columns, own_priority, writing) {
                self.introduce_references(place, writing);
                if writing.out.position() / 8 >= bytes {
                    self.sweeps[index].resume_at = place.next();
                    return false;
                }
            }
        }
        self.sweeps[index] = Sweep { is_owed: false, resume_at: Place::default(), ..sweep };
        true
    }

    /// Writes how an entity differs from what the client holds, and says whether it does.
    #[inline]
    fn write_entity(
        &mut self,
        place: Place,
        entry: Option<Entry<'_>>,
        columns: u64,
        priority: Priority,
        writing: &mut Writing<'_>,
    ) -> bool {
        let Writing { view, out, cursor, .. } = writing;
        let (copy, start, cursor_before) =
            (&mut self.held.kinds[place.kind()], out.position(), *cursor);
        let mut record = copy.record(place.handle()).copied().unwrap_or_default();
        let standing = entry.map(|entry| entry.standing).unwrap_or_default();
        cursor.write_place(place, out);
        write_standing(standing, record.standing, view.now().tick(), out);
        let mut differs = standing != record.standing;
        if differs {
            record = copy.restate(place.handle(), standing, priority);
            writing.has_removals |= standing == Standing::default();
        }
        if let Some((rows, row)) = entry.and_then(|entry| entry.memory) {
            let before_memory = out.position();
            out.flag(true);
            let source = Source::Stored(rows, row);
            if columns == EVERYTHING && copy.rows.sync(record.memory_row, columns, source, out) {
                differs = true;
            } else {
                out.rewind(before_memory);
                out.flag(false);
            }
        }
        let sync_live = |source: Source<'_>| copy.rows.sync(record.live_row, columns, source, out);
        differs |= entry.and_then(|entry| view.with_source(&entry, sync_live)) == Some(true);
        if !differs {
            out.rewind(start);
            *cursor = cursor_before;
        } else if record.priority != priority {
            copy.set_priority(place.handle(), priority);
        }
        differs
    }

    /// Writes, whatever the budget, each entity that this one refers to and the client lacks.
    #[inline]
    fn introduce_references(&mut self, from: Place, writing: &mut Writing<'_>) {
        if self.held.kinds[from.kind()].rows.referring() == 0 {
            return;
        }
        let mut targets = self.held.references(from.kind(), from.handle());
        while let Some((kind, handle)) = targets.pop() {
            if self.held.kinds[kind].record(handle).is_none() {
                let (place, entry) = (Place::new(kind, handle), writing.view.entry(kind, handle));
                self.write_entity(
                    place,
                    entry,
                    EVERYTHING,
                    writing.priority(place, entry),
                    writing,
                );
                targets.extend(self.held.references(kind, handle));
            }
        }
    }
}

impl Writing<'_> {
    #[inline]
    fn priority(&self, place: Place, entry: Option<Entry<'_>>) -> Priority {
        match (entry, &self.ruleset.priorities[place.kind()]) {
            (None, _) => Priority::Low,
            (Some(entry), Some(rule)) => rule(&self.view, place.handle(), entry),
            (Some(entry), None) => {
                Priority::by_default(self.view.schema, place.kind(), entry.standing.level)
            }
        }
    }
}
