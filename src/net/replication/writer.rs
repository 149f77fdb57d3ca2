//! Writing how entities differ from what a client holds.

use super::dirty::DirtyEntity;
use super::filtering::{LIVE, MEMORY, filter};
use super::format::{Cursor, NetId};
use crate::ecs::{BitWriter, Fault, SeenRows, Slot, Source};
use crate::sim::Sim;
use crate::visibility::{Chain, EntityRecord, Entry, Filters, KindCopy, Lookup, View};

/// A dirty entity that is due to be sent, with its entry in the view.
#[derive(Clone, Copy)]
pub(super) struct Due {
    pub dirty: DirtyEntity,
    pub entry: Entry,
    /// What the client holds, marked with the priority that the entity has now.
    pub record: EntityRecord,
    /// The higher of the entity's present priority and the one that it was last sent with, since losing an
    /// entity is as urgent as its updates were.
    pub urgency: u8,
    /// Whether the urgency can change only with something that marks the entity again.
    pub is_urgency_stable: bool,
    has_new_priority: bool,
}

/// Writes one diff.
pub(super) struct Writer<'a> {
    sim: &'a Sim,
    view: View<'a>,
    pub out: &'a mut BitWriter,
    cursor: Cursor,
    filters: &'a Filters,
    /// Scratch rows for the kind whose filters ran last.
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
    pub fn due(&self, mut dirty: DirtyEntity, lookup: &Lookup<'_>, held: &KindCopy) -> Due {
        let (net_id, entry) = (dirty.net_id, lookup.entry(dirty.net_id.handle()));
        let (priority, is_urgency_stable) =
            self.sim.ruleset().priority(&self.view, net_id.kind(), net_id.handle(), entry);
        let record = held.record(net_id.handle());
        let urgency = record.sent_priority().max(priority as u8);
        let has_new_priority = record.sent_priority() != priority as u8;
        // An entity whose priority has risen may have marks that were parked at the lower one.
        if urgency > record.sent_priority() && dirty.is_marked() {
            (dirty.columns, dirty.is_state_dirty) = (u64::MAX, true);
        }
        let record = record.with_sent_priority(priority);
        Due { dirty, entry, record, urgency, is_urgency_stable, has_new_priority }
    }

    /// Writes how an entity differs from `held`, and brings `held` up to date. Returns whether it wrote
    /// anything.
    #[inline(always)]
    pub fn entity(&mut self, due: &Due, lookup: &Lookup<'_>, held: &mut KindCopy) -> bool {
        let Due { mut dirty, entry, mut record, .. } = *due;
        let filtered_columns = self.filters.of(Chain::Replication, dirty.net_id.kind()).columns;
        // A filter may give another result for the same value at another level.
        dirty.columns |= if dirty.is_state_dirty { filtered_columns } else { 0 };
        if record.is_seen_again_in(entry.state) {
            dirty.columns |= held.rows.remembered();
        }
        let is_filtered = dirty.columns & filtered_columns != 0;
        if is_filtered {
            self.run_filters(dirty.net_id, &entry);
        }
        let (out, filtered) =
            (&mut *self.out, self.filtered.as_ref().filter(|_| is_filtered).map(|it| &it.1));
        let (start, cursor_before) = (out.position(), self.cursor);
        self.cursor.write_net_id(dirty.net_id, out);
        self.cursor.write_state(entry.state, record.state, lookup.world.tick, out);
        let is_state_changed = entry.state != record.state;
        let mut differs = is_state_changed || Fault::DiffsOfUnchangedEntities.is_planted();
        if is_state_changed {
            held.change_state(&mut record, entry.state);
        }
        if entry.state.has_memory() {
            let columns = dirty.columns | held.rows.altered_by_remembering();
            let (before, memory) = (
                out.position(),
                filtered.map_or(Source::Stored(lookup.memories, entry.memory_row), |it| {
                    Source::Stored(it, MEMORY)
                }),
            );
            let may_differ = out.flag(dirty.is_state_dirty && columns != 0);
            if may_differ && held.rows.sync(record.memory_row(), columns, memory, out) {
                differs = true;
            } else if may_differ {
                out.rewind(before);
                out.flag(false);
            }
        }
        if entry.state.is_live() {
            let lens = self.view.lens(lookup.world, &entry);
            let live = Source::World(lookup.world, entry.live_at as Slot, &lens);
            differs |= match filtered {
                None => held.rows.sync(record.live_row, dirty.columns, live, out),
                Some(rows) => {
                    held.rows.sync(record.live_row, dirty.columns, Source::Stored(rows, LIVE), out)
                }
            };
        }
        if differs {
            if is_state_changed || due.has_new_priority {
                held.store(dirty.net_id.handle(), record);
            }
        } else {
            out.rewind(start);
            self.cursor = cursor_before;
        }
        differs
    }

    #[cold]
    fn run_filters(&mut self, net_id: NetId, entry: &Entry) {
        let (schema, kind) = (self.view.schema, net_id.kind());
        self.filtered.take_if(|it| it.0 != kind);
        let (_, rows) =
            self.filtered.get_or_insert_with(|| (kind, SeenRows::new(schema, &schema.kinds[kind])));
        filter(self.sim, self.filters, &self.view, (net_id, entry), rows);
    }

    /// Writes an entity's knowledge state if the client lacks the entity. Its values wait their turn,
    /// because otherwise one chain of references could overrun any budget.
    #[inline(never)]
    pub fn introduce(&mut self, net_id: NetId, held: &mut KindCopy) {
        if !held.record(net_id.handle()).state.is_known() {
            let lookup = self.lookup(net_id.kind());
            let due = self.due(DirtyEntity::state_only(net_id), &lookup, held);
            self.entity(&due, &lookup, held);
        }
    }

    /// Ends the diff, and returns whether it has anything in it.
    pub fn finish(self) -> bool {
        self.cursor.finish(self.out)
    }
}
