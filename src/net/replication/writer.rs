//! Writing how entities differ from what a client holds.

use super::filtering::{LIVE, MEMORY, filter};
use super::format::{Cursor, Place, write_standing};
use super::nominations::Nominee;
use crate::ecs::{BitWriter, Fault, SeenRows, Slot, Source};
use crate::sim::Sim;
use crate::visibility::{Chain, Entry, Filters, KindCopy, Lookup, Record, View};

/// An entity whose turn it is, with what the view has of it.
#[derive(Clone, Copy)]
pub(super) struct Due {
    pub nominee: Nominee,
    pub entry: Entry,
    /// What the client holds, marked with the priority that the entity has now.
    pub record: Record,
    /// Losing an entity is as urgent as having it was, so this is the higher of then and now.
    pub urgency: u8,
    has_new_priority: bool,
}

/// One diff in the making.
pub(super) struct Writer<'a> {
    sim: &'a Sim,
    view: View<'a>,
    pub out: &'a mut BitWriter,
    cursor: Cursor,
    filters: &'a Filters,
    /// Rows for the kind whose links last ran.
    filtered: Option<(usize, SeenRows)>,
}

impl<'a> Writer<'a> {
    pub fn new(sim: &'a Sim, filters: &'a Filters, view: View<'a>, out: &'a mut BitWriter) -> Self {
        Self {
            sim,
            view,
            out,
            cursor: Cursor::new(view.schema.kinds.len()),
            filters,
            filtered: None,
        }
    }

    #[inline]
    pub fn lookup(&self, kind: usize) -> Lookup<'a> {
        Lookup::new(&self.sim.world, &self.sim.knowledge, self.view.faction(), kind)
    }

    #[inline(always)]
    pub fn due(&self, nominee: Nominee, lookup: &Lookup<'_>, held: &KindCopy) -> Due {
        let (place, entry) = (nominee.place, lookup.entry(nominee.place.handle()));
        let priority = self.sim.ruleset().priority(&self.view, place.kind(), place.handle(), entry);
        let record = held.record(place.handle());
        let urgency = record.was_sent_with().max(priority as u8);
        let has_new_priority = record.was_sent_with() != priority as u8;
        Due { nominee, entry, record: record.sent_with(priority), urgency, has_new_priority }
    }

    /// Writes how an entity differs from `held`, brings that up to date, and says whether it did.
    #[inline(always)]
    pub fn entity(&mut self, due: &Due, lookup: &Lookup<'_>, held: &mut KindCopy) -> bool {
        let Due { mut nominee, entry, mut record, .. } = *due;
        let linked = self.filters.of(Chain::Replication, nominee.place.kind()).columns;
        // A link may make something else of the same value at another level.
        nominee.columns |= if nominee.is_of_standing { linked } else { 0 };
        let is_filtered = nominee.columns & linked != 0;
        if is_filtered {
            self.run_links(nominee.place, &entry);
        }
        let (out, filtered) =
            (&mut *self.out, self.filtered.as_ref().filter(|_| is_filtered).map(|it| &it.1));
        let (start, cursor_before) = (out.position(), self.cursor);
        self.cursor.write_place(nominee.place, out);
        write_standing(entry.standing, record.standing, lookup.world.tick, out);
        let is_restated = entry.standing != record.standing;
        let mut differs = is_restated || Fault::DiffsOfUnchangedEntities.is_planted();
        if is_restated {
            held.restate(&mut record, entry.standing);
        }
        if entry.standing.has_memory() {
            let columns = nominee.columns | held.rows.altered_by_remembering();
            let (before, memory) = (
                out.position(),
                filtered.map_or(Source::Stored(lookup.memories, entry.memory_row), |it| {
                    Source::Stored(it, MEMORY)
                }),
            );
            let may_differ = out.flag(nominee.is_of_standing && columns != 0);
            if may_differ && held.rows.sync(record.memory_row(), columns, memory, out) {
                differs = true;
            } else if may_differ {
                out.rewind(before);
                out.flag(false);
            }
        }
        if entry.standing.is_live() {
            let lens = self.view.lens(lookup.world, &entry);
            let live = Source::World(lookup.world, entry.live_at as Slot, &lens);
            differs |= match filtered {
                None => held.rows.sync(record.live_row, nominee.columns, live, out),
                Some(rows) => held.rows.sync(
                    record.live_row,
                    nominee.columns,
                    Source::Stored(rows, LIVE),
                    out,
                ),
            };
        }
        if differs {
            if is_restated || due.has_new_priority {
                held.store(nominee.place.handle(), record);
            }
        } else {
            out.rewind(start);
            self.cursor = cursor_before;
        }
        differs
    }

    #[cold]
    fn run_links(&mut self, place: Place, entry: &Entry) {
        let (schema, kind) = (self.view.schema, place.kind());
        self.filtered.take_if(|it| it.0 != kind);
        let (_, rows) =
            self.filtered.get_or_insert_with(|| (kind, SeenRows::new(schema, &schema.kinds[kind])));
        filter(self.sim, self.filters, &self.view, (place, entry), rows);
    }

    /// Writes an entity's standing if the client lacks it. Its values wait their turn, or one chain
    /// of references could overrun any budget.
    #[inline(never)]
    pub fn introduce(&mut self, place: Place, held: &mut KindCopy) {
        if !held.record(place.handle()).standing.is_known() {
            let lookup = self.lookup(place.kind());
            let due = self.due(Nominee::bare(place), &lookup, held);
            self.entity(&due, &lookup, held);
        }
    }

    /// Ends the diff, and says whether it has anything in it.
    pub fn finish(self) -> bool {
        self.cursor.finish(self.out)
    }
}
