//! One faction's handles and memories for one kind. Both are simulation state.

use super::Stamp;
use super::pages::PagedMap;
use crate::ecs::{BitWriter, FastMap, Key, KindInfo, Schema, SeenRows, Slot};

/// A spawned entity that the faction knows of, or any entity that it remembers.
#[derive(Clone, Copy)]
pub(super) struct Contact {
    pub key: Key,
    /// Where the entity is stored, while the faction's level is above unknown.
    pub slot: Option<u32>,
    pub memory: Option<(Stamp, u32)>,
}

pub(super) struct Contacts {
    pub by_handle: PagedMap<Contact>,
    handles: FastMap<Key, u32>,
    next_handle: u32,
    pub memories: SeenRows,
}

impl Contacts {
    pub fn new(schema: &Schema, kind: &KindInfo) -> Self {
        Self {
            by_handle: PagedMap::default(),
            handles: FastMap::default(),
            next_handle: kind.public_count(),
            memories: SeenRows::new(schema, kind),
        }
    }

    /// A scenario entity's public id, or the handle that a spawned one was given.
    #[inline]
    pub fn handle(&self, key: Key) -> Option<u32> {
        key.public_index().or_else(|| self.handles.get(&key).copied())
    }

    /// Like [`Self::handle`], but gives the next handle to an entity that has none.
    #[inline]
    pub fn handle_or_next(&mut self, key: Key) -> u32 {
        key.public_index().unwrap_or_else(|| {
            *self.handles.entry(key).or_insert_with(|| {
                self.next_handle += 1;
                self.next_handle - 1
            })
        })
    }

    /// Records where an entity is, if it is known now, and lets `memory` revise its memory.
    /// Returns whether the faction still knows of it; if not, its handle is gone for good.
    #[inline]
    pub fn revise(
        &mut self,
        handle: u32,
        key: Key,
        slot: Option<Slot>,
        memory: impl FnOnce(Option<(Stamp, u32)>) -> Option<(Stamp, u32)>,
    ) -> bool {
        let old = self.by_handle.get(handle).and_then(|contact| contact.memory);
        let new = memory(old);
        if let Some((_, row)) = old.filter(|_| new != old) {
            self.memories.free_row(row);
        }
        // A scenario entity's slot is its handle, so it needs a contact only for a memory.
        if new.is_some() || slot.is_some() && key.public_index().is_none() {
            let slot = slot.map(|slot| slot as u32);
            *self.by_handle.entry(handle) = Some(Contact { key, slot, memory: new });
        } else {
            self.by_handle.remove(handle);
            if key.public_index().is_none() {
                self.handles.remove(&key);
            }
        }
        new.is_some() || slot.is_some()
    }

    pub fn write_state(&self, out: &mut BitWriter) {
        out.number(self.next_handle.into(), 32);
        for (handle, contact) in self.by_handle.iter() {
            out.flag(true);
            out.number(handle.into(), 32);
            out.bits(contact.key.0, 64);
            out.flag(contact.memory.is_some());
            if let Some((stamp, row)) = contact.memory {
                stamp.write(out);
                self.memories.write(row, out);
            }
        }
        out.flag(false);
    }
}
