//! Random numbers that depend on what they are for, never on what was rolled before.

use std::fmt;
use std::hash::Hasher;
use std::ops::RangeInclusive;

use siphasher::sip::SipHasher13;

use super::{Decimal, Tick};

/// The secret from which a match's dice and entity keys follow. It prints as `Seed(..)`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Seed([u64; 2]);

impl Seed {
    /// A seed from the operating system, which players cannot guess.
    ///
    /// # Errors
    /// If the operating system cannot supply random bytes.
    pub fn from_os() -> std::io::Result<Self> {
        Ok(Self([getrandom::u64()?, getrandom::u64()?]))
    }

    /// An independent seed, from which this one cannot be worked out.
    #[must_use]
    pub fn derive(&self, purpose: &str, index: u64) -> Self {
        Self([0, 1].map(|half| self.hash([name_hash(purpose), index, half, u64::MAX])))
    }

    /// The dice of one `subject`, such as an entity's key, for one purpose on one tick.
    ///
    /// ```
    /// use fogline::{Seed, Tick};
    ///
    /// let roll = || Seed::from(7).dice(Tick(12), "battle", 99_u64).roll(1..=6);
    /// assert_eq!(roll(), roll());
    /// ```
    pub fn dice(&self, tick: Tick, purpose: &str, subject: impl Into<u64>) -> Dice {
        Dice { seed: *self, cause: [tick.0.into(), name_hash(purpose), subject.into()], rolls: 0 }
    }

    pub(crate) fn words(self) -> [u64; 2] {
        self.0
    }

    pub(crate) fn from_words(words: [u64; 2]) -> Self {
        Self(words)
    }

    /// Hashes `words` with the seed as key. SipHash is a keyed pseudo-random function, so results do not give
    /// the seed away.
    pub(crate) fn hash(&self, words: [u64; 4]) -> u64 {
        let mut hasher = SipHasher13::new_with_keys(self.0[0], self.0[1]);
        hasher.write(words.map(u64::to_le_bytes).as_flattened());
        hasher.finish()
    }
}

/// A repeatable seed for tests and experiments. Players could guess a small one.
impl From<u64> for Seed {
    fn from(number: u64) -> Self {
        Self([number, 0])
    }
}

impl fmt::Debug for Seed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Seed(..)")
    }
}

/// A sequence of rolls, fixed by a [`Seed`], a tick, a purpose and a subject.
#[derive(Clone, Debug)]
pub struct Dice {
    seed: Seed,
    cause: [u64; 3],
    rolls: u64,
}

impl Dice {
    /// 64 random bits.
    pub fn bits(&mut self) -> u64 {
        let [tick, purpose, subject] = self.cause;
        self.rolls += 1;
        self.seed.hash([tick, purpose, subject, self.rolls])
    }

    /// A number from zero up to, but not including, `limit`; zero if `limit` is zero.
    pub fn below(&mut self, limit: u64) -> u64 {
        ((u128::from(self.bits()) * u128::from(limit)) >> 64) as u64
    }

    /// A number in `range`; its start if the range is empty.
    pub fn roll(&mut self, range: RangeInclusive<i32>) -> i32 {
        let (low, high) = (i64::from(*range.start()), i64::from(*range.end()));
        (low + self.below((high - low + 1).max(0) as u64) as i64) as i32
    }

    /// True with this probability, where 1 is certain.
    pub fn chance(&mut self, probability: Decimal) -> bool {
        (self.below(Decimal::ONE.raw() as u64) as i64) < probability.raw()
    }

    /// One of `choices`, if there are any.
    pub fn pick<'a, T>(&mut self, choices: &'a [T]) -> Option<&'a T> {
        choices.get(self.below(choices.len() as u64) as usize)
    }
}

/// The FNV-1a hash of a name. It is stable across builds, and folded at compile time for a literal.
#[inline]
pub(crate) const fn name_hash(name: &str) -> u64 {
    let (mut hash, mut rest) = (0xcbf2_9ce4_8422_2325_u64, name.as_bytes());
    while let [byte, tail @ ..] = rest {
        hash = (hash ^ *byte as u64).wrapping_mul(0x0100_0000_01b3);
        rest = tail;
    }
    hash
}

/// Spreads the bits of a number, as SplitMix64 does. It is reversible, so it hides nothing.
#[inline]
pub(crate) const fn scramble(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first(seed: u64, tick: u32, purpose: &str, subject: u64) -> u64 {
        Seed::from(seed).dice(Tick(tick), purpose, subject).bits()
    }

    #[test]
    fn every_part_of_the_key_matters() {
        let base = first(1, 1, "a", 1);
        for other in
            [first(2, 1, "a", 1), first(1, 2, "a", 1), first(1, 1, "b", 1), first(1, 1, "a", 2)]
        {
            assert_ne!(base, other);
        }
    }

    #[test]
    fn a_die_is_fair_and_stays_in_range() {
        let mut dice = Seed::from(1).dice(Tick(0), "fairness", 0_u64);
        let mut faces = [0; 6];
        for _ in 0..60_000 {
            faces[dice.roll(1..=6) as usize - 1] += 1;
        }
        assert!(faces.iter().all(|count| (9_600..10_400).contains(count)), "{faces:?}");
        assert!((0..1_000).all(|_| dice.chance(Decimal::ONE) && !dice.chance(Decimal::ZERO)));
        assert_eq!(dice.pick::<u8>(&[]), None);
    }

    #[test]
    fn a_seed_is_never_printed() {
        let dice = Seed::from(123_456_789).dice(Tick(0), "secret", 0_u64);
        assert!(!format!("{dice:?}").contains("123456789"));
    }
}
