//! Rolls whether an event with a mean time fires for a subject before its next check.
//!
//! The event fires with the chance `period / mean time`, on any of the period's ticks alike. The wait for a
//! check and the wait after it then add up to one period on average, which makes the whole wait average the
//! mean time.
//!
//! Most events are so rare that rolling for every subject would cost more than testing triggers. For those,
//! candidates are drawn first, each with the best chance that the factors allow, and then each rolls against
//! its own factors. In neither method does one subject's state change another's rolls.

use crate::ecs::Entities;
use crate::num::{Decimal, Dice};
use crate::script::definitions::{Origin, Polling};
use crate::script::evaluate::retain;

/// Drawing a candidate costs about as much as testing this many entities in a column.
const RARITY_FOR_DRAWING: u32 = 16;

/// One check of one event.
pub(super) struct FiringChance<'a> {
    pub world: &'a Entities,
    pub origin: &'a Origin,
    pub polling: &'a Polling,
    pub kind: u8,
    /// Candidates are drawn by index, and a spawned entity's slot must decide nothing.
    pub has_spawned: bool,
}

impl FiringChance<'_> {
    /// Whether the event is rare enough for candidates to be drawn first.
    pub fn is_rare(&self) -> bool {
        let Polling { period, min_mean_time, .. } = *self.polling;
        self.polling.half_life.is_some()
            && !self.has_spawned
            && min_mean_time >= Decimal::from(period) * RARITY_FOR_DRAWING.into()
    }

    /// Clears the bit of each subject for which the event cannot fire, whatever the factors.
    pub fn narrow_mask(&self, mask: &mut [u64]) {
        if self.is_rare() {
            let [period, min_mean_time] =
                [self.polling.period.into(), self.polling.min_mean_time].map(Decimal::raw);
            let chance = ((period as u128) << 64) / min_mean_time as u128;
            draw(self.world.dice("candidates", self.origin.bucket), chance as u64, mask);
        } else if self.polling.half_life.is_some() {
            retain(mask, |index| self.roll(index, self.polling.min_mean_time).is_some());
        }
    }

    /// For a subject that is still in the mask, the ticks until the event fires, or `None` if it does not.
    pub fn wait(&self, index: u32, mean_time: Decimal) -> Option<u32> {
        Some(self.roll(index, mean_time)?.below(self.polling.period.into()) as u32)
    }

    /// The subject's dice, if their first roll succeeds.
    fn roll(&self, index: u32, mean_time: Decimal) -> Option<Dice> {
        let key =
            self.world.entity_tables[usize::from(self.kind)].slot_entries.get(index as usize)?.key;
        let mut dice = self.world.dice("mean time", key.0 ^ self.origin.bucket);
        let certain =
            if self.is_rare() { self.polling.min_mean_time } else { self.polling.period.into() };
        let fraction = i128::from(dice.bits() >> 16);
        (fraction * i128::from(mean_time.raw()) < i128::from(certain.raw()) << 48).then_some(dice)
    }
}

/// Keeps each bit independently with the chance `chance / 2^64`. It rolls the gaps between kept bits, which
/// takes fewer rolls.
fn draw(mut dice: Dice, chance: u64, mask: &mut [u64]) {
    let times = |a: u64, b: u64| ((u128::from(a) * u128::from(b)) >> 64) as u64;
    // The chances of missing 1, 2, 4 and so on in a row.
    let mut misses = [!chance; 32];
    let misses = &mut misses[..=(mask.len() * 64).max(1).ilog2() as usize];
    (1..misses.len()).for_each(|it| misses[it] = times(misses[it - 1], misses[it - 1]));
    let mut gap = || {
        let (roll, mut odds, mut gap) = (dice.bits(), u64::MAX, 0);
        for (power, &miss) in misses.iter().enumerate().rev() {
            if times(odds, miss) > roll {
                (odds, gap) = (times(odds, miss), gap | 1 << power);
            }
        }
        gap
    };
    let mut next: usize = gap();
    for (word, bits) in mask.iter_mut().enumerate() {
        let mut drawn = 0;
        while next / 64 == word {
            drawn |= 1 << (next % 64);
            next += 1 + gap();
        }
        *bits &= drawn;
    }
}

#[test]
fn every_place_is_drawn_as_often_and_regardless_of_the_one_before() {
    use crate::num::{Seed, Tick};

    let (mut counts, mut pairs) = ([0_u32; 192], 0);
    for round in 0..20_000_u64 {
        let mut mask = [u64::MAX; 3];
        draw(Seed::from(1).dice(Tick(0), "test", round), u64::MAX / 20, &mut mask);
        crate::script::evaluate::indexes(&mask).for_each(|it| counts[it as usize] += 1);
        pairs += mask.iter().map(|word| (word & word >> 1).count_ones()).sum::<u32>();
    }
    assert!(counts.iter().all(|count| (880..1_120).contains(count)), "{counts:?}");
    assert!((9_100..9_800).contains(&pairs), "{pairs} pairs, of 9,450 expected");
}
