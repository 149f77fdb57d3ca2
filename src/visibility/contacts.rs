//! One faction's handles and memories for one kind. Both are simulation state.

use super::KnowledgeState;
use super::paged_map::PagedMap;
use crate::ecs::{FastMap, Key, KindInfo};

/// A spawned entity that the faction knows of, or any entity that it remembers.
// Sixteen bytes, so that one never straddles two cache lines.
#[derive(Clone, Copy, Default)]
pub(super) struct Contact {
    pub state: KnowledgeState,
    /// The entity's slot in the world. It is meaningful only while the entity is live.
    pub slot: u32,
    /// The row of the memory. It is meaningful only while there is a memory.
    pub memory_row: u32,
}

impl Contact {
    #[inline]
    pub fn has_other_memory_than(self, other: Self) -> bool {
        self.state.has_memory()
            && !(other.state.has_memory() && other.memory_row == self.memory_row)
    }
}

#[derive(Clone)]
pub(super) struct Contacts {
    pub by_handle: PagedMap<Contact>,
    handles: FastMap<Key, u32>,
    pub next_handle: u32,
    /// False only if no contact has a memory, which lets forgetting skip them all.
    pub may_remember: bool,
}

impl Contacts {
    pub fn new(kind: &KindInfo) -> Self {
        Self {
            by_handle: PagedMap::default(),
            handles: FastMap::default(),
            next_handle: kind.public_count(),
            may_remember: false,
        }
    }

    /// A scenario entity's public id, or the handle that a spawned one was given.
    #[inline]
    pub fn handle(&self, key: Key) -> Option<u32> {
        key.public_index().or_else(|| self.handles.get(&key).copied())
    }

    /// Makes room for this many more handles.
    pub fn reserve(&mut self, count: usize) {
        self.handles.reserve(count);
    }

    #[inline]
    pub fn give_next_handle(&mut self, key: Key) -> u32 {
        self.handles.insert(key, self.next_handle);
        self.next_handle += 1;
        self.next_handle - 1
    }

    /// Stores a contact from a save or the undo log, whose handle may have been given up since.
    pub fn put_back(&mut self, handle: u32, key: Key, contact: Contact) {
        if key.public_index().is_none() {
            self.handles.insert(key, handle);
        }
        self.store(handle, key, contact);
    }

    /// Stores a contact. If the faction neither knows nor remembers the entity, the handle is dropped and
    /// never reused.
    #[inline(always)]
    pub fn store(&mut self, handle: u32, key: Key, contact: Contact) {
        self.may_remember |= contact.state.has_memory();
        let is_spawned = key.public_index().is_none();
        // A scenario entity's slot is its handle, so it needs a contact only for a memory.
        if contact.state.has_memory() || contact.state.is_live() && is_spawned {
            self.by_handle.insert(handle, contact);
        } else {
            self.by_handle.remove(handle);
            if is_spawned {
                self.handles.remove(&key);
            }
        }
    }
}
