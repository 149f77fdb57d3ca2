//! The shadow copy of one component, against which changes are found.

use std::any::Any;

use prefetch_index::prefetch_index;
use serde_json::Value;

#[cfg(feature = "testing")]
use super::field_access::FieldAccess;
use super::{BitWriter, Codec, Component, EntityTable, Identity, Schema, Slot, SlotSet, Span};
use super::{Key, Pooled, RowError, SaveProblem, StoredValues, Translation, UndoRecords};

/// Which of a column's slots may have changed, and which did.
#[derive(Default)]
pub(crate) struct Marks {
    /// A system borrowed the whole column mutably.
    pub all_touched: bool,
    /// The rows that were written one by one.
    pub touched: SlotSet,
    /// The rows that changed when the world last settled.
    pub fresh: SlotSet,
    /// The rows that changed in this step.
    pub step: SlotSet,
}

/// A component's values by slot, as of when the world last settled.
pub(crate) struct Column<T> {
    now: Vec<Option<T>>,
    /// The value that `now` replaced; meaningful for fresh slots only.
    before: Vec<Option<T>>,
    /// For the undo log, the values that were replaced.
    undo_log: UndoRecords<(Key, Option<T>)>,
    /// While steps are merged, the first value of each slot that has changed, and those slots.
    origins: (Vec<(Slot, Option<T>)>, SlotSet),
}

impl<T> Default for Column<T> {
    fn default() -> Self {
        Self {
            now: Vec::new(),
            before: Vec::new(),
            undo_log: UndoRecords::default(),
            origins: Default::default(),
        }
    }
}

impl<T: Component> Column<T> {
    #[inline]
    pub fn from_any(column: &dyn AnyColumn) -> &Self {
        (column as &dyn Any).downcast_ref().expect("columns are made from the schema")
    }

    #[inline]
    pub fn now(&self, slot: Slot) -> Option<&T> {
        self.now.get(slot)?.as_ref()
    }

    pub(super) fn now_mut(column: &mut dyn AnyColumn, slot: Slot) -> Option<&mut T> {
        (column as &mut dyn Any).downcast_mut::<Self>()?.now.get_mut(slot)?.as_mut()
    }

    #[inline]
    pub fn prefetch(&self, slot: Slot) {
        prefetch_index(&self.now, slot);
    }

    #[inline]
    pub fn before(&self, slot: Slot) -> Option<&T> {
        self.before.get(slot)?.as_ref()
    }

    /// The values of the slots from `first` on.
    #[inline]
    pub fn now_from(&self, first: Slot) -> &[Option<T>] {
        self.now.get(first..).unwrap_or_default()
    }

    #[inline(always)]
    fn compare(
        &mut self,
        slot: Slot,
        live: Option<&T>,
        entity_table: &mut EntityTable,
        fresh: &mut SlotSet,
    ) {
        if self.now[slot].as_ref() == live {
            return;
        }
        // After a second change, `before` is still what the world last settled on.
        if !fresh.contains(slot) {
            std::mem::swap(&mut self.now[slot], &mut self.before[slot]);
        }
        match (&mut self.now[slot], live) {
            (Some(reused), Some(live)) => reused.assign(live),
            (shadow, live) => *shadow = live.cloned(),
        }
        fresh.insert(slot);
        if let Some(owner) = T::OWNER {
            entity_table.set_owner(slot, live.and_then(owner.in_world));
        }
    }
}

/// Without the `testing` feature a column has no methods for the leak check, so none is compiled for it.
#[cfg(not(feature = "testing"))]
pub(crate) trait FieldAccess {}

#[cfg(not(feature = "testing"))]
impl<T> FieldAccess for Column<T> {}

/// A [`Column`] of any component.
pub(crate) trait AnyColumn: Any + FieldAccess + Send + Sync {
    /// Brings the shadow, the marks and the entities' owners up to date with the world.
    fn refresh(
        &mut self,
        world: &mut hecs::World,
        entity_table: &mut EntityTable,
        marks: &mut Marks,
    );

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

/// Inserts, replaces or removes a component in hecs.
pub(super) fn set<T: Component>(world: &mut hecs::World, entity: hecs::Entity, value: Option<T>) {
    match (world.query_one_mut::<&mut T>(entity), value) {
        (Ok(held), Some(value)) => *held = value,
        (Err(_), Some(value)) => _ = world.insert_one(entity, value),
        (_, None) => _ = world.remove_one::<T>(entity),
    }
}

impl<T: Component> AnyColumn for Column<T> {
    fn refresh(
        &mut self,
        world: &mut hecs::World,
        entity_table: &mut EntityTable,
        marks: &mut Marks,
    ) {
        super::lengthen(&mut self.now, entity_table.slot_entries.len(), None);
        super::lengthen(&mut self.before, entity_table.slot_entries.len(), None);
        if std::mem::take(&mut marks.all_touched) {
            for (identity, live) in world.query_mut::<(&Identity<T::Kind>, &T)>() {
                self.compare(identity.slot(), Some(live), entity_table, &mut marks.fresh);
            }
        }
        if !marks.touched.is_empty() {
            marks.touched.iter().for_each(|slot| {
                prefetch_index(&self.now, slot);
                prefetch_index(&self.before, slot);
            });
            let mut query = Pooled::<hecs::PreparedQuery<&T>>::default();
            let rows = query.view_mut(world);
            marks.touched.iter().for_each(|slot| {
                let live =
                    entity_table.slot_entries[slot].entity.and_then(|entity| rows.get(entity));
                self.compare(slot, live, entity_table, &mut marks.fresh);
            });
            marks.touched.clear();
        }
    }

    fn write(&self, slot: Slot, out: &mut BitWriter) {
        self.now.get(slot).unwrap_or(&None).write(Span::ANY, out);
    }

    fn inspect(&self, slot: Slot, schema: &Schema) -> Option<Value> {
        Some(self.now(slot)?.inspect(schema))
    }

    fn store(&self, slots: &[Slot], schema: &Schema) -> Result<StoredValues, SaveProblem> {
        StoredValues::of(T::NAME, &mut slots.iter().map(|&slot| self.now(slot)), schema)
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
        Box::new(Self { now: self.now.clone(), ..Self::default() })
    }

    fn copy_to(&self, slot: Slot, world: &mut hecs::World, entity: hecs::Entity) {
        set(world, entity, self.now(slot).cloned());
    }

    fn log(&mut self, step: u64, fresh: &SlotSet, entity_table: &EntityTable) {
        for slot in fresh.iter() {
            self.undo_log.note(Some(step), || {
                (entity_table.slot_entries[slot].key, self.before[slot].take())
            });
        }
    }

    fn forget_until(&mut self, step: u64) {
        self.undo_log.take_until(step);
    }

    fn undo_after(
        &mut self,
        step: u64,
        world: &mut hecs::World,
        entity_table: &EntityTable,
        touched: &mut SlotSet,
    ) {
        // Only an entity's oldest record matters.
        for (_, (key, value)) in self.undo_log.take_after(step) {
            if let Some((slot, entity)) =
                entity_table.find(key).filter(|it| !touched.contains(it.0))
            {
                touched.insert(slot);
                set(world, entity, value);
            }
        }
    }

    fn keep_origins(&mut self, fresh: &SlotSet) {
        let (values, slots) = &mut self.origins;
        let first_changes = fresh.iter().filter(|&slot| !slots.contains(slot));
        values.extend(first_changes.map(|slot| (slot, self.before[slot].clone())));
        slots.insert_all(fresh);
    }

    fn find_net_changes(&mut self, changed: &mut SlotSet) {
        let differing =
            self.origins.0.drain(..).filter(|(slot, origin)| self.now[*slot] != *origin);
        changed.clear();
        changed.extend(differing.map(|(slot, _)| slot));
        self.origins.1.clear();
    }
}
