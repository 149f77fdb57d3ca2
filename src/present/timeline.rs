//! Which moment of the match a frame shows. Times are in ticks, and may be fractions.

use super::Smoothing;
use crate::net::SENDS_PER_SECOND;

/// The share of each arrival's earliness that is believed.
const GAIN: f64 = 0.05;
/// The delay allows for this many times the mean irregularity.
const JITTERS: f64 = 3.0;
const LONGEST_ALLOWANCE_SECONDS: f64 = 0.4;
/// How much faster or slower than the match a head may run in order to reach its target.
const SLEW: f64 = 0.15;
/// A head that is further from its target than this jumps there.
const LEAP_SECONDS: f64 = 2.0;
/// The estimate runs no further than this past the last news, since the match may have stopped unannounced.
const BLIND_SECONDS: f64 = 1.5;
const LEAST_SPEED_WHILE_STOPPED: f64 = 4.0;

#[derive(Clone, Copy, Default)]
pub(super) struct Timeline {
    /// The latest tick that the server has told of.
    pub known: f64,
    has_heard: bool,
    /// The tick that a message would bear if it came now, on time.
    estimate: f64,
    /// How far from that arrivals usually are, in seconds.
    jitter: f64,
    /// Ticks a second: now, and when the clock last ran.
    rate: f64,
    pub speed: f64,
    /// What is interpolated is shown as of this.
    pub playhead: f64,
    /// What is steered is shown as of this: the tick that an input would reach the server in time for.
    pub forehead: f64,
    /// Eases to 0 when the clock stops, so that everything comes to rest as the server has it.
    pub lateness: f64,
    /// Seconds since any fixed start.
    pub now: f64,
}

impl Timeline {
    pub fn start(&mut self, tick: f64, round_trip: f64, smoothing: &Smoothing) {
        (self.known, self.estimate, self.lateness) = (tick, tick, 1.0);
        [self.playhead, self.forehead] = self.targets(round_trip, smoothing);
    }

    pub fn is_running(&self) -> bool {
        self.rate > 0.0
    }

    /// The ticks a second at which the playhead moves. While the clock stands, it still follows steps.
    fn playback_speed(&self) -> f64 {
        if self.is_running() { self.speed } else { self.speed.max(LEAST_SPEED_WHILE_STOPPED) }
    }

    /// The time between two sends.
    pub fn send(&self) -> f64 {
        self.speed / f64::from(SENDS_PER_SECOND)
    }

    fn allowance(&self) -> f64 {
        (self.jitter * JITTERS).min(LONGEST_ALLOWANCE_SECONDS) * self.speed
    }

    fn targets(&self, round_trip: f64, smoothing: &Smoothing) -> [f64; 2] {
        let allowance = if smoothing.adapts { self.allowance() } else { 0.0 };
        let delay = if smoothing.interpolates { self.send().max(1.0) + allowance } else { 0.0 };
        match self.is_running() {
            true => [
                self.estimate - delay,
                self.estimate + round_trip * self.rate + 1.0 + self.allowance(),
            ],
            false => [self.known; 2],
        }
    }

    pub fn advance(&mut self, now: f64, (rate, round_trip): (f64, f64), smoothing: &Smoothing) {
        let elapsed = (now - std::mem::replace(&mut self.now, now)).max(0.0);
        // A server's word for its speed is not to be divided by, or multiplied without end.
        self.rate = if rate > 0.0 { rate.clamp(1e-6, 1e6) } else { 0.0 };
        self.speed =
            if self.is_running() || self.speed == 0.0 { self.rate.max(1e-6) } else { self.speed };
        let horizon = self.known + 1.0 + BLIND_SECONDS * self.rate;
        self.estimate = if self.is_running() {
            horizon.min(self.estimate + elapsed * self.rate)
        } else {
            self.known
        };
        let pace = if self.estimate < horizon { self.rate } else { 0.0 };
        let reach = elapsed * self.playback_speed() * if self.is_running() { SLEW } else { 1.0 };
        let [playhead, forehead] = self.targets(round_trip, smoothing);
        for (head, target) in [(&mut self.playhead, playhead), (&mut self.forehead, forehead)] {
            *head += elapsed * pace;
            let gap = target - *head;
            *head += if gap.abs() > 2.0 + LEAP_SECONDS * self.speed {
                gap
            } else {
                gap.clamp(-reach, reach)
            };
        }
        self.lateness = (self.lateness + if self.is_running() { elapsed } else { -2.0 * elapsed })
            .clamp(0.0, 1.0);
    }

    /// Takes in the tick of a message that has just come.
    pub fn hear(&mut self, tick: f64) {
        (self.has_heard, self.known) = (self.has_heard || tick > self.known, self.known.max(tick));
    }

    /// Learns from how early the frame's newest message was. Those that came with it were held up.
    pub fn learn(&mut self) {
        if !std::mem::take(&mut self.has_heard) {
            return;
        }
        let earliness = self.known - self.estimate;
        let is_surprise = earliness.abs() > 1.0 + BLIND_SECONDS * self.speed / 2.0;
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
