//! The entities that may differ from what one client holds: its dirty bits.

use std::ops::Range;

use super::format::Place;

/// Enough entities for their cache misses to overlap, and few enough to stay in the cache.
const BATCH: usize = 128;

/// A place and why it is worth a look, in one word so that sorting is quick.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Nomination(u64);

impl Nomination {
    /// Causes below 64 are the column that changed. With this one, only the standing changed.
    pub const MERE_LOSS: u8 = 64;
    pub const EVERYTHING: u8 = 65;
    const DONE: Self = Self(u64::MAX);

    #[inline]
    pub fn new(place: Place, cause: u8) -> Self {
        Self(place.0 << 8 | u64::from(cause))
    }

    #[inline]
    pub fn place(self) -> Place {
        Place(self.0 >> 8)
    }

    #[inline]
    pub fn is_of_standing(self) -> bool {
        self.0 as u8 >= Self::MERE_LOSS
    }

    #[inline]
    fn columns(self) -> u64 {
        match self.0 as u8 {
            Self::EVERYTHING => u64::MAX,
            column => 1_u64.checked_shl(column.into()).unwrap_or(0),
        }
    }
}

/// Every nomination of one entity.
#[derive(Clone, Copy)]
pub(super) struct Nominee {
    pub place: Place,
    /// The columns to compare.
    pub columns: u64,
    /// Its level or its memory may have changed.
    pub is_of_standing: bool,
    /// Where its nominations lie in the list.
    at: u32,
    count: u8,
}

impl Nominee {
    /// An entity of which only the standing is to be written.
    pub fn bare(place: Place) -> Self {
        Self { place, columns: 0, is_of_standing: false, at: 0, count: 0 }
    }
}

#[derive(Default)]
pub(super) struct Nominations {
    list: Vec<Nomination>,
    /// The length at which repeats are next removed, which bounds the list for a stalled client.
    merge_at: usize,
    /// Those that are known not to be of top priority, and so need no look in most sends.
    parked: Vec<Nomination>,
}

impl Nominations {
    #[inline]
    pub fn add(&mut self, nomination: Nomination) {
        self.list.push(nomination);
        if self.list.len() > self.merge_at {
            self.merge();
        }
    }

    pub fn add_whole(&mut self, kind: usize, handles: impl Iterator<Item = u32>) {
        handles
            .for_each(|it| self.add(Nomination::new(Place::new(kind, it), Nomination::EVERYTHING)));
    }

    pub fn merge(&mut self) {
        self.list.sort_unstable();
        self.list.dedup();
        self.merge_at = self.list.len() * 2 + 1024;
    }

    pub fn has(&self, place: Place) -> bool {
        self.list.iter().chain(&self.parked).any(|nomination| nomination.place() == place)
    }

    /// Sets aside those of some kinds.
    pub fn park(&mut self, may_wait: impl Fn(usize) -> bool) {
        self.parked.extend(self.list.extract_if(.., |it| may_wait(it.place().kind())));
    }

    pub fn unpark(&mut self) {
        self.list.append(&mut self.parked);
    }

    /// The parts of a merged list from `first` to the end, and from the start to there.
    pub fn split_at(&self, first: Place) -> [Range<usize>; 2] {
        let start = self.list.partition_point(|nomination| nomination.place() < first);
        [start..self.list.len(), 0..start]
    }

    /// Takes from the front of `part` the nominations of a few entities of one kind.
    pub fn next_batch(&self, part: &mut Range<usize>) -> Option<(usize, Range<usize>)> {
        let rest = &self.list[part.clone()];
        let (kind, last) = (rest.first()?.place().kind(), rest[rest.len().min(BATCH) - 1].place());
        let length = rest.partition_point(|it| it.place().kind() == kind && it.place() <= last);
        part.start += length;
        Some((kind, part.start - length..part.start))
    }

    #[inline]
    pub fn places(&self) -> impl Iterator<Item = Place> {
        self.list.iter().map(|nomination| nomination.place())
    }

    #[inline]
    pub fn nominees(&self, batch: Range<usize>) -> impl Iterator<Item = Nominee> {
        let (list, mut next) = (&self.list[..batch.end], batch.start);
        std::iter::from_fn(move || {
            let (start, mut last) = (next, *list.get(next)?);
            let mut columns = last.columns();
            next += 1;
            while let Some(&more) = list.get(next).filter(|it| it.place() == last.place()) {
                (columns, last, next) = (columns | more.columns(), more, next + 1);
            }
            let (place, is_of_standing) = (last.place(), last.is_of_standing());
            Some(Nominee {
                place,
                columns,
                is_of_standing,
                at: start as u32,
                count: (next - start) as u8,
            })
        })
    }

    /// Marks a nominee as dealt with. The list cannot be searched until it is [tidied](Self::tidy).
    #[inline]
    pub fn dismiss(&mut self, nominee: &Nominee) {
        self.list[nominee.at as usize] = Nomination::DONE;
        if nominee.count > 1 {
            self.list[nominee.at as usize..][..nominee.count.into()].fill(Nomination::DONE);
        }
    }

    pub fn tidy(&mut self) {
        self.list.retain(|&nomination| nomination != Nomination::DONE);
    }
}
