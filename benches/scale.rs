//! Ten times the provinces and units: beside the reference scenario, and on two threads beside one.

mod reference;

use std::time::Duration;

use reference::{YEAR, timed};

fn main() {
    let folders = [1, 10].map(|scale| reference::write(reference::plan(scale)));
    let [small, large] = folders.each_ref().map(|it| reference::load(it.path()));
    for has_ai in [false, true] {
        let mut runs = [(&small, 1), (&large, 1), (&large, 2)]
            .map(|(game, threads)| (reference::start(game, threads, has_ai), Duration::ZERO));
        // The matches take turns, so that a busy spell on the machine slows them all.
        for _ in 0..YEAR / 30 {
            runs.iter_mut().for_each(|(sim, time)| *time += timed(|| sim.run_days(30)).1);
        }
        assert_eq!(runs[1].0.hash(), runs[2].0.hash());
        let [small, one, two] = runs.map(|(_, time)| time.as_secs_f64() * 1e3 / f64::from(YEAR));
        println!(
            "{} the AI: {small:.2} ms a tick; ten times the size {one:.2} ms, which is {:.1} times; \
             on two threads {two:.2} ms, which is {:.2} times as fast",
            if has_ai { "with" } else { "without" },
            one / small,
            one / two,
        );
    }
}
