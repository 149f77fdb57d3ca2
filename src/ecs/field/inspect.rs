//! `Inspect`: a field as JSON, for dumps and diffs.

use serde_json::{Map, Value};

use crate::ecs::Schema;

/// Shows a [`Field`](super::Field) as JSON.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of simulated state",
    label = "not a `fogline::Field`"
)]
pub trait Inspect {
    /// The value as JSON, with factions, levels and scenario entities by name.
    fn inspect(&self, schema: &Schema) -> Value;
}

/// A JSON object of those entries that have a value.
#[inline]
pub fn object_of<'a>(entries: impl IntoIterator<Item = (&'a str, Option<Value>)>) -> Value {
    fn collect(entries: &mut dyn Iterator<Item = (&str, Option<Value>)>) -> Value {
        let mut object = Map::new();
        for (name, value) in entries {
            object.extend(value.map(|value| (name.to_owned(), value)));
        }
        object.into()
    }
    collect(&mut entries.into_iter())
}

/// A map as JSON: an object if its keys are text, and otherwise a list of pairs.
pub(super) fn inspect_entries<'a, K: Inspect + 'a, V: Inspect + 'a>(
    entries: impl Iterator<Item = (&'a K, &'a V)>,
    schema: &Schema,
) -> Value {
    fn collect(pairs: &mut dyn Iterator<Item = [Value; 2]>) -> Value {
        let pairs = Vec::from_iter(pairs);
        if !pairs.iter().all(|[key, _]| key.is_string()) {
            return pairs.into();
        }
        object_of(
            pairs.iter().filter_map(|[key, value]| Some((key.as_str()?, Some(value.clone())))),
        )
    }
    collect(&mut entries.map(|(key, value)| [key.inspect(schema), value.inspect(schema)]))
}
