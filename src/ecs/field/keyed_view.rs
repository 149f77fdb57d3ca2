//! What a faction is shown of a keyed collection.

use std::collections::BTreeMap;
use std::fmt::{self, Debug};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::collections::{inspect_entries, read_list, write_list, write_map_change};
use super::{Field, KeepReference, Keyed, Lens, Shape, Span};
use crate::ecs::{BitReader, BitWriter, DecodeError, Level, Schema};

/// The level of every entry, since a faction is not told from which level an entry is known.
pub(super) const KNOWN: Level = Level::new(1);

/// The entries of a [`Keyed`] that a faction knows: a map, sorted by key.
///
/// ```
/// let known = fogline::KeyedView::from_iter([(2, "fort"), (1, "port")]);
/// assert_eq!(known.get(&2), Some(&"fort"));
/// assert!(known.iter().map(|(key, _)| key).eq(&[1, 2]));
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct KeyedView<K, V>(pub(crate) Keyed<K, V>);

impl<K, V> Default for KeyedView<K, V> {
    fn default() -> Self {
        Self(Keyed::default())
    }
}

impl<K: Ord, V> KeyedView<K, V> {
    /// An entry's value.
    pub fn get(&self, key: &K) -> Option<&V> {
        self.0.get(key)
    }

    /// The entries in key order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&K, &V)> {
        self.0.iter()
    }

    /// Whether no entry is known.
    pub fn is_empty(&self) -> bool {
        self.0.entries().is_empty()
    }

    /// Sets an entry, as a prediction or a filter might.
    pub fn insert(&mut self, key: K, value: V) {
        self.0.insert(key, value, KNOWN);
    }

    /// Takes an entry out.
    pub fn remove(&mut self, key: &K) -> Option<V> {
        self.0.remove(key)
    }
}

impl<K: Ord, V> FromIterator<(K, V)> for KeyedView<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        // Through a tree, so that entries in any order take little time.
        let sorted = BTreeMap::from_iter(entries).into_iter();
        Self(Keyed(sorted.map(|(key, value)| (key, value, KNOWN)).collect()))
    }
}

impl<K: Ord + Debug, V: Debug> Debug for KeyedView<K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

impl<K: Ord + Serialize, V: Serialize> Serialize for KeyedView<K, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de, K: Ord + Deserialize<'de>, V: Deserialize<'de>> Deserialize<'de> for KeyedView<K, V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        BTreeMap::<K, V>::deserialize(deserializer).map(Self::from_iter)
    }
}

impl<K: Field<Seen = K> + Ord + Debug, V: Field> Field for KeyedView<K, V> {
    type Seen = KeyedView<K, V::Seen>;
    const SHAPE: Shape = BTreeMap::<K, V>::SHAPE;

    fn seen(&self, lens: &Lens<'_>) -> Self::Seen {
        self.iter().map(|(key, value)| (key.clone(), value.seen(lens))).collect()
    }

    fn assign(&mut self, other: &Self) {
        self.0.copy_entries(&other.0);
    }

    fn write(&self, span: Span, out: &mut BitWriter) {
        write_list(self.iter(), out, |(key, value), out| {
            key.write(span, out);
            value.write(span, out);
        });
    }

    fn read(span: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        read_list::<(K, V), _>(span, input)
    }

    fn write_change(&self, old: &Self, span: Span, out: &mut BitWriter) {
        let removed = old.iter().map(|(key, _)| key).filter(|key| self.get(key).is_none());
        let kept = self.iter().map(|(key, value)| (key, value, old.get(key)));
        write_map_change(removed, kept, span, out);
    }

    fn read_change(&mut self, span: Span, input: &mut BitReader<'_>) -> Result<(), DecodeError> {
        let mut map: BTreeMap<K, V> = self.0.0.drain(..).map(|it| (it.0, it.1)).collect();
        let outcome = map.read_change(span, input);
        self.0.0.extend(map.into_iter().map(|(key, value)| (key, value, KNOWN)));
        outcome
    }

    fn retain_references(&mut self, keep: &mut KeepReference<'_>) {
        self.0.0.iter_mut().for_each(|(_, value, _)| value.retain_references(keep));
    }

    fn shift(&mut self, from: &Self, to: &Self, share: f64) {
        for (key, value, _) in &mut self.0.0 {
            if let Some((from, to)) = from.get(key).zip(to.get(key)) {
                value.shift(from, to, share);
            }
        }
    }

    fn inspect(&self, schema: &Schema) -> Value {
        inspect_entries(self.iter(), schema)
    }
}

/// The entries of a collection that a reader may see, borrowed from the world or from a copy.
pub(crate) struct Entries<'a, K, V> {
    all: &'a [(K, V, Level)],
    /// The level of the faction that is looking at the world, if one is.
    viewer: Option<Level>,
}

impl<'a, K: Ord, V> Entries<'a, K, V> {
    pub const EMPTY: Self = Self { all: &[], viewer: None };

    #[inline]
    pub fn of(held: Option<&'a Keyed<K, V>>, viewer: Option<Level>) -> Self {
        Self { all: held.map_or(&[], Keyed::entries), viewer }
    }

    #[inline]
    pub fn of_view(held: Option<&'a KeyedView<K, V>>) -> Self {
        Self::of(held.map(|it| &it.0), None)
    }

    #[inline]
    fn shows(viewer: Option<Level>, level: Level) -> bool {
        viewer.is_none_or(|viewer| level != Level::UNKNOWN && viewer >= level)
    }

    #[inline]
    pub fn get(&self, key: &K) -> Option<&'a V> {
        let entry = &self.all[self.all.binary_search_by(|it| it.0.cmp(key)).ok()?];
        Self::shows(self.viewer, entry.2).then_some(&entry.1)
    }

    /// The entries in order, from `first` on if it is given.
    #[inline]
    pub fn from(&self, first: Option<&K>) -> impl Iterator<Item = (&'a K, &'a V)> + use<'a, K, V> {
        let start = first.map_or(0, |first| self.all.partition_point(|it| it.0 < *first));
        let viewer = self.viewer;
        let shown = self.all[start..].iter().filter(move |entry| Self::shows(viewer, entry.2));
        shown.map(|(key, value, _)| (key, value))
    }
}
