//! What a simulated network does to datagrams.

use std::time::Duration;

use crate::Dice;

/// The faults of a [`Network`](super::Network), applied to each direction of each path on its own.
///
/// The default is a perfect network. Chances run from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct Conditions {
    loss: f64,
    burst_chance: f64,
    burst_length: u32,
    delay: Duration,
    jitter: Duration,
    duplication: f64,
    reordering_chance: f64,
    reordering_delay: Duration,
    bytes_per_second: Option<u64>,
}

/// How much traffic a limited path queues before it drops datagrams, as a router would.
const QUEUE_TIME: Duration = Duration::from_millis(250);

impl Conditions {
    /// Loses each datagram with this chance. At 1 the network is down.
    pub fn loss(self, chance: f64) -> Self {
        Self { loss: chance, ..self }
    }

    /// With this chance, a datagram is the first of `length` that are lost in a row.
    pub fn bursts(self, chance: f64, length: u32) -> Self {
        Self { burst_chance: chance, burst_length: length, ..self }
    }

    /// Delays every datagram by this much, which is half the round trip.
    pub fn delay(self, one_way: Duration) -> Self {
        Self { delay: one_way, ..self }
    }

    /// Adds an evenly spread delay of up to `most`, which lets datagrams overtake each other.
    pub fn jitter(self, most: Duration) -> Self {
        Self { jitter: most, ..self }
    }

    /// Delivers a datagram twice with this chance.
    pub fn duplication(self, chance: f64) -> Self {
        Self { duplication: chance, ..self }
    }

    /// With this chance, holds a datagram back for `extra` while later ones pass.
    pub fn reordering(self, chance: f64, extra: Duration) -> Self {
        Self { reordering_chance: chance, reordering_delay: extra, ..self }
    }

    /// Limits the rate of UDP payload. The excess queues for up to 250 ms, and is lost beyond that.
    pub fn bandwidth(self, bytes_per_second: u64) -> Self {
        Self { bytes_per_second: Some(bytes_per_second), ..self }
    }
}

/// One direction between two addresses. It has its own dice, so other traffic does not change its rolls.
pub(super) struct Path {
    dice: Dice,
    burst_left: u32,
    busy_until: Duration,
}

impl Path {
    pub fn new(dice: Dice) -> Self {
        Self { dice, burst_left: 0, busy_until: Duration::ZERO }
    }

    /// When each copy of a datagram that is sent now will arrive.
    pub fn carry(&mut self, conditions: &Conditions, now: Duration, bytes: usize) -> Vec<Duration> {
        let Some(departure) = self.queue(conditions, now, bytes) else { return Vec::new() };
        if self.is_lost(conditions) {
            return Vec::new();
        }
        let copies = if self.happens(conditions.duplication) { 2 } else { 1 };
        (0..copies).map(|_| departure + self.travel_time(conditions)).collect()
    }

    fn queue(&mut self, conditions: &Conditions, now: Duration, bytes: usize) -> Option<Duration> {
        let Some(rate) = conditions.bytes_per_second else { return Some(now) };
        let start = self.busy_until.max(now);
        let nanoseconds = (bytes as u64 * 1_000_000_000).checked_div(rate)?;
        (start - now <= QUEUE_TIME).then(|| {
            self.busy_until = start + Duration::from_nanos(nanoseconds);
            self.busy_until
        })
    }

    fn is_lost(&mut self, conditions: &Conditions) -> bool {
        self.burst_left = self.burst_left.min(conditions.burst_length);
        if self.burst_left == 0 && self.happens(conditions.burst_chance) {
            self.burst_left = conditions.burst_length;
        }
        let is_in_burst = self.burst_left > 0;
        self.burst_left = self.burst_left.saturating_sub(1);
        is_in_burst || self.happens(conditions.loss)
    }

    fn travel_time(&mut self, conditions: &Conditions) -> Duration {
        let jitter = Duration::from_nanos(self.dice.below(conditions.jitter.as_nanos() as u64));
        let is_held = self.happens(conditions.reordering_chance);
        conditions.delay + jitter + conditions.reordering_delay * u32::from(is_held)
    }

    fn happens(&mut self, chance: f64) -> bool {
        const STEPS: u64 = 1 << 32;
        chance > 0.0 && (self.dice.below(STEPS) as f64) < chance * STEPS as f64
    }
}
