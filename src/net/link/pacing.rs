//! Pacing and congestion control: the resend timeout and the send rate, both from the measured round trip.
//!
//! The congestion window responds to delay, not to loss. A radio link that loses a fifth of its datagrams
//! is not congested, whereas a path whose queue grows is.

use std::time::Duration;

use super::limits::{CHUNK_BYTES, CHUNKS_IN_FLIGHT, TIMEOUT};

const MIN_WINDOW: usize = 4 * CHUNK_BYTES;
const FIRST_WINDOW: usize = 16 * CHUNK_BYTES;
const MAX_WINDOW: usize = CHUNKS_IN_FLIGHT * CHUNK_BYTES;
/// The most bytes sent in one burst, which is well inside a default socket buffer.
const BURST_BYTES: i64 = 16 * CHUNK_BYTES as i64;
const FIRST_ROUND_TRIP: Duration = Duration::from_millis(200);
/// Allows for the gaps between the two sides' flushes.
const SLACK: Duration = Duration::from_millis(25);
const MAX_BACKOFF: Duration = Duration::from_secs(1);
/// A peer that has stalled gives a round trip of many seconds. However long that makes the wait, a lost chunk
/// must be tried several times before the connection times out.
const MAX_RESEND_TIMEOUT: Duration = Duration::from_secs(TIMEOUT.as_secs() / 5);
/// The path's base delay is the least round trip in the last two such periods. Older samples are dropped
/// because routes change.
const FLOOR_PERIOD: Duration = Duration::from_secs(10);

/// The least round trip seen since some moment.
#[derive(Clone, Copy)]
struct MinRoundTrip {
    since: Duration,
    round_trip: Duration,
}

impl MinRoundTrip {
    fn since(since: Duration) -> Self {
        Self { since, round_trip: Duration::MAX }
    }
}

pub struct Pacer {
    round_trip: Duration,
    deviation: Duration,
    is_measured: bool,
    this_round: MinRoundTrip,
    this_period: MinRoundTrip,
    last_period: MinRoundTrip,
    window: usize,
    window_was_used: bool,
    credit: i64,
    refilled: Duration,
}

impl Pacer {
    pub fn new(now: Duration) -> Self {
        Self {
            round_trip: FIRST_ROUND_TRIP,
            deviation: FIRST_ROUND_TRIP / 4,
            is_measured: false,
            this_round: MinRoundTrip::since(now),
            this_period: MinRoundTrip::since(now),
            last_period: MinRoundTrip::since(now),
            window: FIRST_WINDOW,
            window_was_used: false,
            credit: BURST_BYTES,
            refilled: now,
        }
    }

    pub fn round_trip(&self) -> Duration {
        self.round_trip
    }

    /// How long to wait for an acknowledgement before resending. It backs off as `silence` grows, which is
    /// the time since the last acknowledgement.
    pub fn resend_timeout(&self, silence: Duration) -> Duration {
        let usual = self.round_trip + (4 * self.deviation).max(self.round_trip / 4).max(SLACK);
        usual.clamp((silence / 3).min(MAX_BACKOFF), MAX_RESEND_TIMEOUT)
    }

    pub fn measure(&mut self, now: Duration, sample: Duration) {
        if self.is_measured {
            self.deviation = (3 * self.deviation + self.round_trip.abs_diff(sample)) / 4;
            self.round_trip = (7 * self.round_trip + sample) / 8;
        } else {
            (self.round_trip, self.deviation, self.is_measured) = (sample, sample / 4, true);
        }
        if now >= self.this_period.since + FLOOR_PERIOD {
            (self.last_period, self.this_period) = (self.this_period, MinRoundTrip::since(now));
        }
        self.this_period.round_trip = self.this_period.round_trip.min(sample);
        self.this_round.round_trip = self.this_round.round_trip.min(sample);
        if now >= self.this_round.since + self.round_trip {
            self.resize_window();
            (self.this_round, self.window_was_used) = (MinRoundTrip::since(now), false);
        }
    }

    /// Resizes the window by the least round trip of this round. A queue delays even the quickest datagram
    /// of a round, which jitter seldom does.
    fn resize_window(&mut self) {
        let floor = self.this_period.round_trip.min(self.last_period.round_trip);
        // After a long stall, a round can outlast both periods.
        let queueing = self.this_round.round_trip.saturating_sub(floor);
        let tolerated = (floor / 4).max(SLACK) + self.deviation;
        if queueing > 2 * tolerated {
            self.window = (self.window * 3 / 4).max(MIN_WINDOW);
        } else if self.window_was_used && queueing < tolerated {
            self.window = (self.window * 5 / 4).min(MAX_WINDOW);
        }
    }

    /// Adds send credit, at a little over one window per round trip.
    pub fn refill(&mut self, now: Duration, silence: Duration) {
        if silence > 4 * self.resend_timeout(Duration::ZERO) {
            self.window = MIN_WINDOW;
        }
        let elapsed = now.saturating_sub(self.refilled).as_nanos();
        let earned = elapsed * (self.window as u128 * 5 / 4) / self.round_trip.as_nanos().max(1);
        if earned > 0 {
            let earned = earned.min(2 * BURST_BYTES as u128) as i64;
            (self.credit, self.refilled) = ((self.credit + earned).min(BURST_BYTES), now);
        }
    }

    pub fn has_credit(&self) -> bool {
        self.credit > 0
    }

    pub fn has_room(&mut self, bytes_in_flight: usize) -> bool {
        self.window_was_used |= bytes_in_flight >= self.window / 2;
        bytes_in_flight < self.window
    }

    pub fn spend(&mut self, bytes: usize) {
        self.credit -= bytes as i64;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_peer_that_has_stalled_is_still_resent_to_before_the_timeout() {
        let mut pacer = Pacer::new(Duration::ZERO);
        pacer.measure(Duration::from_secs(1), Duration::from_millis(100));
        pacer.measure(Duration::from_secs(15), Duration::from_secs(14));
        assert_eq!(pacer.resend_timeout(Duration::ZERO), Duration::from_secs(3));
    }

    #[test]
    fn a_round_quicker_than_the_floor_shows_no_queue() {
        let mut pacer = Pacer::new(Duration::ZERO);
        for (now, sample) in [(0, 60), (1, 1), (11, 60), (22, 60), (100, 60)] {
            pacer.measure(Duration::from_secs(now), Duration::from_secs(sample));
        }
        assert_eq!(pacer.window, FIRST_WINDOW);
    }
}
