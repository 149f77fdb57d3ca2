//! The reference scenario, and what every benchmark on it needs.

#![allow(dead_code, reason = "each benchmark uses a part")]

pub mod crowd;

use std::path::Path;
use std::time::{Duration, Instant};

use fogline::script::EventFired;
use fogline::strategy::{ScenarioSource, Strategy, Synthetic};
use fogline::{Game, Sim};
use serde_json::Value;
use tempfile::TempDir;

/// Ticks are timed over the first year, in which the armies are largest and every nation is at war.
pub const YEAR: u32 = 360;

/// The reference scenario without scripts, with `scale` times the provinces and units.
pub fn without_scripts(scale: usize) -> Synthetic {
    Synthetic::new(10_000 * scale, 256).units(5_000 * scale).seed(1)
}

pub fn plan(scale: usize) -> Synthetic {
    without_scripts(scale).events(1_000).decisions(500).effects(2_000)
}

pub fn write(plan: Synthetic) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    plan.write(folder.path()).unwrap();
    folder
}

pub fn load(folder: &Path) -> Strategy {
    Strategy::new(ScenarioSource::folder(folder).load().unwrap()).unwrap()
}

pub fn start(game: &Strategy, threads: usize, has_ai: bool) -> Sim {
    let mut sim = game.builder().seed(1).threads(threads).build().unwrap();
    sim.ruleset().factions().for_each(|faction| _ = sim.set_ai(faction, has_ai));
    sim
}

pub fn timed<R>(work: impl FnOnce() -> R) -> (R, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}

pub fn median<T: Copy + PartialOrd>(all: impl IntoIterator<Item = T>) -> T {
    let mut all = Vec::from_iter(all);
    all.sort_by(|a, b| a.partial_cmp(b).unwrap());
    all[all.len() / 2]
}

/// The events fired and the entities changed on the average tick of a year. Dumps are slow, so
/// entities are counted on every eleventh tick.
pub fn activity(mut sim: Sim) -> String {
    let (mut events, mut changed) = (0, Vec::new());
    for tick in 0..YEAR {
        let before = (tick % 11 == 10).then(|| sim.world().to_json());
        sim.tick();
        events += sim.events::<EventFired>().len();
        changed.extend(before.map(|before| count_changed(&before, &sim.world().to_json())));
    }
    let (events, changed) =
        (events as f64 / f64::from(YEAR), changed.iter().sum::<usize>() / changed.len());
    format!("{events:.1} events fired and {changed} entities changed a tick")
}

/// The entities that came, went or changed between two dumps of a world.
fn count_changed(before: &Value, after: &Value) -> usize {
    let of_kind = |kind: &String| {
        let [old, new] = [before, after].map(|it| it["entities"][kind].as_object().unwrap());
        let gone = old.keys().filter(|id| !new.contains_key(*id)).count();
        gone + new.iter().filter(|&(id, entity)| old.get(id) != Some(entity)).count()
    };
    after["entities"].as_object().unwrap().keys().map(of_kind).sum()
}
