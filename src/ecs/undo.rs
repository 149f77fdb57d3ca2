//! Taking entities and components back to the end of an earlier step.

use super::{Entities, Faction, Key, Level};

/// What happened to an entity, apart from its components.
pub(super) enum EntityChange {
    Spawn,
    Despawn,
    /// A level was revealed to a faction. It holds the level that had been revealed before.
    Reveal(Faction, Level),
}

/// An undo record: the entity's kind, its key, and what happened to it.
pub(super) type EntityRecord = (usize, Key, EntityChange);

impl Entities {
    /// Drops the records of this step and earlier ones.
    pub(crate) fn forget_until(&mut self, step: u64) {
        self.undo_log.forget_until(step);
        self.columns.iter_mut().for_each(|column| column.forget_until(step));
    }

    /// Undoes every later step. The world must be settled, and not logging. The result is a change
    /// like any other, which indexes and caches then follow.
    pub(crate) fn undo_after(&mut self, step: u64) {
        let mut undo_log = std::mem::take(&mut self.undo_log);
        for (_, (kind, key, change)) in undo_log.take_after(step).rev() {
            match change {
                EntityChange::Spawn => _ = self.remove_entity(kind, key),
                EntityChange::Despawn => self.add_entity(kind, key),
                EntityChange::Reveal(to, level) => _ = self.set_revealed(kind, key, to, level),
            }
        }
        self.undo_log = undo_log;
        for info in &self.schema.components {
            let (entity_table, touched) =
                (&self.entity_tables[info.kind], self.marks.touched_mut(info.index));
            self.columns[info.index].undo_after(step, &mut self.hecs, entity_table, touched);
        }
    }

    /// Makes the steps that follow count as one in the change set.
    pub(crate) fn begin_merging(&mut self) {
        self.begin_step();
        self.is_merging = true;
    }

    /// Leaves in the change set only what differs from how it was as merging began.
    pub(crate) fn end_merging(&mut self) {
        self.is_merging = false;
        for (column, marks) in self.columns.iter_mut().zip(&mut self.marks.columns) {
            column.find_net_changes(&mut marks.step);
        }
    }
}
