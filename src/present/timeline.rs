//! Which moment of the match a frame shows. Times are in ticks, and may be fractions.

use super::Smoothing;
use crate::net::SENDS_PER_SECOND;

/// The share of each arrival's timing error by which the estimate is corrected.
const GAIN: f64 = 0.05;
/// The jitter margin is this many times the mean jitter.
const JITTER_MARGIN_FACTOR: f64 = 3.0;
const MAX_JITTER_MARGIN_SECONDS: f64 = 0.4;
/// How much faster or slower than the match the playhead and the prediction head may run to reach their
/// targets.
const SLEW: f64 = 0.15;
/// The playhead or the prediction head jumps to its target if it is further away than this.
const JUMP_SECONDS: f64 = 2.0;
/// The estimate runs no further than this past the last update, since the match may have stopped unannounced.
const MAX_SILENCE_SECONDS: f64 = 1.5;
const LEAST_SPEED_WHILE_STOPPED: f64 = 4.0;

#[derive(Clone, Copy, Default)]
pub(super) struct Timeline {
    /// The latest tick that the server has reported.
    pub known: f64,
    has_new_tick: bool,
    /// The tick that a message would carry if it arrived now, on time.
    estimate: f64,
    /// The mean distance of arrivals from the estimate, in seconds.
    jitter: f64,
    /// Ticks a second. `rate` is zero while the clock is stopped, and `speed` keeps the last running rate.
    rate: f64,
    pub speed: f64,
    /// The time at which interpolated entities are shown.
    pub playhead: f64,
    /// The time at which steered entities are shown: the tick that an input sent now would arrive in time
    /// for.
    pub prediction_head: f64,
    /// Scales extrapolation and the extra delay of rarely sent entities. It eases from 1 to 0 when the clock
    /// stops, so that everything comes to rest in the server's state.
    pub delay_weight: f64,
    /// Seconds since any fixed start.
    pub now: f64,
}

impl Timeline {
    pub fn start(&mut self, tick: f64, round_trip: f64, smoothing: &Smoothing) {
        (self.known, self.estimate, self.delay_weight) = (tick, tick, 1.0);
        [self.playhead, self.prediction_head] = self.targets(round_trip, smoothing);
    }

    pub fn jump_to_latest(&mut self) {
        (self.estimate, self.playhead, self.prediction_head) = (self.known, self.known, self.known);
        self.delay_weight = 0.0;
    }

    pub fn is_running(&self) -> bool {
        self.rate > 0.0
    }

    /// The ticks a second at which the playhead moves. It keeps moving while the clock is stopped, to follow
    /// steps.
    fn playback_speed(&self) -> f64 {
        if self.is_running() { self.speed } else { self.speed.max(LEAST_SPEED_WHILE_STOPPED) }
    }

    /// The ticks between two of the server's sends.
    pub fn send_interval(&self) -> f64 {
        self.speed / f64::from(SENDS_PER_SECOND)
    }

    fn jitter_margin(&self) -> f64 {
        (self.jitter * JITTER_MARGIN_FACTOR).min(MAX_JITTER_MARGIN_SECONDS) * self.speed
    }

    fn targets(&self, round_trip: f64, smoothing: &Smoothing) -> [f64; 2] {
        let jitter_margin = if smoothing.adapts { self.jitter_margin() } else { 0.0 };
        let delay = if smoothing.interpolates {
            self.send_interval().max(1.0) + jitter_margin
        } else {
            0.0
        };
        match self.is_running() {
            true => [
                self.estimate - delay,
                self.estimate + round_trip * self.rate + 1.0 + self.jitter_margin(),
            ],
            false => [self.known; 2],
        }
    }

    pub fn advance(&mut self, now: f64, (rate, round_trip): (f64, f64), smoothing: &Smoothing) {
        let elapsed = (now - std::mem::replace(&mut self.now, now)).max(0.0);
        // The rate comes from the server, so it is clamped to be safe to divide and multiply by.
        self.rate = if rate > 0.0 { rate.clamp(1e-6, 1e6) } else { 0.0 };
        self.speed =
            if self.is_running() || self.speed == 0.0 { self.rate.max(1e-6) } else { self.speed };
        let horizon = self.known + 1.0 + MAX_SILENCE_SECONDS * self.rate;
        self.estimate = if self.is_running() {
            horizon.min(self.estimate + elapsed * self.rate)
        } else {
            self.known
        };
        let pace = if self.estimate < horizon { self.rate } else { 0.0 };
        let reach = elapsed * self.playback_speed() * if self.is_running() { SLEW } else { 1.0 };
        let [playhead, prediction_head] = self.targets(round_trip, smoothing);
        for (head, target) in
            [(&mut self.playhead, playhead), (&mut self.prediction_head, prediction_head)]
        {
            *head += elapsed * pace;
            let gap = target - *head;
            *head += if gap.abs() > 2.0 + JUMP_SECONDS * self.speed {
                gap
            } else {
                gap.clamp(-reach, reach)
            };
        }
        self.delay_weight = (self.delay_weight
            + if self.is_running() { elapsed } else { -2.0 * elapsed })
        .clamp(0.0, 1.0);
    }

    /// Records the tick of a message that has just arrived.
    pub fn note_arrival(&mut self, tick: f64) {
        (self.has_new_tick, self.known) =
            (self.has_new_tick || tick > self.known, self.known.max(tick));
    }

    /// Updates the estimate and the jitter from how early the frame's newest message was. Older messages of
    /// the same frame were delayed, so they are ignored.
    pub fn update_estimate(&mut self) {
        if !std::mem::take(&mut self.has_new_tick) {
            return;
        }
        let earliness = self.known - self.estimate;
        let is_surprise = earliness.abs() > 1.0 + MAX_SILENCE_SECONDS * self.speed / 2.0;
        self.estimate += if is_surprise { earliness } else { GAIN * earliness };
        if self.is_running() && !is_surprise {
            self.jitter += GAIN * (earliness.abs() / self.speed - self.jitter);
        }
    }

    /// How far behind the usual arrival the playhead is, in seconds.
    pub fn delay(&self) -> f64 {
        ((self.estimate - self.playhead) / self.playback_speed()).max(0.0)
    }
}
