//! The undo log of handles and memories, for rollback.

use super::Knowledge;
use super::contacts::Contact;
use crate::ecs::{Entities, Faction, Key};

/// A contact as it was before a change.
pub(super) struct ContactRecord {
    pub faction: Faction,
    pub kind: u16,
    pub handle: u32,
    pub key: Key,
    pub old: Contact,
    /// Whether the change ended the contact's memory. If so, the memory's row is not reused for as long as
    /// the change may be undone.
    pub holds_row: bool,
}

impl Knowledge {
    /// Drops the records of this step and earlier ones.
    pub fn forget_until(&mut self, step: u64) {
        for (_, record) in self.undo_log.take_until(step).filter(|(_, it)| it.holds_row) {
            self.memories[usize::from(record.kind)].abandon_row(record.old.memory_row);
        }
    }

    /// Undoes every step after `step`. The world must have been rolled back first, and its changes
    /// detected.
    pub fn undo_after(&mut self, step: u64, world: &Entities) {
        self.changes.clear();
        self.changes_noted = 0;
        self.recheck_memories();
        self.update_levels(world);
        let mut undo_log = std::mem::take(&mut self.undo_log);
        for (_, ContactRecord { faction, kind, handle, key, old, .. }) in
            undo_log.take_after(step).rev()
        {
            let kind = usize::from(kind);
            let contacts = self.contacts_mut(faction, kind);
            let new = contacts.by_handle.get(handle).copied().unwrap_or_default();
            // An entity whose despawn was undone may be in another slot.
            let slot = world.entity_tables[kind].slot(key).unwrap_or_default() as u32;
            contacts.put_back(handle, key, Contact { slot, ..old });
            if !old.state.is_known() && key.public_index().is_none() {
                contacts.next_handle = handle;
            }
            if new.has_other_memory_than(old) {
                self.memories[kind].abandon_row(new.memory_row);
            }
        }
        self.undo_log = undo_log;
    }
}
