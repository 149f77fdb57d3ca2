//! What a faction is shown of a keyed collection.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt::{self, Debug};

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::collections::{read_list, write_list, write_map_change};
use super::inspect::inspect_entries;
use super::{Codec, Fogged, Inspect, Interpolate, Vary, VisitKind};
use super::{Field, KeepReference, Keyed, Lens, Shape, Span};
use crate::ecs::sorting::sorted_indexes;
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
}

impl<K: Ord + Clone, V: Clone> KeyedView<K, V> {
    /// Sets an entry, as a prediction or a filter might.
    pub fn insert(&mut self, key: K, value: V) {
        self.0.insert(key, value, KNOWN);
    }

    /// Takes an entry out.
    pub fn remove(&mut self, key: &K) -> Option<V> {
        self.0.remove(key)
    }

    /// Restores key order after entries were pushed. Of entries with equal keys, the last stays.
    fn sort(&mut self) {
        let entries = &mut self.0.0;
        if entries.is_sorted_by(|a, b| a.0 < b.0) {
            return;
        }
        let order = latest_by_key(entries.len(), &|a, b| entries[a].0.cmp(&entries[b].0));
        *entries = order.into_iter().map(|index| entries[index].clone()).collect();
    }
}

impl<K: Ord + Clone, V: Clone> FromIterator<(K, V)> for KeyedView<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let mut view = Self::default();
        view.0.0.extend(entries.into_iter().map(|(key, value)| (key, value, KNOWN)));
        view.sort();
        view
    }
}

/// The indexes of `count` entries in order of key, with only the last of any that have equal keys.
fn latest_by_key(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut indexes = sorted_indexes(count, &|a, b| compare(a, b).then(b.cmp(&a)));
    indexes.dedup_by(|a, b| compare(*a, *b).is_eq());
    indexes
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

impl<'de, K: Ord + Clone + Deserialize<'de>, V: Clone + Deserialize<'de>> Deserialize<'de>
    for KeyedView<K, V>
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(EntryVisitor(Self::default()))
    }
}

struct EntryVisitor<K, V>(KeyedView<K, V>);

impl<'de, K: Ord + Clone + Deserialize<'de>, V: Clone + Deserialize<'de>> Visitor<'de>
    for EntryVisitor<K, V>
{
    type Value = KeyedView<K, V>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let Self(mut view) = self;
        while let Some((key, value)) = map.next_entry()? {
            view.0.0.push((key, value, KNOWN));
        }
        view.sort();
        Ok(view)
    }
}

impl<K: Field<Seen = K> + Ord + Debug, V: Field> Field for KeyedView<K, V> {
    type Seen = KeyedView<K, V::Seen>;

    fn assign(&mut self, other: &Self) {
        self.0.copy_entries(&other.0);
    }
}

impl<K: Field<Seen = K> + Ord + Debug, V: Field> Codec for KeyedView<K, V> {
    const SHAPE: Shape = BTreeMap::<K, V>::SHAPE;

    fn visit_handle_kinds(visit: &mut VisitKind<'_>) {
        <(K, V)>::visit_handle_kinds(visit);
    }

    fn write(&self, span: Span, out: &mut BitWriter) {
        write_list(self.iter(), out, |(key, value), out| {
            key.write(span, out);
            value.write(span, out);
        });
    }

    fn read(span: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let mut view = Self::default();
        read_list(span, input, |(key, value)| view.0.0.push((key, value, KNOWN)))?;
        view.sort();
        Ok(view)
    }

    fn write_change(&self, old: &Self, span: Span, out: &mut BitWriter) {
        let removed = old.iter().map(|(key, _)| key).filter(|key| self.get(key).is_none());
        let kept = self.iter().map(|(key, value)| (key, value, old.get(key)));
        write_map_change(removed, kept, span, out);
    }

    fn read_change(&mut self, span: Span, input: &mut BitReader<'_>) -> Result<(), DecodeError> {
        // Entries are removed and added in bulk, so that no order of keys takes quadratic time. Until then
        // the unknown level marks an entry as removed.
        read_list(span, input, |key: K| {
            if let Ok(index) = self.0.position(&key) {
                self.0.0.make_mut()[index].2 = Level::UNKNOWN;
            }
        })
        .inspect_err(|_| self.0.0.make_mut().iter_mut().for_each(|entry| entry.2 = KNOWN))?;
        self.0.0.retain(|entry| entry.2 != Level::UNKNOWN);
        let mut added = Vec::new();
        while let Some(key) = Option::<K>::read(span, input)? {
            match self.0.get_mut(&key) {
                Some(value) => value.read_change(span, input)?,
                None => added.push((key, V::read(span, input)?, KNOWN)),
            }
        }
        self.0.0.extend(added);
        self.sort();
        Ok(())
    }
}

impl<K: Field<Seen = K> + Ord + Debug, V: Field> Fogged<KeyedView<K, V::Seen>> for KeyedView<K, V> {
    fn seen(&self, lens: &Lens<'_>) -> KeyedView<K, V::Seen> {
        self.iter().map(|(key, value)| (key.clone(), value.seen(lens))).collect()
    }

    fn retain_references(&mut self, keep: &mut KeepReference<'_>) {
        self.0.0.make_mut().iter_mut().for_each(|(_, value, _)| value.retain_references(keep));
    }
}

impl<K: Field<Seen = K> + Ord + Debug, V: Field> Interpolate for KeyedView<K, V> {
    fn shift(&mut self, from: &Self, to: &Self, share: f64) {
        for (key, value, _) in self.0.0.make_mut() {
            if let Some((from, to)) = from.get(key).zip(to.get(key)) {
                value.shift(from, to, share);
            }
        }
    }
}

impl<K: Field<Seen = K> + Ord + Debug, V: Field> Vary for KeyedView<K, V> {}

impl<K: Field<Seen = K> + Ord + Debug, V: Field> Inspect for KeyedView<K, V> {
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
