//! What the changed rows of a column held when the world last settled.

use super::column::assign;
use super::{Field, Slot};

const NONE: u32 = u32::MAX;

/// Only changed rows have an old value, so the values lie in a list and not by slot.
pub(super) struct OldValues<T> {
    /// By slot, the index in `values`. It is meaningful only for the slots that are fresh.
    places: Vec<u32>,
    /// Those beyond `used` are kept for their allocations.
    values: Vec<Option<T>>,
    used: usize,
}

impl<T> Default for OldValues<T> {
    fn default() -> Self {
        Self { places: Vec::new(), values: Vec::new(), used: 0 }
    }
}

impl<T: Field> OldValues<T> {
    #[inline]
    pub fn get(&self, slot: Slot) -> Option<&T> {
        self.values[..self.used].get(*self.places.get(slot)? as usize)?.as_ref()
    }

    pub fn take(&mut self, slot: Slot) -> Option<T> {
        self.values[..self.used].get_mut(*self.places.get(slot)? as usize)?.take()
    }

    #[inline]
    pub fn keep(&mut self, slot: Slot, value: Option<&T>) {
        let Some(value) = value else {
            return self.places.get_mut(slot).into_iter().for_each(|place| *place = NONE);
        };
        if slot >= self.places.len() {
            add_places(&mut self.places, slot + 1);
        }
        if self.used == self.values.len() {
            self.values.push(None);
        }
        assign(&mut self.values[self.used], Some(value));
        self.places[slot] = self.used as u32;
        self.used += 1;
    }

    pub fn clear(&mut self) {
        self.used = 0;
    }
}

/// Not generic, so that it is not compiled for each component.
fn add_places(places: &mut Vec<u32>, length: usize) {
    super::lengthen(places, length, || NONE);
}
