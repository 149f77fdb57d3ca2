//! The settings for interpolation, extrapolation, blending and prediction.

use std::time::Duration;

/// How a [`Presenter`](super::Presenter) fills the time between the server's sends.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Smoothing {
    /// Shows the match a little late, so that quantities can move between keyframes; on by default.
    pub interpolates: bool,
    /// Lengthens the interpolation delay as arrivals grow less regular; on by default.
    pub adapts: bool,
    /// How long quantities are extrapolated when an update is late, before they return to the last value
    /// received; 400 ms by default.
    pub extrapolation: Duration,
    /// The time in which a correction is 95% made; 250 ms by default.
    pub blend: Duration,
    /// Shows commands and steering at once; on by default.
    pub predicts: bool,
    /// Whether a match that is played in turns is interpolated and blended too. By default each change shows at once.
    pub interpolates_turns: bool,
}

impl Default for Smoothing {
    fn default() -> Self {
        let [extrapolation, blend] = [400, 250].map(Duration::from_millis);
        Self {
            interpolates: true,
            adapts: true,
            extrapolation,
            blend,
            predicts: true,
            interpolates_turns: false,
        }
    }
}

impl Smoothing {
    pub(super) fn without_motion(self) -> Self {
        Self { interpolates: false, extrapolation: Duration::ZERO, blend: Duration::ZERO, ..self }
    }
}
