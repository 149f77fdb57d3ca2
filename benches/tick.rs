//! The reference scenario's tick, alone and served, a rollback, effects, and the pause for a save. Each line is a name
//! and a time in milliseconds. `benches/baseline` builds this against two commits, and compares them.

mod reference;

use std::io::{self, BufRead};
use std::time::Duration;

use fogline::script::EventFired;
use fogline::strategy::{Army, ProvinceId, Stabilise, Strategy};
use fogline::{Effect, Faction, Game, Sim};
use reference::crowd::Crowd;
use reference::{YEAR, median, timed};

const TICKS_BACK: u32 = 30;
/// A turn is short, since a shared machine's speed changes within seconds.
const DAYS_A_TURN: u32 = 10;

/// With `--by-turns`, two of these programs are piped into each other. Each line that one writes lets the other run.
fn is_by_turns() -> bool {
    std::env::args().any(|it| it == "--by-turns")
}

fn wait_for_turn() {
    if is_by_turns() {
        io::stdin().lock().skip_until(b'\n').unwrap();
    }
}

fn in_turn(time: impl FnOnce() -> Duration) -> Duration {
    if is_by_turns() {
        println!();
    }
    wait_for_turn();
    time()
}

/// The mean time of a day, given that of some days.
fn year(mut play: impl FnMut(u32) -> Duration) -> Duration {
    (0..YEAR / DAYS_A_TURN).map(|_| in_turn(|| play(DAYS_A_TURN))).sum::<Duration>() / YEAR
}

fn tick(game: &Strategy, threads: usize) -> (Duration, Sim) {
    let mut sim = reference::start(game, threads, true);
    (year(|days| timed(|| sim.run_days(days)).1), sim)
}

fn served(game: &Strategy, threads: usize) -> Duration {
    let mut crowd = Crowd::simulated(reference::start(game, threads, true), &game.seats()[..32]);
    year(|days| crowd.play(days).into_iter().sum())
}

fn rollback(game: &Strategy) -> Duration {
    let mut sim = game.builder().seed(1).threads(2).undo_log(TICKS_BACK).build().unwrap();
    median((0..YEAR / TICKS_BACK).map(|_| {
        let first = sim.now().tick();
        sim.run_days(TICKS_BACK);
        in_turn(|| timed(|| sim.submit_late(first, Faction::new(0), Stabilise).unwrap()).1)
    }))
}

/// How long a server's match stands still for an autosave.
fn pause(sim: &Sim) -> Duration {
    median((0..9).map(|_| in_turn(|| timed(|| sim.snapshot()).1)))
}

/// A hundred effects, with the step that finds the changes and recomputes the arrays.
fn effects(game: &Strategy) -> Duration {
    let mut sim = reference::start(game, 1, false);
    let templates = (0..2_000).map(|number| format!("modifier_{number}"));
    let templates =
        Vec::from_iter(templates.filter(|it| sim.ruleset().effect_template(it).is_some()));
    let mut apply = |first: u32| {
        for number in first..first + 100 {
            let effect = Effect::new(&templates[number as usize % templates.len()]);
            sim.world_mut().add_effect(ProvinceId::new(number * 7 % 10_000), effect).unwrap();
        }
        sim.step();
    };
    in_turn(|| timed(|| (0..200).for_each(|run| apply(run * 100))).1) / 200
}

fn main() {
    wait_for_turn();
    let folder = reference::write(reference::plan(1));
    let game = reference::load(folder.path());
    let report = |name, time: Duration| eprintln!("{name} {:.3}", time.as_secs_f64() * 1e3);
    let ((one, alone), (two, shared)) = (tick(&game, 1), tick(&game, 2));
    assert_eq!(alone.hash(), shared.hash());
    report("tick-on-one-thread", one);
    report("tick-on-two-threads", two);
    report("32-clients-on-one-thread", served(&game, 1));
    report("32-clients-on-two-threads", served(&game, 2));
    report("rollback-on-two-threads", rollback(&game));
    report("100-effects", effects(&game));
    report("pause-for-a-save-on-one-thread", pause(&alone));
    report("pause-for-a-save-on-two-threads", pause(&shared));
    // This lets the other program make its last measurement alone.
    in_turn(Duration::default);
    // The rules and the AI differ between releases, so the worlds do too. These show whether the work is comparable.
    let (mut sim, mut work) = (reference::start(&game, 2, true), [0, 0]);
    for _ in 0..YEAR {
        sim.tick();
        work[0] += sim.events::<EventFired>().len();
        work[1] += sim.world().values::<Army>().changed_in_step().len();
    }
    eprintln!("{} events and {} changes of armies in the year", work[0], work[1]);
}
