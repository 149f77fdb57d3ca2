//! Scripts in the starter game: ticks of the reference scenario, and loading Anbennar if
//! `FOGLINE_MODS` names a folder that holds it unpacked as `anbennar`.

use std::path::Path;
use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode};
use fogline::script::EventFired;
use fogline::strategy::{ScenarioSource, Strategy, Synthetic};
use fogline::{Game, Sim};
use serde_json::Value;

/// Every event is polled once in so many ticks.
const MONTH: u32 = 30;
/// Months that are played before the one that is timed, so that stories and wars are under way.
const MONTHS_BEFORE: u32 = 12;

fn load(folder: &Path) -> Strategy {
    Strategy::new(ScenarioSource::folder(folder).load().unwrap()).unwrap()
}

fn under_way(game: &Strategy, has_ai: bool) -> Sim {
    let mut sim = game.builder().seed(1).build().unwrap();
    sim.ruleset().factions().for_each(|faction| _ = sim.set_ai(faction, has_ai));
    sim.run_days(MONTHS_BEFORE * MONTH);
    sim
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

/// The events fired and the entities changed on the average tick of the next month.
fn activity(mut sim: Sim) -> [f64; 2] {
    let (mut events, mut changed, mut before) = (0, 0, sim.world().to_json());
    for _ in 0..MONTH {
        sim.tick();
        let after = sim.world().to_json();
        events += sim.events::<EventFired>().len();
        changed += count_changed(&before, &after);
        before = after;
    }
    [events, changed].map(|total| total as f64 / f64::from(MONTH))
}

/// Has criterion sample some work that times itself, and returns the fastest and the median.
fn sample(
    criterion: &mut Criterion,
    name: &str,
    mut work: impl FnMut() -> Duration,
) -> Option<[Duration; 2]> {
    let (mut group, mut times) = (criterion.benchmark_group("scripts"), Vec::new());
    // Preparing takes far longer than the work, so this asks for as few runs as criterion allows.
    group.sampling_mode(SamplingMode::Flat).sample_size(10);
    group.warm_up_time(Duration::from_nanos(1)).measurement_time(Duration::from_nanos(1));
    group.bench_function(name, |bencher| {
        bencher.iter_custom(|runs| (0..runs).map(|_| *times.push_mut(work())).sum());
    });
    group.finish();
    times.sort_unstable();
    Some([*times.first()?, times[times.len() / 2]])
}

fn measure_ticks(criterion: &mut Criterion, game: &Strategy, name: &str, has_ai: bool) {
    let month = || {
        let (mut sim, start) = (under_way(game, has_ai), Instant::now());
        sim.run_days(MONTH);
        start.elapsed()
    };
    if let Some([fastest, median]) = sample(criterion, name, month) {
        let [events, changed] = activity(under_way(game, has_ai));
        println!(
            "{name}: {median:.1?}, at best {fastest:.1?}; \
             {events:.1} events fired and {changed:.0} entities changed a tick"
        );
    }
}

fn measure_load(criterion: &mut Criterion, name: &str, folder: &Path) {
    let until_playable = || {
        let start = Instant::now();
        let _sim = load(folder).builder().seed(1).build().unwrap();
        start.elapsed()
    };
    if let Some([fastest, median]) = sample(criterion, name, until_playable) {
        println!("{name}: {median:.0?}, at best {fastest:.0?}");
    }
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let folder = tempfile::tempdir().unwrap();
    let world = Synthetic::new(10_000, 256).units(5_000).seed(1);
    world.events(1_000).decisions(500).effects(2_000).write(folder.path()).unwrap();
    measure_load(&mut criterion, "loading the reference scenario", folder.path());
    if let Some(mods) = std::env::var_os("FOGLINE_MODS") {
        measure_load(&mut criterion, "loading Anbennar", &Path::new(&mods).join("anbennar"));
    }
    let game = load(folder.path());
    measure_ticks(&mut criterion, &game, "30 ticks without AI", false);
    measure_ticks(&mut criterion, &game, "30 ticks with AI", true);
    criterion.final_summary();
}
