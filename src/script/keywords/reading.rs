//! Native code that gives one value for an entity, or for 64 at once.

use std::any::TypeId;
use std::marker::PhantomData;

use super::{ABSENT, Word};
use crate::ecs::{Column, Entities, FieldOf, Kind, PublicId, ones};
use crate::script::Reader;

/// The component that a reading's field is in, and its kind, by their indexes in the schema.
pub(in crate::script) type Location = (usize, usize);

pub(in crate::script) trait Read: Send + Sync {
    /// The component that it reads directly, if it is a plain field.
    fn component(&self) -> Option<TypeId> {
        None
    }

    fn one(&self, reader: &Reader<'_>, at: Location, index: u32) -> Option<i64>;

    /// Reads the entities from `first` on whose bit is set in `lanes`, and maybe others of the 64.
    /// Returns a bit for each that it read.
    fn many(
        &self,
        (reader, _): (&Reader<'_>, &Entities),
        at: Location,
        (first, lanes): (u32, u64),
        values: &mut [i64; 64],
    ) -> u64 {
        for lane in ones(lanes) {
            values[lane] = self.one(reader, at, first + lane as u32).unwrap_or(ABSENT);
        }
        lanes
    }
}

pub(super) struct Computed<K, W, F>(pub F, pub PhantomData<fn(K) -> W>);

impl<K: Kind, W: Word, F> Read for Computed<K, W, F>
where
    F: Fn(&Reader<'_>, PublicId<K>) -> Option<W> + Send + Sync,
{
    fn one(&self, reader: &Reader<'_>, _: Location, index: u32) -> Option<i64> {
        self.0(reader, PublicId::new(index)).map(W::to_raw)
    }
}

pub(super) struct Plain<F>(pub F);

impl<F: FieldOf<Value: Word>> Read for Plain<F> {
    fn component(&self) -> Option<TypeId> {
        Some(TypeId::of::<F::Component>())
    }

    fn one(&self, reader: &Reader<'_>, (component, kind): Location, index: u32) -> Option<i64> {
        reader.field_at(component, kind, index, self.0).map(|value| value.to_raw())
    }

    fn many(
        &self,
        (_, world): (&Reader<'_>, &Entities),
        (component, _): Location,
        (first, _): (u32, u64),
        values: &mut [i64; 64],
    ) -> u64 {
        let rows = Column::from_any(&*world.columns[component]).now_from(first as usize);
        values[rows.len().min(64)..].fill(ABSENT);
        for (value, row) in values.iter_mut().zip(rows) {
            *value = row.as_ref().map_or(ABSENT, |row| self.0.of(row).to_raw());
        }
        u64::MAX
    }
}
