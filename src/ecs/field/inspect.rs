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

// Generic callers pass slices and closures. As a `dyn Iterator`, each would compile several methods more.

/// A JSON object of those fields that have a value.
pub fn object_of_fields(fields: &mut [(&str, Option<Value>)]) -> Value {
    object_of(fields.iter_mut().map(|(name, value)| (*name, value.take())))
}

/// A JSON object of those entries that have a value.
pub(crate) fn object_of<'a>(entries: impl IntoIterator<Item = (&'a str, Option<Value>)>) -> Value {
    let mut object = Map::new();
    for (name, value) in entries {
        if let Some(value) = value {
            object.insert(name.to_owned(), value);
        }
    }
    object.into()
}

/// A list as JSON.
pub(super) fn inspect_items<'a, T: Inspect + 'a>(
    mut items: impl Iterator<Item = &'a T>,
    schema: &Schema,
) -> Value {
    fn collect(next: &mut dyn FnMut() -> Option<Value>) -> Value {
        std::iter::from_fn(next).collect()
    }
    collect(&mut || Some(items.next()?.inspect(schema)))
}

/// A map as JSON: an object if its keys are text, and otherwise a list of pairs.
pub(super) fn inspect_entries<'a, K: Inspect + 'a, V: Inspect + 'a>(
    mut entries: impl Iterator<Item = (&'a K, &'a V)>,
    schema: &Schema,
) -> Value {
    fn collect(next: &mut dyn FnMut() -> Option<[Value; 2]>) -> Value {
        let pairs = Vec::from_iter(std::iter::from_fn(next));
        if !pairs.iter().all(|[key, _]| key.is_string()) {
            return pairs.into();
        }
        object_of(
            pairs.iter().filter_map(|[key, value]| Some((key.as_str()?, Some(value.clone())))),
        )
    }
    collect(&mut || entries.next().map(|(key, value)| [key.inspect(schema), value.inspect(schema)]))
}
