//! The shadow copy of one component, against which changes are found.

use std::any::{Any, TypeId};
use std::mem::needs_drop;

use serde_json::Value;

#[cfg(feature = "testing")]
use super::erased_values::ErasedValues;
use super::old_values::OldValues;
use super::{BitWriter, Codec, ColumnMarks, Component, EntityTable, Faction, Schema, Slot, SlotOf};
use super::{Chunk, Field, Lens, Level, Shadow, SlotSet, Span, ones};
use super::{Key, Pooled, RowError, SaveProblem, StoredValues, Translation, UndoRecords};

/// A component's values by slot, as of when the world last settled.
pub(crate) struct Column<T> {
    now: Shadow<T>,
    before: OldValues<T>,
    /// The owners that the last refresh has changed.
    new_owners: Vec<(Slot, Option<Faction>)>,
    /// For the undo log, the values that were replaced.
    undo_log: UndoRecords<(Key, Option<T>)>,
    /// While steps are merged, the first value of each slot that has changed, and those slots.
    origins: (Vec<(Slot, Option<T>)>, SlotSet),
}

impl<T> Default for Column<T> {
    fn default() -> Self {
        Self {
            now: Shadow::default(),
            before: OldValues::default(),
            new_owners: Vec::new(),
            undo_log: UndoRecords::default(),
            origins: (Vec::new(), SlotSet::default()),
        }
    }
}

/// What a column is compared with.
#[derive(Clone, Copy)]
pub(crate) struct Refresh<'a> {
    pub hecs: &'a hecs::World,
    pub entity_table: &'a EntityTable,
    /// Whether anything may ask for the old values. Those of a type that allocates are always kept.
    pub keeps_old: bool,
}

impl<T: Component> Column<T> {
    #[inline(never)]
    pub fn boxed() -> Box<Self> {
        Box::default()
    }

    #[inline]
    pub fn from_any(column: &dyn AnyColumn) -> &Self {
        (column as &dyn Any).downcast_ref().expect("columns are made from the schema")
    }

    #[inline]
    pub(super) fn from_any_mut(column: &mut dyn AnyColumn) -> &mut Self {
        (column as &mut dyn Any).downcast_mut().expect("columns are made from the schema")
    }

    #[inline]
    pub fn now(&self, slot: Slot) -> Option<&T> {
        self.now.get(slot)
    }

    #[inline]
    pub(super) fn now_mut(&mut self, slot: Slot) -> Option<&mut T> {
        self.now.get_mut(slot)
    }

    #[inline]
    pub fn prefetch(&self, slot: Slot) {
        self.now.prefetch(slot);
    }

    /// What a fresh slot held when the world last settled.
    #[inline]
    pub fn before(&self, slot: Slot) -> Option<&T> {
        self.before.get(slot)
    }

    /// The values of the slots from `64 * index` on.
    #[inline(always)]
    pub fn chunk(&self, index: usize) -> Chunk<'_, T> {
        self.now.chunk(index)
    }

    #[inline(never)]
    fn change(&mut self, slot: Slot, live: Option<&T>, world: &Refresh<'_>, fresh: &mut SlotSet) {
        let shadow = self.now.get(slot);
        // After a second change, the old value is still what the world last settled on.
        if (needs_drop::<T>() || world.keeps_old) && !fresh.contains(slot) {
            self.before.keep(slot, shadow);
        }
        fresh.insert(slot);
        if const { T::OWNER.is_some() }
            && let Some(owner) = T::OWNER
        {
            let new = live.and_then(owner.in_world);
            if new != shadow.and_then(owner.in_world) {
                self.new_owners.push((slot, new));
            }
        }
        self.now.set(slot, live, world.entity_table.slot_entries.len());
    }

    /// Compares every row that hecs has, or every touched one, and takes those out of `touched`. Returns
    /// whether most rows lie out of the order of their slots.
    fn scan(
        &mut self,
        world: &Refresh<'_>,
        (is_whole, touched): (bool, &mut SlotSet),
        fresh: &mut SlotSet,
    ) -> bool {
        let mut scattered = 0;
        visit_archetypes(world.hecs, TypeId::of::<T>(), &mut |archetype, slots| {
            let Some(values) = archetype.get::<&T>() else { return };
            for (chunk, slots) in slots.chunks(64).enumerate() {
                let values = &values[chunk * 64..][..slots.len()];
                let (rows, are_consecutive) = SlotOf::select(slots, is_whole, touched);
                scattered += if are_consecutive { 0 } else { slots.len() };
                if const { Shadow::<T>::IS_DENSE && T::OWNER.is_none() }
                    && is_whole
                    && !world.keeps_old
                    && are_consecutive
                    && let Some(changed) = self.now.overwrite(slots[0].get(), values)
                {
                    fresh.insert_bits(slots[0].get(), changed);
                    continue;
                }
                for row in ones(rows) {
                    let (slot, live) = (slots[row].get(), Some(&values[row]));
                    if self.now.get(slot) != live {
                        self.change(slot, live, world, fresh);
                    }
                }
            }
        });
        scattered > world.entity_table.living() / 2
    }
}

/// Without the `testing` feature a column has no methods for the leak check, so none is compiled for it.
#[cfg(not(feature = "testing"))]
pub(crate) trait ErasedValues {}

#[cfg(not(feature = "testing"))]
impl<T> ErasedValues for Column<T> {}

/// A [`Column`] of any component.
pub(crate) trait AnyColumn: Any + ErasedValues + Send + Sync {
    /// Compares the touched rows with the world, and marks and copies those that differ.
    fn refresh(&mut self, world: Refresh<'_>, marks: &mut ColumnMarks);

    /// Gives the entities the owners that the last refresh found.
    fn pass_owners(&mut self, entity_table: &mut EntityTable);

    /// Marks the fresh rows whose change may show to a faction that knows them only at `floor`.
    fn mark_common_changes(&self, floor: Level, marks: &mut ColumnMarks);

    fn write(&self, slot: Slot, out: &mut BitWriter);

    fn inspect(&self, slot: Slot, schema: &Schema) -> Option<Value>;

    fn store(&self, slots: &[Slot], schema: &Schema) -> Result<StoredValues, SaveProblem>;

    fn restore(
        &self,
        stored: &StoredValues,
        rows: &[(Slot, hecs::Entity)],
        into: (&mut hecs::World, &mut SlotSet),
        game: (&Schema, &Translation),
    ) -> Result<(), RowError>;

    /// A column with the same present values, and no history.
    fn settled_copy(&self) -> Box<dyn AnyColumn>;

    /// A column with the same present values, and the old values of these slots.
    fn fork(&self, fresh: &SlotSet) -> Box<dyn AnyColumn>;

    /// Gives a slot's value, if it has one, to an entity of another world.
    fn copy_to(&self, slot: Slot, world: &mut hecs::World, entity: hecs::Entity);

    /// Moves the values that the fresh ones replaced to the undo log.
    fn log(&mut self, step: u64, fresh: &SlotSet, entity_table: &EntityTable);

    /// Drops the undo records of this step and earlier ones.
    fn forget_until(&mut self, step: u64);

    fn undo_after(
        &mut self,
        step: u64,
        world: &mut hecs::World,
        entity_table: &EntityTable,
        touched: &mut SlotSet,
    );

    /// While steps are merged, keeps the first value of each slot that changes.
    fn keep_origins(&mut self, fresh: &SlotSet);

    /// Makes `changed` the slots that differ from their first values, and forgets those values.
    fn find_net_changes(&mut self, changed: &mut SlotSet);
}

/// One compiled copy of a component's `clone`, for the callers that are not in a tick's inner loops.
#[inline(never)]
pub(super) fn cloned<T: Clone>(value: Option<&T>) -> Option<T> {
    value.cloned()
}

/// Makes `held` equal to `value`, and reuses what it has allocated.
#[inline]
pub(super) fn assign<T: Field>(held: &mut Option<T>, value: Option<&T>) {
    match (held, value) {
        (Some(reused), Some(value)) => reused.assign(value),
        (held, value) => *held = cloned(value),
    }
}

/// One compiled copy of a component's `==`, for the same callers.
#[inline(never)]
pub(super) fn are_equal<T: PartialEq>(one: Option<&T>, other: Option<&T>) -> bool {
    one == other
}

/// Whether going through hecs's rows in order is quicker than looking each touched one up.
fn is_worth_a_scan(marks: &ColumnMarks, entity_table: &EntityTable) -> bool {
    let rows_a_lookup = if marks.is_scattered { 16 } else { 128 };
    marks.touched.len() >= 16.max(entity_table.living() / rows_a_lookup)
}

fn pass_owners(owners: &mut Vec<(Slot, Option<Faction>)>, entity_table: &mut EntityTable) {
    owners.drain(..).for_each(|(slot, owner)| entity_table.set_owner(slot, owner));
    // Only setting up changes more owners than this.
    owners.shrink_to(1 << 16);
}

/// Inserts, replaces or removes a component in hecs.
#[inline(never)]
pub(super) fn set<T: Component>(world: &mut hecs::World, entity: hecs::Entity, value: Option<T>) {
    match value {
        Some(value) => _ = world.insert_one(entity, value),
        None => _ = world.remove_one::<T>(entity),
    }
}

/// Visits each archetype that has a component, with the slots of its rows.
fn visit_archetypes(
    hecs: &hecs::World,
    component: TypeId,
    visit: &mut dyn FnMut(&hecs::Archetype, &[SlotOf]),
) {
    for archetype in hecs.archetypes().filter(|it| !it.is_empty() && it.has_dynamic(component)) {
        archetype.get::<&SlotOf>().into_iter().for_each(|slots| visit(archetype, &slots));
    }
}

/// Touches a living entity's row and returns the entity, unless the row was touched already.
#[inline(never)]
fn touch_first(key: Key, entities: &EntityTable, touched: &mut SlotSet) -> Option<hecs::Entity> {
    let (slot, entity) = entities.find(key).filter(|it| !touched.contains(it.0))?;
    touched.insert(slot);
    Some(entity)
}

// A game compiles these for each of its components. Plain loops are a third of the code of iterator adapters.
impl<T: Component> AnyColumn for Column<T> {
    fn refresh(&mut self, world: Refresh<'_>, marks: &mut ColumnMarks) {
        let Refresh { hecs, entity_table, .. } = world;
        let scans = marks.all_touched || is_worth_a_scan(marks, entity_table);
        let ColumnMarks { all_touched, touched, fresh, is_scattered, .. } = marks;
        if fresh.is_empty() {
            self.before.clear();
        }
        let is_whole = std::mem::take(all_touched);
        if scans {
            *is_scattered = self.scan(&world, (is_whole, touched), fresh);
        }
        touched.visit(&mut |slot| {
            let live =
                entity_table.slot_entries[slot].entity.and_then(|it| hecs.get::<&T>(it).ok());
            if !are_equal(self.now(slot), live.as_deref()) {
                self.change(slot, live.as_deref(), &world, fresh);
            }
        });
        touched.clear();
    }

    fn pass_owners(&mut self, entity_table: &mut EntityTable) {
        pass_owners(&mut self.new_owners, entity_table);
    }

    fn mark_common_changes(
        &self,
        floor: Level,
        ColumnMarks { fresh, common, .. }: &mut ColumnMarks,
    ) {
        // Most entries of a keyed collection are for its owner. Finding that out once spares every client
        // a comparison, but only where all factions at one level are shown the same.
        if const {
            let (own, seen) = (T::SHAPE, <T::Seen as Codec>::SHAPE);
            !own.has_levels
                || !needs_drop::<T>()
                || own.is_personal
                || own.has_ids
                || seen.has_estimates
        } {
            return common.insert_all(fresh);
        }
        let lens = Lens { level: floor, ..Lens::blind() };
        let [old, new] = &mut *Pooled::<[Option<T::Seen>; 2]>::default();
        for slot in fresh.iter() {
            let is_shown = lens.see_into(self.now(slot), new);
            if lens.see_into(self.before(slot), old) != is_shown || is_shown && old != new {
                common.insert(slot);
            }
        }
    }

    fn write(&self, slot: Slot, out: &mut BitWriter) {
        out.flag(self.now(slot).is_some());
        if let Some(value) = self.now(slot) {
            value.write(Span::ANY, out);
        }
    }

    fn inspect(&self, slot: Slot, schema: &Schema) -> Option<Value> {
        Some(self.now(slot)?.inspect(schema))
    }

    fn store(&self, slots: &[Slot], schema: &Schema) -> Result<StoredValues, SaveProblem> {
        StoredValues::of(T::NAME, slots.iter().map(|&slot| self.now(slot)), schema)
    }

    fn restore(
        &self,
        stored: &StoredValues,
        rows: &[(Slot, hecs::Entity)],
        (world, touched): (&mut hecs::World, &mut SlotSet),
        game: (&Schema, &Translation),
    ) -> Result<(), RowError> {
        stored.read::<T>(rows.len(), game, &mut |row, value| {
            touched.insert(rows[row].0);
            set(world, rows[row].1, Some(value));
        })
    }

    fn settled_copy(&self) -> Box<dyn AnyColumn> {
        let mut copy = Self::boxed();
        copy.now.copy_from(&self.now);
        copy
    }

    fn fork(&self, fresh: &SlotSet) -> Box<dyn AnyColumn> {
        let mut copy = Self::boxed();
        copy.now.copy_from(&self.now);
        fresh.visit(&mut |slot| copy.before.keep(slot, self.before(slot)));
        copy
    }

    fn copy_to(&self, slot: Slot, world: &mut hecs::World, entity: hecs::Entity) {
        set(world, entity, cloned(self.now(slot)));
    }

    fn log(&mut self, step: u64, fresh: &SlotSet, entity_table: &EntityTable) {
        fresh.visit(&mut |slot| {
            self.undo_log
                .note(Some(step), || (entity_table.slot_entries[slot].key, self.before.take(slot)));
        });
    }

    fn forget_until(&mut self, step: u64) {
        self.undo_log.forget_until(step);
    }

    fn undo_after(
        &mut self,
        step: u64,
        world: &mut hecs::World,
        entity_table: &EntityTable,
        touched: &mut SlotSet,
    ) {
        // Only an entity's oldest record matters.
        self.undo_log.undo_oldest_first(step, |(key, value)| {
            if let Some(entity) = touch_first(*key, entity_table, touched) {
                set(world, entity, value.take());
            }
        });
    }

    fn keep_origins(&mut self, fresh: &SlotSet) {
        let (values, slots) = &mut self.origins;
        slots.insert_new(fresh, &mut |slot| values.push((slot, cloned(self.before.get(slot)))));
    }

    fn find_net_changes(&mut self, changed: &mut SlotSet) {
        let (values, slots) = &mut self.origins;
        changed.refill(slots, &mut || {
            let (slot, origin) = values.pop()?;
            Some((slot, !are_equal(self.now.get(slot), origin.as_ref())))
        });
    }
}
