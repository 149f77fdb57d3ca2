//! A value for each faction, of which each is shown only its own.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Codec, Fogged, Inspect, Interpolate, Vary};
use super::{Field, Lens, Shape, Span};
use crate::ecs::{BitReader, BitWriter, DecodeError, Faction, Schema};

/// A value that differs by faction, such as what each calls a planet.
///
/// A view holds an `Option` of the faction's own entry, with no trace of the others: a component with
/// nothing else to show is left out.
///
/// ```
/// use fogline::{Faction, PerFaction};
///
/// let mut name = PerFaction::default();
/// name.insert(Faction::new(0), String::from("Terra"));
/// assert_eq!(name.get(Faction::new(1)), None);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct PerFaction<T>(BTreeMap<Faction, T>);

impl<T> Default for PerFaction<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> PerFaction<T> {
    /// Sets a faction's entry, and returns the one that it had.
    pub fn insert(&mut self, faction: Faction, value: T) -> Option<T> {
        self.0.insert(faction, value)
    }

    /// Takes a faction's entry out.
    pub fn remove(&mut self, faction: Faction) -> Option<T> {
        self.0.remove(&faction)
    }

    /// A faction's entry.
    pub fn get(&self, faction: Faction) -> Option<&T> {
        self.0.get(&faction)
    }

    /// A faction's entry, to change.
    pub fn get_mut(&mut self, faction: Faction) -> Option<&mut T> {
        self.0.get_mut(&faction)
    }

    /// The entries, in order of faction.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Faction, &T)> {
        self.0.iter().map(|(&faction, value)| (faction, value))
    }
}

impl<T: Field> Field for PerFaction<T> {
    type Seen = Option<T::Seen>;
}

impl<T: Field> Codec for PerFaction<T> {
    const SHAPE: Shape = Shape {
        has_levels: true,
        is_personal: true,
        ..Shape::named("PerFaction").with(Option::<T>::SHAPE)
    };

    fn write(&self, span: Span, out: &mut BitWriter) {
        self.0.write(span, out);
    }

    fn read(span: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        Codec::read(span, input).map(Self)
    }
}

impl<T: Field> Fogged<Option<T::Seen>> for PerFaction<T> {
    fn seen(&self, lens: &Lens<'_>) -> Option<T::Seen> {
        self.get(lens.faction).map(|own| own.seen(lens))
    }

    fn shows_nothing(seen: &Option<T::Seen>) -> bool {
        seen.is_none()
    }
}

impl<T: Field> Interpolate for PerFaction<T> {}

impl<T: Field> Vary for PerFaction<T> {
    fn vary_entries(&mut self, donor: &Self, lens: &Lens<'_>) {
        // Removal from a map is a lot of code, which every game would compile for this alone.
        let own = std::mem::take(self);
        for (source, takes_own) in [(donor, false), (&own, true)] {
            for (faction, value) in source.iter() {
                if (faction == lens.faction) == takes_own {
                    self.insert(faction, value.clone());
                }
            }
        }
    }
}

impl<T: Field> Inspect for PerFaction<T> {
    fn inspect(&self, schema: &Schema) -> Value {
        self.0.inspect(schema)
    }
}
