//! `EntityTable`, which holds the entities of one kind: their keys, slots and owners.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use super::{Faction, FastMap, Id, Key, Kind, LevelTable, Slot, SlotSet};
use crate::num::Dice;

/// The hecs component that says which entity a row is, for [`Sim::query`](crate::Sim::query).
pub struct Identity<K> {
    key: Key,
    kind: PhantomData<fn() -> K>,
}

impl<K> Clone for Identity<K> {
    fn clone(&self) -> Self {
        Self { key: self.key, kind: PhantomData }
    }
}

impl<K: Kind> Identity<K> {
    pub(crate) fn add_to(builder: &mut hecs::EntityBuilder, key: Key, slot: Slot) {
        builder.add(Self { key, kind: PhantomData }).add(SlotOf(slot as u32));
    }

    /// The entity.
    #[inline]
    pub fn id(&self) -> Id<K> {
        Id::wrap(self.key)
    }
}

/// The hecs component that says which slot a row is in.
#[derive(Clone)]
pub struct SlotOf(u32);

impl SlotOf {
    #[inline]
    pub(crate) fn get(&self) -> Slot {
        self.0 as Slot
    }

    /// Takes up to 64 rows out of `touched`. Returns a bit for each that was there, or for all of them if
    /// `is_whole`, and whether their slots are consecutive.
    pub(crate) fn select(rows: &[Self], is_whole: bool, touched: &mut SlotSet) -> (u64, bool) {
        let (first, all) = (rows[0].0, u64::MAX >> (64 - rows.len()));
        let wrong = rows.iter().zip(first..).fold(0, |wrong, (slot, it)| wrong | slot.0 ^ it);
        let taken = match wrong {
            _ if touched.is_empty() => 0,
            0 => touched.take_bits(rows[0].get(), all),
            _ => rows.iter().rev().fold(0, |bits, it| bits * 2 + u64::from(touched.take(it.get()))),
        };
        (if is_whole { all } else { taken }, wrong == 0)
    }
}

/// The entity in one slot.
#[derive(Clone, Copy)]
pub(crate) struct SlotEntry {
    pub key: Key,
    /// `None` once the entity is gone.
    pub entity: Option<hecs::Entity>,
    pub owner: Option<Faction>,
    /// The owner as the entity was despawned.
    pub last_owner: Option<Faction>,
}

/// The entities of one kind, by slot. A scenario entity's slot is its public id; spawned entities follow.
///
/// A despawned entity keeps its slot and key until the next step begins, so that memories and change
/// sets can still name it.
#[derive(Clone, Default)]
pub(crate) struct EntityTable {
    pub slot_entries: Vec<SlotEntry>,
    public_count: usize,
    spawned: FastMap<Key, u32>,
    spawned_in_order: BTreeMap<Key, u32>,
    free: Vec<Slot>,
    /// Slots of despawned entities that every cache has caught up with. They are freed as the next step begins.
    despawned: Vec<Slot>,
    living: usize,
    /// The keys that each faction owns, sorted.
    owned: Vec<Vec<Key>>,
    /// Slots whose entity came, went or changed owner since the world last settled.
    pub dirty: SlotSet,
    /// The factions that gained or lost an entity since the world last settled. One may repeat.
    pub changed_owners: Vec<Faction>,
    /// Levels that were given outright. Unlike those that follow from sight, they are state.
    pub revealed: LevelTable,
    /// Slots whose revealed levels changed since the world last settled.
    pub newly_revealed: SlotSet,
    /// Slots in which a component that can leave the server changed in this step.
    pub shown_changes: SlotSet,
    /// Slots whose modifiers were recomputed since the world last settled.
    pub modified: SlotSet,
    /// Whether an entity was ever spawned in it.
    pub has_had_spawns: bool,
}

impl EntityTable {
    const VACANT: SlotEntry =
        SlotEntry { key: Key(0), entity: None, owner: None, last_owner: None };

    pub fn new(public_count: usize, factions: usize) -> Self {
        let slot_entries = vec![Self::VACANT; public_count];
        Self { slot_entries, public_count, owned: vec![Vec::new(); factions], ..Self::default() }
    }

    /// Follows a change in the number of factions. The slot of a faction's entity outlasts a rollback of its creation, so
    /// that change sets can still name it.
    pub fn resize(&mut self, public_count: usize, factions: usize) {
        self.owned.resize(factions, Vec::new());
        if std::mem::replace(&mut self.public_count, public_count) < public_count {
            self.slot_entries.resize(self.slot_entries.len().max(public_count), Self::VACANT);
            self.free.retain(|&slot| slot >= public_count);
        }
    }

    /// A partial copy. Once it is [ordered](Self::order_copy), it can list the entities in key order, with
    /// their revealed levels.
    pub fn settled_copy(&self) -> Self {
        Self {
            slot_entries: self.slot_entries.clone(),
            public_count: self.public_count,
            living: self.living,
            revealed: self.revealed.clone(),
            ..Self::default()
        }
    }

    pub fn order_copy(&mut self) {
        let spawned = (0..).zip(&self.slot_entries).skip(self.public_count);
        let living = spawned.filter(|(_, it)| it.entity.is_some());
        self.spawned_in_order.extend(living.map(|(slot, it)| (it.key, slot)));
    }

    pub fn living(&self) -> usize {
        self.living
    }

    /// The slot of an entity that lives, or died in this step.
    #[inline]
    pub fn slot(&self, key: Key) -> Option<Slot> {
        match key.public_index() {
            Some(index) => Some(index as Slot).filter(|&slot| slot < self.public_count),
            None => self.spawned.get(&key).map(|&slot| slot as Slot),
        }
    }

    /// The slot and hecs handle of a living entity.
    #[inline]
    pub fn find(&self, key: Key) -> Option<(Slot, hecs::Entity)> {
        let slot = self.slot(key)?;
        Some((slot, self.slot_entries[slot].entity?))
    }

    /// The living entities in key order.
    pub fn in_key_order(&self) -> impl Iterator<Item = (Slot, Key, hecs::Entity)> {
        let spawned = self.spawned_in_order.values().map(|&slot| slot as Slot);
        (0..self.public_count).chain(spawned).filter_map(|slot| {
            let SlotEntry { key, entity, .. } = self.slot_entries[slot];
            Some((slot, key, entity?))
        })
    }

    /// The living entities that were spawned, in key order.
    pub fn spawned(&self) -> impl Iterator<Item = (Slot, Key)> {
        let all = self.spawned_in_order.iter().map(|(&key, &slot)| (slot as Slot, key));
        all.filter(|it| self.slot_entries[it.0].entity.is_some())
    }

    pub fn add(&mut self, key: Key, spawn: impl FnOnce(Slot) -> hecs::Entity) -> Slot {
        let slot = self.slot(key).unwrap_or_else(|| {
            let slot = self.free.pop().unwrap_or_else(|| self.add_slot());
            self.has_had_spawns = true;
            self.spawned.insert(key, slot as u32);
            self.spawned_in_order.insert(key, slot as u32);
            slot
        });
        self.slot_entries[slot] =
            SlotEntry { key, entity: Some(spawn(slot)), ..self.slot_entries[slot] };
        self.living += 1;
        self.dirty.insert(slot);
        slot
    }

    fn add_slot(&mut self) -> Slot {
        self.slot_entries.push(Self::VACANT);
        self.slot_entries.len() - 1
    }

    pub fn remove(&mut self, slot: Slot) {
        self.slot_entries[slot].entity = None;
        self.slot_entries[slot].last_owner = self.slot_entries[slot].owner;
        self.changed_owners.extend(self.slot_entries[slot].owner);
        self.living -= 1;
        self.revealed.clear(slot);
        self.dirty.insert(slot);
    }

    pub fn accept_changes(&mut self) {
        self.despawned
            .extend(self.dirty.iter().filter(|&slot| self.slot_entries[slot].entity.is_none()));
        self.dirty.clear();
        self.changed_owners.clear();
        // Only setting up changes more owners than this.
        self.changed_owners.shrink_to(1 << 16);
        self.newly_revealed.clear();
        self.modified.clear();
    }

    pub fn free_despawned_slots(&mut self) {
        for slot in self.despawned.drain(..).filter(|&slot| slot >= self.public_count) {
            // A rollback may have restored the entity, or despawned it twice.
            let SlotEntry { key, entity, .. } = self.slot_entries[slot];
            if entity.is_none() && self.spawned.remove(&key).is_some() {
                self.spawned_in_order.remove(&key);
                self.free.push(slot);
            }
        }
    }

    /// The keys that a faction owns, sorted.
    #[inline]
    pub fn owned_by(&self, faction: Faction) -> &[Key] {
        self.owned.get(faction.index()).map_or(&[], |keys| keys)
    }

    pub fn set_owner(&mut self, slot: Slot, owner: Option<Faction>) {
        let owner = owner.filter(|owner| owner.index() < self.owned.len());
        let SlotEntry { key, owner: former, .. } = self.slot_entries[slot];
        if owner == former {
            return;
        }
        if let Some(keys) = former.map(|former| &mut self.owned[former.index()]) {
            keys.remove(keys.partition_point(|&other| other < key));
        }
        if let Some(keys) = owner.map(|owner| &mut self.owned[owner.index()]) {
            keys.insert(keys.partition_point(|&other| other < key), key);
        }
        self.slot_entries[slot].owner = owner;
        self.changed_owners.extend(former.into_iter().chain(owner));
        self.dirty.insert(slot);
    }

    /// Changes which slots later spawns will get.
    pub fn shuffle_free_slots(&mut self, dice: &mut Dice) {
        while self.free.len() < 16 {
            let slot = self.add_slot();
            self.free.push(slot);
        }
        self.free.sort_by_cached_key(|_| dice.bits());
    }
}
