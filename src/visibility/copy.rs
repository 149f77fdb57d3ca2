//! A stored copy of one faction's view: what a client holds, and the server's record of that.

use crate::ecs::KindId;
use std::collections::BTreeMap;
use std::sync::Arc;

use prefetch_index::prefetch_index;
use smallvec::SmallVec;

use super::paged_map::PagedMap;
use super::walk::HeldHandles;
use super::{KnowledgeState, Priority, View};
use crate::ecs::{BitWriter, Handle, KindInfo, Outlined, Schema, SeenRows, Source};

const PROVISIONAL: u32 = Handle::<()>::FIRST_PROVISIONAL;

/// What a copy holds of one entity. The live row is meaningful only while the entity is live, and the
/// memory's row only while there is a memory.
// Sixteen bytes, so that one never straddles two cache lines.
#[derive(Clone, Copy, Default)]
pub(crate) struct EntityRecord {
    pub state: KnowledgeState,
    pub live_row: u32,
    /// The memory's row, above two bits for the priority with which the server last sent the entity.
    memory_and_priority: u32,
}

impl EntityRecord {
    #[inline]
    pub fn memory_row(&self) -> u32 {
        self.memory_and_priority >> 2
    }

    #[inline]
    pub fn sent_priority(&self) -> u8 {
        self.memory_and_priority as u8 & 3
    }

    #[inline]
    pub fn with_sent_priority(self, priority: Priority) -> Self {
        Self { memory_and_priority: self.memory_and_priority & !3 | priority as u32, ..self }
    }

    /// Whether a new state is a closer look at something that is both known and remembered.
    #[inline]
    pub fn is_seen_again_in(&self, new: KnowledgeState) -> bool {
        self.state.is_live() && self.state.has_memory() && new.level() > self.state.level()
    }

    /// The live row and the memory's, where they are in use.
    #[inline]
    pub fn rows(&self) -> [Option<u32>; 2] {
        let live = self.state.is_live().then_some(self.live_row);
        [live, self.state.has_memory().then_some(self.memory_row())]
    }
}

/// A copy's entities of one kind.
pub(crate) struct KindCopy {
    /// Scenario entities. A client knows of most of them, so they need no pages.
    public: Vec<EntityRecord>,
    spawned: PagedMap<EntityRecord>,
    /// Entities that a client has predicted. Their handles are too far apart for pages.
    provisional: BTreeMap<u32, EntityRecord>,
    pub rows: SeenRows,
}

impl KindCopy {
    /// An empty copy with no array for scenario entities, for callers that use handles of their own.
    pub fn blank(schema: &Schema, kind: &KindInfo) -> Self {
        let (public, spawned, provisional) = Default::default();
        Self { public, spawned, provisional, rows: SeenRows::new(schema, kind) }
    }

    /// Makes an entity equal to one of another copy. Returns a mask of the columns that changed, or `None`
    /// if nothing did. Every bit is set if the entity has come into sight or left it, or has another
    /// memory.
    pub fn assign(&mut self, handle: u32, from: &Self, its_handle: u32) -> Option<u64> {
        let (old, source) = (self.record(handle).state, from.record(its_handle));
        let mut changed =
            if old.is_live() != source.state.is_live() || !old.has_same_memory(source.state) {
                u64::MAX
            } else {
                0
            };
        let rows = self.set_state(handle, source.state).rows();
        for (row, its_row) in rows.into_iter().flatten().zip(source.rows().into_iter().flatten()) {
            for column in 0..self.rows.width() {
                let differs =
                    self.rows.column_mut(column).assign(row, from.rows.column(column).any(its_row));
                changed |= u64::from(differs) << column;
            }
        }
        (changed != 0 || old != source.state).then_some(changed)
    }

    pub fn equals(&self, handle: u32, other: &Self, its_handle: u32) -> bool {
        let (own, its) = (self.record(handle), other.record(its_handle));
        let is_same = |(row, its_row)| self.rows.equals(row, &other.rows, its_row);
        own.state == its.state
            && own.rows().into_iter().flatten().zip(its.rows().into_iter().flatten()).all(is_same)
    }

    /// A digest of all that is held of an entity, or `None` if it is not held. `bits` is scratch space.
    pub fn digest(&self, handle: u32, bits: &mut BitWriter) -> Option<u64> {
        let record = Some(self.record(handle)).filter(|it| it.state.is_known())?;
        bits.rewind(0);
        record.state.write(bits);
        record.rows().into_iter().flatten().for_each(|row| self.rows.write(row, bits));
        Some(bits.short_digest())
    }

    /// Copies an entity from a view.
    pub fn take_from(&mut self, view: &View<'_>, kind: usize, handle: u32) {
        let entry = view.entry(kind, handle).unwrap_or_default();
        let record = self.set_state(handle, entry.state);
        view.with_source(&entry, |source| self.rows.fill(record.live_row, source));
        if let Some((rows, row)) = view.memory(&entry) {
            self.rows.fill(record.memory_row(), Source::Stored(rows, row));
        }
    }

    /// The entity's record; the default if it is not held.
    #[inline]
    pub fn record(&self, handle: u32) -> EntityRecord {
        self.public
            .get(handle as usize)
            .or_else(|| self.spawned.get(handle))
            .or_else(|| self.provisional.get(&handle))
            .copied()
            .unwrap_or_default()
    }

    #[inline]
    pub fn store(&mut self, handle: u32, record: EntityRecord) {
        let record = if record.state.is_known() { record } else { EntityRecord::default() };
        match self.public.get_mut(handle as usize) {
            Some(entry) => *entry = record,
            None if handle >= PROVISIONAL => {
                self.provisional.insert(handle, record);
                self.provisional.retain(|_, it| it.state.is_known());
            }
            None if record.state.is_known() => self.spawned.insert(handle, record),
            None => self.spawned.remove(handle),
        }
    }

    #[inline]
    pub fn prefetch_record(&self, handle: u32) {
        if (handle as usize) < self.public.len() {
            prefetch_index(&self.public, handle as usize);
        } else {
            self.spawned.prefetch(handle);
        }
    }

    pub fn handles(&self) -> HeldHandles<'_> {
        self.handles_from(0)
    }

    pub fn handles_from(&self, first: u32) -> HeldHandles<'_> {
        let (spawned, provisional) = (self.spawned.iter(), self.provisional.keys());
        HeldHandles { first, public: &self.public, spawned, provisional }
    }

    /// Sets an entity's knowledge state. Each row that is still needed keeps its values.
    pub fn set_state(&mut self, handle: u32, new: KnowledgeState) -> EntityRecord {
        let mut record = self.record(handle);
        let rows = record.rows();
        self.provide_rows(&mut record, rows, new);
        self.store(handle, record);
        record
    }

    /// Gives a record a new knowledge state, and starts its rows from the nearest values that were held: a
    /// new memory from what was last seen, and a new sighting from the memory, each less what it cannot hold.
    /// Server and client both call this, so the changes that follow apply to the same values on each side.
    #[inline(always)]
    pub fn change_state(&mut self, record: &mut EntityRecord, new: KnowledgeState) {
        let (rows, [mut live, mut memory]) = (&mut self.rows, record.rows());
        match live {
            Some(row) if new.has_memory() && !new.has_same_memory(record.state) => {
                if new.is_live() {
                    let copy = *memory.get_or_insert_with(|| rows.add_row());
                    rows.copy_row(row, copy);
                } else {
                    std::mem::swap(&mut live, &mut memory);
                }
                memory.into_iter().for_each(|row| rows.keep_remembered(row));
            }
            Some(row) if record.is_seen_again_in(new) => {
                rows.copy_remembered(record.memory_row(), row);
            }
            None if !new.has_memory() => std::mem::swap(&mut live, &mut memory),
            _ => {}
        }
        if let Some(row) = live.filter(|_| new.is_live() && record.state.is_live()) {
            rows.keep_shown_at(new.level(), row);
        }
        self.provide_rows(record, [live, memory], new);
    }

    #[inline(always)]
    fn provide_rows(
        &mut self,
        record: &mut EntityRecord,
        [live, memory]: [Option<u32>; 2],
        new: KnowledgeState,
    ) {
        let rows = &mut self.rows;
        let mut provide = |row: Option<u32>, is_needed: bool| match row {
            Some(row) if !is_needed => {
                rows.free_row(row);
                0
            }
            None if is_needed => rows.add_row(),
            row => row.unwrap_or(0),
        };
        record.live_row = provide(live, new.is_live());
        record.memory_and_priority =
            provide(memory, new.has_memory()) << 2 | record.memory_and_priority & 3;
        record.state = new;
    }
}

pub(crate) struct ViewCopy {
    pub schema: Arc<Schema>,
    pub kinds: Outlined<Vec<KindCopy>>,
}

impl ViewCopy {
    pub fn new(schema: Arc<Schema>) -> Self {
        let empty = |kind: &KindInfo| KindCopy {
            public: vec![EntityRecord::default(); schema.scenario_names(kind).len()],
            ..KindCopy::blank(&schema, kind)
        };
        Self { kinds: Vec::from_iter(schema.kinds.iter().map(empty)).into(), schema }
    }

    /// The kind of each of this entity's references, and its handle unless it is unknown.
    pub fn references(&mut self, kind: usize, handle: u32) -> SmallVec<[(usize, Option<u32>); 8]> {
        let (copy, mut found) = (&mut self.kinds[kind], SmallVec::new());
        for row in copy.record(handle).rows().into_iter().flatten() {
            copy.rows.retain_references(row, &mut |kind, handle| {
                found.extend(self.schema.index_of(kind).map(|kind| (kind, handle)));
                true
            });
        }
        found
    }

    fn holds(&self, kind: KindId, handle: u32) -> bool {
        self.schema
            .index_of(kind)
            .is_some_and(|kind| self.kinds[kind].record(handle).state.is_known())
    }

    /// Makes unknown each reference to an entity that the copy no longer holds.
    pub fn drop_lost_references(&mut self) {
        for kind in 0..self.kinds.len() {
            if self.kinds[kind].rows.referring() == 0 {
                continue;
            }
            let mut rows = std::mem::take(&mut self.kinds[kind].rows);
            for row in 0..rows.len() {
                rows.retain_references(row, &mut |kind, handle| {
                    handle.is_some_and(|it| self.holds(kind, it))
                });
            }
            self.kinds[kind].rows = rows;
        }
    }
}
