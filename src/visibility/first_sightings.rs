//! Giving factions their handles for the spawned entities that they see for the first time. A match can start with a
//! million such sightings.

use std::ops::Range;

use super::contacts::{Contact, Contacts};
use super::knowledge::KnowledgeChange;
use super::level_changes::LevelChange;
use super::rows::contact_key;
use super::undo::ContactRecord;
use super::{Knowledge, KnowledgeState};
use crate::ecs::{Entities, Fault, Key, Level, SlotEntry, Workers};

/// Fewer sightings than this take less time than waking another thread.
const PARALLEL_SIGHTINGS: usize = 20_000;

struct Sighted {
    key: Key,
    slot: u32,
    /// Its changes, before they are sorted.
    changes: Range<usize>,
}

/// Sightings by faction, which keeps each one's tables in the cache, and then by key, which is the order of handles.
#[derive(Default)]
pub(super) struct FirstSightings {
    entities: Vec<Sighted>,
    /// By faction, where its sightings end in `all`.
    ends: Vec<usize>,
    /// A place in `entities`, and the level.
    all: Vec<(u32, Level)>,
}

impl FirstSightings {
    /// A counting sort. Each entity's changes must be together.
    fn sort(&mut self, changes: &[LevelChange], slots: &[SlotEntry], factions: usize) {
        let Self { entities, ends, all } = self;
        entities.clear();
        ends.clear();
        ends.resize(factions, 0);
        for (place, &LevelChange { slot, faction, .. }) in changes.iter().enumerate() {
            ends[faction.index()] += 1;
            match entities.last_mut().filter(|it| it.slot == slot) {
                Some(entity) => entity.changes.end += 1,
                None => entities.push(Sighted {
                    key: slots[slot as usize].key,
                    slot,
                    changes: place..place + 1,
                }),
            }
        }
        entities.sort_unstable_by_key(|it| it.key);
        ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        all.resize(changes.len(), (0, Level::UNKNOWN));
        for (place, entity) in (0..).zip(&*entities) {
            for change in &changes[entity.changes.clone()] {
                let end = &mut ends[change.faction.index()];
                all[*end] = (place, change.to);
                *end += 1;
            }
        }
    }

    #[inline]
    fn of(&self, faction: usize) -> impl ExactSizeIterator<Item = (&Sighted, Level)> {
        let start = faction.checked_sub(1).map_or(0, |before| self.ends[before]);
        let own = self.all[start..self.ends[faction]].iter();
        own.map(|&(place, level)| (&self.entities[place as usize], level))
    }

    fn add_contacts(&self, faction: usize, contacts: &mut Contacts) {
        contacts.reserve(self.of(faction).len());
        for (&Sighted { key, slot, .. }, level) in self.of(faction) {
            let (handle, state) =
                (contacts.give_next_handle(key), KnowledgeState::default().at(level));
            contacts.by_handle.insert(handle, Contact { state, slot, memory_row: 0 });
        }
    }
}

impl Knowledge {
    /// Applies changes of level for which the factions have no handles.
    pub(super) fn see_for_the_first_time(
        &mut self,
        (world, kind): (&Entities, usize),
        (changes, sightings): (&[LevelChange], &mut FirstSightings),
        workers: &Workers,
    ) {
        let (factions, kinds) = (world.schema.factions.len(), self.levels.len());
        sightings.sort(changes, &world.entity_tables[kind].slot_entries, factions);
        let (sightings, workers) =
            (&*sightings, workers.if_large(changes.len() >= PARALLEL_SIGHTINGS));
        let each = factions.div_ceil(workers.threads());
        workers.for_each(
            (0..).step_by(each).zip(self.contacts.chunks_mut(each * kinds)),
            |(first, all)| {
                let own = (first..).zip(all.iter_mut().skip(kind).step_by(kinds));
                for (faction, contacts) in own.filter(|it| sightings.of(it.0).len() > 0) {
                    if Fault::HandlesFromOneCounter.is_planted() {
                        let living = world.entity_tables[kind].living() as u32;
                        contacts.next_handle = contacts.next_handle.max(living);
                    }
                    sightings.add_contacts(faction, contacts);
                }
            },
        );
        self.changes.reserve(changes.len());
        for faction in world.schema.all_factions().filter(|it| sightings.of(it.index()).len() > 0) {
            let own = sightings.of(faction.index());
            let (first, kind) =
                (self.contacts(faction, kind).next_handle - own.len() as u32, kind as u16);
            for (handle, (&Sighted { key, .. }, _)) in (first..).zip(own) {
                let (old, holds_row) = Default::default();
                self.undo_log.note(world.logged_step, || ContactRecord {
                    faction,
                    kind,
                    handle,
                    key,
                    old,
                    holds_row,
                });
                self.noted_contacts
                    .iter_mut()
                    .for_each(|it| it.push((kind, contact_key(faction.index(), handle))));
                self.changes.push(KnowledgeChange {
                    faction,
                    kind,
                    handle,
                    only_lost_sight: false,
                });
            }
        }
    }
}
