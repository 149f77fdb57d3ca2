//! Handles and memories, in saves and in dumps. Levels are not stored, since they follow from sight.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::contacts::Contact;
use super::{Knowledge, KnowledgeState, RecordedLevels};
use crate::ecs::{Entities, Faction, Key, KindInfo, Level, RowError, SaveProblem, StoredValues};
use crate::ecs::{Translation, object_of};
use crate::num::Tick;

/// The most handles that a save may claim, for all factions together. Each costs a little memory even once
/// it is forgotten.
const MOST_HANDLES: u64 = 1 << 30;

/// The saved handles and memories of each kind, in the order of the saved world's kinds.
#[derive(Serialize, Deserialize)]
pub(crate) struct StoredKnowledge(pub(super) Vec<StoredKind>);

#[derive(Serialize, Deserialize)]
pub(super) struct StoredKind {
    /// By faction, its next handle and its contacts.
    pub factions: Vec<(u32, Vec<StoredContact>)>,
    /// The remembered components, with one row for each contact that has a memory.
    pub memories: Vec<StoredValues>,
}

/// The handle, the entity, and the date and level of any memory.
pub(super) type StoredContact = (u32, Key, Option<(Tick, Level)>);

impl Knowledge {
    fn contacts_with_keys<'a>(
        &'a self,
        world: &'a Entities,
        faction: Faction,
        kind: &'a KindInfo,
    ) -> impl Iterator<Item = (u32, Key, &'a Contact)> {
        self.contacts(faction, kind.index).by_handle.iter().map(move |(handle, contact)| {
            (handle, self.key_of_handle(world, faction, kind, handle).unwrap_or_default(), contact)
        })
    }

    pub fn store(&self, world: &Entities) -> Result<StoredKnowledge, SaveProblem> {
        let store_kind = |kind: &KindInfo| {
            let mut rows = Vec::new();
            let factions = Vec::from_iter(world.schema.all_factions().map(|faction| {
                let contacts =
                    self.contacts_with_keys(world, faction, kind).map(|(handle, key, it)| {
                        let memory = it.state.has_memory().then(|| {
                            rows.push(it.memory_row);
                            (it.state.memory_tick(), it.state.memory_level())
                        });
                        (handle, key, memory)
                    });
                (self.contacts(faction, kind.index).next_handle, contacts.collect())
            }));
            Ok(StoredKind {
                factions,
                memories: self.memories[kind.index].store(&rows, &world.schema)?,
            })
        };
        world.schema.kinds.iter().map(store_kind).collect::<Result<_, _>>().map(StoredKnowledge)
    }

    /// Fills knowledge that has been reset with that of a save. The world must just have been restored, so that every
    /// component counts as changed. Levels follow from sight, unless a record gives them.
    pub fn restore(
        &mut self,
        (stored, levels): (&StoredKnowledge, Option<&RecordedLevels>),
        world: &Entities,
        translation: &Translation,
    ) -> Result<(), SaveProblem> {
        let handles = stored.0.iter().flat_map(|kind| &kind.factions).map(|it| u64::from(it.0));
        if handles.sum::<u64>() > MOST_HANDLES {
            return Err(SaveProblem::unusable(
                "the handles",
                format!("there are over {MOST_HANDLES}"),
            ));
        }

        self.update_levels(world);
        levels.into_iter().try_for_each(|it| self.restore_levels(it, world, translation))?;
        for (old, stored) in stored.0.iter().enumerate() {
            if let Some(kind) = translation.kind(old) {
                self.restore_kind(stored, world, &world.schema.kinds[kind], translation)?;
            }
        }
        world.schema.kinds.iter().for_each(|kind| self.assign_missing_handles(world, kind.index));
        self.drop_lost_references(world);
        Ok(())
    }

    fn restore_kind(
        &mut self,
        stored: &StoredKind,
        world: &Entities,
        kind: &KindInfo,
        translation: &Translation,
    ) -> Result<(), SaveProblem> {
        let invalid = || {
            SaveProblem::unusable(
                format!("the handles for `{}`", kind.name),
                "they contradict each other",
            )
        };
        let mut rows = Vec::new();
        for (old, (next_handle, contacts)) in stored.factions.iter().enumerate() {
            let faction = translation.existing_faction(old, &world.schema).ok_or_else(invalid)?;
            let next_handle = translation.handle(kind, *next_handle).max(kind.public_count());
            self.contacts_mut(faction, kind.index).next_handle = next_handle;
            for &(handle, key, memory) in contacts {
                let (handle, key) = (
                    translation.handle(kind, handle),
                    translation.key(kind, key).ok_or_else(invalid)?,
                );
                let known = self.contacts(faction, kind.index);
                let is_new = known.by_handle.get(handle).is_none() && handle < next_handle;
                let fits =
                    known.handle(key).map_or(handle >= kind.public_count(), |it| it == handle);
                if !is_new || !fits || memory.is_some_and(|(_, level)| level == Level::UNKNOWN) {
                    return Err(invalid());
                }
                let mut contact = self.contact_in_sight(world, faction, kind.index, key);
                if let Some((tick, level)) = memory {
                    contact.state = KnowledgeState::remembering(tick, translation.level(level))
                        .at(contact.state.level());
                    contact.memory_row = *rows.push_mut(self.add_memory_row(kind.index, key));
                }
                if !contact.state.is_known() {
                    self.lost_a_handle.push(faction);
                }
                self.contacts_mut(faction, kind.index).put_back(handle, key, contact);
            }
        }
        for values in &stored.memories {
            let restored =
                self.memories[kind.index].restore(values, &rows, (&world.schema, translation));
            restored?.map_err(|RowError(_, cause)| {
                SaveProblem::unusable(
                    format!("a memory of `{}` of a {}", values.name, kind.name),
                    cause,
                )
            })?;
        }
        Ok(())
    }

    /// A faction's contact for an entity from its present level alone, with no memory.
    fn contact_in_sight(
        &self,
        world: &Entities,
        faction: Faction,
        kind: usize,
        key: Key,
    ) -> Contact {
        let in_sight = |(slot, _)| Contact {
            state: KnowledgeState::default().at(self.levels[kind].level(slot, faction)),
            slot: slot as u32,
            memory_row: 0,
        };
        world.entity_tables[kind].find(key).map(in_sight).unwrap_or_default()
    }

    /// Gives handles for what is in sight only because the game has changed since the save.
    fn assign_missing_handles(&mut self, world: &Entities, kind: usize) {
        let spawned =
            world.entity_tables[kind].in_key_order().filter(|it| it.1.public_index().is_none());
        for (slot, key, _) in spawned {
            for (faction, _) in
                Vec::from_iter(self.levels[kind].row(slot).known_to(world.schema.factions.len()))
            {
                if self.contacts(faction, kind).handle(key).is_none() {
                    let contact = self.contact_in_sight(world, faction, kind, key);
                    let contacts = self.contacts_mut(faction, kind);
                    let handle = contacts.give_next_handle(key);
                    contacts.store(handle, key, contact);
                }
            }
        }
    }

    /// `{FACTION: {KIND: {ID: {"handle": …, "level": …, "memory": …}}}}`.
    pub fn to_json(&self, world: &Entities) -> Value {
        let schema = &*world.schema;
        let of_kind = |faction, kind: &KindInfo| {
            let contacts =
                self.contacts_with_keys(world, faction, kind).map(|(handle, key, contact)| {
                    let Contact { state, memory_row, .. } = *contact;
                    let mut entry =
                        json!({ "handle": handle, "level": schema.level_name(state.level()) });
                    if state.has_memory() {
                        entry["memory"] = self.memories[kind.index].inspect(memory_row, schema);
                        entry["memory"]["date"] =
                            schema.calendar.date(state.memory_tick()).to_string().into();
                        entry["memory"]["level"] = schema.level_name(state.memory_level()).into();
                    }
                    (kind.key_name(key), entry)
                });
            let next =
                ("next_handle".into(), self.contacts(faction, kind.index).next_handle.into());
            contacts.chain([next]).collect()
        };
        let of_faction =
            |it| object_of(schema.kinds.iter().map(|kind| (kind.name, Some(of_kind(it, kind)))));
        object_of(schema.all_factions().map(|it| (schema.faction_name(it), Some(of_faction(it)))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_save_may_claim_only_so_many_handles() {
        let sim = &mut crate::Sim::builder().factions(["Ur"]).build().unwrap();
        let factions = vec![(MOST_HANDLES as u32 + 1, Vec::new())];
        let stored = StoredKnowledge(vec![StoredKind { factions, memories: Vec::new() }]);
        let refusal = sim.knowledge.restore((&stored, None), &sim.world, &Translation::default());
        assert!(refusal.unwrap_err().to_string().contains("handles"));
    }
}
