//! A century of Earth with a record: what recording costs the match's thread, the file's size, and seeking.
//! The argument is the number of years.

mod reference;

use std::path::Path;
use std::time::{Duration, Instant};

use fogline::strategy::Strategy;
use fogline::{Game, Record, Recorder, Save, Seed, Sim, Tick};
use reference::{median, timed};

/// Turns are long, so that the writing thread slows the recorded match and not the other.
const DAYS_A_TURN: u32 = 75;
const SEEKS: usize = 60;

fn play(sim: &mut Sim, mut after_day: impl FnMut(u32)) {
    for _ in 0..DAYS_A_TURN {
        sim.tick();
        after_day(sim.now().tick().0);
    }
    sim.take_log();
}

fn megabytes(path: &Path) -> f64 {
    path.metadata().unwrap().len() as f64 / 1e6
}

fn main() {
    let years: u32 = std::env::args().find_map(|it| it.parse().ok()).unwrap_or(100);
    let (earth, folder) = (Strategy::earth(), tempfile::tempdir().unwrap());
    let [record, save] = ["record", "save"].map(|name| folder.path().join(name));
    let game = || earth.builder().seed(1).threads(1);

    // Two matches do the very same work by turns, and one of them is recorded.
    let [mut plain, mut recorded] = [(); 2].map(|()| game().build().unwrap());
    let (mut recorder, starting) = timed(|| Recorder::start(&mut recorded, &record).unwrap());
    let (days, mut times) =
        ((years * 36_525 / 100).next_multiple_of(DAYS_A_TURN), [Duration::ZERO, starting]);
    let mut synced = Instant::now();
    for _ in 0..days / DAYS_A_TURN {
        // The commands sync once a second.
        let keep = |_| match synced.elapsed().as_secs() {
            0 => recorder.update().unwrap(),
            _ => synced = recorder.sync().map(|()| Instant::now()).unwrap(),
        };
        times[0] += timed(|| play(&mut plain, |_| ())).1;
        times[1] += timed(|| play(&mut recorded, keep)).1;
    }
    times[1] += timed(|| recorder.finish(&recorded).unwrap()).1;
    assert_eq!(plain.hash(), recorded.hash());
    let [without, with] = times.map(|it| it / days);
    let added = (with.as_secs_f64() / without.as_secs_f64() - 1.0) * 100.0;
    println!(
        "a tick: {without:.2?}, and {with:.2?} with a record, which adds {added:.1}% (aim 10)"
    );
    println!("{years} years: {:.1} MB (aim 1.5 a year)", megabytes(&record));

    // At the page's speed a second is two days. Such small parts take more room, and longer to read.
    let mut slow = game().build().unwrap();
    let mut recorder = Recorder::start(&mut slow, &record).unwrap();
    for _ in 0..days / DAYS_A_TURN {
        play(&mut slow, |day| {
            if day % 2 == 0 {
                recorder.sync().unwrap()
            }
        });
    }
    recorder.finish(&slow).unwrap();
    println!("synced every two days: {:.1} MB", megabytes(&record));

    recorded.save().unwrap().write(&save).unwrap();
    let (mut replay, opening) = timed(|| game().replay(Record::read(&record).unwrap()).unwrap());
    let mut dice = Seed::from(1).dice(Tick(0), "seek", 0_u64);
    let ticks = Vec::from_iter((0..SEEKS).map(|_| Tick(dice.below(days.into()) as u32)));
    // The same seeks are made twice, each beside a load. The quicker of each pair leaves out the machine's hiccups.
    let mut times = vec![[Duration::MAX; 2]; SEEKS];
    for _ in 0..2 {
        replay.seek(Tick(0)).unwrap();
        for (&tick, [seek, load]) in ticks.iter().zip(&mut times) {
            *seek = timed(|| replay.seek(tick).unwrap()).1.min(*seek);
            *load = timed(|| game().load(&Save::read(&save).unwrap()).unwrap()).1.min(*load);
        }
    }
    replay.seek(replay.last_tick()).unwrap();
    assert!(replay.unverified().is_none() && replay.sim().hash() == recorded.hash());
    let load = median(times.iter().map(|it| it[1]));
    println!("loading the last day's save: {load:.1?}; opening the record: {opening:.1?}");
    for (way, is_back) in [("back", true), ("forward", false)] {
        let seeks =
            (1..SEEKS).filter(|&it| (ticks[it] < ticks[it - 1]) == is_back).map(|it| times[it][0]);
        let [usual, slowest] =
            [median(seeks.clone()), seeks.max().unwrap()].map(|it| it.div_duration_f64(load));
        println!("a seek {way}: {usual:.2} of a load, and at worst {slowest:.2} (aim 2)");
    }
}
