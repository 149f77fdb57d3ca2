//! The index of holders: for each flag, variable, stored value and effect template, a bit for each entity
//! that has it.

use super::{FactKey, Name, Subject};
use crate::ecs::FastMap;

/// Later names are hashed, since a forged save may hold any number as a name. `Runtime::ANY_NAME` is one of them.
const PLACED_NAMES: u32 = 1 << 22;

/// The bit masks of the index for one kind. No mask is empty or ends with a zero word, so equal sets compare equal.
#[derive(Clone, Default)]
pub(super) struct Holders {
    /// For each name that is a fact's, its masks in order of table. Most conditions start with a flag, and hashing its key
    /// would take a third of their time.
    by_name: Vec<Vec<(Name, Vec<u64>)>>,
    /// By name, its place in `by_name` plus one, or zero. Few names are those of facts, and a large map has a million.
    places: Vec<u32>,
    /// The masks of facts that are about another entity, or whose name has no place.
    by_key: FastMap<FactKey, Vec<u64>>,
    /// Masks that have emptied, kept for their allocations.
    spares: Vec<Vec<u64>>,
}

#[inline]
fn is_name_alone(key: &FactKey) -> bool {
    key.about.fallback() == Subject::NOBODY && key.name.0 < PLACED_NAMES
}

fn set_bit(bits: &mut Vec<u64>, index: u32, holds: bool) {
    let word = index as usize / 64;
    bits.resize(bits.len().max(word + 1), 0);
    bits[word] = bits[word] & !(1 << (index % 64)) | u64::from(holds) << (index % 64);
    while bits.pop_if(|last| *last == 0).is_some() {}
}

impl PartialEq for Holders {
    /// A name's place depends on when it was first set, and so means nothing.
    fn eq(&self, other: &Self) -> bool {
        let mut names = (0..self.places.len().max(other.places.len()) as u32).map(Name);
        names.all(|it| self.tables(it) == other.tables(it)) && self.by_key == other.by_key
    }
}

impl Holders {
    #[inline]
    fn tables(&self, name: Name) -> &[(Name, Vec<u64>)] {
        let place = self.places.get(name.0 as usize).and_then(|it| it.checked_sub(1));
        place.map_or(&[], |it| &self.by_name[it as usize])
    }

    #[inline]
    pub fn of(&self, key: &FactKey) -> &[u64] {
        if !is_name_alone(key) {
            return self.of_other(key);
        }
        let tables = self.tables(key.name);
        tables.binary_search_by_key(&key.table, |(table, _)| *table).map_or(&[], |it| &tables[it].1)
    }

    #[inline(never)]
    fn of_other(&self, key: &FactKey) -> &[u64] {
        self.by_key.get(key).map_or(&[], |bits| bits)
    }

    /// Takes an entity out of every mask, before another gets its slot.
    pub fn remove_entity(&mut self, index: u32) {
        let keeps = |bits: &mut Vec<u64>| {
            if super::bit_is_set(bits, index) {
                set_bit(bits, index, false);
            }
            !bits.is_empty()
        };
        self.by_name.iter_mut().for_each(|tables| tables.retain_mut(|(_, bits)| keeps(bits)));
        self.by_key.retain(|_, bits| keeps(bits));
    }

    pub fn set(&mut self, key: FactKey, index: u32, holds: bool) {
        if !is_name_alone(&key) {
            let bits =
                self.by_key.entry(key).or_insert_with(|| self.spares.pop().unwrap_or_default());
            set_bit(bits, index, holds);
            if bits.is_empty() {
                self.spares.extend(self.by_key.remove(&key));
            }
            return;
        }
        let name = key.name.0 as usize;
        self.places.resize(self.places.len().max(name + 1), 0);
        if self.places[name] == 0 {
            self.by_name.push(Vec::new());
            self.places[name] = self.by_name.len() as u32;
        }
        let tables = &mut self.by_name[self.places[name] as usize - 1];
        let place = tables.partition_point(|(table, _)| *table < key.table);
        if tables.get(place).is_none_or(|(table, _)| *table != key.table) {
            tables.insert(place, (key.table, self.spares.pop().unwrap_or_default()));
        }
        set_bit(&mut tables[place].1, index, holds);
        if tables[place].1.is_empty() {
            self.spares.push(tables.remove(place).1);
        }
    }
}

#[test]
fn a_name_of_any_number_is_indexed_in_little_room() {
    let mut holders = Holders::default();
    for number in [PLACED_NAMES - 1, PLACED_NAMES, 1 << 31, u32::MAX - 1, u32::MAX] {
        let key = FactKey { name: Name(number), ..FactKey::of(Name(1)) };
        let used = allocation_counter::measure(|| holders.set(key, 3, true)).bytes_max;
        assert!(used < 17 << 20, "{number}: {used}");
        assert_eq!(holders.of(&key), [1 << 3]);
    }
}
