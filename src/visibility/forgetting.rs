//! Dropping memories, and the references that other memories have to what is forgotten.

use super::contacts::Contact;
use super::{Entry, ForgetRule, Knowledge, KnowledgeChange, KnowledgeState, Lapses, View};
use crate::ecs::{Entities, Faction, KindInfo};

fn forgetting((faction, kind, handle): (Faction, usize, u32)) -> KnowledgeChange {
    KnowledgeChange { faction, kind: kind as u16, handle, only_lost_sight: false }
}

impl Knowledge {
    /// Drops each memory that its kind's rule says to forget.
    pub fn forget(&mut self, world: &Entities) {
        self.note_changes_for_forgetting(world);
        let (first, mut changes) = (self.changes.len(), std::mem::take(&mut self.changes));
        let mut rules = std::mem::take(&mut self.forget_rules);
        for (kind, rule) in rules.iter_mut().enumerate() {
            let mut forget = |faction, handle| changes.push(forgetting((faction, kind, handle)));
            match rule {
                None => {}
                Some(ForgetRule::Asked(rule)) => {
                    for faction in world.schema.all_factions() {
                        self.for_each_memory(world, (faction, kind), |view, handle, entry| {
                            if rule(view, handle, entry) {
                                forget(faction, handle);
                            }
                        });
                    }
                }
                Some(ForgetRule::Lapsing(lapses)) => self.find_lapsed(world, kind, lapses, forget),
            }
        }
        (self.forget_rules, self.changes) = (rules, changes);
        self.drop_memories(world, first);
    }

    /// Tells the rules that follow changes of those that they have yet to hear of.
    pub(super) fn note_changes_for_forgetting(&mut self, world: &Entities) {
        let first = std::mem::replace(&mut self.changes_noted, self.changes.len());
        for (kind, rule) in self.forget_rules.iter_mut().enumerate() {
            if let Some(ForgetRule::Lapsing(lapses)) = rule {
                let place_kind = world.schema.kind_index(lapses.place_kind());
                lapses.note(&self.changes[first..], [kind, place_kind.expect("it is declared")]);
            }
        }
    }

    /// Makes the rules that follow changes look at every memory again.
    pub(super) fn recheck_memories(&mut self) {
        for rule in self.forget_rules.iter_mut().flatten() {
            if let ForgetRule::Lapsing(lapses) = rule {
                lapses.is_incomplete = true;
            }
        }
    }

    fn find_lapsed(
        &mut self,
        world: &Entities,
        kind: usize,
        lapses: &mut Lapses,
        mut forget: impl FnMut(Faction, u32),
    ) {
        if std::mem::take(&mut lapses.is_incomplete) {
            lapses.clear();
            for faction in world.schema.all_factions() {
                self.for_each_memory(world, (faction, kind), |_, handle, _| {
                    lapses.unchecked.push((faction, handle));
                });
            }
        }
        lapses.add_aged(world.tick);
        let mut unchecked = std::mem::take(&mut lapses.unchecked);
        for (faction, handle) in unchecked.drain(..) {
            let view = View::on_server(world, self, faction);
            let entry = view.entry(kind, handle).filter(|it| it.state.has_memory());
            if entry.is_some_and(|entry| lapses.check(&view, handle, entry)) {
                forget(faction, handle);
            }
        }
        lapses.unchecked = unchecked;
    }

    /// Drops all that a faction remembers of a kind.
    pub(super) fn forget_all(&mut self, world: &Entities, faction: Faction, kind: usize) {
        let (first, mut changes) = (self.changes.len(), std::mem::take(&mut self.changes));
        self.for_each_memory(world, (faction, kind), |_, handle, _| {
            changes.push(forgetting((faction, kind, handle)));
        });
        self.changes = changes;
        self.drop_memories(world, first);
    }

    fn for_each_memory(
        &mut self,
        world: &Entities,
        (faction, kind): (Faction, usize),
        mut visit: impl FnMut(&View<'_>, u32, Entry),
    ) {
        if !self.contacts(faction, kind).may_remember {
            return;
        }
        let (view, mut remembers) = (View::on_server(world, self, faction), false);
        let contacts = self.contacts(faction, kind).by_handle.iter();
        for (handle, _) in contacts.filter(|it| it.1.state.has_memory()) {
            remembers = true;
            view.entry(kind, handle).into_iter().for_each(|entry| visit(&view, handle, entry));
        }
        self.contacts_mut(faction, kind).may_remember = remembers;
    }

    /// Drops the memory of each change from the `first` on.
    fn drop_memories(&mut self, world: &Entities, first: usize) {
        for index in first..self.changes.len() {
            let KnowledgeChange { faction, kind, handle, .. } = self.changes[index];
            let kind = &world.schema.kinds[usize::from(kind)];
            let key =
                self.key_of_handle(world, faction, kind, handle).expect("it was just remembered");
            self.update_contact((faction, kind.index, handle, key), world.logged_step, |old| {
                Contact { state: KnowledgeState::default().at(old.state.level()), ..old }
            });
        }
        self.drop_lost_references(world);
    }

    /// Makes unknown each reference in a memory to an entity that its faction has ceased to know of.
    pub(super) fn drop_lost_references(&mut self, world: &Entities) {
        if self.memories.iter().all(|rows| rows.referring() == 0) {
            return self.lost_a_handle.clear();
        }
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
            if let Some(ForgetRule::Lapsing(lapses)) = &mut self.forget_rules[kind.index] {
                lapses.unchecked.push((faction, handle));
            }
        }
    }
}
