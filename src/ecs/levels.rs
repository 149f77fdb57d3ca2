//! Which factions know each entity, and at what level.
//!
//! An entity has a short list of those who know it better than everyone does. Few factions watch any one
//! entity, so a bit for every faction would be nearly all zeros, and would grow with the number of factions.

use prefetch_index::prefetch_index;
use smallvec::SmallVec;

use super::{BitWriter, Faction, Level, Slot};

/// A faction's index above its level, so that a list in order of these is in order of faction.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Watcher(u16);

impl Watcher {
    /// The index that stands for every faction that is not listed. It sorts last.
    const EVERYONE: usize = Faction::LIMIT;

    #[inline]
    fn new(index: usize, level: Level) -> Self {
        Self((index as u16) << Level::BITS | u16::from(level.0))
    }

    #[inline]
    fn index(self) -> usize {
        usize::from(self.0 >> Level::BITS)
    }

    #[inline]
    fn level(self) -> Level {
        Level(self.0 as u8 & Level::LIMIT as u8)
    }
}

/// Every faction's level for one entity. Equal levels always make equal lists.
#[derive(Default, PartialEq, Eq)]
pub(crate) struct Levels(SmallVec<[Watcher; 8]>);

impl Clone for Levels {
    #[inline]
    fn clone(&self) -> Self {
        Self(SmallVec::from_slice(&self.0))
    }

    #[inline]
    fn clone_from(&mut self, source: &Self) {
        self.0.clear();
        self.0.extend_from_slice(&source.0);
    }
}

impl Levels {
    const NONE: &Self = &Self(SmallVec::new_const());

    #[inline]
    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Gives every faction the same level.
    #[inline]
    pub fn reset_to(&mut self, floor: Level) {
        self.0.clear();
        if floor != Level::UNKNOWN {
            self.0.push(Watcher::new(Watcher::EVERYONE, floor));
        }
    }

    /// The level that every faction has at least, and the factions that have more.
    #[inline]
    fn split(&self) -> (Level, &[Watcher]) {
        match &self.0[..] {
            [listed @ .., last] if last.index() == Watcher::EVERYONE => (last.level(), listed),
            listed => (Level::UNKNOWN, listed),
        }
    }

    #[inline]
    pub fn floor(&self) -> Level {
        self.split().0
    }

    #[inline]
    pub fn of(&self, faction: Faction) -> Level {
        let (floor, listed) = self.split();
        // Without branches, since whether a faction is listed cannot be predicted.
        let own = |it: &Watcher| if it.index() == faction.index() { it.level().0 } else { 0 };
        Level(listed.iter().map(own).fold(floor.0, u8::max))
    }

    /// Each faction whose level is above the floor, in order.
    #[inline]
    pub fn listed(&self) -> impl Iterator<Item = (Faction, Level)> {
        self.split().1.iter().map(|it| (Faction::new(it.index() as u16), it.level()))
    }

    /// Each of so many factions that has any level, in order.
    pub fn known_to(&self, factions: usize) -> impl Iterator<Item = (Faction, Level)> {
        let has_floor = self.floor() != Level::UNKNOWN;
        let everyone = (0..if has_floor { factions as u16 } else { 0 }).map(Faction::new);
        everyone.map(|it| (it, self.of(it))).chain(self.listed().filter(move |_| !has_floor))
    }

    /// Gives a faction `level`, unless it has more.
    #[inline(never)]
    pub fn raise(&mut self, faction: Faction, level: Level) {
        let (new, (floor, listed)) = (Watcher::new(faction.index(), level), self.split());
        if level <= floor {
            return;
        }
        // Factions mostly come in order, so the search starts at the end.
        let later = listed.iter().rev().take_while(|it| it.index() >= new.index()).count();
        let place = listed.len() - later;
        match self.0.get_mut(place) {
            Some(old) if old.index() == new.index() => old.0 = old.0.max(new.0),
            Some(_) => self.0.insert(place, new),
            None => self.0.push(new),
        }
    }

    /// Gives each faction the level that `other` lists for it, unless it has more.
    #[inline]
    pub fn raise_to(&mut self, other: &Self) {
        let (floor, listed) = self.split();
        if !listed.is_empty() {
            return other.listed().for_each(|(faction, level)| self.raise(faction, level));
        }
        let everyone = self.0.pop();
        self.0.extend(other.split().1.iter().copied().filter(|it| it.level() > floor));
        self.0.extend(everyone);
    }

    /// Gives a faction exactly `level`, or the floor if that is higher.
    pub fn set(&mut self, faction: Faction, level: Level) {
        self.0.retain(|it| it.index() != faction.index());
        self.raise(faction, level);
    }

    /// Calls `visit` with each of so many factions whose level is another in `new`, in order, and with both
    /// its levels.
    #[inline]
    pub fn for_each_difference(
        &self,
        new: &Self,
        factions: usize,
        mut visit: impl FnMut(Faction, Level, Level),
    ) {
        let ((old_floor, mut old), (new_floor, mut new)) = (self.split(), new.split());
        let first = |list: &[Watcher]| list.first().map_or(factions, |it| it.index());
        let mut next = 0;
        loop {
            let index = if old_floor == new_floor { first(old).min(first(new)) } else { next };
            if index >= factions {
                return;
            }
            let take = |list: &mut &[Watcher], floor| match **list {
                [head, ref rest @ ..] if head.index() == index => {
                    *list = rest;
                    head.level()
                }
                _ => floor,
            };
            let (from, to) = (take(&mut old, old_floor), take(&mut new, new_floor));
            if from != to {
                visit(Faction::new(index as u16), from, to);
            }
            next = index + 1;
        }
    }

    /// Writes the listed levels for the state hash, which has a word for each bit of 64 factions' levels.
    pub fn write(&self, factions: usize, out: &mut BitWriter) {
        let mut listed = self.listed().peekable();
        for word in 0..factions.div_ceil(64) {
            let mut planes = [0_u64; Level::BITS as usize];
            while let Some((faction, level)) = listed.next_if(|it| it.0.index() / 64 == word) {
                for (bit, plane) in planes.iter_mut().enumerate() {
                    *plane |= u64::from(level.0 >> bit & 1) << (faction.index() % 64);
                }
            }
            if out.flag(planes != [0; Level::BITS as usize]) {
                planes.into_iter().for_each(|bits| out.bits(bits, 64));
            }
        }
    }
}

/// The levels of each entity of a kind, by slot.
#[derive(Clone, Default)]
pub(crate) struct LevelTable(Vec<Levels>);

impl LevelTable {
    #[inline]
    pub fn row(&self, slot: Slot) -> &Levels {
        self.0.get(slot).unwrap_or(Levels::NONE)
    }

    #[inline]
    pub fn row_mut(&mut self, slot: Slot) -> &mut Levels {
        if slot >= self.0.len() {
            super::lengthen(&mut self.0, (slot + 1).next_multiple_of(64), Levels::default);
        }
        &mut self.0[slot]
    }

    #[inline]
    pub fn prefetch(&self, slot: Slot) {
        prefetch_index(&self.0, slot);
    }

    /// Takes every faction's level for an entity away.
    pub fn clear(&mut self, slot: Slot) {
        self.0.get_mut(slot).into_iter().for_each(Levels::clear);
    }

    #[inline]
    pub fn level(&self, slot: Slot, faction: Faction) -> Level {
        self.row(slot).of(faction)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Dice, Seed, Tick};

    const FACTIONS: usize = 70;

    /// A random list, and the level that it should give each faction.
    fn random_levels(dice: &mut Dice) -> (Levels, [Level; FACTIONS]) {
        let floor = Level(dice.below(3) as u8);
        let (mut levels, mut other, mut plain) =
            (Levels::default(), Levels::default(), [floor; FACTIONS]);
        levels.reset_to(floor);
        for _ in 0..dice.below(30) {
            let (index, level) = (dice.below(FACTIONS as u64), Level(dice.below(8) as u8));
            let (faction, plain) = (Faction::new(index as u16), &mut plain[index as usize]);
            match dice.below(3) {
                0 => {
                    levels.set(faction, level);
                    *plain = floor;
                }
                1 => levels.raise(faction, level),
                _ => {
                    other.reset_to(Level::UNKNOWN);
                    other.raise(faction, level);
                    levels.raise_to(&other);
                }
            }
            *plain = level.max(*plain);
        }
        (levels, plain)
    }

    #[test]
    fn a_list_agrees_with_a_level_for_each_faction() {
        let mut dice = Seed::from(1).dice(Tick(0), "levels", 0_u64);
        let everyone = || (0..FACTIONS as u16).map(Faction::new);
        for _ in 0..500 {
            let ((old, plain_old), (new, plain_new)) =
                (random_levels(&mut dice), random_levels(&mut dice));
            assert!(everyone().map(|it| old.of(it)).eq(plain_old));
            let known = everyone().zip(plain_old).filter(|it| it.1 != Level::UNKNOWN);
            assert!(old.known_to(FACTIONS).eq(known));
            let mut found = Vec::new();
            old.for_each_difference(&new, FACTIONS, |it, from, to| found.push((it, (from, to))));
            let pairs = everyone().zip(plain_old.into_iter().zip(plain_new));
            assert_eq!(found, Vec::from_iter(pairs.filter(|(_, (from, to))| from != to)));
        }
    }
}
