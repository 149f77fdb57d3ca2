//! Knowledge levels as bitsets over factions.

use crate::ecs::{Faction, Level, Schema, Slot};

/// For each entity of a kind and each 64 factions, a word for each level.
///
/// Entities come first in the layout, so "who sees this?" reads one or two cache lines, and a
/// change costs only as much as it has watchers.
#[derive(Clone)]
pub(super) struct LevelTable {
    bits: Vec<u64>,
    pub words: usize,
    pub levels: usize,
}

impl LevelTable {
    pub fn new(schema: &Schema) -> Self {
        let words = schema.factions.len().div_ceil(64);
        Self { bits: Vec::new(), words, levels: schema.levels.len() }
    }

    /// The words of one entity and 64 factions, lowest level first; none if nothing was ever set.
    #[inline]
    pub fn word(&self, slot: Slot, word: usize) -> &[u64] {
        let start = (slot * self.words + word) * self.levels;
        self.bits.get(start..start + self.levels).unwrap_or(&[])
    }

    #[inline]
    pub fn row_mut(&mut self, slot: Slot) -> &mut [u64] {
        let length = self.words * self.levels;
        if (slot + 1) * length > self.bits.len() {
            self.bits.resize((slot + 1).next_multiple_of(256) * length, 0);
        }
        &mut self.bits[slot * length..][..length]
    }

    /// One faction's level, in a table where each level's bits include those of the next.
    #[inline]
    pub fn level(&self, slot: Slot, faction: Faction) -> Level {
        level_in(self.word(slot, faction.index() / 64), faction)
    }

    #[inline]
    pub fn set_level(&mut self, slot: Slot, faction: Faction, level: Level) {
        let (levels, bit) = (self.levels, faction.index() % 64);
        let words = &mut self.row_mut(slot)[faction.index() / 64 * levels..][..levels];
        for (rank, word) in (1..).zip(words) {
            *word = *word & !(1 << bit) | u64::from(rank <= level.0) << bit;
        }
    }
}

#[inline]
pub(super) fn level_in(words: &[u64], faction: Faction) -> Level {
    Level(words.iter().map(|word| (word >> (faction.index() % 64) & 1) as u8).sum())
}
