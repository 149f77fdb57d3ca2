//! The shadow copy of one component, against which changes are found.

use std::any::Any;

use prefetch_index::prefetch_index;
use serde_json::Value;

use super::{BitWriter, Component, Field, Identity, Roster, Schema, Slot, SlotSet, Span};

/// Which of a column's slots may have changed, and which did.
#[derive(Default)]
pub(crate) struct Marks {
    /// A system borrowed the whole column mutably.
    pub lent: bool,
    /// These rows were written one by one.
    pub touched: SlotSet,
    /// These changed when the world last settled.
    pub fresh: SlotSet,
    /// These changed in this step.
    pub step: SlotSet,
}

/// A component's values by slot, as of when the world last settled.
pub(crate) struct Column<T> {
    now: Vec<Option<T>>,
    /// The value that `now` replaced; meaningful for fresh slots only.
    before: Vec<Option<T>>,
}

impl<T> Default for Column<T> {
    fn default() -> Self {
        Self { now: Vec::new(), before: Vec::new() }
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
    fn compare(&mut self, slot: Slot, live: Option<&T>, roster: &mut Roster, fresh: &mut SlotSet) {
        if self.now[slot].as_ref() == live {
            return;
        }
        // After a second change, `before` is still what the world last settled on.
        if !fresh.contains(slot) {
            std::mem::swap(&mut self.now[slot], &mut self.before[slot]);
        }
        match (&mut self.now[slot], live) {
            (Some(reused), Some(live)) => reused.clone_from(live),
            (shadow, live) => *shadow = live.cloned(),
        }
        fresh.insert(slot);
        if let Some(owner) = T::OWNER {
            roster.set_owner(slot, live.and_then(owner.in_world));
        }
    }
}

pub(crate) trait AnyColumn: Any + Send + Sync {
    /// Brings the shadow, the marks and the roster's owners up to date with the world.
    fn refresh(&mut self, world: &mut hecs::World, roster: &mut Roster, marks: &mut Marks);

    fn write(&self, slot: Slot, out: &mut BitWriter);

    fn inspect(&self, slot: Slot, schema: &Schema) -> Option<Value>;
}

impl<T: Component> AnyColumn for Column<T> {
    fn refresh(&mut self, world: &mut hecs::World, roster: &mut Roster, marks: &mut Marks) {
        self.now.resize(roster.occupants.len(), None);
        self.before.resize(roster.occupants.len(), None);
        if std::mem::take(&mut marks.lent) {
            for (identity, live) in world.query_mut::<(&Identity<T::Kind>, &T)>() {
                self.compare(identity.slot(), Some(live), roster, &mut marks.fresh);
            }
        }
        if !marks.touched.is_empty() {
            marks.touched.iter().for_each(|slot| {
                prefetch_index(&self.now, slot);
                prefetch_index(&self.before, slot);
            });
            let rows = world.view_mut::<&T>();
            marks.touched.iter().for_each(|slot| {
                let live = roster.occupants[slot].entity.and_then(|entity| rows.get(entity));
                self.compare(slot, live, roster, &mut marks.fresh);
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
}
