//! The tracks of one kind's entities: starting them, adding keyframes and predictions, and drawing them.

use std::collections::BTreeMap;

use super::sampler::{SAMPLE, Sampler};
use super::track::{Keyframe, Overlay, Pool, Track, VisualError};
use crate::ecs::{KindInfo, Schema};
use crate::visibility::{KindCopy, Priority};

pub(super) struct KindTracks {
    tracks: BTreeMap<u32, Track>,
    pool: Pool,
    scratch: KindCopy,
    /// The handles that this frame has changed, in order, each with its columns.
    pub changes: Vec<(u32, u64)>,
}

impl KindTracks {
    pub fn new(schema: &Schema, kind: &KindInfo) -> Self {
        let [states, scratch] = [(); 2].map(|()| KindCopy::blank(schema, kind));
        Self { tracks: BTreeMap::new(), pool: Pool::new(states), scratch, changes: Vec::new() }
    }

    pub fn clear(&mut self) {
        std::mem::take(&mut self.tracks).values().for_each(|track| self.pool.free(track.slots()));
    }

    /// Records each track's baseline: what this frame would show if no update or prediction changed it.
    pub fn record_baselines(&mut self, sampler: Sampler<'_>) {
        for (&handle, track) in
            self.tracks.iter_mut().filter(|_| !sampler.smoothing.blend.is_zero())
        {
            sampler.sample((handle, track), &self.pool.states, &mut self.scratch);
            sampler.add_error((handle, track), &self.pool.states, &mut self.scratch);
            track.baseline = Some(self.pool.store(&self.scratch, SAMPLE));
        }
    }

    /// Returns the entity's track. If it has none, one is started from the state that is shown.
    fn track(&mut self, handle: u32, shown: &KindCopy, tick: f64) -> (&mut Track, &mut Pool) {
        let track = self.tracks.entry(handle).or_insert_with(|| {
            let [slot, baseline] = [(); 2].map(|()| self.pool.store(shown, handle));
            Track {
                keyframes: [Keyframe { tick, slot }].into(),
                baseline: Some(baseline),
                ..Track::default()
            }
        });
        (track, &mut self.pool)
    }

    /// Adds an entity's state on `tick` as a keyframe, if it has changed. `quiet` is the tick of the previous
    /// update.
    pub fn add_keyframe(
        &mut self,
        (handle, priority): (u32, Priority),
        [latest, shown]: [&KindCopy; 2],
        [quiet, tick]: [f64; 2],
        sampler: Sampler<'_>,
    ) {
        let is_old = self.tracks.get(&handle).map_or_else(
            || latest.equals(handle, shown, handle),
            |track| latest.equals(handle, &self.pool.states, track.last().slot),
        );
        if is_old {
            return;
        }
        // The entity is taken to have kept its old state until the last tick on which it could have been
        // sent.
        let (interval, send) = (sampler.interval(priority), sampler.timeline.send_interval());
        let (still, slack) =
            if interval > send { (quiet.min(tick - interval), 1.5 * send) } else { (quiet, 0.0) };
        let (track, pool) = self.track(handle, shown, still);
        if latest.record(handle).state.is_live() {
            track.priority = priority;
        }
        let last = track.last();
        if tick <= last.tick {
            pool.states.assign(last.slot, latest, handle);
            return;
        } else if still > last.tick + slack {
            self.scratch.assign(SAMPLE, &self.pool.states, last.slot);
            let slot = self.pool.store(&self.scratch, SAMPLE);
            self.track(handle, shown, still).0.keyframes.push_back(Keyframe { tick: still, slot });
        }
        let (track, pool) = self.track(handle, shown, still);
        track.keyframes.push_back(Keyframe { tick, slot: pool.store(latest, handle) });
    }

    /// Makes every overlay show what the server last sent, until the keyframes have caught up.
    pub fn confirm_overlays(&mut self, latest: &KindCopy, known: f64) {
        for (&handle, overlay) in
            self.tracks.iter_mut().filter_map(|(it, track)| Some((it, track.overlay.as_mut()?)))
        {
            overlay
                .slots
                .into_iter()
                .for_each(|slot| _ = self.pool.states.assign(slot, latest, handle));
            overlay.until.get_or_insert(known);
        }
    }

    /// Shows some columns of an entity as they are predicted for `tick`.
    pub fn set_overlay(
        &mut self,
        (handle, columns): (u32, u64),
        [predicted, shown]: [&KindCopy; 2],
        [known, tick]: [f64; 2],
    ) {
        let (track, pool) = self.track(handle, shown, known);
        let earlier = track.overlay.take().inspect(|overlay| pool.free(overlay.slots));
        let (slots, columns) = (
            [(); 2].map(|()| pool.store(predicted, handle)),
            columns | earlier.map_or(0, |it| it.columns),
        );
        track.overlay = Some(Overlay { columns, slots, tick, until: None });
    }

    /// Sets the state that the entity's overlay has on the following tick.
    pub fn set_next_overlay_state(&mut self, handle: u32, predicted: &KindCopy) {
        if let Some(overlay) = self.tracks.get(&handle).and_then(|track| track.overlay.as_ref()) {
            self.pool.states.assign(overlay.slots[1], predicted, handle);
        }
    }

    /// Makes this frame's changes to an entity show at once, with no blending.
    pub fn snap(&mut self, handle: u32) {
        if let Some(track) = self.tracks.get_mut(&handle) {
            self.pool.free(track.baseline.take());
        }
    }

    fn has_expired(track: &Track, sampler: Sampler<'_>) -> bool {
        track
            .overlay
            .as_ref()
            .and_then(|overlay| overlay.until)
            .is_some_and(|until| until <= sampler.time(track))
    }

    pub fn has_expired_overlay(&self, sampler: Sampler<'_>) -> bool {
        self.tracks.values().any(|track| Self::has_expired(track, sampler))
    }

    pub fn draw(&mut self, shown: &mut KindCopy, sampler: Sampler<'_>) {
        let Self { tracks, pool, scratch, changes } = self;
        tracks.retain(|&handle, track| {
            let (has_expired, is_forgotten) =
                (Self::has_expired(track, sampler), sampler.error_share(track).is_none());
            pool.free(track.overlay.take_if(|_| has_expired).into_iter().flat_map(|it| it.slots));
            let is_replaced = track.baseline.is_some();
            pool.free(
                track
                    .error
                    .take_if(|_| is_forgotten || is_replaced)
                    .into_iter()
                    .flat_map(|it| it.slots),
            );
            sampler.sample((handle, track), &pool.states, scratch);
            match track.baseline.take() {
                Some(was) if scratch.equals(SAMPLE, &pool.states, was) => pool.free([was]),
                Some(was) => {
                    track.error = Some(VisualError {
                        slots: [pool.store(scratch, SAMPLE), was],
                        since: sampler.timeline.now,
                    })
                }
                None => {}
            }
            sampler.add_error((handle, track), &pool.states, scratch);
            changes.extend(shown.assign(handle, scratch, SAMPLE).map(|columns| (handle, columns)));
            // Two keyframes before the present one are kept, to extrapolate from.
            while track.keyframes.get(3).is_some_and(|key| key.tick <= sampler.time(track)) {
                pool.free(track.keyframes.pop_front().map(|key| key.slot));
            }
            let is_at_rest = sampler.is_at_rest(track);
            pool.free(track.slots().filter(|_| is_at_rest));
            !is_at_rest
        });
    }
}
