//! Sequence numbers that are sent as their low bits, and a sliding window of those that have arrived.

/// The number nearest to `near` whose lowest `bits` bits are `low`.
pub fn widen(low: u64, bits: u32, near: u64) -> u64 {
    let period = 1 << bits;
    let ahead = low.wrapping_sub(near) % period;
    let next = near.saturating_add(ahead);
    if ahead < period / 2 { next } else { next.checked_sub(period).unwrap_or(next) }
}

/// Which of the latest 128 sequence numbers have arrived. Anything older counts as having arrived.
#[derive(Default)]
pub struct SequenceWindow {
    /// One more than the greatest value seen.
    end: u64,
    /// Bit `n` is set while `end - 1 - n` is missing.
    missing: u128,
}

impl SequenceWindow {
    pub fn widen(&self, low: u64, bits: u32) -> u64 {
        widen(low, bits, self.end)
    }

    pub fn newest(&self) -> Option<u64> {
        self.end.checked_sub(1)
    }

    /// Bit `n` says whether `newest - 1 - n` was seen.
    pub fn before_newest(&self) -> u32 {
        !(self.missing >> 1) as u32
    }

    pub fn contains(&self, value: u64) -> bool {
        value < self.end && self.missing & bit(self.end - 1 - value) == 0
    }

    /// Records a value, and returns whether it is new.
    pub fn insert(&mut self, value: u64) -> bool {
        let is_new = !self.contains(value);
        if value >= self.end {
            let step = (value - self.end + 1).min(128) as u32;
            self.missing = !(!self.missing).unbounded_shl(step);
            self.end = value.saturating_add(1);
        }
        self.missing &= !bit((self.end - 1).saturating_sub(value));
        is_new
    }
}

fn bit(index: u64) -> u128 {
    if index < 128 { 1 << index } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn widening_crosses_the_wrap_both_ways() {
        assert_eq!(widen(2, 16, 65_530), 65_538);
        assert_eq!(widen(65_530, 16, 65_538), 65_530);
        assert_eq!(widen(65_530, 16, 2), 65_530);
    }

    #[test]
    fn each_value_is_new_once_and_only_while_recent() {
        let mut window = SequenceWindow::default();
        let answers = [3, 1, 3, 1, 0, 200, 73, 72, 73].map(|value| window.insert(value));
        assert_eq!(answers, [true, true, false, false, true, true, true, false, false]);
        window.insert(198);
        assert_eq!((window.newest(), window.before_newest()), (Some(200), 0b10));
    }
}
