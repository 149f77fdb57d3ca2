//! What scripts keep in the world: names, flags and other facts, and events that wait.

/// Implements `Field` for a type that packs as another, but has a form of its own in dumps.
macro_rules! field_packed_as {
    ($type:ty, $packed:ty, $pack:expr, $unpack:expr, $inspect:expr) => {
        impl crate::ecs::Field for $type {
            type Seen = Self;
        }

        impl crate::ecs::Codec for $type {
            const SHAPE: crate::ecs::Shape = crate::ecs::Shape::named(stringify!($type))
                .with(<$packed as crate::ecs::Codec>::SHAPE);

            fn write(&self, span: crate::ecs::Span, out: &mut crate::ecs::BitWriter) {
                let pack: fn(Self) -> $packed = $pack;
                crate::ecs::Codec::write(&pack(*self), span, out);
            }

            fn read(
                span: crate::ecs::Span,
                input: &mut crate::ecs::BitReader<'_>,
            ) -> Result<Self, crate::ecs::DecodeError> {
                let unpack: fn($packed, &crate::ecs::BitReader<'_>) -> Option<Self> = $unpack;
                unpack(<$packed as crate::ecs::Codec>::read(span, input)?, input)
                    .ok_or(crate::ecs::DecodeError::Invalid(stringify!($type)))
            }
        }

        impl crate::ecs::Fogged<Self> for $type {
            fn seen(&self, _: &crate::ecs::Lens<'_>) -> Self {
                *self
            }
        }

        impl crate::ecs::Interpolate for $type {}

        impl crate::ecs::Vary for $type {}

        impl crate::ecs::Inspect for $type {
            fn inspect(&self, schema: &crate::ecs::Schema) -> serde_json::Value {
                let inspect: fn(Self, &crate::ecs::Schema) -> serde_json::Value = $inspect;
                inspect(*self, schema)
            }
        }
    };
}

mod facts;
mod holders;
mod names;
mod pending;
mod runtime;
mod stored_subject;
mod stores;
mod subject;

pub(super) use facts::{Datum, Fact, FactKey};
pub use names::{Name, Names};
pub(super) use pending::{Context, Listing, Open, StoredContext, Waiting};
pub(crate) use runtime::Runtime;
pub(super) use runtime::{Job, bit_is_set};
pub(super) use stored_subject::{Shown, Spawned, StoredSubject};
pub(super) use stores::{Store, Stores, TargetStore};
pub(crate) use subject::Subject;
