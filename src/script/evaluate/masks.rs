//! Bit masks, which are sets of entities with one bit for each.

use crate::ecs::ones;

/// The indexes of a mask's set bits.
#[inline]
pub(in crate::script) fn indexes(mask: &[u64]) -> impl Iterator<Item = u32> {
    let in_word = |(word, &bits)| ones(bits).map(move |bit| (word * 64_usize + bit) as u32);
    mask.iter().enumerate().flat_map(in_word)
}

/// Clears the bit of each entity that is not to be kept.
#[inline]
pub(in crate::script) fn retain(mask: &mut [u64], mut keeps: impl FnMut(u32) -> bool) {
    for (first, word) in (0..).step_by(64).zip(mask) {
        let mut kept = 0;
        for bit in ones(*word) {
            kept |= u64::from(keeps(first + bit as u32)) << bit;
        }
        *word = kept;
    }
}

pub(super) fn is_empty(mask: &[u64]) -> bool {
    mask.iter().all(|&word| word == 0)
}

pub(super) fn keep_only(mask: &mut [u64], others: &[u64]) {
    let (shared, beyond) = mask.split_at_mut(others.len().min(mask.len()));
    shared.iter_mut().zip(others).for_each(|(word, other)| *word &= other);
    beyond.fill(0);
}

pub(super) fn keep_members(mask: &mut [u64], ascending: impl Iterator<Item = u32>) {
    let mut members = ascending.peekable();
    for (word, bits) in (0..).zip(mask) {
        let in_word = std::iter::from_fn(|| members.next_if(|member| member / 64 == word));
        *bits &= in_word.fold(0, |group, member| group | 1 << (member % 64));
    }
}

/// Sets `mask` to the first `count` entities.
pub(super) fn fill(mask: &mut Vec<u64>, count: u32) {
    mask.clear();
    mask.resize(count as usize / 64, u64::MAX);
    mask.extend((!count.is_multiple_of(64)).then(|| (1 << (count % 64)) - 1));
}

pub(super) fn count(mask: &[u64]) -> u32 {
    mask.iter().map(|word| word.count_ones()).sum()
}
