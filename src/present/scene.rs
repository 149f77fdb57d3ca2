//! The scene, which turns the view that a client holds into the view that is drawn.

use std::collections::BTreeMap;

use super::Smoothing;
use super::input_stream::InputStream;
use super::kind_tracks::KindTracks;
use super::predicted_view::PredictedView;
use super::sampler::Sampler;
use super::timeline::Timeline;
use crate::commands::Touched;
use crate::net::{Client, Received, Steered};
use crate::num::Tick;
use crate::visibility::{Chain, Filters, View, ViewCopy};

/// The timeline, settings and filters that a scene is drawn with.
#[derive(Clone, Copy)]
pub(super) struct DrawContext<'a> {
    pub timeline: &'a Timeline,
    pub smoothing: &'a Smoothing,
    pub filters: &'a Filters,
}

pub(super) struct Scene {
    pub shown: ViewCopy,
    pub predicted: PredictedView,
    pub kind_tracks: Vec<KindTracks>,
    /// The tick of the last update from the server.
    confirmed: Tick,
    /// Whether the tracks' baselines have been recorded in this frame.
    has_baselines: bool,
    /// The sequence number of the first command whose prediction has not been shown yet.
    first_unshown: u64,
}

/// Every handle of a kind that the view or one of the copies holds, in order.
fn all_handles(view: &View<'_>, copies: &[&ViewCopy], kind: usize) -> Vec<u32> {
    let mut handles = Vec::from_iter(view.entries(kind).map(|it| it.0));
    copies.iter().for_each(|copy| handles.extend(copy.kinds[kind].handles()));
    handles.sort_unstable();
    handles.dedup();
    handles
}

impl Scene {
    pub fn new(client: &Client, view: &View<'_>) -> Self {
        let (schema, tick) = (&client.ruleset().schema, view.now().tick());
        let [shown, copy] = [(); 2].map(|()| ViewCopy::new(schema.clone()));
        let predicted =
            PredictedView { copy, touched: Touched::new(), faction: view.faction(), tick };
        let kind_tracks = schema.kinds.iter().map(|kind| KindTracks::new(schema, kind)).collect();
        Self {
            shown,
            predicted,
            kind_tracks,
            confirmed: tick,
            has_baselines: false,
            first_unshown: 0,
        }
    }

    fn sampler<'a>(
        &self,
        DrawContext { timeline, smoothing, filters }: DrawContext<'a>,
        kind: usize,
    ) -> Sampler<'a> {
        Sampler {
            timeline,
            smoothing,
            chains: filters.of(Chain::Interpolation, kind),
            faction: self.predicted.faction,
        }
    }

    /// Shows a view as it is, with nothing in motion.
    pub fn start_from(&mut self, view: &View<'_>) {
        self.predicted.revert(view);
        (self.predicted.faction, self.confirmed) = (view.faction(), view.now().tick());
        for (kind, tracks) in self.kind_tracks.iter_mut().enumerate() {
            tracks.clear();
            let (latest, shown) = (&mut self.predicted.copy, &mut self.shown);
            for handle in all_handles(view, &[latest, shown], kind) {
                latest.kinds[kind].take_from(view, kind, handle);
                let changed = shown.kinds[kind].assign(handle, &latest.kinds[kind], handle);
                tracks.changes.extend(changed.map(|columns| (handle, columns)));
            }
        }
    }

    /// Records every track's baseline, once a frame. Call it before anything that could make the display
    /// jump.
    pub fn record_baselines(&mut self, context: DrawContext<'_>) {
        if !std::mem::replace(&mut self.has_baselines, true) {
            for kind in 0..self.kind_tracks.len() {
                let sampler = self.sampler(context, kind);
                self.kind_tracks[kind].record_baselines(sampler);
            }
        }
    }

    /// Turns the changes in the client's latest update into keyframes.
    pub fn apply_update(&mut self, client: &Client, view: &View<'_>, context: DrawContext<'_>) {
        let (Received { tick, changed, has_removals, is_unlisted, .. }, ruleset) =
            (&client.received, client.ruleset());
        let tick = tick.map_or(self.confirmed, |tick| tick.max(self.confirmed));
        let ticks = [std::mem::replace(&mut self.confirmed, tick), tick].map(|it| f64::from(it.0));
        let mut places = Vec::from_iter(self.predicted.revert(view).into_keys());
        places.extend(changed);
        for (kind, held) in self.predicted.copy.kinds.iter().enumerate() {
            if *is_unlisted || *has_removals && held.rows.referring() != 0 {
                places.extend(
                    all_handles(view, &[&self.predicted.copy], kind)
                        .into_iter()
                        .map(|it| (kind, it)),
                );
            }
        }
        places.sort_unstable();
        places.dedup();
        for (kind, handle) in places {
            self.predicted.copy.kinds[kind].take_from(view, kind, handle);
            let (priority, _) =
                ruleset.priority(view, kind, handle, view.entry(kind, handle).unwrap_or_default());
            let (copies, sampler) = (
                [&self.predicted.copy, &self.shown].map(|it| &it.kinds[kind]),
                self.sampler(context, kind),
            );
            self.kind_tracks[kind].add_keyframe((handle, priority), copies, ticks, sampler);
        }
    }

    /// Shows an entity without the interpolation delay, because a prediction of it is already on the screen.
    pub fn show_at_once(&mut self, kind: usize, handle: u32) {
        let copies = [&self.predicted.copy, &self.shown].map(|it| &it.kinds[kind]);
        self.kind_tracks[kind].set_overlay(
            (handle, u64::MAX),
            copies,
            [self.confirmed.0.into(); 2],
        );
    }

    /// Reverts the old predictions, and replays the pending commands and the steering over the view.
    pub fn predict(
        &mut self,
        client: &Client,
        view: &View<'_>,
        input_streams: &mut BTreeMap<Steered, InputStream>,
        context: DrawContext<'_>,
    ) {
        let (rules, known) = ((client.ruleset(), context.filters), f64::from(self.confirmed.0));
        self.predicted.revert(view);
        self.predicted.tick = client.sim().map_or(self.confirmed, |sim| sim.now().tick());
        self.kind_tracks
            .iter_mut()
            .zip(&*self.predicted.copy.kinds)
            .for_each(|(it, latest)| it.confirm_overlays(latest, known));
        let mut fresh = Touched::new();
        for pending @ (number, _) in client.pending() {
            let touched = self.predicted.command(pending, rules);
            fresh.extend(touched.into_iter().filter(|_| number >= self.first_unshown));
            self.first_unshown = self.first_unshown.max(number + 1);
        }
        let present = Tick(context.timeline.prediction_head as u32);
        self.predicted.steer_until(present, input_streams, rules, true);
        self.set_overlays(known);
        let is_caught_up = self.predicted.tick == present;
        self.predicted.steer_until(
            if is_caught_up { present + 1 } else { Tick(0) },
            input_streams,
            rules,
            false,
        );
        for &(kind, handle) in self.predicted.touched.keys() {
            self.kind_tracks[kind].set_next_overlay_state(handle, &self.predicted.copy.kinds[kind]);
        }
        fresh.into_keys().for_each(|(kind, handle)| self.kind_tracks[kind].snap(handle));
    }

    fn set_overlays(&mut self, known: f64) {
        for (&(kind, handle), &columns) in &self.predicted.touched {
            let copies = [&self.predicted.copy, &self.shown].map(|it| &it.kinds[kind]);
            self.kind_tracks[kind].set_overlay(
                (handle, columns),
                copies,
                [known, self.predicted.tick.0.into()],
            );
        }
    }

    pub fn draw(&mut self, context: DrawContext<'_>) {
        if (0..self.kind_tracks.len())
            .any(|kind| self.kind_tracks[kind].has_expired_overlay(self.sampler(context, kind)))
        {
            self.record_baselines(context);
        }
        for kind in 0..self.kind_tracks.len() {
            let sampler = self.sampler(context, kind);
            let tracks = &mut self.kind_tracks[kind];
            let has_earlier = !tracks.changes.is_empty();
            tracks.draw(&mut self.shown.kinds[kind], sampler);
            if has_earlier {
                tracks.changes.sort_by_key(|it| it.0);
                tracks.changes.dedup_by(|later, earlier| {
                    (later.0 == earlier.0).then(|| earlier.1 |= later.1).is_some()
                });
            }
        }
        self.has_baselines = false;
    }
}
