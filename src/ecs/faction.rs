//! The sides of a match, and how well one of them knows an entity.

use std::fmt;
use std::num::NonZeroU16;

use serde::{Deserialize, Deserializer, Serialize};
use smallvec::SmallVec;

/// One side of a match, by its place in the game's list. `Option<Faction>` takes two bytes too.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Faction(NonZeroU16);

impl Faction {
    /// The most factions in a match.
    pub const LIMIT: usize = 4096;

    /// The longest name of a faction that the rules create, in bytes.
    pub const NAME_LIMIT: usize = 64;

    /// The faction at `index`, from zero.
    #[inline]
    pub const fn new(index: u16) -> Self {
        Self(NonZeroU16::MIN.saturating_add(index))
    }

    /// Its place in the game's list.
    #[inline]
    pub const fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

impl fmt::Debug for Faction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Faction({})", self.index())
    }
}

/// The faction as the subject of dice or the cause of a spawn.
impl From<Faction> for u64 {
    fn from(faction: Faction) -> Self {
        faction.index() as u64
    }
}

/// A set of factions, a bit each. The first 1,024 need no allocation. It can be a field of a component.
#[derive(Clone, Debug, Default, Eq)]
pub struct FactionSet(SmallVec<[u64; 16]>);

impl FactionSet {
    /// Adds a faction.
    #[inline]
    pub fn insert(&mut self, faction: Faction) {
        if faction.index() / 64 >= self.0.len() {
            self.make_room(faction);
        }
        self.0[faction.index() / 64] |= 1 << (faction.index() % 64);
    }

    #[inline(never)]
    fn make_room(&mut self, faction: Faction) {
        self.0.resize(faction.index() / 64 + 1, 0);
    }

    /// Takes a faction out.
    pub fn remove(&mut self, faction: Faction) {
        let word = self.0.get_mut(faction.index() / 64);
        word.into_iter().for_each(|word| *word &= !(1 << (faction.index() % 64)));
    }

    /// Whether it holds this faction.
    #[inline]
    pub fn contains(&self, faction: Faction) -> bool {
        self.0.get(faction.index() / 64).is_some_and(|word| word >> (faction.index() % 64) & 1 == 1)
    }

    /// Empties the set, keeping its memory.
    pub fn clear(&mut self) {
        self.0.fill(0);
    }

    /// Its factions, in order.
    pub fn iter(&self) -> impl Iterator<Item = Faction> {
        self.words().iter().enumerate().flat_map(|(word, &bits)| factions_in(word, bits))
    }

    #[inline]
    pub(crate) fn words(&self) -> &[u64] {
        &self.0
    }
}

impl PartialEq for FactionSet {
    fn eq(&self, other: &Self) -> bool {
        let used = |words: &[u64]| words.iter().rposition(|&it| it != 0).map_or(0, |last| last + 1);
        self.0[..used(&self.0)] == other.0[..used(&other.0)]
    }
}

impl Extend<Faction> for FactionSet {
    fn extend<I: IntoIterator<Item = Faction>>(&mut self, factions: I) {
        factions.into_iter().for_each(|faction| self.insert(faction));
    }
}

impl FromIterator<Faction> for FactionSet {
    fn from_iter<I: IntoIterator<Item = Faction>>(factions: I) -> Self {
        let mut set = Self::default();
        set.extend(factions);
        set
    }
}

/// The places of the set bits, lowest first.
#[inline]
pub(crate) fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(place)
    })
}

/// The factions that one word of a set stands for.
#[inline]
fn factions_in(word: usize, bits: u64) -> impl Iterator<Item = Faction> {
    ones(bits).map(move |bit| Faction::new((word * 64 + bit) as u16))
}

/// How well a faction knows an entity. A higher level shows all that a lower one does.
///
/// The constants are the default list. A game names its own with
/// [`SimBuilder::levels`](crate::SimBuilder::levels), and uses its own constants in `#[know]`.
/// The last level of any list belongs to an entity's owner alone.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Level(#[serde(deserialize_with = "valid_rank")] pub(crate) u8);

fn valid_rank<'de, D: Deserializer<'de>>(input: D) -> Result<u8, D::Error> {
    let rank = Some(u8::deserialize(input)?).filter(|&rank| usize::from(rank) <= Level::LIMIT);
    rank.ok_or_else(|| serde::de::Error::custom("a knowledge level is above 7"))
}

impl Level {
    /// The faction does not know that the entity exists now.
    pub const UNKNOWN: Self = Self(0);
    /// Common knowledge.
    pub const PUBLIC: Self = Self(1);
    /// Noticed, but not made out.
    pub const DETECTED: Self = Self(2);
    /// In sight.
    pub const SEEN: Self = Self(3);
    /// An ally's.
    pub const ALLY: Self = Self(4);
    /// The faction's own.
    pub const OWNER: Self = Self(5);

    pub(crate) const BITS: u32 = 3;
    pub(crate) const LIMIT: usize = (1 << Self::BITS) - 1;

    /// The level at `rank` in the game's list, from 1.
    ///
    /// # Panics
    /// If `rank` is above 7.
    pub const fn new(rank: u8) -> Self {
        assert!(rank as usize <= Self::LIMIT, "a game has at most 7 levels");
        Self(rank)
    }

    /// Its place in the game's list, from 1; zero for unknown.
    pub const fn rank(self) -> u8 {
        self.0
    }

    /// A bit for each level above `self`, up to and including `higher`.
    #[inline]
    pub(crate) const fn steps_to(self, higher: Self) -> u8 {
        (0xfe << self.0) & !(0xfe << higher.0)
    }
}
