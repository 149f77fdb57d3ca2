//! On the reference scenario: 30 ticks back and forward, beside the same 30 ticks played once with no
//! AI and no undo log. Then the cost of a save.

use std::time::{Duration, Instant};

use fogline::script::EventFired;
use fogline::strategy::{ScenarioSource, Stabilise, Strategy, Synthetic};
use fogline::{Faction, Game, Save, Sim};

const TICKS: u32 = 30;
const ROUNDS: usize = 15;

fn timed<R>(work: impl FnOnce() -> R) -> (R, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}

fn median<T: Copy + PartialOrd>(mut all: Vec<T>) -> T {
    all.sort_by(|a, b| a.partial_cmp(b).unwrap());
    all[all.len() / 2]
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let reference =
        Synthetic::new(10_000, 256).units(5_000).events(1_000).decisions(500).effects(2_000);
    reference.seed(1).write(folder.path()).unwrap();
    let game = Strategy::new(ScenarioSource::folder(folder.path()).load().unwrap()).unwrap();
    let builder = || game.builder().seed(1).threads(1);
    let (mut rolling, mut plain) =
        (builder().undo_log(TICKS).build().unwrap(), builder().build().unwrap());
    plain.ruleset().factions().for_each(|faction| _ = plain.set_ai(faction, false));

    // A rollback changes the match, so each round has new ticks, and criterion cannot repeat one.
    let (mut rollbacks, mut baselines, mut ratios, mut events) =
        (Vec::new(), Vec::new(), Vec::new(), 0);
    for _ in 0..ROUNDS {
        let first = rolling.now().tick();
        rolling.run_days(TICKS);
        let (_, rollback) =
            timed(|| rolling.submit_late(first, Faction::new(0), Stabilise).unwrap());
        let log = rolling.take_log();
        let mut play = |sim: &mut Sim, tick| {
            log.iter().filter(|it| it.tick == tick).for_each(|it| _ = sim.resubmit(it).unwrap());
            let ((), time) = timed(|| sim.tick());
            events += sim.events::<EventFired>().len();
            time
        };
        let baseline: Duration = (0..TICKS).map(|ticks| play(&mut plain, first + ticks)).sum();
        assert_eq!(rolling.hash(), plain.hash());
        rollbacks.push(rollback);
        baselines.push(baseline);
        ratios.push(rollback.as_secs_f64() / baseline.as_secs_f64());
    }
    println!("{TICKS} ticks back and forward: {:.1?}", median(rollbacks));
    println!("{TICKS} ordinary ticks: {:.1?}", median(baselines));
    println!(
        "ratio: {:.2}, with {} events a tick",
        median(ratios),
        events / ROUNDS / TICKS as usize
    );

    let (bytes, saving) = timed(|| plain.save().unwrap().to_bytes().unwrap());
    let (_, building) = timed(|| builder().build().unwrap());
    let (_, loading) = timed(|| builder().load(&Save::from_bytes(&bytes).unwrap()).unwrap());
    println!("a save: {} bytes, made in {saving:.1?}", bytes.len());
    println!("loading it: {loading:.1?}, where building a new match takes {building:.1?}");
}
