//! A century of Earth with a record: what recording costs the match's thread, the file's size, and seeking.
//! The arguments are the years, and the days between syncs.

mod reference;

use std::time::Duration;

use fogline::strategy::Strategy;
use fogline::{Game, Record, Recorder, Save, Seed, Sim, Tick};
use reference::{median, timed};

const DAYS_A_TURN: u32 = 2;
const SEEKS: usize = 60;

fn play(sim: &mut Sim) {
    sim.run_days(DAYS_A_TURN);
    sim.take_log();
}

fn main() {
    let mut numbers = std::env::args().filter_map(|it| it.parse::<u32>().ok());
    let (years, days_between_syncs) = (numbers.next().unwrap_or(100), numbers.next().unwrap_or(2));
    let (earth, folder) = (Strategy::earth(), tempfile::tempdir().unwrap());
    let [record, save] = ["record", "save"].map(|name| folder.path().join(name));
    let game = || earth.builder().seed(1).threads(1);

    // Two matches do the very same work by turns, and one of them is recorded.
    let [mut plain, mut recorded] = [(); 2].map(|()| game().build().unwrap());
    let (mut recorder, starting) = timed(|| Recorder::start(&mut recorded, &record).unwrap());
    let (days, mut times) = (years * 36_525 / 100, [Duration::ZERO, starting]);
    for day in (0..days).step_by(DAYS_A_TURN as usize) {
        times[0] += timed(|| play(&mut plain)).1;
        times[1] += timed(|| {
            play(&mut recorded);
            if day % days_between_syncs == 0 { recorder.sync() } else { recorder.update() }
                .unwrap();
        })
        .1;
    }
    times[1] += timed(|| recorder.finish(&recorded).unwrap()).1;
    assert_eq!(plain.hash(), recorded.hash());
    let [without, with] = times.map(|it| it / days);
    let added = (with.as_secs_f64() / without.as_secs_f64() - 1.0) * 100.0;
    println!(
        "a tick: {without:.2?}, and {with:.2?} with a record, which adds {added:.1}% (aim 10)"
    );
    let megabytes = record.metadata().unwrap().len() as f64 / 1e6;
    println!(
        "{years} years, synced every {days_between_syncs} days: {megabytes:.1} MB (aim 1.5 a year)"
    );

    recorded.save().unwrap().write(&save).unwrap();
    let (mut replay, opening) = timed(|| game().replay(Record::read(&record).unwrap()).unwrap());
    let (mut dice, [mut loads, mut back, mut forth]) =
        (Seed::from(1).dice(Tick(0), "seek", 0_u64), [const { Vec::new() }; 3]);
    for _ in 0..SEEKS {
        let tick = Tick(dice.below(days.into()) as u32);
        let times = if tick < replay.sim().now().tick() { &mut back } else { &mut forth };
        times.push(timed(|| replay.seek(tick).unwrap()).1);
        loads.push(timed(|| game().load(&Save::read(&save).unwrap()).unwrap()).1);
    }
    replay.seek(replay.last_tick()).unwrap();
    assert!(replay.unverified().is_none() && replay.sim().hash() == recorded.hash());
    let load = median(loads);
    println!("loading a save: {load:.1?}; opening the record: {opening:.1?}");
    for (way, times) in [("back", back), ("forward", forth)] {
        let [usual, slowest] = [median(times.iter().copied()), times.into_iter().max().unwrap()];
        let [usual, slowest] = [usual, slowest].map(|it| it.as_secs_f64() / load.as_secs_f64());
        println!("a seek {way}: {usual:.2} of a load, and at worst {slowest:.2} (aim 2)");
    }
}
