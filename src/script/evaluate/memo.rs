//! A cache of the values and lists read since the world last changed, so that many conditions call native
//! code once.

use std::ops::{ControlFlow, Range};

use crate::ecs::{ColumnSet, FastMap, Reads, lengthen};
use crate::script::Reader;
use crate::script::bytecode::{ListId, PropertyId};
use crate::script::keywords::ABSENT;
use crate::script::reader::ReadFrom;
use crate::script::state::Subject;

/// Once the cached lists have this many members in all, no more lists are cached.
const MAX_MEMBERS: usize = 1 << 20;

const VIEW_BITS: u32 = 12;

const KNOWN: u64 = 1 << 63;

/// A list's range among the cached members, and whether the list is complete.
type List = (Range<usize>, bool);

/// One property's value for one entity, as its latest reader found it.
#[derive(Clone, Copy)]
struct Value {
    /// From [`Memo::stamp`], with [`KNOWN`] if there is a value.
    stamp: u64,
    raw: i64,
}

/// The cache changes no answer and no count of steps, provided that it is [cleared](Self::clear) whenever the
/// world has changed. The world and its views may share one cache, since each reader gets only its own
/// entries.
#[derive(Default)]
pub(in crate::script) struct Memo {
    epoch: u64,
    /// What the world's reader has read, by property and then by entity.
    values: Vec<Vec<Value>>,
    /// What views have read, each with its property and entity and the columns behind it, at a place that a
    /// hash picks. A view reads few of the entities, so a row for each would be nearly all unused.
    of_views: Vec<((PropertyId, u32), Value, ColumnSet)>,
    /// By stamp, list and subject: the list, and the columns behind it.
    lists: FastMap<(u64, u64, u64), (List, ColumnSet)>,
    members: Vec<Subject>,
}

#[inline]
fn place_of((property, index): (PropertyId, u32)) -> usize {
    let mixed = (u64::from(property) << 32 | u64::from(index)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed >> (u64::BITS - VIEW_BITS)) as usize
}

/// Returns what `read` does, with the columns that it read. Those are all, unless the reader notes its reads.
#[inline]
fn with_reads<R>(reader: &Reader<'_>, read: impl FnOnce(&Reader<'_>) -> R) -> (R, ColumnSet) {
    if reader.reads.is_none() {
        return (read(reader), ColumnSet::ALL);
    }
    let reads = Reads::default();
    let result = read(&reader.noting(&reads));
    reader.note(reads.columns());
    (result, reads.columns())
}

impl Memo {
    /// Forgets everything, and keeps the allocations.
    pub fn clear(&mut self) {
        self.epoch += 1;
        self.lists.clear();
        self.members.clear();
    }

    /// A number that identifies this reader in this epoch. It is never zero.
    #[inline]
    fn stamp(&self, reader: &Reader<'_>) -> u64 {
        let viewer = match &reader.source {
            ReadFrom::World(..) => 1,
            ReadFrom::View(view) => 2 + view.faction().index() as u64,
        };
        self.epoch << 17 | viewer
    }

    #[inline]
    fn is_current(&self, value: &Value, reader: &Reader<'_>) -> bool {
        value.stamp & !KNOWN == self.stamp(reader)
    }

    /// Returns what [`Reader::property`] would, from the cache if possible.
    #[inline(always)]
    pub(super) fn property(
        &mut self,
        reader: &Reader<'_>,
        property: PropertyId,
        subject: Subject,
    ) -> Option<i64> {
        let source = &reader.scripts.lexicon.properties[property as usize];
        if source.is_cheap() {
            return reader.property(property, subject);
        }
        let subject = reader.if_exists(reader.as_kind(subject, source.kind)?)?;
        let key = (property, subject.index());
        let cached = match reader.source {
            ReadFrom::World(..) => {
                self.values.get(key.0 as usize).and_then(|it| it.get(key.1 as usize))
            }
            ReadFrom::View(_) => {
                let found = self.of_views.get(place_of(key));
                let found = found.filter(|it| it.0 == key && self.is_current(&it.1, reader));
                found.inspect(|it| reader.note(it.2)).map(|it| &it.1)
            }
        };
        match cached {
            _ if subject == Subject::NOBODY => Some(ABSENT),
            Some(it) if self.is_current(it, reader) => (it.stamp & KNOWN != 0).then_some(it.raw),
            _ => self.read(reader, property, subject),
        }
    }

    #[inline(never)]
    fn read(&mut self, reader: &Reader<'_>, property: PropertyId, subject: Subject) -> Option<i64> {
        let (raw, reads) = with_reads(reader, |it| it.property(property, subject));
        let value =
            Value { stamp: self.stamp(reader) | raw.map_or(0, |_| KNOWN), raw: raw.unwrap_or(0) };
        if let ReadFrom::View(_) = reader.source {
            let key = (property, subject.index());
            self.of_views.resize(1 << VIEW_BITS, ((0, 0), Value { stamp: 0, raw: 0 }, reads));
            self.of_views[place_of(key)] = (key, value, reads);
            return raw;
        }
        let (property, index) = (property as usize, subject.index() as usize);
        if self.values.len() <= property {
            self.values.resize(property + 1, Vec::new());
        }
        let column = &mut self.values[property];
        if column.len() <= index {
            lengthen(column, index + 1, || Value { stamp: 0, raw: 0 });
        }
        column[index] = value;
        raw
    }

    /// The range of a list's known members, and whether the list is complete. Returns `None` if the cache is
    /// full.
    pub(super) fn list(
        &mut self,
        reader: &Reader<'_>,
        list: ListId,
        subject: Subject,
    ) -> Option<List> {
        let key = (self.stamp(reader), list.into(), subject.bits().into());
        if let Some((found, reads)) = self.lists.get(&key) {
            reader.note(*reads);
            return Some(found.clone());
        }
        let start = Some(self.members.len()).filter(|&it| it < MAX_MEMBERS)?;
        let (is_whole, reads) = with_reads(reader, |reader| {
            reader.members(list, subject, &mut |member| {
                self.members.push(member);
                ControlFlow::Continue(())
            })
        });
        let found = (start..self.members.len(), is_whole.is_some());
        self.lists.insert(key, (found.clone(), reads));
        Some(found)
    }

    pub(super) fn member(&self, place: usize) -> Subject {
        self.members[place]
    }
}
