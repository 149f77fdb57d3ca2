//! A sparse collection whose entries are fogged one by one.

use std::collections::BTreeMap;
use std::fmt::Debug;

use ecow::EcoVec;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::collections::write_list;
use super::inspect::inspect_entries;
use super::keyed_view::{KNOWN, KeyedView};
use super::{Codec, Fogged, Inspect, Interpolate, Vary};
use super::{Field, Lens, Shape, Span};
use crate::ecs::{BitReader, BitWriter, DecodeError, Level, Schema};

/// A map in which each entry has its own knowledge level.
///
/// A view holds a [`KeyedView`] of the entries that the faction's level reaches, with no trace of the
/// others: a component with nothing else to show is left out. Only entries that change are sent.
///
/// ```
/// use fogline::{Keyed, Level};
///
/// let mut cargo = Keyed::default();
/// cargo.insert(String::from("grain"), 40_u32, Level::SEEN);
/// cargo.insert(String::from("rifles"), 5, Level::OWNER);
/// assert_eq!(cargo.get(&String::from("rifles")), Some(&5));
/// ```
// A clone shares the entries until one side changes them. That makes snapshots and the undo log cheap.
#[derive(Clone, Debug, Eq)]
pub struct Keyed<K, V>(pub(super) EcoVec<(K, V, Level)>);

impl<K, V> Default for Keyed<K, V> {
    fn default() -> Self {
        Self(EcoVec::new())
    }
}

impl<K: PartialEq, V: PartialEq> PartialEq for Keyed<K, V> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(&self.0[..], &other.0[..]) || self.0 == other.0
    }
}

impl<K: Serialize, V: Serialize> Serialize for Keyed<K, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0[..].serialize(serializer)
    }
}

impl<'de, K: Clone + Deserialize<'de>, V: Clone + Deserialize<'de>> Deserialize<'de>
    for Keyed<K, V>
{
    // Through a `Vec`, which does not trust a stated length as `EcoVec` does.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(|entries| Self(entries.into()))
    }
}

impl<K: Ord + Clone, V: Clone> Keyed<K, V> {
    /// Sets an entry, which factions will know from `level` up. No faction is shown an entry whose level is
    /// [`Level::UNKNOWN`].
    pub fn insert(&mut self, key: K, value: V, level: Level) {
        let is_last = self.0.last().is_none_or(|last| last.0 < key);
        match if is_last { Err(self.0.len()) } else { self.position(&key) } {
            Ok(place) => self.0.make_mut()[place] = (key, value, level),
            Err(place) => self.0.insert(place, (key, value, level)),
        }
    }

    /// Takes an entry out.
    pub fn remove(&mut self, key: &K) -> Option<V> {
        Some(self.0.remove(self.position(key).ok()?).1)
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }

    /// Keeps the entries for which `keep` returns true.
    pub fn retain(&mut self, mut keep: impl FnMut(&K, &V) -> bool) {
        self.0.retain(|(key, value, _)| keep(key, value));
    }

    /// An entry's value, to change.
    pub fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        let place = self.position(key).ok()?;
        Some(&mut self.0.make_mut()[place].1)
    }
}

impl<K: Ord, V> Keyed<K, V> {
    pub(super) fn position(&self, key: &K) -> Result<usize, usize> {
        self.0.binary_search_by(|entry| entry.0.cmp(key))
    }

    /// An entry's value.
    pub fn get(&self, key: &K) -> Option<&V> {
        Some(&self.0[self.position(key).ok()?].1)
    }

    /// The entries in key order, with their levels.
    pub(crate) fn entries(&self) -> &[(K, V, Level)] {
        &self.0
    }

    /// The entries in key order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&K, &V)> {
        self.0.iter().map(|(key, value, _)| (key, value))
    }
}

impl<K: Field, V: Field> Keyed<K, V> {
    /// Makes the entries equal to those of `other`, without allocating if there is room.
    pub(crate) fn copy_entries(&mut self, other: &Self) {
        if !self.0.is_unique() {
            return self.0.clone_from(&other.0);
        }
        let reuse = |(key, value, level): &(K, V, Level), held: &mut (K, V, Level)| {
            held.0.assign(key);
            held.1.assign(value);
            held.2 = *level;
        };
        self.refill(other.0.iter(), reuse, Clone::clone);
    }

    /// Makes it hold what `new` makes of each source. Entries that it has are reused by `reuse`.
    #[inline]
    fn refill<S>(
        &mut self,
        mut sources: impl Iterator<Item = S>,
        reuse: impl Fn(S, &mut (K, V, Level)),
        new: impl Fn(S) -> (K, V, Level),
    ) {
        if !self.0.is_unique() {
            self.0.clear();
        }
        let pairs = self.0.make_mut().iter_mut().zip(&mut sources);
        let reused = pairs.map(|(held, source)| reuse(source, held)).count();
        self.0.truncate(reused);
        self.0.extend(sources.map(new));
    }
}

impl<K: Field<Seen = K> + Ord + Debug, V: Field> Field for Keyed<K, V> {
    type Seen = KeyedView<K, V::Seen>;

    fn assign(&mut self, other: &Self) {
        self.copy_entries(other);
    }
}

impl<K: Field<Seen = K> + Ord + Debug, V: Field> Codec for Keyed<K, V> {
    const SHAPE: Shape = Shape { has_levels: true, ..BTreeMap::<K, V>::SHAPE };

    fn write(&self, span: Span, out: &mut BitWriter) {
        write_list(self.entries(), out, |(key, value, level), out| {
            key.write(span, out);
            value.write(span, out);
            level.write(span, out);
        });
    }

    fn read(span: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let mut entries = Self::default();
        while let Some((key, value)) = Codec::read(span, input)? {
            entries.insert(key, value, Level::read(span, input)?);
        }
        Ok(entries)
    }
}

impl<K: Field<Seen = K> + Ord + Debug, V: Field> Fogged<KeyedView<K, V::Seen>> for Keyed<K, V> {
    fn seen(&self, lens: &Lens<'_>) -> KeyedView<K, V::Seen> {
        let mut seen = KeyedView::default();
        self.see_into(lens, &mut seen);
        seen
    }

    fn see_into(&self, lens: &Lens<'_>, seen: &mut KeyedView<K, V::Seen>) {
        let known =
            self.0.iter().filter(|&&(.., level)| level != Level::UNKNOWN && lens.reaches(level));
        let reuse = |(key, value, _): &(K, V, Level), seen: &mut (K, V::Seen, Level)| {
            seen.0.assign(key);
            value.see_into(lens, &mut seen.1);
        };
        seen.0.refill(known, reuse, |it| (it.0.clone(), it.1.seen(lens), KNOWN));
    }

    fn shows_nothing(seen: &KeyedView<K, V::Seen>) -> bool {
        seen.is_empty()
    }
}

impl<K: Field<Seen = K> + Ord + Debug, V: Field> Interpolate for Keyed<K, V> {}

impl<K: Field<Seen = K> + Ord + Debug, V: Field> Vary for Keyed<K, V> {
    fn vary_entries(&mut self, donor: &Self, lens: &Lens<'_>) {
        let is_shown = |level| level != Level::UNKNOWN && lens.reaches(level);
        self.0.retain(|entry| is_shown(entry.2));
        for entry in donor.0.iter().filter(|entry| !is_shown(entry.2)) {
            if let Err(place) = self.position(&entry.0) {
                self.0.insert(place, entry.clone());
            }
        }
    }
}

impl<K: Field<Seen = K> + Ord + Debug, V: Field> Inspect for Keyed<K, V> {
    fn inspect(&self, schema: &Schema) -> Value {
        inspect_entries(self.iter(), schema)
    }
}
