//! A copy of one component's values, by slot.

use std::mem::needs_drop;

use prefetch_index::prefetch_index;

use super::column::assign;
use super::{Field, Slot, has_bit, lengthen};

/// The values of one component. Those of a type that does not allocate are dense: a plain array beside a bitset.
/// An `Option` would take as much as twice their room, and keep loops over them from being vectorised.
pub(crate) struct Shadow<T> {
    /// Only for a dense type. An entry whose bit is clear has no meaning.
    dense: Vec<T>,
    present: Vec<u64>,
    /// For any other type.
    optional: Vec<Option<T>>,
}

/// The values of 64 slots, or of fewer at the end.
pub(crate) enum Chunk<'a, T> {
    /// With a bit for each that is present.
    Dense(&'a [T], u64),
    Optional(&'a [Option<T>]),
}

impl<T> Default for Shadow<T> {
    fn default() -> Self {
        Self { dense: Vec::new(), present: Vec::new(), optional: Vec::new() }
    }
}

impl<T: Field> Shadow<T> {
    pub const IS_DENSE: bool = !needs_drop::<T>();

    #[inline]
    pub fn get(&self, slot: Slot) -> Option<&T> {
        if const { Self::IS_DENSE } {
            if has_bit(&self.present, slot) { self.dense.get(slot) } else { None }
        } else {
            self.optional.get(slot)?.as_ref()
        }
    }

    pub fn get_mut(&mut self, slot: Slot) -> Option<&mut T> {
        self.get(slot)?;
        if const { Self::IS_DENSE } {
            self.dense.get_mut(slot)
        } else {
            self.optional[slot].as_mut()
        }
    }

    pub fn copy_from(&mut self, other: &Self) {
        if const { Self::IS_DENSE } {
            (self.dense, self.present) = (other.dense.clone(), other.present.clone());
        } else {
            self.optional = other.optional.clone();
        }
    }

    /// The slots from `64 * index` on.
    #[inline(always)]
    pub fn chunk(&self, index: usize) -> Chunk<'_, T> {
        if const { Self::IS_DENSE } {
            Chunk::Dense(
                self.dense.get(index * 64..).unwrap_or_default(),
                word(&self.present, index),
            )
        } else {
            Chunk::Optional(self.optional.get(index * 64..).unwrap_or_default())
        }
    }

    #[inline]
    pub fn prefetch(&self, slot: Slot) {
        if const { Self::IS_DENSE } {
            prefetch_index(&self.dense, slot);
        } else {
            prefetch_index(&self.optional, slot);
        }
    }

    /// `slots` is how many the kind has.
    #[inline]
    pub fn set(&mut self, slot: Slot, value: Option<&T>, slots: usize) {
        if const { Self::IS_DENSE } {
            if let Some(value) = value {
                if slot >= self.dense.len() {
                    lengthen(&mut self.dense, slots, || value.clone());
                }
                self.dense[slot] = value.clone();
            }
            if has_bit(&self.present, slot) != value.is_some() {
                flip_bit(&mut self.present, slot, slots);
            }
        } else {
            if slot >= self.optional.len() {
                lengthen(&mut self.optional, slots, || None);
            }
            assign(&mut self.optional[slot], value);
        }
    }

    /// Copies up to 64 values over those of consecutive slots, and returns a bit for each that has changed.
    /// Returns `None`, and does nothing, unless the type is dense and every slot has a value.
    #[inline]
    pub fn overwrite(&mut self, first: Slot, values: &[T]) -> Option<u64> {
        let all = u64::MAX >> (64 - values.len());
        if bits_from(&self.present, first) & all != all {
            return None;
        }
        let (held, mut differing) = (&mut self.dense[first..][..values.len()], 0);
        for row in 0..values.len() {
            differing += usize::from(held[row] != values[row]);
        }
        // Counting is far quicker than gathering bits, and mostly it finds that all differ or none.
        let mut changed = if differing == values.len() { all } else { 0 };
        if differing != 0 && differing != values.len() {
            for row in (0..values.len()).rev() {
                changed = changed * 2 + u64::from(held[row] != values[row]);
            }
        }
        if differing != 0 {
            held.clone_from_slice(values);
        }
        Some(changed)
    }
}

#[inline]
fn word(words: &[u64], index: usize) -> u64 {
    words.get(index).copied().unwrap_or(0)
}

/// The bits of the 64 slots from `first` on.
#[inline]
fn bits_from(words: &[u64], first: Slot) -> u64 {
    let [low, high] = [0, 1].map(|it| u128::from(word(words, first / 64 + it)));
    ((high << 64 | low) >> (first % 64)) as u64
}

#[inline(never)]
fn flip_bit(words: &mut Vec<u64>, slot: Slot, slots: usize) {
    lengthen(words, slots.div_ceil(64), u64::default);
    words[slot / 64] ^= 1 << (slot % 64);
}

#[cfg(test)]
mod tests {
    use super::Shadow;

    #[test]
    fn overwriting_finds_what_changed_and_leaves_gaps_alone() {
        let mut shadow = Shadow::<i64>::default();
        (0..200).for_each(|slot| shadow.set(slot, Some(&7), 200));
        let mut values = [7; 64];
        assert_eq!(shadow.overwrite(30, &values), Some(0));
        (values[0], values[63]) = (1, 2);
        assert_eq!(shadow.overwrite(30, &values), Some(1 | 1 << 63));
        assert_eq!([29, 30, 93, 94].map(|it| shadow.get(it).copied()), [7, 1, 2, 7].map(Some));
        assert_eq!(shadow.overwrite(190, &[9; 10]), Some(0x3ff));

        shadow.set(70, None, 200);
        assert_eq!(shadow.overwrite(30, &[0; 64]), None);
        assert_eq!([30, 70, 200].map(|it| shadow.get(it).copied()), [Some(1), None, None]);
    }
}
