//! Fields made of other fields.
//!
//! A list has a bit before each item in place of a length, so no message can ask for more memory
//! than its own size warrants. Trees are filled by insertion, because collecting into one compiles a
//! stable sort for each type.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use serde_json::Value;

use super::inspect::{inspect_entries, inspect_items};
use super::{Codec, Fogged, Inspect, Interpolate, Vary, VisitKind};
use super::{Field, KeepReference, Lens, Shape, Span, read_if_changed, write_if_changed};
use crate::ecs::{BitReader, BitWriter, DecodeError, Schema};

pub(super) fn write_list<T>(
    items: impl IntoIterator<Item = T>,
    out: &mut BitWriter,
    mut write: impl FnMut(T, &mut BitWriter),
) {
    for item in items {
        out.flag(true);
        write(item, out);
    }
    out.flag(false);
}

pub(super) fn read_list<T: Field>(
    span: Span,
    input: &mut BitReader<'_>,
    mut add: impl FnMut(T),
) -> Result<(), DecodeError> {
    while input.flag()? {
        add(T::read(span, input)?);
    }
    Ok(())
}

/// Makes a list hold what `new` makes of each source. Items that it has are reused by `reuse`.
#[inline]
fn refill<S, T>(
    list: &mut Vec<T>,
    sources: impl IntoIterator<Item = S>,
    reuse: impl Fn(S, &mut T),
    new: impl Fn(S) -> T,
) {
    let mut length = 0;
    for source in sources {
        match list.get_mut(length) {
            Some(item) => reuse(source, item),
            None => list.push(new(source)),
        }
        length += 1;
    }
    list.truncate(length);
}

/// Does for a map what [`refill`] does for a list. Editing keeps the map's nodes, where cloning allocates.
fn refill_map<K: Ord + Clone, S, T>(
    map: &mut BTreeMap<K, T>,
    sources: &BTreeMap<K, S>,
    reuse: impl Fn(&S, &mut T),
    new: impl Fn(&S) -> T,
) {
    map.retain(|key, _| sources.contains_key(key));
    for (key, source) in sources {
        map.entry(key.clone()).and_modify(|it| reuse(source, it)).or_insert_with(|| new(source));
    }
}

/// Packs how one map differs from another: the keys that are gone, then what is new or changed.
pub(super) fn write_map_change<'a, K: Field, V: Field>(
    removed: impl Iterator<Item = &'a K>,
    kept: impl Iterator<Item = (&'a K, &'a V, Option<&'a V>)>,
    span: Span,
    out: &mut BitWriter,
) {
    write_list(removed, out, |key, out| key.write(span, out));
    write_list(kept.filter(|&(_, new, old)| old != Some(new)), out, |(key, new, old), out| {
        key.write(span, out);
        match old {
            Some(old) => new.write_change(old, span, out),
            None => new.write(span, out),
        }
    });
}

impl<T: Field> Field for Option<T> {
    type Seen = Option<T::Seen>;

    #[inline]
    fn assign(&mut self, other: &Self) {
        match (self, other) {
            (Some(value), Some(other)) => value.assign(other),
            (value, other) => value.clone_from(other),
        }
    }
}

impl<T: Field> Codec for Option<T> {
    const SHAPE: Shape = T::SHAPE.optional();

    fn visit_handle_kinds(visit: &mut VisitKind<'_>) {
        T::visit_handle_kinds(visit);
    }

    #[inline]
    fn write(&self, span: Span, out: &mut BitWriter) {
        out.flag(self.is_some());
        self.iter().for_each(|value| value.write(span, out));
    }

    fn read(span: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        input.flag()?.then(|| T::read(span, input)).transpose()
    }

    #[inline(always)]
    fn write_change(&self, old: &Self, span: Span, out: &mut BitWriter) {
        if old.is_some() {
            out.flag(self.is_some());
        }
        match (self, old) {
            (Some(new), Some(old)) => new.write_change(old, span, out),
            (Some(new), None) => new.write(span, out),
            (None, _) => {}
        }
    }

    fn read_change(&mut self, span: Span, input: &mut BitReader<'_>) -> Result<(), DecodeError> {
        match self {
            None => *self = Some(T::read(span, input)?),
            Some(value) if input.flag()? => value.read_change(span, input)?,
            Some(_) => *self = None,
        }
        Ok(())
    }
}

impl<T: Field> Fogged<Option<T::Seen>> for Option<T> {
    #[inline]
    fn seen(&self, lens: &Lens<'_>) -> Option<T::Seen> {
        self.as_ref().map(|value| value.seen(lens))
    }

    #[inline]
    fn see_into(&self, lens: &Lens<'_>, seen: &mut Option<T::Seen>) {
        super::see_optional_into(self.as_ref(), lens, seen);
    }

    fn retain_references(&mut self, keep: &mut KeepReference<'_>) {
        self.iter_mut().for_each(|value| value.retain_references(keep));
    }
}

impl<T: Field> Interpolate for Option<T> {
    fn shift(&mut self, from: &Self, to: &Self, share: f64) {
        if let (Some(value), Some(from), Some(to)) = (self, from, to) {
            value.shift(from, to, share);
        }
    }
}

impl<T: Field> Vary for Option<T> {}

impl<T: Field> Inspect for Option<T> {
    fn inspect(&self, schema: &Schema) -> Value {
        self.as_ref().map(|value| value.inspect(schema)).into()
    }
}

impl<T: Field, const N: usize> Field for [T; N] {
    type Seen = [T::Seen; N];
}

impl<T: Field, const N: usize> Codec for [T; N] {
    const SHAPE: Shape = T::SHAPE.with_number(N as u64);

    fn visit_handle_kinds(visit: &mut VisitKind<'_>) {
        T::visit_handle_kinds(visit);
    }

    #[inline]
    fn write(&self, span: Span, out: &mut BitWriter) {
        self.iter().for_each(|item| item.write(span, out));
    }

    fn read(span: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let mut items = [const { None }; N];
        for item in &mut items {
            *item = Some(T::read(span, input)?);
        }
        Ok(std::array::from_fn(|index| items[index].take().expect("each was read")))
    }

    #[inline]
    fn write_change(&self, old: &Self, span: Span, out: &mut BitWriter) {
        self.iter().zip(old).for_each(|(new, old)| write_if_changed(new, old, span, out));
    }

    fn read_change(&mut self, span: Span, input: &mut BitReader<'_>) -> Result<(), DecodeError> {
        self.iter_mut().try_for_each(|item| read_if_changed(item, span, input))
    }
}

impl<T: Field, const N: usize> Fogged<[T::Seen; N]> for [T; N] {
    #[inline]
    fn seen(&self, lens: &Lens<'_>) -> [T::Seen; N] {
        self.each_ref().map(|item| item.seen(lens))
    }

    fn retain_references(&mut self, keep: &mut KeepReference<'_>) {
        self.iter_mut().for_each(|item| item.retain_references(keep));
    }
}

impl<T: Field, const N: usize> Interpolate for [T; N] {
    fn shift(&mut self, from: &Self, to: &Self, share: f64) {
        self.iter_mut().zip(from).zip(to).for_each(|((it, from), to)| it.shift(from, to, share));
    }
}

impl<T: Field, const N: usize> Vary for [T; N] {}

impl<T: Field, const N: usize> Inspect for [T; N] {
    fn inspect(&self, schema: &Schema) -> Value {
        inspect_items(self.iter(), schema)
    }
}

impl<T: Field> Field for Vec<T> {
    type Seen = Vec<T::Seen>;

    fn assign(&mut self, other: &Self) {
        refill(self, other, |other, item| item.assign(other), T::clone);
    }
}

impl<T: Field> Codec for Vec<T> {
    const SHAPE: Shape = Shape::named("Vec").with(T::SHAPE);

    fn visit_handle_kinds(visit: &mut VisitKind<'_>) {
        T::visit_handle_kinds(visit);
    }

    fn write(&self, span: Span, out: &mut BitWriter) {
        write_list(self, out, |item, out| item.write(span, out));
    }

    fn read(span: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let mut list = Self::new();
        read_list(span, input, |item| list.push(item))?;
        Ok(list)
    }

    // Keeps the common start and end, so a queue or a stack pays only for what moved.
    fn write_change(&self, old: &Self, span: Span, out: &mut BitWriter) {
        let same = |(new, old): &(&T, &T)| new == old;
        let head = self.iter().zip(old).take_while(same).count();
        let tail = self[head..].iter().rev().zip(old[head..].iter().rev()).take_while(same).count();
        out.golomb(head as u32, 0);
        out.golomb((old.len() - head - tail) as u32, 0);
        write_list(&self[head..self.len() - tail], out, |item, out| item.write(span, out));
    }

    fn read_change(&mut self, span: Span, input: &mut BitReader<'_>) -> Result<(), DecodeError> {
        let head = input.golomb(0)? as usize;
        let replaced = head..head.saturating_add(input.golomb(0)? as usize);
        self.get(replaced.clone()).ok_or(DecodeError::Invalid("list edit"))?;
        self.splice(replaced, Self::read(span, input)?);
        Ok(())
    }
}

impl<T: Field> Fogged<Vec<T::Seen>> for Vec<T> {
    fn seen(&self, lens: &Lens<'_>) -> Vec<T::Seen> {
        self.iter().map(|item| item.seen(lens)).collect()
    }

    fn see_into(&self, lens: &Lens<'_>, seen: &mut Vec<T::Seen>) {
        refill(seen, self, |item, seen| item.see_into(lens, seen), |item| item.seen(lens));
    }

    fn retain_references(&mut self, keep: &mut KeepReference<'_>) {
        self.iter_mut().for_each(|item| item.retain_references(keep));
    }
}

impl<T: Field> Interpolate for Vec<T> {}

impl<T: Field> Vary for Vec<T> {}

impl<T: Field> Inspect for Vec<T> {
    fn inspect(&self, schema: &Schema) -> Value {
        inspect_items(self.iter(), schema)
    }
}

impl<T: Field<Seen = T> + Ord + Debug> Field for BTreeSet<T> {
    type Seen = Self;

    fn assign(&mut self, other: &Self) {
        self.retain(|item| other.contains(item));
        self.extend(other.iter().cloned());
    }
}

impl<T: Field<Seen = T> + Ord + Debug> Codec for BTreeSet<T> {
    const SHAPE: Shape = Shape::named("Set").with(T::SHAPE);

    fn visit_handle_kinds(visit: &mut VisitKind<'_>) {
        T::visit_handle_kinds(visit);
    }

    fn write(&self, span: Span, out: &mut BitWriter) {
        write_list(self, out, |item, out| item.write(span, out));
    }

    fn read(span: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let mut set = Self::new();
        read_list(span, input, |item| _ = set.insert(item))?;
        Ok(set)
    }

    fn write_change(&self, old: &Self, span: Span, out: &mut BitWriter) {
        write_list(self.symmetric_difference(old), out, |item, out| item.write(span, out));
    }

    fn read_change(&mut self, span: Span, input: &mut BitReader<'_>) -> Result<(), DecodeError> {
        for item in Self::read(span, input)? {
            if !self.remove(&item) {
                self.insert(item);
            }
        }
        Ok(())
    }
}

impl<T: Field<Seen = T> + Ord + Debug> Fogged<Self> for BTreeSet<T> {
    fn seen(&self, _: &Lens<'_>) -> Self {
        self.clone()
    }

    fn see_into(&self, _: &Lens<'_>, seen: &mut Self) {
        seen.assign(self);
    }
}

impl<T: Field<Seen = T> + Ord + Debug> Interpolate for BTreeSet<T> {}

impl<T: Field<Seen = T> + Ord + Debug> Vary for BTreeSet<T> {}

impl<T: Field<Seen = T> + Ord + Debug> Inspect for BTreeSet<T> {
    fn inspect(&self, schema: &Schema) -> Value {
        inspect_items(self.iter(), schema)
    }
}

impl<K: Field<Seen = K> + Ord + Debug, V: Field> Field for BTreeMap<K, V> {
    type Seen = BTreeMap<K, V::Seen>;

    fn assign(&mut self, other: &Self) {
        refill_map(self, other, |other, value| value.assign(other), V::clone);
    }
}

impl<K: Field<Seen = K> + Ord + Debug, V: Field> Codec for BTreeMap<K, V> {
    const SHAPE: Shape = Shape::named("Map").with(K::SHAPE).with(V::SHAPE);

    fn visit_handle_kinds(visit: &mut VisitKind<'_>) {
        <(K, V)>::visit_handle_kinds(visit);
    }

    fn write(&self, span: Span, out: &mut BitWriter) {
        write_list(self, out, |(key, value), out| {
            key.write(span, out);
            value.write(span, out);
        });
    }

    fn read(span: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let mut map = Self::new();
        read_list(span, input, |(key, value)| _ = map.insert(key, value))?;
        Ok(map)
    }

    fn write_change(&self, old: &Self, span: Span, out: &mut BitWriter) {
        let removed = old.keys().filter(|key| !self.contains_key(key));
        let kept = self.iter().map(|(key, value)| (key, value, old.get(key)));
        write_map_change(removed, kept, span, out);
    }

    fn read_change(&mut self, span: Span, input: &mut BitReader<'_>) -> Result<(), DecodeError> {
        while let Some(key) = Option::<K>::read(span, input)? {
            self.remove(&key);
        }
        while let Some(key) = Option::<K>::read(span, input)? {
            match self.get_mut(&key) {
                Some(value) => value.read_change(span, input)?,
                None => drop(self.insert(key, V::read(span, input)?)),
            }
        }
        Ok(())
    }
}

impl<K: Field<Seen = K> + Ord + Debug, V: Field> Fogged<BTreeMap<K, V::Seen>> for BTreeMap<K, V> {
    fn seen(&self, lens: &Lens<'_>) -> BTreeMap<K, V::Seen> {
        let mut seen = BTreeMap::new();
        for (key, value) in self {
            seen.insert(key.clone(), value.seen(lens));
        }
        seen
    }

    fn see_into(&self, lens: &Lens<'_>, seen: &mut BTreeMap<K, V::Seen>) {
        refill_map(seen, self, |value, seen| value.see_into(lens, seen), |value| value.seen(lens));
    }

    fn retain_references(&mut self, keep: &mut KeepReference<'_>) {
        self.values_mut().for_each(|value| value.retain_references(keep));
    }
}

impl<K: Field<Seen = K> + Ord + Debug, V: Field> Interpolate for BTreeMap<K, V> {
    fn shift(&mut self, from: &Self, to: &Self, share: f64) {
        for (key, value) in self {
            if let Some((from, to)) = from.get(key).zip(to.get(key)) {
                value.shift(from, to, share);
            }
        }
    }
}

impl<K: Field<Seen = K> + Ord + Debug, V: Field> Vary for BTreeMap<K, V> {}

impl<K: Field<Seen = K> + Ord + Debug, V: Field> Inspect for BTreeMap<K, V> {
    fn inspect(&self, schema: &Schema) -> Value {
        inspect_entries(self.iter(), schema)
    }
}
