//! Facts: the common representation of flags, variables and stored keywords.

use std::hash::{Hash, Hasher};

use fogline_macros::Field;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Name, Names, StoredSubject, Subject};
use crate::ecs::Level;
use crate::num::{Decimal, Tick};

/// Identifies a fact by its table. Where an entity can have many facts in a table, the key also has the
/// entity that the fact is about, and a name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(in crate::script) struct FactKey {
    pub table: Name,
    /// A fact about a spawned entity is shown to no faction.
    pub about: StoredSubject,
    pub name: Name,
}

impl FactKey {
    pub fn of(table: Name) -> Self {
        Self { table, ..Self::default() }
    }

    /// The level at which the fact is known, in a table of this level.
    pub fn level(&self, of_table: Level) -> Level {
        if self.about.is_spawned() { Level::UNKNOWN } else { of_table }
    }

    /// The key in the index of holders for the entities of a kind that have an effect of a template.
    pub fn of_effect(kind: u8, (template, _): &crate::modifiers::EffectKey) -> Self {
        // No table has a number with the top bit set.
        let table = Name((template.hash >> 32) as u32 | 1 << 31);
        Self { table, about: Subject::new(kind, 0).into(), name: Name(template.hash as u32) }
    }
}

impl Hash for FactKey {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        // Hash tables pick a bucket by the low bits, so every part of the key must affect those.
        let spread = |part: u32, factor: u64| u64::from(part).wrapping_mul(factor);
        let rest = spread(self.table.0, 0x85eb_ca6b)
            ^ spread(self.about.fallback().bits(), 0x9e37_79b1)
            ^ self.about.number();
        state.write_u64(rest ^ u64::from(self.name.0));
    }
}

field_packed_as!(
    FactKey,
    (Name, (StoredSubject, Name)),
    |key| (key.table, (key.about, key.name)),
    |(table, (about, name)), _| Some(FactKey { table, about, name }),
    |key, schema| {
        let names = schema.content::<Names>();
        let name = Some(names.text(key.name)).filter(|name| !name.is_empty());
        let about = key.about.name(schema);
        let parts = [Some(names.text(key.table)), about.as_deref(), name];
        parts.into_iter().flatten().collect::<Vec<_>>().join("/").into()
    }
);

/// A value in a script.
#[derive(Field, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::script) enum Datum {
    Nothing,
    /// Yes and no are 1 and 0.
    Number(Decimal),
    Name(Name),
    Subject(Subject),
    /// A member of a set, and when it became one.
    Since(Tick),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::script) struct Fact {
    pub value: Datum,
    pub until: Option<Tick>,
}

field_packed_as!(
    Fact,
    (Datum, Option<Tick>),
    |fact| (fact.value, fact.until),
    |(value, until), _| Some(Fact { value, until }),
    |fact, schema| {
        let date = |tick| schema.calendar.date(tick).to_string();
        let value = match fact.value {
            Datum::Nothing => json!(null),
            Datum::Number(number) => number.inspect(schema),
            Datum::Name(name) => name.inspect(schema),
            Datum::Subject(subject) => subject.inspect(schema),
            Datum::Since(tick) => json!({ "since": date(tick) }),
        };
        match fact.until {
            Some(end) => json!({ "value": value, "until": date(end) }),
            None => value,
        }
    }
);
