//! Bytes that mean something only to the game.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::fog::shown_as_is;
use super::{Codec, Fogged, Inspect, Interpolate, Vary};
use super::{Field, Lens, Shape, Span};
use crate::ecs::{BitReader, BitWriter, DecodeError, Schema};

/// Bytes that are sent whole whenever any of them differs, and are never interpolated.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Opaque(#[serde(with = "serde_bytes")] pub Vec<u8>);

impl Field for Opaque {
    type Seen = Self;
}

impl Codec for Opaque {
    const SHAPE: Shape = Shape::named("Opaque");

    fn write(&self, _: Span, out: &mut BitWriter) {
        out.bytes(&self.0);
    }

    fn read(_: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        input.bytes().map(Self)
    }
}

impl Fogged<Self> for Opaque {
    shown_as_is!();
}

impl Interpolate for Opaque {}

impl Vary for Opaque {}

impl Inspect for Opaque {
    fn inspect(&self, _: &Schema) -> Value {
        self.0.clone().into()
    }
}
