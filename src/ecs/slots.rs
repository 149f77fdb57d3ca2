//! Sets of storage slots.

use bitvec::vec::BitVec;

/// Where an entity's data lies among that of its kind. Slots are reused, and mean nothing else.
pub(crate) type Slot = usize;

/// A bit for each slot, with a list beside it so that the cost of a pass follows the set's size.
#[derive(Debug, Default)]
pub(crate) struct SlotSet {
    bits: BitVec<u64>,
    members: Vec<u32>,
}

impl SlotSet {
    /// Returns whether the slot is new to the set.
    #[inline]
    pub fn insert(&mut self, slot: Slot) -> bool {
        if slot >= self.bits.len() {
            self.bits.resize((slot + 1).next_power_of_two(), false);
        }
        let is_new = !self.contains(slot);
        if is_new {
            self.bits.as_raw_mut_slice()[slot / 64] |= 1 << (slot % 64);
            self.members.push(slot as u32);
        }
        is_new
    }

    #[inline]
    pub fn contains(&self, slot: Slot) -> bool {
        self.bits.as_raw_slice().get(slot / 64).is_some_and(|word| word >> (slot % 64) & 1 == 1)
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    pub fn clear(&mut self) {
        let words = self.bits.as_raw_mut_slice();
        self.members.drain(..).for_each(|slot| words[slot as usize / 64] = 0);
    }

    /// In order of insertion, which depends on storage and so must never reach a result.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Slot> {
        self.members.iter().map(|&slot| slot as Slot)
    }
}

impl Extend<Slot> for SlotSet {
    fn extend<I: IntoIterator<Item = Slot>>(&mut self, slots: I) {
        for slot in slots {
            self.insert(slot);
        }
    }
}
