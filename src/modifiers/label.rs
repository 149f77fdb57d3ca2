//! The name of a template or a source, as active effects hold it.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::ecs::{BitReader, BitWriter, DecodeError, Field, Lens, Schema, Shape, Span};
use crate::ecs::{Codec, Fogged, Inspect, Interpolate, Vary};
use crate::num::name_hash;

/// A name together with its hash. Only the text is stored and sent. Comparisons use the hash, so that finding
/// a template or an effect reads no text.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Arc<str>", into = "Arc<str>")]
pub(crate) struct Label {
    pub hash: u64,
    text: Arc<str>,
}

impl Label {
    /// The label of `text`. An empty label allocates nothing.
    pub fn of(text: &str) -> Self {
        Self::from(if text.is_empty() { Arc::default() } else { Arc::from(text) })
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.hash == const { name_hash("") }
    }
}

impl From<Arc<str>> for Label {
    fn from(text: Arc<str>) -> Self {
        Self { hash: name_hash(&text), text }
    }
}

impl From<Label> for Arc<str> {
    fn from(label: Label) -> Self {
        label.text
    }
}

impl Deref for Label {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl PartialEq for Label {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash
    }
}

impl Eq for Label {}

impl PartialOrd for Label {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Label {
    fn cmp(&self, other: &Self) -> Ordering {
        if self == other { Ordering::Equal } else { self.text.cmp(&other.text) }
    }
}

impl fmt::Debug for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

impl Field for Label {
    type Seen = Self;

    #[inline]
    fn assign(&mut self, other: &Self) {
        // Most entries of a list are unchanged, and cloning the `Arc` would touch the text's memory.
        if self != other {
            *self = other.clone();
        }
    }
}

impl Codec for Label {
    const SHAPE: Shape = <Arc<str>>::SHAPE;

    fn write(&self, _: Span, out: &mut BitWriter) {
        out.shared_text(&self.text, self.hash);
    }

    fn read(_: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        input.shared_text().map(Self::from)
    }
}

impl Fogged<Self> for Label {
    fn seen(&self, _: &Lens<'_>) -> Self {
        self.clone()
    }
}

impl Interpolate for Label {}

impl Vary for Label {}

impl Inspect for Label {
    fn inspect(&self, schema: &Schema) -> Value {
        self.text.inspect(schema)
    }
}
