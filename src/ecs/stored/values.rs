//! The values of one type, as MessagePack with the names of their fields.

use std::any::TypeId;

use rmp_serde::decode::ReadReader;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::{Migrations, SaveProblem, Translation, strict};
use crate::ecs::{Field, Schema};

/// Far deeper than any field's type, and far less than the stack holds.
const NESTING: usize = 100;

pub(super) type Input<'a> = rmp_serde::Deserializer<ReadReader<&'a [u8]>>;

fn input(bytes: &[u8]) -> Input<'_> {
    let mut input = rmp_serde::Deserializer::new(bytes);
    input.set_max_depth(NESTING);
    input
}

/// Finds the first of so many values that nests too deeply. rmp-serde counts an enum's map towards its
/// limit only when it does not know that it is one, and a game's own type may be recursive.
fn check_nesting(bytes: &[u8], count: usize) -> Result<(), (usize, String)> {
    let mut input = rmp_serde::Deserializer::from_read_ref(bytes);
    input.set_max_depth(NESTING);
    (0..count).try_for_each(|place| match IgnoredAny::deserialize(&mut input) {
        Ok(IgnoredAny) => Ok(()),
        Err(rmp_serde::decode::Error::DepthLimitExceeded) => {
            Err((place, format!("it nests more than {NESTING} deep")))
        }
        Err(error) => Err((place, error.to_string())),
    })
}

/// Reads exactly one value, of a type that is not recursive.
pub(crate) fn from_message_pack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    let mut input = input(bytes);
    let value = T::deserialize(&mut input).map_err(|error| error.to_string())?;
    input.get_ref().is_empty().then_some(value).ok_or_else(|| "bytes are left over".into())
}

/// Values for some of the rows of a list that is stored beside them.
#[derive(Serialize, Deserialize)]
pub(crate) struct StoredValues {
    pub name: String,
    version: u32,
    /// Before each value, how many rows have none.
    gaps: Vec<u32>,
    /// One after another. They stay packed until it is known which type reads them.
    #[serde(with = "serde_bytes")]
    values: Vec<u8>,
}

/// The row whose value cannot be read, and why not.
pub(crate) struct Misread(pub usize, pub String);

impl StoredValues {
    pub fn of<T: Serialize + 'static>(
        name: &str,
        rows: &mut dyn Iterator<Item = Option<&T>>,
        schema: &Schema,
    ) -> Result<Self, SaveProblem> {
        let (mut gaps, mut gap) = (Vec::new(), 0);
        let mut out = rmp_serde::Serializer::new(Vec::new()).with_struct_map();
        for row in rows {
            let Some(value) = row else {
                gap += 1;
                continue;
            };
            gaps.push(std::mem::take(&mut gap));
            value
                .serialize(&mut out)
                .map_err(|it| SaveProblem::unusable(format!("`{name}`"), it))?;
        }
        let version = schema.content::<Migrations>().version(TypeId::of::<T>());
        Ok(Self { name: name.into(), version, gaps, values: out.into_inner() })
    }

    /// What reads them now. Empty if nothing does and nothing is lost by that, or the game says so.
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
    ) -> Result<(), Misread> {
        let (migrations, mut input, mut row) =
            (schema.content::<Migrations>(), input(&self.values), 0);
        let present = migrations.version(TypeId::of::<T>());
        let upgrade = migrations.upgrade(TypeId::of::<T>(), self.version);
        check_nesting(&self.values, self.gaps.len()).map_err(|(place, cause)| {
            Misread(
                self.gaps[..=place].iter().map(|&gap| gap as usize).sum::<usize>() + place,
                cause,
            )
        })?;
        for &gap in &self.gaps {
            row += gap as usize;
            let value = match upgrade {
                _ if row >= rows => Err("it belongs to nothing".into()),
                Some(upgrade) => {
                    upgrade(&mut input).map(|it| *it.downcast().expect("found by type"))
                }
                None if self.version == present => strict::deserialize(&mut input)
                    .map_err(|it| format!("{it}; it needs a default, an alias or a migration")),
                None => Err(format!(
                    "it has version {}, the game has version {present}, and no migration reads it",
                    self.version
                )),
            };
            let value =
                value.and_then(|it| translation.apply(&it, schema).map_err(|it| it.to_string()));
            put(row, value.map_err(|cause| Misread(row, cause))?);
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
    pub fn serialize<T: Serialize, S: Serializer>(
        value: &Option<T>,
        out: S,
    ) -> Result<S::Ok, S::Error> {
        value.as_ref().map(|it| (it,)).serialize(out)
    }

    /// Reads that.
    pub fn deserialize<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
        input: D,
    ) -> Result<Option<T>, D::Error> {
        Ok(Option::<(T,)>::deserialize(input)?.map(|it| it.0))
    }
}
