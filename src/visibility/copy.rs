//! A stored copy of one faction's view: what a client holds, and the server's record of that.

use std::sync::Arc;

use super::pages::PagedMap;
use super::{Entry, Live, Priority};
use crate::ecs::{BitWriter, Level, Schema, SeenRows};
use crate::num::Tick;

/// When a memory was true, and the level at which it was seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub tick: Tick,
    pub level: Level,
}

impl Stamp {
    pub fn write(self, out: &mut BitWriter) {
        out.bits(self.tick.0.into(), 32);
        out.bits(self.level.0.into(), Level::BITS);
    }
}

/// How a faction knows an entity, apart from its values. By default, not at all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Standing {
    pub level: Level,
    pub memory: Option<Stamp>,
}

/// Each row is meaningful only while the standing has a level, or a memory.
#[derive(Clone, Copy, Default)]
pub(crate) struct Record {
    pub standing: Standing,
    pub live_row: u32,
    pub memory_row: u32,
    /// On the server, the priority with which it was last sent.
    pub priority: Priority,
}

impl Record {
    /// The live row and the memory's, where they are in use.
    #[inline]
    fn rows(&self) -> [Option<u32>; 2] {
        let live = (self.standing.level != Level::UNKNOWN).then_some(self.live_row);
        [live, self.standing.memory.map(|_| self.memory_row)]
    }
}

pub(crate) struct KindCopy {
    records: PagedMap<Record>,
    pub rows: SeenRows,
}

impl KindCopy {
    #[inline]
    pub fn record(&self, handle: u32) -> Option<&Record> {
        self.records.get(handle)
    }

    pub fn handles(&self) -> impl Iterator<Item = u32> {
        self.records.iter().map(|(handle, _)| handle)
    }

    pub(super) fn entry(&self, handle: u32) -> Option<Entry<'_>> {
        let record = self.record(handle)?;
        let [live, memory] = record.rows();
        Some(Entry {
            standing: record.standing,
            live: live.map(|row| Live::Stored(&self.rows, row)),
            memory: memory.map(|row| (&self.rows, row)),
        })
    }

    /// Gives an entity a new standing, and starts its rows from the nearest values that were held:
    /// a new memory from what was last seen, and a new sighting from the memory. Server and client
    /// both call this, so the changes that follow apply to the same values on each side.
    #[inline]
    pub fn restate(&mut self, handle: u32, new: Standing, priority: Priority) -> Record {
        let (place, rows) = (self.records.entry(handle), &mut self.rows);
        let old = place.unwrap_or_default();
        let [mut live, mut memory] = old.rows();
        let (is_live, is_remembered) = (new.level != Level::UNKNOWN, new.memory.is_some());
        match live {
            Some(row) if is_remembered && new.memory != old.standing.memory => {
                if is_live {
                    let copy = *memory.get_or_insert_with(|| rows.add_row());
                    rows.copy_row(row, copy);
                } else {
                    std::mem::swap(&mut live, &mut memory);
                }
            }
            None if !is_remembered => std::mem::swap(&mut live, &mut memory),
            _ => {}
        }
        let [live_row, memory_row] =
            [(live, is_live), (memory, is_remembered)].map(|wanted| match wanted {
                (Some(row), true) => row,
                (None, true) => rows.add_row(),
                (unwanted, false) => {
                    unwanted.into_iter().for_each(|row| rows.free_row(row));
                    0
                }
            });
        let record = *place.insert(Record { standing: new, live_row, memory_row, priority });
        if new == Standing::default() {
            self.records.remove(handle);
        }
        record
    }

    pub fn set_priority(&mut self, handle: u32, priority: Priority) {
        if let Some(record) = self.records.entry(handle) {
            record.priority = priority;
        }
    }
}

pub(crate) struct ViewCopy {
    pub schema: Arc<Schema>,
    pub kinds: Vec<KindCopy>,
}

impl ViewCopy {
    pub fn new(schema: Arc<Schema>) -> Self {
        let empty =
            |kind| KindCopy { records: PagedMap::default(), rows: SeenRows::new(&schema, kind) };
        Self { kinds: schema.kinds.iter().map(empty).collect(), schema }
    }

    /// The kind and handle of each entity that this one refers to.
    pub fn references(&mut self, kind: usize, handle: u32) -> Vec<(usize, u32)> {
        let (copy, mut found) = (&mut self.kinds[kind], Vec::new());
        let record = copy.record(handle).copied().unwrap_or_default();
        for row in record.rows().into_iter().flatten() {
            copy.rows.retain_references(row, &mut |kind, handle| {
                found.extend(self.schema.kind_index(kind).map(|kind| (kind, handle)));
                true
            });
        }
        found
    }

    fn holds(&self, kind: std::any::TypeId, handle: u32) -> bool {
        self.schema.kind_index(kind).is_some_and(|kind| self.kinds[kind].record(handle).is_some())
    }

    /// Makes unknown each reference to an entity that the copy no longer holds.
    pub fn drop_lost_references(&mut self) {
        for kind in 0..self.kinds.len() {
            if self.kinds[kind].rows.referring() == 0 {
                continue;
            }
            let mut rows = std::mem::take(&mut self.kinds[kind].rows);
            for row in 0..rows.len() {
                rows.retain_references(row, &mut |kind, handle| self.holds(kind, handle));
            }
            self.kinds[kind].rows = rows;
        }
    }
}
