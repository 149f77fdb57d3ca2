//! A set of factions as a field. It is stored and sent as a list, so that a save follows factions by name.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::collections::{read_list, write_list};
use super::{Codec, Field, Fogged, Inspect, Interpolate, Lens, Shape, Vary};
use crate::ecs::{BitReader, BitWriter, DecodeError, Faction, FactionSet, Schema, Span};

impl Field for FactionSet {
    type Seen = Self;
}

impl Codec for FactionSet {
    const SHAPE: Shape = Shape::named("Set").with(Faction::SHAPE);

    fn write(&self, span: Span, out: &mut BitWriter) {
        write_list(self.iter(), out, |faction, out| faction.write(span, out));
    }

    fn read(span: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let mut set = Self::default();
        read_list(span, input, |faction| set.insert(faction))?;
        Ok(set)
    }

    fn write_change(&self, old: &Self, span: Span, out: &mut BitWriter) {
        let added = self.iter().filter(|&it| !old.contains(it));
        let removed = old.iter().filter(|&it| !self.contains(it));
        write_list(added.chain(removed), out, |faction, out| faction.write(span, out));
    }

    fn read_change(&mut self, span: Span, input: &mut BitReader<'_>) -> Result<(), DecodeError> {
        read_list(
            span,
            input,
            |it| if self.contains(it) { self.remove(it) } else { self.insert(it) },
        )
    }
}

impl Fogged<Self> for FactionSet {
    fn seen(&self, _: &Lens<'_>) -> Self {
        self.clone()
    }
}

impl Interpolate for FactionSet {}

impl Vary for FactionSet {}

impl Inspect for FactionSet {
    fn inspect(&self, schema: &Schema) -> Value {
        self.iter().map(|faction| faction.inspect(schema)).collect()
    }
}

impl Serialize for FactionSet {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        Vec::from_iter(self.iter()).serialize(out)
    }
}

impl<'de> Deserialize<'de> for FactionSet {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Vec::<Faction>::deserialize(input).map(Self::from_iter)
    }
}
