//! Sets of storage slots.

use std::ops::Range;

use bitvec::vec::BitVec;

use super::ones;

/// Where an entity's data lies among that of its kind. Slots are reused, and mean nothing else.
pub(crate) type Slot = usize;

/// Lengthens a table that has a row for each entity. Doubling would leave a third of the largest
/// tables empty, so it gains an eighth.
pub(crate) fn lengthen<T: Clone>(table: &mut Vec<T>, length: usize, filler: T) {
    if length > table.capacity() {
        table.reserve_exact(length + length / 8 - table.len());
    }
    table.resize(length, filler);
}

/// A bit for each slot.
#[derive(Debug, Default)]
pub(crate) struct SlotSet {
    bits: BitVec<u64>,
    /// The words that may have a bit set, so that a set of one costs next to nothing.
    used: Range<usize>,
}

impl SlotSet {
    #[inline]
    fn word_mut(&mut self, word: usize) -> &mut u64 {
        if !self.used.contains(&word) {
            self.widen_to(word);
        }
        &mut self.bits.as_raw_mut_slice()[word]
    }

    fn widen_to(&mut self, word: usize) {
        if word * 64 >= self.bits.len() {
            self.bits.resize((word + 1).next_power_of_two() * 64, false);
        }
        let start = if self.is_empty() { word } else { self.used.start.min(word) };
        self.used = start..self.used.end.max(word + 1);
    }

    #[inline]
    pub fn insert(&mut self, slot: Slot) {
        *self.word_mut(slot / 64) |= 1 << (slot % 64);
    }

    pub fn insert_all(&mut self, other: &Self) {
        other.words().for_each(|(word, bits)| *self.word_mut(word) |= bits);
    }

    #[inline]
    pub fn contains(&self, slot: Slot) -> bool {
        self.word(slot / 64) >> (slot % 64) & 1 == 1
    }

    /// The bits of 64 slots.
    #[inline]
    pub fn word(&self, word: usize) -> u64 {
        self.bits.as_raw_slice().get(word).copied().unwrap_or(0)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.used.is_empty()
    }

    #[inline]
    pub fn clear(&mut self) {
        self.bits.as_raw_mut_slice()[std::mem::take(&mut self.used)].fill(0);
    }

    #[inline]
    fn words(&self) -> impl Iterator<Item = (usize, u64)> {
        self.used.clone().zip(self.bits.as_raw_slice()[self.used.clone()].iter().copied())
    }

    /// The slots in ascending order. That order depends on storage and so must never reach a result.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Slot> {
        self.words().flat_map(|(word, bits)| ones(bits).map(move |bit| word * 64 + bit))
    }
}

impl Extend<Slot> for SlotSet {
    fn extend<I: IntoIterator<Item = Slot>>(&mut self, slots: I) {
        slots.into_iter().for_each(|slot| self.insert(slot));
    }
}
