//! The rows that a system has written, so that only those are compared with their shadows.

use std::sync::{Mutex, PoisonError};

use crate::ecs::{Entities, Pooled, Slot};

/// A thread that has written more rows than this is taken to have written them all.
const MOST_NOTES: usize = 1 << 20;

/// A list that is empty whenever it is in the pool.
#[derive(Default)]
struct Slots(Vec<u32>);

#[derive(Default)]
struct Written {
    /// The kind and slot of each row.
    rows: Vec<(u32, u32)>,
    /// The kinds of which any row may have been written.
    whole_kinds: Vec<usize>,
}

/// What all the threads of one system have written.
#[derive(Default)]
pub(super) struct WrittenRows(Mutex<Written>);

impl WrittenRows {
    /// Marks the rows as touched in each of the system's columns of their kind, and returns how many
    /// were written one by one.
    pub fn touch(&mut self, columns: &[usize], world: &mut Entities) -> usize {
        let Written { rows, whole_kinds } =
            self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        for &column in columns {
            let kind = world.schema.components[column].kind;
            if whole_kinds.contains(&kind) {
                world.marks.touch_all(column);
            } else if !rows.is_empty() {
                let slots = rows.iter().filter(|it| it.0 as usize == kind);
                world.marks.touched_mut(column).extend(slots.map(|it| it.1 as Slot));
            }
        }
        whole_kinds.clear();
        rows.drain(..).len()
    }
}

/// What one thread has written of one kind. It is handed over when it is dropped.
pub struct WriteLog<'w> {
    shared: &'w WrittenRows,
    kind: usize,
    slots: Option<Pooled<Slots>>,
    is_whole: bool,
}

impl<'w> WriteLog<'w> {
    pub(super) fn new(shared: &'w WrittenRows, kind: usize) -> Self {
        Self { shared, kind, slots: None, is_whole: false }
    }
}

/// A [`WriteLog`] of any lifetime.
pub(super) trait NoteWrites: Send + Sync {
    fn note(&mut self, slot: Slot);

    fn note_all(&mut self);
}

impl NoteWrites for WriteLog<'_> {
    // Inlined, it would take registers from a row system's loop.
    #[inline(never)]
    fn note(&mut self, slot: Slot) {
        let Slots(slots) = &mut **self.slots.get_or_insert_default();
        // A system may borrow one row over and over, and must not grow the list without end.
        self.is_whole |= slots.len() >= MOST_NOTES;
        if !self.is_whole {
            slots.push(slot as u32);
        }
    }

    fn note_all(&mut self) {
        self.is_whole = true;
    }
}

impl Drop for WriteLog<'_> {
    fn drop(&mut self) {
        if self.is_whole || self.slots.is_some() {
            let mut written = self.shared.0.lock().unwrap_or_else(PoisonError::into_inner);
            written.whole_kinds.extend(self.is_whole.then_some(self.kind));
            if let Some(slots) = &mut self.slots {
                written.rows.extend(slots.0.drain(..).map(|slot| (self.kind as u32, slot)));
            }
        }
    }
}
