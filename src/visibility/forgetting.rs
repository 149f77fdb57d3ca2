//! Dropping memories, and the references that other memories have to what is forgotten.

use super::contacts::Contact;
use super::{Entry, Knowledge, KnowledgeChange, KnowledgeState, View};
use crate::ecs::{Entities, Faction, KindInfo};

impl Knowledge {
    /// Drops each memory that its kind's rule says to forget.
    pub fn forget(&mut self, world: &Entities) {
        let rules = std::mem::take(&mut self.forget_rules);
        let kinds = (0..rules.len()).filter(|&kind| rules[kind].is_some());
        let all =
            kinds.flat_map(|kind| world.schema.all_factions().map(move |faction| (kind, faction)));
        self.forget_where(world, all, |kind, view, handle, entry| {
            rules[kind].as_ref().is_some_and(|rule| rule(view, handle, entry))
        });
        self.forget_rules = rules;
    }

    /// Drops the memories that `rule` picks, for each kind and faction in `among`.
    pub(super) fn forget_where(
        &mut self,
        world: &Entities,
        among: impl Iterator<Item = (usize, Faction)>,
        rule: impl Fn(usize, &View<'_>, u32, Entry) -> bool,
    ) {
        let first = self.changes.len();
        let mut changes = std::mem::take(&mut self.changes);
        for (kind, faction) in among {
            if !self.contacts(faction, kind).may_remember {
                continue;
            }
            let (view, mut remembers) = (View::on_server(world, self, faction), false);
            let contacts = self.contacts(faction, kind).by_handle.iter();
            for (handle, _) in contacts.filter(|it| it.1.state.has_memory()) {
                remembers = true;
                if view.entry(kind, handle).is_some_and(|entry| rule(kind, &view, handle, entry)) {
                    changes.push(KnowledgeChange {
                        faction,
                        kind: kind as u16,
                        handle,
                        only_lost_sight: false,
                    });
                }
            }
            self.contacts_mut(faction, kind).may_remember = remembers;
        }
        for &KnowledgeChange { faction, kind, handle, .. } in &changes[first..] {
            let kind = &world.schema.kinds[usize::from(kind)];
            let key =
                self.key_of_handle(world, faction, kind, handle).expect("it was just remembered");
            self.update_contact((faction, kind.index, handle, key), world.logged_step, |old| {
                Contact { state: KnowledgeState::default().at(old.state.level()), ..old }
            });
        }
        self.changes = changes;
        self.drop_lost_references(world);
    }

    /// Makes unknown each reference in a memory to an entity that its faction has ceased to know of.
    pub(super) fn drop_lost_references(&mut self, world: &Entities) {
        self.lost_a_handle.sort_unstable();
        self.lost_a_handle.dedup();
        while let Some(faction) = self.lost_a_handle.pop() {
            for kind in &world.schema.kinds {
                if self.memories[kind.index].referring() != 0 {
                    self.drop_lost_references_of(world, faction, kind);
                }
            }
        }
    }

    fn drop_lost_references_of(&mut self, world: &Entities, faction: Faction, kind: &KindInfo) {
        let mut memories = std::mem::take(&mut self.memories[kind.index]);
        let (view, mut altered) = (View::on_server(world, self, faction), Vec::new());
        let contacts = self.contacts(faction, kind.index).by_handle.iter();
        for (handle, contact) in contacts.filter(|(_, contact)| contact.state.has_memory()) {
            let mut has_lost = false;
            memories.retain_references(contact.memory_row, &mut |kind, handle| {
                has_lost |= handle.is_some_and(|it| !view.knows(kind, it));
                true
            });
            altered.extend(has_lost.then_some((handle, contact.memory_row)));
        }
        self.memories[kind.index] = memories;
        // Each memory is altered in a new row, since the undo log may need the old row as it was.
        for (handle, old_row) in altered {
            let key = self.key_of_handle(world, faction, kind, handle).expect("it is remembered");
            let memory_row = self.add_memory_row(kind.index, key);
            let mut memories = std::mem::take(&mut self.memories[kind.index]);
            let view = View::on_server(world, self, faction);
            memories.copy_row(old_row, memory_row);
            memories.retain_references(memory_row, &mut |kind, it| {
                it.is_some_and(|it| view.knows(kind, it))
            });
            self.memories[kind.index] = memories;
            self.update_contact((faction, kind.index, handle, key), world.logged_step, |old| {
                Contact { memory_row, ..old }
            });
        }
    }
}
