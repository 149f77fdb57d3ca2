//! Finding what one faction knows of the entities of one kind, on the server.

use prefetch_index::prefetch_index;

use super::contacts::Contact;
use super::paged_map::PagedMap;
use super::walk::{EntrySource, KnownEntries};
use super::{Entry, Knowledge, KnowledgeState};
use crate::ecs::{Entities, Faction, LevelTable, SeenRows, Slot};

/// The tables of one faction and kind, fetched once for many lookups.
#[derive(Clone, Copy)]
pub(crate) struct Lookup<'a> {
    pub world: &'a Entities,
    pub memories: &'a SeenRows,
    contacts: &'a PagedMap<Contact>,
    levels: &'a LevelTable,
    faction: Faction,
    kind: u32,
    public_count: u32,
}

impl<'a> Lookup<'a> {
    #[inline]
    pub fn new(
        world: &'a Entities,
        knowledge: &'a Knowledge,
        faction: Faction,
        kind: usize,
    ) -> Self {
        Self {
            world,
            memories: &knowledge.memories[kind],
            contacts: &knowledge.contacts(faction, kind).by_handle,
            levels: &knowledge.levels[kind],
            faction,
            kind: kind as u32,
            public_count: world.schema.kinds[kind].public_count(),
        }
    }

    /// Starts fetching what [`Self::entry`] will read.
    #[inline]
    pub fn prefetch(&self, handle: u32) {
        match self.contacts.get(handle) {
            Some(contact) => prefetch_index(std::slice::from_ref(contact), 0),
            None => self.levels.prefetch(handle as Slot),
        }
    }

    /// The entity's entry. Its knowledge state says whether the faction knows of the entity at all.
    #[inline(always)]
    pub fn entry(&self, handle: u32) -> Entry {
        let (state, live_at) = match self.contacts.get(handle) {
            Some(contact) => return self.entry_of(contact),
            None if handle < self.public_count => (
                KnowledgeState::default().at(self.levels.level(handle as Slot, self.faction)),
                handle,
            ),
            None => Default::default(),
        };
        Entry { state, kind: self.kind, live_at, memory_row: 0 }
    }

    #[inline]
    pub(super) fn entry_of(&self, &Contact { state, slot, memory_row }: &Contact) -> Entry {
        Entry { state, kind: self.kind, live_at: slot, memory_row }
    }

    /// Each entity that the faction knows or remembers, by handle.
    pub fn entries(self) -> KnownEntries<'a> {
        let (public, contacts) = (0..self.public_count, self.contacts.iter());
        KnownEntries(EntrySource::Server { lookup: self, public, contacts })
    }
}
