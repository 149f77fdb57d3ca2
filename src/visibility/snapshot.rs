//! A quick copy of what a save and a state hash read of knowledge: handles and memories.

use super::Knowledge;
use super::contacts::Contact;
use crate::ecs::{Entities, Key, SeenRows};

pub(crate) struct KnowledgeSnapshot {
    /// For each table of contacts, its next handle and how many contacts it has.
    tables: Vec<(u32, usize)>,
    /// In one list, since the tables' pages are mostly empty.
    contacts: Vec<(u32, Contact)>,
    memories: Vec<SeenRows>,
    remembered: Vec<Vec<Key>>,
}

impl KnowledgeSnapshot {
    pub fn of(knowledge: &Knowledge) -> Self {
        let sizes = knowledge.contacts.iter().map(|it| (it.next_handle, it.by_handle.len()));
        let tables = Vec::from_iter(sizes);
        let mut contacts = Vec::with_capacity(tables.iter().map(|it| it.1).sum());
        for table in &knowledge.contacts {
            table.by_handle.iter().for_each(|(handle, &contact)| contacts.push((handle, contact)));
        }
        let memories = knowledge.memories.iter().map(SeenRows::settled_copy).collect();
        Self { tables, contacts, memories, remembered: knowledge.remembered.clone() }
    }

    /// Knowledge that can be stored and hashed. It has no levels, and finds no handle by a key.
    pub fn unpack(self, world: &Entities) -> Knowledge {
        let mut knowledge = Knowledge::new(world, Vec::new(), Vec::new());
        let mut contacts = self.contacts.into_iter();
        for (table, (next_handle, count)) in knowledge.contacts.iter_mut().zip(self.tables) {
            table.next_handle = next_handle;
            contacts.by_ref().take(count).for_each(|it| table.by_handle.insert(it.0, it.1));
        }
        (knowledge.memories, knowledge.remembered) = (self.memories, self.remembered);
        knowledge
    }
}
