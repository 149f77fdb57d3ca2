//! Dirty marks: the entities that may differ from what one client holds.

use std::ops::Range;

use super::format::NetId;

/// Enough entities for their cache misses to overlap, and few enough to stay in the cache.
const BATCH: usize = 128;
const KEPT_MARKS: usize = 2_048;

/// An entity, the cause of its being dirty, and the priority that it waits for if that is known. They are
/// packed in one word, so that sorting is quick.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct DirtyMark(u64);

impl DirtyMark {
    /// The cause for an entity that only went out of sight: its knowledge state changed, and no value did.
    /// A cause below 64 is the column that changed.
    pub const LOST_SIGHT: u8 = 64;
    /// The cause for an entity whose knowledge state and every column must be compared.
    pub const EVERYTHING: u8 = 65;
    const DONE: Self = Self(u64::MAX);
    /// The bits for one more than the priority. They are zero in a new mark.
    const WAITS_FOR: u64 = 3;

    #[inline]
    pub fn new(net_id: NetId, cause: u8) -> Self {
        Self(net_id.0 << 10 | u64::from(cause) << 2)
    }

    #[inline]
    pub fn net_id(self) -> NetId {
        NetId(self.0 >> 10)
    }

    #[inline]
    fn cause(self) -> u8 {
        (self.0 >> 2) as u8
    }

    #[inline]
    fn waits_for(self) -> Option<u8> {
        ((self.0 & Self::WAITS_FOR) as u8).checked_sub(1)
    }

    #[inline]
    pub fn is_state_dirty(self) -> bool {
        self.cause() >= Self::LOST_SIGHT
    }

    #[inline]
    fn columns(self) -> u64 {
        match self.cause() {
            Self::EVERYTHING => u64::MAX,
            column => 1_u64.checked_shl(column.into()).unwrap_or(0),
        }
    }
}

/// All the dirty marks of one entity, combined.
#[derive(Clone, Copy)]
pub(super) struct DirtyEntity {
    pub net_id: NetId,
    /// The columns to compare.
    pub columns: u64,
    /// Whether the entity's level or memory may have changed.
    pub is_state_dirty: bool,
    /// The priority that it was found to have, unless it has been marked since, or its marks disagree.
    pub waits_for: Option<u8>,
    /// The index of the entity's first mark in the list.
    at: u32,
    count: u16,
}

impl DirtyEntity {
    /// An entity of which only the knowledge state is to be written.
    pub fn state_only(net_id: NetId) -> Self {
        Self { net_id, columns: 0, is_state_dirty: false, waits_for: None, at: 0, count: 0 }
    }

    #[inline]
    pub fn is_marked(&self) -> bool {
        self.count > 0
    }
}

#[derive(Default)]
pub(super) struct DirtyMarks {
    list: Vec<DirtyMark>,
    /// The length at which duplicates are next removed, which bounds the list for a stalled client.
    merge_at: usize,
    /// Marks that wait for a lower priority than the top, and that most sends can therefore skip.
    parked: Vec<DirtyMark>,
}

impl DirtyMarks {
    #[inline]
    pub fn add(&mut self, mark: DirtyMark) {
        self.list.push(mark);
        if self.list.len() > self.merge_at {
            self.merge();
        }
    }

    pub fn add_whole(&mut self, kind: usize, handles: impl Iterator<Item = u32>) {
        handles
            .for_each(|it| self.add(DirtyMark::new(NetId::new(kind, it), DirtyMark::EVERYTHING)));
    }

    pub fn merge(&mut self) {
        self.list.sort_unstable();
        self.list.dedup();
        self.merge_at = self.list.len() * 2 + 1024;
    }

    pub fn has(&self, net_id: NetId) -> bool {
        self.list.iter().chain(&self.parked).any(|mark| mark.net_id() == net_id)
    }

    /// Parks the marks whose priority is known.
    pub fn park(&mut self) {
        self.parked.extend(self.list.extract_if(.., |it| it.waits_for().is_some()));
        // A join marks far more than any send that follows.
        for marks in [&mut self.list, &mut self.parked] {
            if marks.len() < KEPT_MARKS / 4 {
                marks.shrink_to(KEPT_MARKS);
            }
        }
    }

    /// Brings back the parked marks for whose entity and priority `is_due` holds.
    pub fn unpark(&mut self, is_due: impl Fn(NetId, u8) -> bool) {
        let is_due = |it: &mut DirtyMark| it.waits_for().is_none_or(|of| is_due(it.net_id(), of));
        self.list.extend(self.parked.extract_if(.., is_due));
    }

    /// The part of the merged list from `first` to the end.
    pub fn starting_at(&self, first: NetId) -> Range<usize> {
        self.list.partition_point(|mark| mark.net_id() < first)..self.list.len()
    }

    /// Takes the marks of a few entities of one kind from the front of `part`. Returns the kind and their
    /// range.
    pub fn next_batch(&self, part: &mut Range<usize>) -> Option<(usize, Range<usize>)> {
        let rest = &self.list[part.clone()];
        let (kind, last) =
            (rest.first()?.net_id().kind(), rest[rest.len().min(BATCH) - 1].net_id());
        let length = rest.partition_point(|it| it.net_id().kind() == kind && it.net_id() <= last);
        part.start += length;
        Some((kind, part.start - length..part.start))
    }

    #[inline]
    pub fn net_ids(&self) -> impl Iterator<Item = NetId> {
        self.list.iter().map(|mark| mark.net_id())
    }

    #[inline]
    pub fn entities(&self, batch: Range<usize>) -> impl Iterator<Item = DirtyEntity> {
        let (list, mut next) = (&self.list[..batch.end], batch.start);
        std::iter::from_fn(move || {
            let (start, mut last) = (next, *list.get(next)?);
            let (mut columns, mut waits_for) = (last.columns(), last.waits_for());
            next += 1;
            while let Some(&more) = list.get(next).filter(|it| it.net_id() == last.net_id()) {
                (columns, last, next) = (columns | more.columns(), more, next + 1);
                waits_for = waits_for.filter(|&it| more.waits_for() == Some(it));
            }
            let (net_id, is_state_dirty) = (last.net_id(), last.is_state_dirty());
            Some(DirtyEntity {
                net_id,
                columns,
                is_state_dirty,
                waits_for,
                at: start as u32,
                count: (next - start) as u16,
            })
        })
    }

    /// Clears an entity's marks. The list cannot be searched until [`compact`](Self::compact) has been
    /// called.
    #[inline]
    pub fn clear_entity(&mut self, dirty: &DirtyEntity) {
        self.list[dirty.at as usize] = DirtyMark::DONE;
        if dirty.count > 1 {
            self.list[dirty.at as usize..][..dirty.count.into()].fill(DirtyMark::DONE);
        }
    }

    /// Notes an entity's priority, so that other passes need not look at it until it is marked again.
    #[inline]
    pub fn set_waiting(&mut self, dirty: &DirtyEntity, priority: u8) {
        for mark in &mut self.list[dirty.at as usize..][..dirty.count.into()] {
            mark.0 = mark.0 & !DirtyMark::WAITS_FOR | u64::from(priority + 1);
        }
    }

    pub fn compact(&mut self) {
        self.list.retain(|&mark| mark != DirtyMark::DONE);
    }
}
