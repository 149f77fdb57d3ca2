//! Sets of storage slots.

use std::ops::Range;

#[cfg(target_pointer_width = "64")]
type Bits = bitvec::vec::BitVec<u64>;
#[cfg(not(target_pointer_width = "64"))]
use super::narrow_bits::Bits;

/// Where an entity's data lies among that of its kind. Slots are reused, and mean nothing else.
pub(crate) type Slot = usize;

/// Lengthens a table that has a row for each entity. Doubling would leave a third of the largest
/// tables empty, so it gains an eighth.
#[inline(never)]
pub(crate) fn lengthen<T>(table: &mut Vec<T>, length: usize, filler: impl Fn() -> T) {
    if length > table.capacity() {
        table.reserve_exact(length + length / 8 - table.len());
    }
    while table.len() < length {
        table.push(filler());
    }
}

/// Whether a bit is set. Those past the last word are not.
#[inline]
pub(crate) fn has_bit(words: &[u64], index: usize) -> bool {
    words.get(index / 64).is_some_and(|word| word >> (index % 64) & 1 == 1)
}

/// A bit for each slot.
#[derive(Clone, Debug, Default)]
pub(crate) struct SlotSet {
    bits: Bits,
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

    /// Inserts those of the 64 slots from `first` on whose bits are set.
    pub fn insert_bits(&mut self, first: Slot, bits: u64) {
        let shifted = u128::from(bits) << (first % 64);
        for (word, bits) in (first / 64..).zip([shifted as u64, (shifted >> 64) as u64]) {
            if bits != 0 {
                *self.word_mut(word) |= bits;
            }
        }
    }

    pub fn insert_all(&mut self, other: &Self) {
        if !other.is_empty() {
            self.widen_to(other.used.start);
            self.widen_to(other.used.end - 1);
            let words = &mut self.bits.as_raw_mut_slice()[other.used.clone()];
            words.iter_mut().zip(other.words()).for_each(|(own, (_, bits))| *own |= bits);
        }
    }

    /// Inserts all of `other`, and passes on each slot that is new.
    pub fn insert_new(&mut self, other: &Self, on_new: &mut dyn FnMut(Slot)) {
        other.iter().filter(|&slot| !self.contains(slot)).for_each(on_new);
        self.insert_all(other);
    }

    /// Empties both sets, and then inserts here each slot for which `next` says so.
    pub fn refill(&mut self, other: &mut Self, next: &mut dyn FnMut() -> Option<(Slot, bool)>) {
        self.clear();
        other.clear();
        self.extend(std::iter::from_fn(next).filter(|it| it.1).map(|it| it.0));
    }

    /// A loop over the slots that generic code need not compile.
    pub fn visit(&self, visit: &mut dyn FnMut(Slot)) {
        self.iter().for_each(visit);
    }

    /// Removes a slot, and returns whether it was there. The set counts as empty only once it is cleared.
    #[inline]
    pub fn take(&mut self, slot: Slot) -> bool {
        self.take_in_word(slot / 64, 1 << (slot % 64)) != 0
    }

    /// Removes those of the 64 slots from `first` on whose bits are set, and returns the bits of those that
    /// were there.
    pub fn take_bits(&mut self, first: Slot, bits: u64) -> u64 {
        let (word, shifted) = (first / 64, u128::from(bits) << (first % 64));
        let low = self.take_in_word(word, shifted as u64);
        let high = self.take_in_word(word + 1, (shifted >> 64) as u64);
        ((u128::from(high) << 64 | u128::from(low)) >> (first % 64)) as u64
    }

    #[inline]
    fn take_in_word(&mut self, word: usize, bits: u64) -> u64 {
        let word = self.bits.as_raw_mut_slice().get_mut(word);
        word.map_or(0, |word| std::mem::replace(word, *word & !bits) & bits)
    }

    pub fn len(&self) -> usize {
        self.words().map(|(_, bits)| bits.count_ones() as usize).sum()
    }

    #[inline]
    pub fn contains(&self, slot: Slot) -> bool {
        has_bit(self.bits.as_raw_slice(), slot)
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
        match &mut self.bits.as_raw_mut_slice()[std::mem::take(&mut self.used)] {
            [] => {}
            [only] => *only = 0,
            words => words.fill(0),
        }
    }

    #[inline]
    fn words(&self) -> impl Iterator<Item = (usize, u64)> {
        self.used.clone().zip(self.bits.as_raw_slice()[self.used.clone()].iter().copied())
    }

    /// The slots in ascending order. That order depends on storage and so must never reach a result.
    #[inline]
    pub fn iter(&self) -> Slots<'_> {
        let words = self.bits.as_raw_slice()[self.used.clone()].iter();
        Slots { words, bits: 0, end: self.used.start * 64 }
    }
}

/// The slots of a [`SlotSet`]. Generic code loops over it, where `flat_map` would be compiled each time.
pub(crate) struct Slots<'a> {
    words: std::slice::Iter<'a, u64>,
    /// What is left of the word that ends before the slot `end`.
    bits: u64,
    end: Slot,
}

impl Iterator for Slots<'_> {
    type Item = Slot;

    #[inline]
    fn next(&mut self) -> Option<Slot> {
        while self.bits == 0 {
            self.bits = *self.words.next()?;
            self.end += 64;
        }
        let slot = self.end - 64 + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        Some(slot)
    }
}

impl Extend<Slot> for SlotSet {
    fn extend<I: IntoIterator<Item = Slot>>(&mut self, slots: I) {
        slots.into_iter().for_each(|slot| self.insert(slot));
    }
}
