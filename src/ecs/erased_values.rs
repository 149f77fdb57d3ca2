//! The operations on a component from which the leak and determinism checks are built. They are compiled for
//! every component of a game, so each does as little as it can.

use std::any::Any;

use serde_json::Value;

use super::column::{Column, are_equal, cloned, set};
use super::{BitReader, BitWriter, Component, Lens, Level, Schema, Slot, Span};

/// A component. A column's methods expect it to be of the column's type.
pub(crate) type AnyValue = dyn Any + Send + Sync;

pub(crate) trait ErasedValues {
    /// Each field's name, and the level from which it is shown exactly.
    fn fields(&self) -> &'static [(&'static str, Level)];

    /// Whether the component has a collection whose entries have their own levels.
    fn has_levels(&self) -> bool;

    fn is_ever_shown(&self) -> bool;

    fn value_now(&self, slot: Slot) -> Option<&AnyValue>;

    fn value_before(&self, slot: Slot) -> Option<&AnyValue>;

    /// Calls `read` with the value that hecs has, and returns whether there is one.
    fn with_live(
        &self,
        world: &hecs::World,
        entity: hecs::Entity,
        read: &mut dyn FnMut(&AnyValue),
    ) -> bool;

    fn set_live(&self, world: &mut hecs::World, entity: hecs::Entity, value: Option<&AnyValue>);

    fn cloned(&self, value: &AnyValue) -> Box<AnyValue>;

    fn equals(&self, one: &AnyValue, other: &AnyValue) -> bool;

    fn field_equals(&self, one: &AnyValue, other: &AnyValue, field: usize) -> bool;

    fn look_alike(&self, one: Option<&AnyValue>, other: Option<&AnyValue>, lens: &Lens<'_>)
    -> bool;

    fn copy_field(&self, value: &mut AnyValue, source: &AnyValue, field: usize);

    fn vary_value(&self, value: &mut AnyValue, donor: &AnyValue, lens: &Lens<'_>, roll: u64);

    fn pack(&self, value: &AnyValue, out: &mut BitWriter);

    fn unpack(&self, input: &mut BitReader<'_>) -> Option<Box<AnyValue>>;

    fn inspect_value(&self, value: &AnyValue, schema: &Schema) -> Value;
}

#[inline(never)]
fn typed<T: Component>(value: &dyn Any) -> &T {
    value.downcast_ref().expect("a value is of its column's type")
}

fn typed_mut<T: Component>(value: &mut dyn Any) -> &mut T {
    value.downcast_mut().expect("a value is of its column's type")
}

#[inline(never)]
fn seen<T: Component>(value: Option<&AnyValue>, lens: &Lens<'_>) -> Option<T::Seen> {
    lens.see(Some(typed::<T>(value?)))
}

impl<T: Component> ErasedValues for Column<T> {
    fn fields(&self) -> &'static [(&'static str, Level)] {
        T::FIELDS
    }

    fn has_levels(&self) -> bool {
        T::SHAPE.has_levels
    }

    fn is_ever_shown(&self) -> bool {
        T::FOG.is_shown()
    }

    fn value_now(&self, slot: Slot) -> Option<&AnyValue> {
        Some(self.now(slot)?)
    }

    fn value_before(&self, slot: Slot) -> Option<&AnyValue> {
        Some(self.before(slot)?)
    }

    fn with_live(
        &self,
        world: &hecs::World,
        entity: hecs::Entity,
        read: &mut dyn FnMut(&AnyValue),
    ) -> bool {
        let Ok(live) = world.get::<&T>(entity) else { return false };
        read(&*live);
        true
    }

    fn set_live(&self, world: &mut hecs::World, entity: hecs::Entity, value: Option<&AnyValue>) {
        set(world, entity, cloned(value.map(|it| typed::<T>(it))));
    }

    fn cloned(&self, value: &AnyValue) -> Box<AnyValue> {
        Box::new(cloned(Some(typed::<T>(value))).expect("there is a value"))
    }

    fn equals(&self, one: &AnyValue, other: &AnyValue) -> bool {
        are_equal(Some(typed::<T>(one)), Some(typed(other)))
    }

    fn field_equals(&self, one: &AnyValue, other: &AnyValue, field: usize) -> bool {
        typed::<T>(one).field_equals(typed(other), field)
    }

    fn look_alike(
        &self,
        one: Option<&AnyValue>,
        other: Option<&AnyValue>,
        lens: &Lens<'_>,
    ) -> bool {
        seen::<T>(one, lens) == seen::<T>(other, lens)
    }

    fn copy_field(&self, value: &mut AnyValue, source: &AnyValue, field: usize) {
        typed_mut::<T>(value).copy_field(typed(source), field);
    }

    fn vary_value(&self, value: &mut AnyValue, donor: &AnyValue, lens: &Lens<'_>, roll: u64) {
        typed_mut::<T>(value).vary(typed(donor), lens, roll);
    }

    fn pack(&self, value: &AnyValue, out: &mut BitWriter) {
        typed::<T>(value).write(Span::ANY, out);
    }

    fn unpack(&self, input: &mut BitReader<'_>) -> Option<Box<AnyValue>> {
        Some(Box::new(T::read(Span::ANY, input).ok()?))
    }

    fn inspect_value(&self, value: &AnyValue, schema: &Schema) -> Value {
        typed::<T>(value).inspect(schema)
    }
}
