//! Reminders to look at something on a date.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use crate::num::Tick;

/// One may ring twice, or for nothing. Unlike a tree, a heap stops allocating once it has grown.
pub(crate) struct Alarms<T> {
    heap: BinaryHeap<Reverse<(Tick, T)>>,
    /// The length at which repeats are next removed.
    tidy_at: usize,
}

impl<T: Ord> Default for Alarms<T> {
    fn default() -> Self {
        Self { heap: BinaryHeap::new(), tidy_at: 0 }
    }
}

impl<T: Ord> Alarms<T> {
    pub fn set(&mut self, when: Tick, about: T) {
        self.heap.push(Reverse((when, about)));
        if self.heap.len() > self.tidy_at {
            let mut all = std::mem::take(&mut self.heap).into_sorted_vec();
            all.dedup();
            (self.tidy_at, self.heap) = (all.len() * 2 + 1024, all.into());
        }
    }

    /// Takes out the earliest, if its date has come.
    pub fn ring(&mut self, now: Tick) -> Option<T> {
        self.heap.peek().filter(|Reverse((when, _))| *when <= now)?;
        self.heap.pop().map(|Reverse((_, about))| about)
    }

    /// Whether it has every alarm that another has.
    pub fn covers(&self, other: &Self) -> bool {
        let own = BTreeSet::from_iter(&self.heap);
        other.heap.iter().all(|alarm| own.contains(alarm))
    }
}

impl<T: Ord> Extend<(Tick, T)> for Alarms<T> {
    fn extend<I: IntoIterator<Item = (Tick, T)>>(&mut self, alarms: I) {
        alarms.into_iter().for_each(|(when, about)| self.set(when, about));
    }
}

#[test]
fn alarms_ring_in_order_and_repeats_do_not_pile_up() {
    let mut alarms = Alarms::default();
    alarms.extend((0..100_000).map(|it| (Tick(9 - it % 3), it % 3)));
    assert!(alarms.heap.len() < 1_100);
    let mut rung = Vec::from_iter(std::iter::from_fn(|| alarms.ring(Tick(8))));
    rung.dedup();
    assert_eq!(rung, [2, 1]);
}
