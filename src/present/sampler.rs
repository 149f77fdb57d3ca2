//! Sampling a track: the state that it shows at one moment, by interpolation or extrapolation.

use super::Smoothing;
use super::timeline::Timeline;
use super::track::{Keyframe, PoolSlot, Track};
use crate::ecs::{Faction, ones};
use crate::visibility::{Chains, FilterContext, KindCopy, Priority};

/// The slots of the scratch copy that hold a sample and a blend in progress.
pub(super) const SAMPLE: u32 = 0;
const BLEND: u32 = 1;
/// An error is dropped after this many blend times, when it has shrunk to a millionth.
const BLENDS_TO_FORGET: f64 = 4.6;

#[derive(Clone, Copy)]
pub(super) struct Sampler<'a> {
    pub timeline: &'a Timeline,
    pub smoothing: &'a Smoothing,
    pub chains: &'a Chains,
    pub faction: Faction,
}

impl Sampler<'_> {
    /// The ticks between an entity's keyframes. An entity of low priority is interpolated over only one send.
    pub fn interval(&self, priority: Priority) -> f64 {
        self.timeline.send_interval()
            * f64::from(if priority == Priority::Low { 1 } else { priority.period() })
    }

    /// The tick at which a track is shown. An entity that is sent less often is shown further in the past.
    pub fn time(&self, track: &Track) -> f64 {
        let Timeline { playhead, delay_weight, .. } = *self.timeline;
        match self.smoothing.interpolates {
            true => {
                playhead
                    - delay_weight
                        * (self.interval(track.priority) - self.timeline.send_interval().max(1.0))
                            .max(0.0)
            }
            false => playhead.max(track.last().tick),
        }
    }

    /// How many ticks past its last keyframe an entity is extrapolated. This grows while the next keyframe is
    /// late, up to the limit, and then shrinks back to zero.
    fn extrapolated_ticks(&self, track: &Track) -> f64 {
        let (last, limit) =
            (track.last().tick, self.smoothing.extrapolation.as_secs_f64() * self.timeline.speed);
        let may_be_late = match track.priority {
            Priority::Low => false,
            Priority::Top => self.timeline.known <= last,
            other => {
                self.timeline.known < last + self.interval(other) + self.timeline.send_interval()
            }
        };
        let past = if may_be_late { self.time(track) - last } else { 0.0 };
        past.min(2.0 * limit - past).max(0.0) * self.timeline.delay_weight
    }

    pub fn is_at_rest(&self, track: &Track) -> bool {
        let has_passed = self.time(track) > track.last().tick
            || self.timeline.delay_weight == 0.0 && self.time(track) >= track.last().tick;
        has_passed
            && self.extrapolated_ticks(track) == 0.0
            && track.overlay.is_none()
            && track.error.is_none()
    }

    /// The share of a track's error that is left; `None` if it has no error, or the error can be dropped.
    pub fn error_share(&self, track: &Track) -> Option<f64> {
        let age =
            (self.timeline.now - track.error.as_ref()?.since) / self.smoothing.blend.as_secs_f64();
        (age < BLENDS_TO_FORGET).then(|| (-3.0 * age).exp())
    }

    /// Writes the entity's state into the `SAMPLE` slot of `out`, without its error.
    pub fn sample(&self, (handle, track): (u32, &Track), pool: &KindCopy, out: &mut KindCopy) {
        let time = self.time(track);
        let place = track.keyframes.iter().rposition(|key| key.tick <= time).unwrap_or(0);
        let key = track.keyframes[place];
        out.assign(SAMPLE, pool, key.slot);
        let mut interpolate = |from: Keyframe, to: Keyframe, time: f64, columns: u64| {
            let progress = (time - from.tick) / (to.tick - from.tick);
            self.mix((handle, columns), pool, [from.slot, to.slot], progress, (out, SAMPLE));
        };
        match (track.keyframes.get(place + 1), self.extrapolated_ticks(track)) {
            (Some(&next), _) if time > key.tick => interpolate(key, next, time, u64::MAX),
            // One change is not a trend, so only the columns that also changed before it are extrapolated.
            (None, extrapolated_ticks) if place > 1 && extrapolated_ticks > 0.0 => {
                let [first, second] = [2, 1].map(|back| track.keyframes[place - back]);
                interpolate(
                    second,
                    key,
                    key.tick + extrapolated_ticks,
                    differing(pool, [first.slot, second.slot]),
                );
            }
            _ => {}
        }
        let Some(overlay) = &track.overlay else { return };
        let [now, own] = [pool.record(overlay.slots[0]), out.record(SAMPLE)];
        if overlay.columns == u64::MAX || !own.state.is_live() || !now.state.is_live() {
            out.assign(SAMPLE, pool, overlay.slots[0]);
        } else {
            for column in ones(overlay.columns) {
                out.rows
                    .column_mut(column)
                    .assign(own.live_row, pool.rows.column(column).any(now.live_row));
            }
        }
        let progress = (self.timeline.prediction_head - overlay.tick).clamp(0.0, 2.0);
        self.mix((handle, overlay.columns), pool, overlay.slots, progress, (out, SAMPLE));
    }

    /// Adds what is left of the error to the sample. The blend goes through the interpolation filters, so
    /// that a value which steps or wraps round does so here too.
    pub fn add_error(&self, (handle, track): (u32, &Track), pool: &KindCopy, out: &mut KindCopy) {
        let Some((error, share)) = track.error.as_ref().zip(self.error_share(track)) else {
            return;
        };
        out.assign(BLEND, pool, error.slots[0]);
        self.mix(
            (handle, u64::MAX),
            pool,
            error.slots,
            share.min(1.0 - f64::EPSILON),
            (out, BLEND),
        );
        let [sample, blend, base] =
            [out.record(SAMPLE), out.record(BLEND), pool.record(error.slots[0])];
        if sample.state.is_live() && sample.state.level() == base.state.level() {
            for column in 0..out.rows.width() {
                let from = pool.rows.column(column).any(base.live_row);
                out.rows.column_mut(column).shift_as_far_as(sample.live_row, from, blend.live_row);
            }
        }
    }

    /// Sets some columns of a state by interpolating or extrapolating between two other states. A column
    /// moves only if both know it at the same level, so a memory stays still and a first sighting appears in
    /// place.
    fn mix(
        &self,
        (handle, columns): (u32, u64),
        pool: &KindCopy,
        slots: [PoolSlot; 2],
        progress: f64,
        (out, slot): (&mut KindCopy, PoolSlot),
    ) {
        let ([from, to], own) = (slots.map(|it| pool.record(it)), out.record(slot));
        let level = from.state.level();
        if !from.state.is_live() || to.state.level() != level || !own.state.is_live() {
            return;
        }
        for column in ones(columns).take_while(|&it| it < pool.rows.width()) {
            let cells = pool.rows.column(column);
            let (first, second) = (cells.any(from.live_row), cells.any(to.live_row));
            if cells.equals(from.live_row, second)
                || !cells.is_filled(from.live_row)
                || !cells.is_filled(to.live_row)
            {
                continue;
            }
            if self.chains.columns >> column & 1 == 1 {
                out.rows.column_mut(column).assign(own.live_row, first);
                let context = FilterContext {
                    faction: self.faction,
                    handle,
                    level,
                    key: None,
                    other: second,
                    progress,
                };
                self.chains.run(&mut out.rows, (column, own.live_row), context);
            } else {
                let (base, share) =
                    if progress < 1.0 { (first, progress) } else { (second, progress - 1.0) };
                out.rows.column_mut(column).assign(own.live_row, base);
                out.rows.column_mut(column).shift(own.live_row, first, second, share);
            }
        }
    }
}

/// The columns in which two live states differ.
fn differing(pool: &KindCopy, slots: [PoolSlot; 2]) -> u64 {
    let [Some(first), Some(second)] = slots.map(|it| pool.record(it).rows()[0]) else { return 0 };
    let differs =
        |&it: &usize| !pool.rows.column(it).equals(first, pool.rows.column(it).any(second));
    (0..pool.rows.width()).filter(differs).fold(0, |columns, it| columns | 1 << it)
}
