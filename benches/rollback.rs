//! On the reference scenario: 30 ticks back and forward, beside the same 30 ticks played once with no
//! AI and no undo log. Then the cost of a save.

mod reference;

use std::time::Duration;

use fogline::script::EventFired;
use fogline::strategy::Stabilise;
use fogline::{Faction, Game, Save, Sim};
use reference::{median, timed};

const TICKS: u32 = 30;
const ROUNDS: usize = 15;

fn main() {
    let folder = reference::write(reference::plan(1));
    let game = reference::load(folder.path());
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

    let mut quiet = builder().undo_log(TICKS).build().unwrap();
    quiet.ruleset().factions().for_each(|faction| _ = quiet.set_ai(faction, false));
    let quiet = median((0..ROUNDS).map(|_| {
        let first = quiet.now().tick();
        quiet.run_days(TICKS);
        timed(|| quiet.submit_late(first, Faction::new(0), Stabilise).unwrap()).1
    }));
    println!("{TICKS} ticks back and forward, where no AI has played: {quiet:.1?}");

    let (bytes, saving) = timed(|| plain.save().unwrap().to_bytes().unwrap());
    let (_, building) = timed(|| builder().build().unwrap());
    let (_, loading) = timed(|| builder().load(&Save::from_bytes(&bytes).unwrap()).unwrap());
    let (_, copying) = timed(|| plain.snapshot());
    println!(
        "a snapshot, for which a match stands: {copying:.1?}, or {:.2} of a save",
        copying.div_duration_f64(saving)
    );
    println!("a save: {} bytes, made in {saving:.1?}", bytes.len());
    println!("loading it: {loading:.1?}, where building a new match takes {building:.1?}");
}
