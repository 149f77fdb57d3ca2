//! Properties that are bound in Rust: reading one entity's value, or testing all entities at once.

use std::any::TypeId;

use super::Word;
use crate::ecs::{Chunk, Column, Component, Entities, FieldOf, ones};
use crate::script::bytecode::Interval;
use crate::script::{Name, Reader};

/// With fewer candidates than this among 64 entities, it is quicker to visit only the candidates.
const MIN_FOR_FULL_SCAN: u32 = 34;

/// The schema indexes of the component that holds a property's field, and of its kind.
pub(in crate::script) type Location = (usize, usize);

pub(in crate::script) trait Read: Send + Sync {
    /// The component that the property reads directly, if the property is a plain field.
    fn component(&self) -> Option<TypeId> {
        None
    }

    /// Whether the property is an `#[owner]` field, which outlasts its entity.
    fn is_owner(&self) -> bool {
        false
    }

    fn one(&self, reader: &Reader<'_>, at: Location, index: u32) -> Option<i64>;

    /// For a plain field, clears the bit of each entity whose value is not in the interval, and returns
    /// `true`. For any other property, does nothing and returns `false`.
    fn narrow(&self, _: &Entities, _: Location, _: Interval, _mask: &mut [u64]) -> bool {
        false
    }
}

/// Returns those of the `lanes` whose item passes. No branch depends on an answer, since a processor could
/// not predict it.
#[inline(always)]
fn filter_lanes<T>(items: &[T], lanes: u64, passes: impl Fn(&T) -> bool) -> u64 {
    let mut passing = 0;
    match items.first_chunk::<64>() {
        Some(all) if lanes.count_ones() >= MIN_FOR_FULL_SCAN => {
            // Eight at a time, so that the additions do not form one long chain.
            for (place, eight) in all.as_chunks::<8>().0.iter().enumerate() {
                let mut byte = 0;
                for item in eight.iter().rev() {
                    byte = byte * 2 + u64::from(passes(item));
                }
                passing |= byte << (8 * place);
            }
        }
        Some(all) => {
            for lane in ones(lanes) {
                passing |= u64::from(passes(&all[lane % 64])) << lane;
            }
        }
        None => {
            for lane in ones(lanes) {
                passing |= u64::from(items.get(lane).is_some_and(&passes)) << lane;
            }
        }
    }
    lanes & passing
}

/// Clears the bit of each entity that lacks the component, or whose component does not pass.
#[inline(always)]
fn keep_rows<T: Component>(column: &Column<T>, mask: &mut [u64], passes: impl Fn(&T) -> bool) {
    for (word, lanes) in mask.iter_mut().enumerate().filter(|(_, lanes)| **lanes != 0) {
        *lanes = match column.chunk(word) {
            Chunk::Dense(rows, present) => filter_lanes(rows, *lanes & present, &passes),
            Chunk::Optional(rows) => filter_lanes(rows, *lanes, |row| match row {
                Some(row) => passes(row),
                None => {
                    // A kind's entities mostly have the same components, so this may branch.
                    std::hint::cold_path();
                    false
                }
            }),
        };
    }
}

pub(super) struct Computed<F>(pub F);

impl<W: Word, F: Fn(&Reader<'_>, u32) -> Option<W> + Send + Sync> Read for Computed<F> {
    fn one(&self, reader: &Reader<'_>, _: Location, index: u32) -> Option<i64> {
        reader.raw_of(self.0(reader, index)?)
    }
}

pub(super) struct Plain<F>(pub F);

impl<F: FieldOf<Value: Word>> Read for Plain<F> {
    fn component(&self) -> Option<TypeId> {
        Some(TypeId::of::<F::Component>())
    }

    fn is_owner(&self) -> bool {
        F::Component::OWNER.is_some_and(|it| it.place == F::PLACE)
    }

    fn one(&self, reader: &Reader<'_>, at: Location, index: u32) -> Option<i64> {
        reader.raw_field(at, index, self.0)
    }

    fn narrow(&self, world: &Entities, at: Location, interval: Interval, mask: &mut [u64]) -> bool {
        if F::Value::IS_ID {
            return false;
        }
        // The shadow is dense already, so copying a column out of it would only add work.
        let (column, field) = (Column::from_any(&*world.columns[at.0]), self.0);
        match interval.only_low() {
            // `=` means at least, so this is by far the commonest, and it takes half the work.
            Some(low) => keep_rows(column, mask, |row| field.of(row).is_at_least(low)),
            None => keep_rows(column, mask, |row| interval.contains(field.of(row).to_raw())),
        }
        true
    }
}

/// A field that holds an index into a list of names.
pub(super) struct Named<F>(pub F, pub Vec<Name>);

impl<F: FieldOf<Value: Copy + Into<u32>>> Named<F> {
    #[inline]
    fn raw(&self, index: F::Value) -> Option<i64> {
        self.1.get(index.into() as usize).map(|name| name.to_raw())
    }
}

impl<F: FieldOf<Value: Copy + Into<u32>>> Read for Named<F> {
    fn component(&self) -> Option<TypeId> {
        Some(TypeId::of::<F::Component>())
    }

    fn one(&self, reader: &Reader<'_>, (component, kind): Location, index: u32) -> Option<i64> {
        self.raw(*reader.field_at(component, kind, index, self.0)?)
    }

    fn narrow(&self, world: &Entities, at: Location, interval: Interval, mask: &mut [u64]) -> bool {
        let passes = |row: &_| self.raw(*self.0.of(row)).is_some_and(|raw| interval.contains(raw));
        keep_rows(Column::from_any(&*world.columns[at.0]), mask, passes);
        true
    }
}
