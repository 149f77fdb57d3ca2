//! `Sim::fork` beside saving and loading, by turns on one thread.

mod reference;

use fogline::strategy::Strategy;
use fogline::{Game, Save};
use reference::{median, timed};

const ROUNDS: usize = 15;

fn compare(name: &str, game: &Strategy) {
    let (mut sim, mut rounds) = (reference::start(game, 1, true), Vec::new());
    for _ in 0..ROUNDS {
        sim.run_days(10);
        let (mut fork, forking) = timed(|| sim.fork());
        let (mut loaded, loading) = timed(|| {
            let save = Save::from_bytes(&sim.save().unwrap().to_bytes().unwrap()).unwrap();
            game.builder().threads(1).load(&save).unwrap()
        });
        // The first tick pays for whatever a copy has put off.
        let ticks = [&mut fork, &mut loaded].map(|it| timed(|| it.tick()).1);
        assert_eq!(fork.hash(), loaded.hash());
        rounds.push([forking, loading, ticks[0], ticks[1]]);
    }
    let [fork, load, after_fork, after_load] =
        [0, 1, 2, 3].map(|it| median(rounds.iter().map(|all| all[it])));
    let ratio = median(rounds.iter().map(|it| it[1].div_duration_f64(it[0])));
    println!("{name}: a fork {fork:.1?}, saving and loading {load:.1?}: {ratio:.1} times as fast");
    println!("  the next tick: {after_fork:.1?} and {after_load:.1?}");
}

fn main() {
    let folder = reference::write(reference::plan(1));
    compare("the reference scenario", &reference::load(folder.path()));
    compare("Earth", &Strategy::earth());
}
