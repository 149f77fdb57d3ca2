//! Giving knowledge to a faction that the rules have created, and taking it back in a rollback.

use super::contacts::{Contact, Contacts};
use super::knowledge::salt_of;
use super::{ForgetRule, Knowledge, KnowledgeChange, KnowledgeState};
use crate::ecs::{Entities, Faction, KindInfo, Level};

impl Knowledge {
    /// Follows a change in the number of factions. Levels must be those of the last settling.
    pub fn follow_factions(&mut self, world: &Entities) {
        let (schema, before) = (&*world.schema, self.salts.len());
        let count = schema.factions.len();
        if count == before {
            return;
        }
        self.salts.truncate(count);
        self.contacts.truncate(count * schema.kinds.len());
        self.lost_a_handle.retain(|it| it.index() < count);
        for rule in self.forget_rules.iter_mut().flatten() {
            if let ForgetRule::Lapsing(lapses) = rule {
                lapses.unchecked.retain(|it| it.0.index() < count);
            }
        }
        for faction in schema.all_factions().skip(before) {
            self.salts.push(salt_of(world, faction));
            self.contacts.extend(schema.kinds.iter().map(Contacts::new));
            for kind in schema.kinds.iter().filter(|it| it.floor != Level::UNKNOWN) {
                self.give_common_handles(world, faction, kind);
            }
        }
        if let Some(kind) = schema.faction_kind() {
            for faction in schema.all_factions() {
                self.contacts_mut(faction, kind.index).next_handle = kind.public_count();
            }
        }
    }

    /// Gives a new faction handles for the spawned entities that everyone knows of.
    fn give_common_handles(&mut self, world: &Entities, faction: Faction, kind: &KindInfo) {
        let slots = world.entity_tables[kind.index].slot_entries.iter().zip(0_u32..);
        let is_common =
            |slot: u32| self.levels[kind.index].row(slot as usize).floor() == kind.floor;
        let spawned =
            slots.filter(|(it, slot)| it.key.public_index().is_none() && is_common(*slot));
        let mut common = Vec::from_iter(spawned.map(|(it, slot)| (it.key, slot)));
        common.sort_unstable();
        for (key, slot) in common {
            let handle = self.contacts_mut(faction, kind.index).give_next_handle(key);
            let contact =
                Contact { state: KnowledgeState::default().at(kind.floor), slot, memory_row: 0 };
            self.update_contact((faction, kind.index, handle, key), world.logged_step, |_| contact);
            let kind = kind.index as u16;
            self.changes.push(KnowledgeChange { faction, kind, handle, only_lost_sight: false });
        }
    }
}
