//! The hecs world, and the bookkeeping that makes its storage order unobservable.

use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

use super::column::{AnyColumn, Column};
use super::derived::Memo;
use super::extension_caches::ExtensionCaches;
#[cfg(feature = "testing")]
use super::probe::Probe;
use super::relations::AnyRelationIndex;
use super::trace::{SideEffect, Tracer};
use super::undo::{EntityChange, EntityRecord};
use super::{Bundle, Component, EntityTable, Global, Id, Key, Kind, Schema};
use super::{Disclosure, Faction, Level, Settled, Slot, UndoRecords, registered};
use super::{FastMap, Identity, KindInfo, Marks, Passing, Stopwatch};
use crate::num::{Dice, Now, Seed, Tick, name_hash, scramble};

/// Every entity of a match, hidden or not. A [`World`](crate::World) dereferences to it.
///
/// Every method reads the live world, with all writes so far. [`settled`](Self::settled) gives the world as
/// it was before the present command or tick.
///
/// Its methods panic if given a type that was never registered, which is a bug in the game.
pub struct Entities {
    pub(crate) schema: Arc<Schema>,
    pub(crate) hecs: hecs::World,
    pub(crate) entity_tables: Vec<EntityTable>,
    pub(crate) columns: Vec<Box<dyn AnyColumn>>,
    pub(crate) marks: Marks,
    pub(super) relations: Vec<Box<dyn AnyRelationIndex>>,
    builder: hecs::EntityBuilder,
    /// Whether entities carry their kinds' extra components yet. Those are large, and every component that
    /// is added while the world is filled would move them.
    has_extras: bool,
    pub(crate) seed: Seed,
    key_seed: Seed,
    /// How often each parent and purpose has caused a spawn or a script's roll. It is state, since
    /// keys and dice depend on it.
    pub(crate) causes_this_tick: FastMap<(u64, u64), u32>,
    pub(crate) tick: Tick,
    pub(crate) stopwatch: Stopwatch,
    pub(crate) extension_caches: ExtensionCaches,
    /// The step that changes are filed under, if there is an undo log.
    pub(crate) logged_step: Option<u64>,
    pub(super) undo_log: UndoRecords<EntityRecord>,
    /// Steps do not clear the change set, and despawned entities keep their slots so that it can name them.
    pub(super) is_merging: bool,
    #[cfg(feature = "testing")]
    pub(crate) probe: Option<Box<Probe>>,
    pub(crate) tracer: Option<Box<Tracer>>,
    pub(crate) disclosures: Vec<Disclosure>,
    pub(crate) passings: Vec<Passing>,
    pub(super) memo: Memo,
}

/// A component's present value. Its shadow is read where the two must be equal, which spares a borrow from
/// hecs.
enum Peeked<'w, T: Component> {
    Shadow(&'w T),
    Live(hecs::Ref<'w, T>),
}

impl<T: Component> Deref for Peeked<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        match self {
            Self::Shadow(value) => value,
            Self::Live(value) => value,
        }
    }
}

impl Entities {
    /// A world of the scenario's entities, with no components yet.
    pub(crate) fn new(schema: Arc<Schema>, seed: Seed) -> Self {
        let entity_table =
            |kind: &KindInfo| EntityTable::new(kind.public_names.len(), schema.factions.len());
        let columns = schema.components.iter().map(|info| (info.new_column)()).collect();
        let mut world =
            Self::of(&schema, seed, schema.kinds.iter().map(entity_table).collect(), columns);
        for kind in &schema.kinds {
            for index in 0..kind.public_count() {
                world.add_entity(kind.index, Key::public(kind.name, index));
            }
            for faction in schema.all_factions().filter(|_| kind.stands_for_factions) {
                world.entity_tables[kind.index].set_owner(faction.index(), Some(faction));
            }
        }
        world
    }

    fn of(
        schema: &Arc<Schema>,
        seed: Seed,
        entity_tables: Vec<EntityTable>,
        columns: Vec<Box<dyn AnyColumn>>,
    ) -> Self {
        Self {
            hecs: hecs::World::new(),
            entity_tables,
            columns,
            marks: Marks::new(schema.components.len()),
            relations: schema
                .relations
                .iter()
                .map(|relation| (relation.new_index)(schema))
                .collect(),
            builder: hecs::EntityBuilder::new(),
            has_extras: false,
            seed,
            key_seed: seed.derive("keys", 0),
            causes_this_tick: FastMap::default(),
            stopwatch: Stopwatch::default(),
            extension_caches: ExtensionCaches::default(),
            logged_step: None,
            undo_log: UndoRecords::default(),
            is_merging: false,
            #[cfg(feature = "testing")]
            probe: None,
            tracer: None,
            disclosures: Vec::new(),
            passings: Vec::new(),
            memo: Memo::default(),
            tick: Tick(0),
            schema: schema.clone(),
        }
    }

    /// What a save and a hash read of the world. Its hecs world is empty, so it cannot be played on.
    pub(crate) fn settled_copy(&self) -> Self {
        let entity_tables = self.entity_tables.iter().map(EntityTable::settled_copy).collect();
        let columns = self.columns.iter().map(|it| it.settled_copy()).collect();
        let (tick, causes_this_tick) = (self.tick, self.causes_this_tick.clone());
        Self { tick, causes_this_tick, ..Self::of(&self.schema, self.seed, entity_tables, columns) }
    }

    /// An independent copy, without the undo log or extensions' caches.
    pub(crate) fn fork(&self) -> Self {
        let columns =
            self.columns.iter().zip(self.marks.iter()).map(|(it, marks)| it.fork(&marks.fresh));
        Self {
            hecs: super::fork::copy_world(&self.hecs, &self.schema),
            marks: self.marks.clone(),
            relations: self.relations.iter().map(|it| it.fork()).collect(),
            has_extras: self.has_extras,
            causes_this_tick: self.causes_this_tick.clone(),
            tick: self.tick,
            disclosures: self.disclosures.clone(),
            passings: self.passings.clone(),
            ..Self::of(&self.schema, self.seed, self.entity_tables.clone(), columns.collect())
        }
    }

    /// The present moment.
    pub fn now(&self) -> Now<'_> {
        self.schema.calendar.at(self.tick)
    }

    /// The dice of `subject` for one purpose on this tick.
    pub fn dice(&self, purpose: &str, subject: impl Into<u64>) -> Dice {
        self.seed.dice(self.tick, purpose, subject)
    }

    /// Something given to [`SimBuilder::content`](crate::SimBuilder::content).
    ///
    /// # Panics
    /// If no `T` was given.
    #[track_caller]
    pub fn content<T: Any>(&self) -> &T {
        self.schema.content()
    }

    /// Creates an entity.
    ///
    /// Its key follows from the `parent` that caused it, the `purpose`, the tick, and how many
    /// spawns had that very cause before. No other spawn, seen or unseen, changes it.
    ///
    /// # Panics
    /// If the kind or a component is not registered.
    #[track_caller]
    pub fn spawn<K: Kind>(
        &mut self,
        parent: impl Into<u64>,
        purpose: &str,
        components: impl Bundle<K>,
    ) -> Id<K> {
        self.spawn_from(parent.into(), name_hash(purpose), components)
    }

    #[track_caller]
    pub(crate) fn spawn_from<K: Kind>(
        &mut self,
        parent: u64,
        purpose: u64,
        bundle: impl Bundle<K>,
    ) -> Id<K> {
        let id = Id::wrap(self.spawn_empty(self.schema.kind::<K>().index, parent, purpose));
        self.insert::<K>(id, bundle);
        id
    }

    fn spawn_empty(&mut self, kind: usize, parent: u64, purpose: u64) -> Key {
        let purpose = scramble(purpose) ^ name_hash(self.schema.kinds[kind].name);
        let earlier = self.count_cause(parent, purpose);
        let key = Key::spawned(self.key_seed.hash([parent, purpose, self.tick.0.into(), earlier]));
        self.add_entity(kind, key);
        key
    }

    /// Dice that differ each time that the same subject rolls for the same purpose on one tick.
    pub(crate) fn fresh_dice(&mut self, purpose: &str, subject: Key) -> Dice {
        let earlier = self.count_cause(subject.0, name_hash(purpose));
        self.dice(purpose, subject.0 ^ scramble(earlier + 1))
    }

    fn count_cause(&mut self, parent: u64, purpose: u64) -> u64 {
        let count = self.causes_this_tick.entry((parent, purpose)).or_default();
        std::mem::replace(count, count.wrapping_add(1)).into()
    }

    /// This tick's causes, in an order that may reach a result.
    pub(crate) fn causes(&self) -> BTreeMap<(u64, u64), u32> {
        let mut causes = BTreeMap::new();
        causes.extend(&self.causes_this_tick);
        causes
    }

    pub(crate) fn advance_tick(&mut self) {
        // Setting up has far more causes than any tick, and clearing a map costs as much as its capacity.
        if self.tick == Tick(0) {
            self.causes_this_tick = FastMap::default();
        }
        self.tick = self.tick + 1;
        self.causes_this_tick.clear();
    }

    pub(crate) fn add_entity(&mut self, kind: usize, key: Key) {
        self.undo_log.note(self.logged_step, || (kind, key, EntityChange::Spawn));
        self.tracer.iter_mut().for_each(|it| it.note(SideEffect::Spawn(kind, key)));
        let info = &self.schema.kinds[kind];
        self.entity_tables[kind].add(key, |slot| {
            (info.identify)(&mut self.builder, key, slot);
            let extras = info.extra_components.iter().filter(|_| self.has_extras);
            extras.for_each(|add| add(&mut self.builder));
            self.hecs.spawn(self.builder.build())
        });
    }

    /// Creates an entity with the settled components of another.
    pub(crate) fn spawn_copy(&mut self, kind: usize, original: Slot, key: Key) {
        self.add_entity(kind, key);
        let (slot, entity) = self.entity_tables[kind].find(key).expect("it was just added");
        for &component in &self.schema.kinds[kind].components {
            self.columns[component].copy_to(original, &mut self.hecs, entity);
            self.marks.touch(component, slot);
        }
    }

    /// Removes an entity, and returns whether it was there.
    ///
    /// # Panics
    /// If the kind is not registered.
    #[track_caller]
    pub fn despawn<K: Kind>(&mut self, id: impl Into<Id<K>>) -> bool {
        self.remove_entity(self.schema.kind::<K>().index, id.into().0)
    }

    pub(crate) fn remove_entity(&mut self, kind: usize, key: Key) -> bool {
        let entity_table = &mut self.entity_tables[kind];
        let Some((slot, entity)) = entity_table.find(key) else { return false };
        for &component in &self.schema.kinds[kind].components {
            self.marks.touch(component, slot);
        }
        for (faction, level) in entity_table.revealed.row(slot).listed() {
            self.undo_log
                .note(self.logged_step, || (kind, key, EntityChange::Reveal(faction, level)));
        }
        self.undo_log.note(self.logged_step, || (kind, key, EntityChange::Despawn));
        self.tracer.iter_mut().for_each(|it| it.note(SideEffect::Despawn(kind, key)));
        entity_table.remove(slot);
        self.hecs.despawn(entity).is_ok()
    }

    /// Whether the entity exists.
    ///
    /// # Panics
    /// If the kind is not registered.
    #[track_caller]
    pub fn contains<K: Kind>(&self, id: impl Into<Id<K>>) -> bool {
        self.entity_table::<K>().find(id.into().0).is_some()
    }

    /// Every entity of a kind, in key order.
    ///
    /// # Panics
    /// If the kind is not registered.
    #[track_caller]
    pub fn all<K: Kind>(&self) -> impl Iterator<Item = Id<K>> {
        self.entity_table::<K>().in_key_order().map(|(_, key, _)| Id::wrap(key))
    }

    /// Adds or replaces components, and returns whether the entity exists.
    ///
    /// # Panics
    /// If the kind or a component is not registered.
    #[track_caller]
    pub fn insert<K: Kind>(&mut self, id: impl Into<Id<K>>, components: impl Bundle<K>) -> bool {
        let Some((slot, entity)) = self.entity_table::<K>().find(id.into().0) else { return false };
        components.place(&mut super::component::Placement { world: self, slot, entity });
        true
    }

    /// Takes a component off an entity.
    ///
    /// # Panics
    /// If the component is not registered.
    #[track_caller]
    pub fn remove<T: Component>(&mut self, id: impl Into<Id<T::Kind>>) -> Option<T> {
        let entity = self.touch::<T>(id.into())?;
        self.hecs.remove_one(entity).ok()
    }

    /// A copy of an entity's component.
    ///
    /// # Panics
    /// If the component is not registered.
    #[track_caller]
    pub fn get<T: Component>(&self, id: impl Into<Id<T::Kind>>) -> Option<T> {
        self.peek::<T>(id).map(|value| T::clone(&value))
    }

    /// An entity's component, without copying it.
    ///
    /// # Panics
    /// If the component is not registered.
    #[inline]
    #[track_caller]
    pub fn peek<T: Component>(&self, id: impl Into<Id<T::Kind>>) -> Option<impl Deref<Target = T>> {
        let info = self.schema.component::<T>();
        let (entity_table, key) = (&self.entity_tables[info.kind], id.into().0);
        let slot = entity_table.slot(key)?;
        if self.marks[info.index].is_touched(slot) {
            self.hecs.get::<&T>(entity_table.slot_entries[slot].entity?).ok().map(Peeked::Live)
        } else {
            Column::from_any(&*self.columns[info.index]).now(slot).map(Peeked::Shadow)
        }
    }

    /// Each entity whose component passes a test, in key order. It reads every row, and unlike
    /// [`Settled::owned`] and [`Settled::related`] it misses nothing that has just changed.
    pub fn search<T: Component>(&self, test: impl Fn(&T) -> bool) -> Vec<Id<T::Kind>> {
        let mut rows = self.hecs.query::<(&Identity<T::Kind>, &T)>();
        let mut found = Vec::new();
        rows.iter().filter(|(_, it)| test(it)).for_each(|(it, _)| found.push(it.id()));
        found.sort_unstable();
        found
    }

    /// An entity's component, to change.
    ///
    /// # Panics
    /// If the component is not registered.
    #[inline]
    #[track_caller]
    pub fn get_mut<T: Component>(&mut self, id: impl Into<Id<T::Kind>>) -> Option<&mut T> {
        let entity = self.touch::<T>(id.into())?;
        self.hecs.query_one_mut::<&mut T>(entity).ok()
    }

    /// An entity's component, which it is first given if it lacks one.
    pub(crate) fn get_mut_or_default<T: Component + Default>(
        &mut self,
        id: Id<T::Kind>,
    ) -> Option<&mut T> {
        let entity = self.touch::<T>(id)?;
        if self.hecs.query_one_mut::<&mut T>(entity).is_err() {
            super::column::set(&mut self.hecs, entity, Some(T::default()));
        }
        self.hecs.query_one_mut::<&mut T>(entity).ok()
    }

    /// A resource, to change.
    ///
    /// # Panics
    /// If the resource is not registered, or was removed.
    #[track_caller]
    pub fn resource_mut<T: Component<Kind = Global>>(&mut self) -> &mut T {
        registered::<T, _>(self.get_mut(Global::ID), "resource")
    }

    /// Lets a faction know an entity at `level` from now on, whatever it can see, as a spy or a
    /// traded map would. [`Level::UNKNOWN`] ends that. The owner's level cannot be given; the one
    /// below it is. Returns whether the entity and the faction exist.
    ///
    /// # Panics
    /// If the kind is not registered.
    #[track_caller]
    pub fn reveal<K: Kind>(&mut self, id: impl Into<Id<K>>, to: Faction, level: Level) -> bool {
        self.set_revealed(self.schema.kind::<K>().index, id.into().0, to, level)
    }

    pub(crate) fn set_revealed(
        &mut self,
        kind: usize,
        key: Key,
        to: Faction,
        level: Level,
    ) -> bool {
        let entity_table = &mut self.entity_tables[kind];
        let found = entity_table.find(key).filter(|_| to.index() < self.schema.factions.len());
        let Some((slot, _)) = found else { return false };
        let before = entity_table.revealed.level(slot, to);
        self.undo_log.note(self.logged_step, || (kind, key, EntityChange::Reveal(to, before)));
        self.tracer.iter_mut().for_each(|it| it.note_reveal((kind, key), to, level));
        entity_table.revealed.row_mut(slot).set(to, level.min(self.schema.highest_grant()));
        entity_table.newly_revealed.insert(slot);
        true
    }

    /// The world as it was when it last settled, which is before the present command or tick began. It has
    /// the indexes and caches: [`owned`](Settled::owned), [`related`](Settled::related),
    /// [`modifier`](Settled::modifier) and [`derived`](Settled::derived).
    #[inline]
    pub fn settled(&self) -> Settled<'_> {
        Settled::new(self)
    }

    #[inline]
    #[track_caller]
    pub(crate) fn entity_table<K: Kind>(&self) -> &EntityTable {
        &self.entity_tables[self.schema.kind::<K>().index]
    }

    #[inline]
    #[track_caller]
    fn touch<T: Component>(&mut self, id: Id<T::Kind>) -> Option<hecs::Entity> {
        let info = self.schema.component::<T>();
        let (slot, entity) = self.entity_tables[info.kind].find(id.0)?;
        self.marks.touch(info.index, slot);
        Some(entity)
    }

    /// Moves every entity to a new hecs world, in an order that `dice` picks.
    pub(crate) fn shuffle_storage(&mut self, dice: &mut Dice) {
        self.move_storage(|entities| entities.sort_by_cached_key(|_| dice.bits()));
        self.entity_tables
            .iter_mut()
            .for_each(|entity_table| entity_table.shuffle_free_slots(dice));
    }

    /// Gives every entity its extra components if it lacks them. Frees the memory of the archetypes that
    /// entities passed through as they were put together, which hecs would keep, and puts rows in the order of
    /// their slots.
    pub(crate) fn compact_storage(&mut self) {
        self.move_storage(|_| {});
    }

    /// The number of rows in each archetype.
    pub(crate) fn archetype_sizes(&self) -> Vec<u32> {
        self.hecs.archetypes().map(hecs::Archetype::len).collect()
    }

    /// Compacts the storage if a quarter of its rows have left their archetypes since these sizes were taken.
    /// While it does, the world takes twice its memory.
    pub(crate) fn compact_storage_if_moved(&mut self, sizes: &[u32]) {
        let now = self.archetype_sizes();
        let left: u32 = sizes.iter().zip(now).map(|(then, now)| then.saturating_sub(now)).sum();
        if left > self.hecs.len() / 4 {
            self.compact_storage();
        }
    }

    fn move_storage(&mut self, reorder: impl FnOnce(&mut [(&KindInfo, &mut hecs::Entity)])) {
        let mut old = std::mem::take(&mut self.hecs);
        let mut entities = Vec::new();
        for (kind, entity_table) in self.schema.kinds.iter().zip(&mut self.entity_tables) {
            let living = entity_table.slot_entries.iter_mut().filter_map(|it| it.entity.as_mut());
            entities.extend(living.map(|entity| (kind, entity)));
        }
        reorder(&mut entities);
        let lacks_extras = !std::mem::replace(&mut self.has_extras, true);
        for (kind, entity) in entities {
            self.builder.add_bundle(old.take(*entity).expect("entity tables hold living entities"));
            let extras = kind.extra_components.iter().filter(|_| lacks_extras);
            extras.for_each(|add| add(&mut self.builder));
            *entity = self.hecs.spawn(self.builder.build());
        }
    }
}
