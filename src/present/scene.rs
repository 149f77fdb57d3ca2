//! The scene, which turns the view that a client holds into the view that is drawn.

use std::collections::{BTreeMap, BTreeSet};

use super::Smoothing;
use super::forecast::Forecast;
use super::helm::Helm;
use super::layer::Layer;
use super::sampler::Sampler;
use super::timeline::Timeline;
use crate::commands::Touched;
use crate::net::{Client, News, Steered};
use crate::num::Tick;
use crate::visibility::{Chain, Filters, View, ViewCopy};

/// The timeline, settings and filters that a scene is drawn with.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub timeline: &'a Timeline,
    pub smoothing: &'a Smoothing,
    pub filters: &'a Filters,
}

pub(super) struct Scene {
    pub shown: ViewCopy,
    pub forecast: Forecast,
    pub layers: Vec<Layer>,
    /// The tick of the last update from the server.
    confirmed: Tick,
    /// Whether the tracks' baselines have been recorded in this frame.
    is_braced: bool,
    /// The sequence number of the first command whose prediction has not been shown yet.
    first_unshown: u64,
}

/// Every handle of a kind that the view or the copy holds.
fn all_handles(view: &View<'_>, copy: &ViewCopy, kind: usize) -> BTreeSet<u32> {
    view.entries(kind).map(|it| it.0).chain(copy.kinds[kind].handles()).collect()
}

impl Scene {
    pub fn new(client: &Client, view: &View<'_>) -> Self {
        let (schema, tick) = (&client.ruleset().schema, view.now().tick());
        let [shown, copy] = [(); 2].map(|()| ViewCopy::new(schema.clone()));
        let forecast = Forecast { copy, touched: Touched::new(), faction: view.faction(), tick };
        let layers = schema.kinds.iter().map(|kind| Layer::new(schema, kind)).collect();
        Self { shown, forecast, layers, confirmed: tick, is_braced: false, first_unshown: 0 }
    }

    fn sampler<'a>(
        &self,
        Setting { timeline, smoothing, filters }: Setting<'a>,
        kind: usize,
    ) -> Sampler<'a> {
        Sampler {
            timeline,
            smoothing,
            chains: filters.of(Chain::Interpolation, kind),
            faction: self.forecast.faction,
        }
    }

    /// Shows a view as it is, with nothing in motion.
    pub fn start_from(&mut self, view: &View<'_>) {
        self.forecast.withdraw(view);
        (self.forecast.faction, self.confirmed) = (view.faction(), view.now().tick());
        for (kind, layer) in self.layers.iter_mut().enumerate() {
            layer.clear();
            let (latest, shown) = (&mut self.forecast.copy, &mut self.shown);
            for handle in &all_handles(view, latest, kind) | &all_handles(view, shown, kind) {
                latest.kinds[kind].take_from(view, kind, handle);
                let changed = shown.kinds[kind].assign(handle, &latest.kinds[kind], handle);
                layer.changes.extend(changed.map(|columns| (handle, columns)));
            }
        }
    }

    /// Records every track's baseline, once a frame. Call it before anything that could make the display
    /// jump.
    pub fn brace(&mut self, setting: Setting<'_>) {
        if !std::mem::replace(&mut self.is_braced, true) {
            for kind in 0..self.layers.len() {
                let sampler = self.sampler(setting, kind);
                self.layers[kind].brace(sampler);
            }
        }
    }

    /// Turns the changes in the client's latest update into keyframes.
    pub fn take_in(&mut self, client: &Client, view: &View<'_>, setting: Setting<'_>) {
        let (News { tick, changed, has_removals, is_unlisted, .. }, ruleset) =
            (&client.news, client.ruleset());
        let tick = tick.map_or(self.confirmed, |tick| tick.max(self.confirmed));
        let ticks = [std::mem::replace(&mut self.confirmed, tick), tick].map(|it| f64::from(it.0));
        let mut places = BTreeSet::from_iter(
            self.forecast.withdraw(view).into_keys().chain(changed.iter().copied()),
        );
        for (kind, held) in self.forecast.copy.kinds.iter().enumerate() {
            if *is_unlisted || *has_removals && held.rows.referring() != 0 {
                places.extend(
                    all_handles(view, &self.forecast.copy, kind).into_iter().map(|it| (kind, it)),
                );
            }
        }
        for (kind, handle) in places {
            self.forecast.copy.kinds[kind].take_from(view, kind, handle);
            let priority =
                ruleset.priority(view, kind, handle, view.entry(kind, handle).unwrap_or_default());
            let (copies, sampler) = (
                [&self.forecast.copy, &self.shown].map(|it| &it.kinds[kind]),
                self.sampler(setting, kind),
            );
            self.layers[kind].add_keyframe((handle, priority), copies, ticks, sampler);
        }
    }

    /// Shows an entity without the interpolation delay, because a prediction of it is already on the screen.
    pub fn hasten(&mut self, kind: usize, handle: u32) {
        let copies = [&self.forecast.copy, &self.shown].map(|it| &it.kinds[kind]);
        self.layers[kind].lead((handle, u64::MAX), copies, [self.confirmed.0.into(); 2]);
    }

    /// Reverts the old predictions, and replays the pending commands and the steering over the view.
    pub fn predict(
        &mut self,
        client: &Client,
        view: &View<'_>,
        helms: &mut BTreeMap<Steered, Helm>,
        setting: Setting<'_>,
    ) {
        let (rules, known) = ((client.ruleset(), setting.filters), f64::from(self.confirmed.0));
        self.forecast.withdraw(view);
        self.forecast.tick = client.sim().map_or(self.confirmed, |sim| sim.now().tick());
        self.layers
            .iter_mut()
            .zip(&self.forecast.copy.kinds)
            .for_each(|(it, latest)| it.settle_leads(latest, known));
        let mut fresh = Touched::new();
        for pending @ (number, _) in client.pending() {
            let touched = self.forecast.command(pending, rules);
            fresh.extend(touched.into_iter().filter(|_| number >= self.first_unshown));
            self.first_unshown = self.first_unshown.max(number + 1);
        }
        let present = Tick(setting.timeline.forehead as u32);
        self.forecast.steer_until(present, helms, rules, true);
        self.lead(known);
        let is_caught_up = self.forecast.tick == present;
        self.forecast.steer_until(
            if is_caught_up { present + 1 } else { Tick(0) },
            helms,
            rules,
            false,
        );
        for &(kind, handle) in self.forecast.touched.keys() {
            self.layers[kind].lead_on(handle, &self.forecast.copy.kinds[kind]);
        }
        fresh.into_keys().for_each(|(kind, handle)| self.layers[kind].snap(handle));
    }

    fn lead(&mut self, known: f64) {
        for (&(kind, handle), &columns) in &self.forecast.touched {
            let copies = [&self.forecast.copy, &self.shown].map(|it| &it.kinds[kind]);
            self.layers[kind].lead((handle, columns), copies, [known, self.forecast.tick.0.into()]);
        }
    }

    pub fn draw(&mut self, setting: Setting<'_>) {
        if (0..self.layers.len())
            .any(|kind| self.layers[kind].has_lapsed_lead(self.sampler(setting, kind)))
        {
            self.brace(setting);
        }
        for kind in 0..self.layers.len() {
            let sampler = self.sampler(setting, kind);
            let layer = &mut self.layers[kind];
            let has_earlier = !layer.changes.is_empty();
            layer.draw(&mut self.shown.kinds[kind], sampler);
            if has_earlier {
                layer.changes.sort_by_key(|it| it.0);
                layer.changes.dedup_by(|later, earlier| {
                    (later.0 == earlier.0).then(|| earlier.1 |= later.1).is_some()
                });
            }
        }
        self.is_braced = false;
    }
}
