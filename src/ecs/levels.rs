//! Knowledge levels as bitsets over factions.

use prefetch_index::prefetch_index;

use super::{BitWriter, Faction, Level, Slot, factions_in};

/// The levels of 64 factions: a bitset for each bit of the level, lowest first.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
// Padded, so that one never straddles two cache lines.
#[repr(align(32))]
pub(crate) struct Levels([u64; Level::BITS as usize]);

impl Levels {
    /// `factions` have this level, and the others none.
    #[inline]
    pub fn uniform(level: Level, factions: u64) -> Self {
        Self([0, 1, 2].map(|bit| factions * u64::from(level.0 >> bit & 1)))
    }

    #[inline]
    pub fn of(self, faction: Faction) -> Level {
        let [a, b, c] = self.0.map(|bits| (bits >> (faction.index() % 64) & 1) as u8);
        Level(a | b << 1 | c << 2)
    }

    /// The factions whose level is at least what it is in `other`.
    #[inline]
    fn reaching(self, other: Self) -> u64 {
        (self.0.into_iter().zip(other.0)).fold(u64::MAX, |below, (a, b)| a & !b | !(a ^ b) & below)
    }

    /// The factions that have at least this level.
    #[inline]
    pub fn at_least(self, level: Level) -> u64 {
        self.reaching(Self::uniform(level, u64::MAX))
    }

    /// These levels for `factions`, and those of `other` for the rest.
    #[inline]
    pub fn or_else(self, factions: u64, other: Self) -> Self {
        Self([0, 1, 2].map(|bit| self.0[bit] & factions | other.0[bit] & !factions))
    }

    /// The higher level for each faction.
    #[inline]
    pub fn max(self, other: Self) -> Self {
        self.or_else(self.reaching(other), other)
    }

    /// The factions whose level differs.
    #[inline]
    pub fn differences(self, other: Self) -> u64 {
        self.0.into_iter().zip(other.0).fold(0, |moved, (a, b)| moved | a ^ b)
    }
}

/// Every faction's level for each entity of a kind.
///
/// An entity's levels lie together, so "who sees this?" reads one or two cache lines, and a change
/// costs only as much as it has watchers.
#[derive(Clone, Default)]
pub(crate) struct LevelTable {
    levels: Vec<Levels>,
    /// The words in a row. Each holds 64 factions.
    pub words: usize,
}

impl LevelTable {
    pub fn new(factions: usize) -> Self {
        Self { levels: Vec::new(), words: factions.div_ceil(64) }
    }

    pub fn is_empty(&self) -> bool {
        self.levels.is_empty()
    }

    #[inline]
    pub fn word(&self, slot: Slot, word: usize) -> Levels {
        self.levels.get(slot * self.words + word).copied().unwrap_or_default()
    }

    #[inline]
    pub fn prefetch(&self, slot: Slot) {
        prefetch_index(&self.levels, slot * self.words);
    }

    #[inline]
    pub fn row_mut(&mut self, slot: Slot) -> &mut [Levels] {
        let end = (slot + 1) * self.words;
        if end > self.levels.len() {
            super::lengthen(&mut self.levels, end.next_multiple_of(256), Levels::default());
        }
        &mut self.levels[end - self.words..end]
    }

    /// Takes every faction's level for an entity away.
    pub fn clear(&mut self, slot: Slot) {
        if !self.is_empty() {
            self.row_mut(slot).fill(Levels::default());
        }
    }

    /// Each faction that has a level for an entity.
    pub fn entries(&self, slot: Slot) -> impl Iterator<Item = (Faction, Level)> {
        (0..self.words).flat_map(move |word| {
            let levels = self.word(slot, word);
            factions_in(word, levels.differences(Levels::default()))
                .map(move |it| (it, levels.of(it)))
        })
    }

    pub fn write(&self, slot: Slot, out: &mut BitWriter) {
        for levels in (0..self.words).map(|word| self.word(slot, word)) {
            if out.flag(levels != Levels::default()) {
                levels.0.into_iter().for_each(|bits| out.bits(bits, 64));
            }
        }
    }

    #[inline]
    pub fn level(&self, slot: Slot, faction: Faction) -> Level {
        self.word(slot, faction.index() / 64).of(faction)
    }

    #[inline]
    pub fn set_level(&mut self, slot: Slot, faction: Faction, level: Level) {
        let levels = &mut self.row_mut(slot)[faction.index() / 64];
        *levels = Levels::uniform(level, u64::MAX).or_else(1 << (faction.index() % 64), *levels);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bitsets_compare_as_the_levels_do() {
        let faction = Faction::new(69);
        for (a, b) in (0..8).flat_map(|a| (0..8).map(move |b| (Level(a), Level(b)))) {
            let [x, y] = [a, b].map(|level| Levels::uniform(level, 1 << 5));
            assert_eq!(x.max(y).of(faction), a.max(b));
            assert_eq!(x.at_least(b) >> 5 & 1 == 1, a >= b);
            assert_eq!(x.differences(y) != 0, a != b);
        }
    }
}
