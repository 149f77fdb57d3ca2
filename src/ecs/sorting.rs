//! One compiled sort for every list that is seldom sorted.
//!
//! The standard library's sorts are large, and are compiled again for each type and each comparison.

use std::cmp::Ordering;

/// Stable sorts that allocate, and are slower than the standard library's. Keep them out of a tick.
pub(crate) trait SharedSort<T> {
    fn shared_sort_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    fn shared_sort_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.shared_sort_by(|a, b| key(a).cmp(&key(b)));
    }
}

impl<T> SharedSort<T> for [T] {
    fn shared_sort_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        let order = sorted_indexes(self.len(), &|a, b| compare(&self[a], &self[b]));
        permute(order, &mut |a, b| self.swap(a, b));
    }
}

/// The indexes of `count` items, in the items' order. Equal items keep theirs.
#[inline(never)]
pub(super) fn sorted_indexes(
    count: usize,
    compare: &dyn Fn(usize, usize) -> Ordering,
) -> Vec<usize> {
    let mut indexes = Vec::from_iter(0..count);
    indexes.sort_unstable_by(|&a, &b| compare(a, b).then(a.cmp(&b)));
    indexes
}

/// Brings the item at `order[place]` to each place, a cycle at a time.
#[inline(never)]
fn permute(mut order: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..order.len() {
        let mut place = start;
        loop {
            let source = std::mem::replace(&mut order[place], place);
            if source == start || source == place {
                break;
            }
            swap(place, source);
            place = source;
        }
    }
}

#[test]
fn it_gives_the_order_of_a_stable_sort() {
    let mut dice = crate::num::Seed::from(1).dice(crate::num::Tick(0), "sort", 0_u64);
    for length in 0..200 {
        let mut items = Vec::from_iter((0..length).map(|place| (dice.below(20), place)));
        let mut expected = items.clone();
        expected.sort_by_key(|it| it.0);
        items.shared_sort_by_key(|it| it.0);
        assert_eq!(items, expected);
    }
}
