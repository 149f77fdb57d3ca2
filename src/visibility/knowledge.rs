//! Every faction's levels, handles and memories, and how they are updated from sight.

use std::iter::repeat;

use super::contacts::{Contact, Contacts};
use super::level_changes::{Index, LevelChange, LevelChanges};
use super::rows::contact_key;
use super::sight::Granted;
use super::undo::ContactRecord;
use super::{ForgetRule, KnowledgeState, SightSystem, View};
use crate::ecs::{
    ColumnMarks, LevelTable, Levels, Settled, Slot, StateHasher, UndoRecords, Workers,
};
use crate::ecs::{Entities, Faction, FactionSet, Key, KindInfo, Level, LevelDrop, SeenRows};
use crate::num::Tick;

/// A change in this step to a faction's level or memory for an entity. Replication marks the entity dirty.
#[derive(Clone, Copy)]
pub(crate) struct KnowledgeChange {
    pub faction: Faction,
    pub kind: u16,
    pub handle: u32,
    /// Whether the entity went out of sight unchanged, so that its memory is what the faction saw on the
    /// step before.
    pub only_lost_sight: bool,
}

pub(crate) struct Knowledge {
    systems: Vec<SightSystem>,
    /// For each kind, the game's rule for when a memory is forgotten.
    pub(super) forget_rules: Vec<Option<ForgetRule>>,
    pub(super) granted: Granted,
    pub(super) levels: Vec<LevelTable>,
    /// By faction, then kind.
    pub(super) contacts: Vec<Contacts>,
    /// By kind, the rows of every faction's memories.
    pub(super) memories: Vec<SeenRows>,
    /// By kind and row, the spawned entity that a memory is of.
    pub(super) remembered: Vec<Vec<Key>>,
    pub(super) salts: Vec<u64>,
    /// Scratch space for `update`, by kind.
    level_changes: Vec<LevelChanges>,
    /// Factions that have just lost a handle, to which their memories may refer.
    pub(super) lost_a_handle: Vec<Faction>,
    pub changes: Vec<KnowledgeChange>,
    /// How many of `changes` the rules of forgetting have been told of.
    pub(super) changes_noted: usize,
    /// The tick on which the last step ended. New memories bear this date, since they are taken from the
    /// shadows.
    pub(super) seen_at: Tick,
    pub(super) undo_log: UndoRecords<ContactRecord>,
    /// While the match is recorded, the kind and the row of each contact whose stored form has changed.
    pub(super) noted_contacts: Option<Vec<(u16, u64)>>,
}

pub(super) fn salt_of(world: &Entities, faction: Faction) -> u64 {
    world.seed.derive("estimates", 0).hash([faction.into(), 0, 0, 0])
}

impl Knowledge {
    pub fn new(
        world: &Entities,
        systems: Vec<SightSystem>,
        forget_rules: Vec<Option<ForgetRule>>,
    ) -> Self {
        let schema = &*world.schema;
        let contacts = |_| schema.kinds.iter().map(Contacts::new);
        Self {
            granted: Granted::new(schema, &systems),
            systems,
            forget_rules,
            levels: vec![LevelTable::default(); schema.kinds.len()],
            contacts: schema.all_factions().flat_map(contacts).collect(),
            salts: schema.all_factions().map(|it| salt_of(world, it)).collect(),
            memories: schema.kinds.iter().map(|kind| SeenRows::new(schema, kind)).collect(),
            remembered: vec![Vec::new(); schema.kinds.len()],
            level_changes: schema.kinds.iter().map(|_| LevelChanges::default()).collect(),
            lost_a_handle: Vec::new(),
            changes: Vec::new(),
            changes_noted: 0,
            seen_at: world.tick,
            undo_log: UndoRecords::default(),
            noted_contacts: None,
        }
    }

    /// An independent copy, without the undo log.
    pub fn fork(&self) -> Self {
        let mut memories = Vec::from_iter(self.memories.iter().map(SeenRows::fork));
        for record in self.undo_log.iter().filter(|it| it.holds_row) {
            memories[usize::from(record.kind)].abandon_row(record.old.memory_row);
        }
        Self {
            systems: self.systems.clone(),
            forget_rules: self.forget_rules.clone(),
            granted: self.granted.clone(),
            levels: self.levels.clone(),
            contacts: self.contacts.clone(),
            memories,
            remembered: self.remembered.clone(),
            salts: self.salts.clone(),
            level_changes: self.levels.iter().map(|_| LevelChanges::default()).collect(),
            lost_a_handle: self.lost_a_handle.clone(),
            changes: self.changes.clone(),
            undo_log: UndoRecords::default(),
            noted_contacts: None,
            ..*self
        }
    }

    pub fn reset(&mut self, world: &Entities) {
        *self = Self::new(
            world,
            std::mem::take(&mut self.systems),
            std::mem::take(&mut self.forget_rules),
        );
        self.recheck_memories();
    }

    #[inline]
    pub(super) fn contacts_mut(&mut self, faction: Faction, kind: usize) -> &mut Contacts {
        &mut self.contacts[faction.index() * self.levels.len() + kind]
    }

    #[inline]
    pub(super) fn contacts(&self, faction: Faction, kind: usize) -> &Contacts {
        &self.contacts[faction.index() * self.levels.len() + kind]
    }

    /// Replaces a contact with the result of `update`, and records the old one in the undo log.
    #[inline(always)]
    pub(super) fn update_contact(
        &mut self,
        (faction, kind, handle, key): (Faction, usize, u32, Key),
        logged_step: Option<u64>,
        update: impl FnOnce(Contact) -> Contact,
    ) {
        let contacts = self.contacts_mut(faction, kind);
        let old = contacts.by_handle.get(handle).copied().unwrap_or_default();
        let new = update(old);
        contacts.store(handle, key, new);
        let holds_row = old.has_other_memory_than(new);
        if let Some(noted) = &mut self.noted_contacts
            && (holds_row
                || !old.state.has_same_memory(new.state)
                || key.public_index().is_none() && old.state.is_known() != new.state.is_known())
        {
            noted.push((kind as u16, contact_key(faction.index(), handle)));
        }
        self.undo_log.note(logged_step, || ContactRecord {
            faction,
            kind: kind as u16,
            handle,
            key,
            old,
            holds_row,
        });
        if holds_row && logged_step.is_none() {
            self.memories[kind].abandon_row(old.memory_row);
        }
        if !new.state.is_known() {
            self.lost_a_handle.push(faction);
        }
    }

    /// Makes every sight system run at the next update. Call it when content has changed.
    pub fn wake_sight(&mut self) {
        self.granted.wake();
    }

    pub fn level(&self, kind: usize, slot: Slot, faction: Faction) -> Level {
        self.levels[kind].level(slot, faction)
    }

    /// The level that each sight system has granted a faction for an entity.
    pub fn grants(&self, kind: usize, slot: Slot, faction: Faction) -> impl Iterator<Item = Level> {
        self.granted.to(faction, kind, slot)
    }

    /// The key of the entity for which a faction has this handle.
    pub fn key_of_handle(
        &self,
        world: &Entities,
        faction: Faction,
        kind: &KindInfo,
        handle: u32,
    ) -> Option<Key> {
        kind.public_key(handle).or_else(|| {
            let contact = self.contacts(faction, kind.index).by_handle.get(handle)?;
            Some(self.key_of_spawned(world, kind.index, contact))
        })
    }

    #[inline]
    fn key_of_spawned(&self, world: &Entities, kind: usize, contact: &Contact) -> Key {
        match contact.state.is_live() {
            true => world.entity_tables[kind].slot_entries[contact.slot as Slot].key,
            false => self.remembered[kind][contact.memory_row as usize],
        }
    }

    /// Fills `found` with each faction in `wanted` that may be shown one of this step's changes to a component
    /// of `level`, and its handle for the entity that has changed.
    pub fn watchers(
        &self,
        (world, kind, marks): (&Entities, usize, &ColumnMarks),
        level: Level,
        wanted: &FactionSet,
        found: &mut Vec<(Faction, u64)>,
    ) {
        let (table, slot_entries) = (&self.levels[kind], &world.entity_tables[kind].slot_entries);
        found.clear();
        marks.step.iter().for_each(|slot| table.prefetch(slot));
        marks.step.iter().for_each(|slot| {
            let (levels, key) = (table.row(slot), slot_entries[slot].key.0);
            if levels.floor() >= level && marks.common.contains(slot) {
                found.extend(wanted.iter().map(|faction| (faction, key)));
            } else {
                let watchers = levels.listed().filter(|it| it.1 >= level && wanted.contains(it.0));
                found.extend(watchers.map(|(faction, _)| (faction, key)));
            }
        });
        for (faction, entity) in found {
            let handle = self.contacts(*faction, kind).handle(Key(*entity));
            let handle = handle.expect("a faction has a handle for whatever it sees");
            *entity = handle.into();
        }
    }

    pub fn begin_step(&mut self, world: &Entities) {
        self.note_changes_for_forgetting(world);
        self.changes.clear();
        (self.changes_noted, self.seen_at) = (0, world.tick);
    }

    /// Runs the sight systems over the world's latest changes, and moves every level to match.
    pub fn update(&mut self, world: &Entities, is_first: bool, workers: &Workers) {
        self.granted.run(&self.systems, Settled::new(world), workers);
        self.remember_glimpses(world);
        let mut level_changes = std::mem::take(&mut self.level_changes);
        // Memories are taken before any level moves, so that they refer to what was known then. On the first update,
        // finding the changes moves scenario entities' levels, so each kind must wait for the one before.
        let together = if is_first { 1 } else { level_changes.len() };
        for (first, changes) in (0..).step_by(together).zip(level_changes.chunks_mut(together)) {
            let (granted, tables) = (&self.granted, self.levels.iter_mut().zip(&mut self.memories));
            let kinds = world.schema.kinds.iter().zip(tables).skip(first).zip(&mut *changes);
            workers.for_each(
                kinds.filter(|((kind, _), _)| !granted.revisited[kind.index].is_empty()),
                |((kind, tables), changes)| changes.find(world, (kind, granted), tables, is_first),
            );
            (first..)
                .zip(changes)
                .for_each(|(kind, it)| self.take_memories(world, kind, &mut it.falls));
        }
        for (kind, level_changes) in world.schema.kinds.iter().zip(&mut level_changes) {
            if !level_changes.slots.is_empty() {
                self.apply_level_changes(world, kind, level_changes, workers);
            }
        }
        if is_first {
            // No later update changes so many levels, so the buffers would stay far too large.
            level_changes.fill_with(LevelChanges::default);
        }
        self.level_changes = level_changes;
        self.drop_lost_references(world);
    }

    /// Moves every level to match the world's latest changes, and leaves handles and memories alone.
    pub(super) fn update_levels(&mut self, world: &Entities) {
        self.granted.run(&self.systems, Settled::new(world), &Workers::One);
        self.granted.glimpses.clear();
        for (kind, table) in world.schema.kinds.iter().zip(&mut self.levels) {
            let combined = self.granted.combined(world, kind);
            for slot in self.granted.revisited[kind.index].iter() {
                combined(slot, table.row_mut(slot));
            }
        }
    }

    pub(super) fn add_memory_row(&mut self, kind: usize, of: Key) -> u32 {
        let row = self.memories[kind].add_row();
        self.remembered[kind].resize(self.memories[kind].len() as usize, Key::default());
        self.remembered[kind][row as usize] = of;
        row
    }

    fn take_memories(&mut self, world: &Entities, kind: usize, falls: &mut [LevelDrop]) {
        let Some(first) = falls.first() else { return };
        let mut memories = std::mem::take(&mut self.memories[kind]);
        let observer = View::on_server(world, self, first.faction);
        memories.remember(falls, world, &observer);
        for fall in falls {
            if !fall.is_loss {
                memories.abandon_row(fall.row);
            } else if fall.key.public_index().is_none() {
                self.remembered[kind].resize(memories.len() as usize, Key::default());
                self.remembered[kind][fall.row as usize] = fall.key;
            }
        }
        self.memories[kind] = memories;
    }

    fn apply_level_changes(
        &mut self,
        world: &Entities,
        kind: &KindInfo,
        LevelChanges { all, falls, slots, first_sightings, .. }: &mut LevelChanges,
        workers: &Workers,
    ) {
        let (table, combined) = (&mut self.levels[kind.index], self.granted.combined(world, kind));
        slots.drain(..).for_each(|slot| combined(slot, table.row_mut(slot)));
        drop(combined);
        let slot_entries = &world.entity_tables[kind.index].slot_entries;
        for change in all.iter_mut() {
            let contacts = self.contacts(change.faction, kind.index);
            let handle = contacts.handle(slot_entries[change.slot as Slot].key);
            change.handle = handle.map(Index::new);
            // A scenario entity that is neither lost nor remembered has no contact to fetch.
            let has_contact =
                |&it: &u32| change.fall.is_some() || contacts.by_handle.get(it).is_some();
            handle.filter(has_contact).into_iter().for_each(|it| contacts.by_handle.prefetch(it));
        }
        all.retain(|change| {
            change
                .handle
                .map(|it| self.apply_level_change(world, kind, change, it.get(), falls))
                .is_none()
        });
        if !all.is_empty() {
            self.see_for_the_first_time((world, kind.index), (all, first_sightings), workers);
        }
        all.clear();
        falls.clear();
    }

    #[inline(always)]
    fn apply_level_change(
        &mut self,
        world: &Entities,
        kind: &KindInfo,
        change: &LevelChange,
        handle: u32,
        falls: &[LevelDrop],
    ) {
        let (LevelChange { slot, faction, from, to, .. }, tick) = (*change, self.seen_at);
        let key = world.entity_tables[kind.index].slot_entries[slot as Slot].key;
        let loss = change.fall.map(|fall| &falls[fall.get() as usize]).filter(|fall| fall.is_loss);
        let is_live = to != Level::UNKNOWN;
        self.update_contact((faction, kind.index, handle, key), world.logged_step, |old| {
            let is_memory_useful =
                kind.memory_thresholds & to.steps_to(old.state.memory_level()) != 0;
            let (memory, memory_row) = match loss {
                Some(fall) => (KnowledgeState::remembering(tick, from), fall.row),
                None if is_memory_useful => (old.state, old.memory_row),
                None => Default::default(),
            };
            Contact { state: memory.at(to), slot, memory_row }
        });
        let has_changed = world.entity_tables[kind.index].shown_changes.contains(slot as Slot);
        let only_lost_sight = !is_live & loss.is_some() & !has_changed;
        self.changes.push(KnowledgeChange {
            faction,
            kind: kind.index as u16,
            handle,
            only_lost_sight,
        });
    }

    /// Describes an entity whose levels differ from those of sight computed afresh.
    pub fn find_stale(&self, world: &Entities) -> Option<String> {
        let mut afresh = Granted::new(&world.schema, &self.systems);
        afresh.run(&self.systems, Settled::new(world).as_all_new(), &Workers::One);
        world.schema.kinds.iter().zip(&self.levels).find_map(|(kind, table)| {
            let (combined, mut levels) = (afresh.combined(world, kind), Levels::default());
            let (_, key, _) =
                world.entity_tables[kind.index].in_key_order().find(|&(slot, ..)| {
                    combined(slot, &mut levels);
                    levels != *table.row(slot)
                })?;
            Some(format!("who sees {} {}", kind.name, kind.key_name(key)))
        })
    }

    pub fn write_state(&self, world: &Entities, out: &mut StateHasher) {
        let schema = &world.schema;
        for (faction, kind) in schema.all_factions().flat_map(|it| repeat(it).zip(&schema.kinds)) {
            let (contacts, out) = (self.contacts(faction, kind.index), out.bits());
            out.number(contacts.next_handle.into(), 32);
            for (handle, contact) in contacts.by_handle.iter() {
                out.flag(true);
                out.number(handle.into(), 32);
                let spawned = || self.key_of_spawned(world, kind.index, contact);
                out.bits(kind.public_key(handle).unwrap_or_else(spawned).0, 64);
                contact.state.write(out);
                if contact.state.has_memory() {
                    self.memories[kind.index].write(contact.memory_row, out);
                }
            }
            out.flag(false);
        }
    }
}
