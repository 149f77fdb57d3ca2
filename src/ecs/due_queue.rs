//! `DueQueue`: items that each need attention on a date.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};
use std::hash::Hash;

use crate::num::Tick;

/// An item may come out twice, or when it needs no attention, so callers check it.
///
/// Unlike a tree, a heap stops allocating once it has grown.
#[derive(Clone)]
pub(crate) struct DueQueue<T> {
    heap: BinaryHeap<Reverse<(Tick, T)>>,
    /// The length at which repeats are next removed.
    dedup_at: usize,
}

impl<T: Ord> Default for DueQueue<T> {
    fn default() -> Self {
        Self { heap: BinaryHeap::new(), dedup_at: 0 }
    }
}

impl<T: Ord> DueQueue<T> {
    pub fn set(&mut self, when: Tick, item: T) {
        self.heap.push(Reverse((when, item)));
        if self.heap.len() > self.dedup_at {
            let mut all = std::mem::take(&mut self.heap).into_sorted_vec();
            all.dedup();
            (self.dedup_at, self.heap) = (all.len() * 2 + 1024, all.into());
        }
    }

    /// Takes out the earliest item, if its date has come.
    pub fn pop_due(&mut self, now: Tick) -> Option<T> {
        self.heap.peek().filter(|Reverse((when, _))| *when <= now)?;
        self.heap.pop().map(|Reverse((_, item))| item)
    }

    /// Whether this queue has every item of `other`.
    pub fn covers(&self, other: &Self) -> bool
    where
        T: Hash,
    {
        let own = HashSet::<_>::from_iter(&self.heap);
        other.heap.iter().all(|item| own.contains(item))
    }
}

impl<T: Ord> Extend<(Tick, T)> for DueQueue<T> {
    fn extend<I: IntoIterator<Item = (Tick, T)>>(&mut self, items: I) {
        items.into_iter().for_each(|(when, item)| self.set(when, item));
    }
}

#[test]
fn items_come_due_in_order_and_repeats_do_not_pile_up() {
    let mut items = DueQueue::default();
    items.extend((0..100_000).map(|it| (Tick(9 - it % 3), it % 3)));
    assert!(items.heap.len() < 1_100);
    let mut due = Vec::from_iter(std::iter::from_fn(|| items.pop_due(Tick(8))));
    due.dedup();
    assert_eq!(due, [2, 1]);
}
