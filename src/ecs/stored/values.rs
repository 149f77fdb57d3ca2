//! The values of one type, as MessagePack with the names of their fields.

use std::any::{Any, TypeId};

use rmp_serde::config::{DefaultConfig, StructMapConfig};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::deserializer::Input;
use super::tokens::Parser;
use super::{Migrations, SaveProblem, Translation};
use crate::ecs::{Field, Schema};

type Output = rmp_serde::Serializer<Vec<u8>, StructMapConfig<DefaultConfig>>;

/// What came of writing the next row.
enum Written {
    Value(Result<(), rmp_serde::encode::Error>),
    Gap,
    End,
}

/// A stored value on its way to the type that reads it.
enum Found<'i, 'a> {
    /// The value has the type's present version.
    Current(&'i mut Input<'a>),
    /// A migration has read the value.
    Migrated(Box<dyn Any>),
}

#[inline(never)]
fn version_of(type_id: TypeId, schema: &Schema) -> u32 {
    schema.content::<Migrations>().version(type_id)
}

#[cold]
#[inline(never)]
fn with_advice(cause: String) -> String {
    cause + "; it needs a default, an alias or a migration"
}

/// Values for some of the rows of a list that is stored beside them.
#[derive(Serialize, Deserialize)]
pub(crate) struct StoredValues {
    pub name: String,
    pub(super) version: u32,
    /// Before each value, how many rows have none.
    pub(super) gaps: Vec<u32>,
    /// The values, one after another. They stay packed until it is known which type reads them.
    #[serde(with = "serde_bytes")]
    pub(super) values: Vec<u8>,
}

/// The row whose value cannot be read, and why not.
pub(crate) struct RowError(pub usize, pub String);

impl StoredValues {
    pub fn of<'v, T: Serialize + 'static>(
        name: &str,
        mut rows: impl Iterator<Item = Option<&'v T>>,
        schema: &Schema,
    ) -> Result<Self, SaveProblem> {
        let (version, count) = (version_of(TypeId::of::<T>(), schema), rows.size_hint().0);
        Self::write_each(name, version, count, &mut |out| match rows.next() {
            Some(Some(value)) => Written::Value(value.serialize(out)),
            Some(None) => Written::Gap,
            None => Written::End,
        })
    }

    /// Values of the engine's own, which have no name and no migrations.
    pub(super) fn plain<T: Serialize>(mut rows: impl Iterator<Item = Option<T>>) -> Self {
        let written = Self::write_each("", 1, rows.size_hint().0, &mut |out| match rows.next() {
            Some(Some(value)) => Written::Value(value.serialize(out)),
            Some(None) => Written::Gap,
            None => Written::End,
        });
        written.expect("numbers always serialize")
    }

    /// Values that are packed already, in order of their rows.
    pub fn packed<'v>(
        name: &str,
        version: u32,
        rows: impl Iterator<Item = (usize, &'v [u8])>,
    ) -> Self {
        let (mut gaps, mut values, mut next) = (Vec::new(), Vec::new(), 0);
        for (row, bytes) in rows {
            gaps.push((row - std::mem::replace(&mut next, row + 1)) as u32);
            values.extend_from_slice(bytes);
        }
        Self { name: name.into(), version, gaps, values }
    }

    /// The part of [`Self::of`] that is compiled only once.
    fn write_each(
        name: &str,
        version: u32,
        rows: usize,
        write_next: &mut dyn FnMut(&mut Output) -> Written,
    ) -> Result<Self, SaveProblem> {
        // A record writes a few rows of each type on every step, and growing the buffers took a fifth of that time.
        let room = rows.clamp(64, 1024);
        let (mut gaps, mut gap) = (Vec::with_capacity(room), 0);
        let mut out = rmp_serde::Serializer::new(Vec::with_capacity(room * 80)).with_struct_map();
        loop {
            match write_next(&mut out) {
                Written::Value(Ok(())) => gaps.push(std::mem::take(&mut gap)),
                Written::Value(Err(error)) => {
                    return Err(SaveProblem::unusable(format!("`{name}`"), error));
                }
                Written::Gap => gap += 1,
                Written::End => break,
            }
        }
        Ok(Self { name: name.into(), version, gaps, values: out.into_inner() })
    }

    /// Finds the component or event that reads these values, following renames. It is `None` if the game
    /// lacks it, and has retired it or there are no values to lose.
    pub fn reader<T>(
        &self,
        sort: &str,
        schema: &Schema,
        named: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>, SaveProblem> {
        let migrations = schema.content::<Migrations>();
        match migrations.find(&self.name, named) {
            None if !self.gaps.is_empty() && !migrations.retired.contains(&self.name) => {
                Err(SaveProblem::missing(sort, &self.name))
            }
            found => Ok(found),
        }
    }

    /// Gives each value to `put` with its row, which is less than `rows`.
    pub fn read<T: Field + DeserializeOwned>(
        &self,
        rows: usize,
        (schema, translation): (&Schema, &Translation),
        put: &mut dyn FnMut(usize, T),
    ) -> Result<(), RowError> {
        self.read_each(rows, TypeId::of::<T>(), schema, &mut |row, found| {
            let value: T = match found {
                Found::Current(input) => input.read().map_err(with_advice)?,
                Found::Migrated(value) => *value.downcast().expect("found by type"),
            };
            put(row, translation.apply(&value, schema)?);
            Ok(())
        })
    }

    /// The part of [`Self::read`] that is compiled only once.
    fn read_each(
        &self,
        rows: usize,
        type_id: TypeId,
        schema: &Schema,
        accept: &mut dyn FnMut(usize, Found<'_, '_>) -> Result<(), String>,
    ) -> Result<(), RowError> {
        let migrations = schema.content::<Migrations>();
        let (present, upgrade) =
            (migrations.version(type_id), migrations.upgrade(type_id, self.version));
        let (mut parser, mut tokens, mut row) = (Parser::new(&self.values), Vec::new(), 0);
        for &gap in &self.gaps {
            row += gap as usize;
            let outcome = parser.parse(&mut tokens).and_then(|()| match upgrade {
                _ if row >= rows => Err("it belongs to nothing".into()),
                Some(upgrade) => {
                    accept(row, Found::Migrated(upgrade(&mut Input::lenient(&tokens))?))
                }
                None if self.version == present => {
                    accept(row, Found::Current(&mut Input::strict(&tokens)))
                }
                None => Err(format!(
                    "it has version {}, the game has version {present}, and no migration reads it",
                    self.version
                )),
            });
            outcome.map_err(|cause| RowError(row, cause))?;
            row += 1;
        }
        Ok(())
    }
}

/// How a view stores a field that may be hidden. MessagePack has one nil, so a known `None` would
/// otherwise come back as hidden.
pub mod maybe_hidden {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    /// Writes a known value in a list of one.
    ///
    /// # Errors
    /// If the value cannot be serialized.
    pub fn serialize<T: Serialize, S: Serializer>(
        value: &Option<T>,
        out: S,
    ) -> Result<S::Ok, S::Error> {
        value.as_ref().map(|it| (it,)).serialize(out)
    }

    /// Reads what [`serialize`] wrote.
    ///
    /// # Errors
    /// If the input is neither nil nor a list of one `T`.
    pub fn deserialize<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
        input: D,
    ) -> Result<Option<T>, D::Error> {
        Ok(Option::<(T,)>::deserialize(input)?.map(|it| it.0))
    }
}
