//! The reference scenario against its budgets of time, on one thread.

mod reference;

use std::hint::black_box;
use std::time::Duration;

use fogline::script::{Names, Reader, TakeDecision};
use fogline::strategy::{Nation, ProvinceId, Strategy};
use fogline::{Command, Effect, Game, Sim};
use reference::crowd::Crowd;
use reference::{YEAR, median, timed};

const ROUNDS: usize = 5;

fn report(work: &str, time: Duration, budget_ms: f64) {
    let ms = time.as_secs_f64() * 1e3;
    println!("{work:<44}{ms:>10.4} ms, {:>5.2} of {budget_ms} ms", ms / budget_ms);
}

fn mean(times: &[Duration]) -> Duration {
    times.iter().sum::<Duration>() / times.len() as u32
}

/// Each round does the very same work, so a tick's median over rounds leaves out the machine's hiccups.
fn typical_year(play: impl Fn() -> Vec<Duration>) -> Vec<Duration> {
    let rounds = Vec::from_iter((0..ROUNDS).map(|_| play()));
    (0..YEAR as usize).map(|tick| median(rounds.iter().map(|round| round[tick]))).collect()
}

fn ticks(game: &Strategy) {
    let alone = |has_ai| {
        let mut sim = reference::start(game, 1, has_ai);
        (0..YEAR).map(|_| timed(|| sim.tick()).1).collect()
    };
    report("a tick of rules, scripts and sight", mean(&typical_year(|| alone(false))), 0.5);
    report("with the AI", mean(&typical_year(|| alone(true))), 2.0);
    let served = typical_year(|| {
        Crowd::simulated(reference::start(game, 1, true), &game.seats()[..32]).play(YEAR)
    });
    report("with the AI and 32 clients", mean(&served), 2.0);
    report("the slowest such tick", *served.iter().max().unwrap(), 10.0);
}

/// The median of many runs.
fn usual(mut work: impl FnMut(u32)) -> Duration {
    median((0..201).map(|run| timed(|| work(run)).1))
}

fn conditions(sim: &Sim) {
    let (triggers, reader) = (sim.polled_triggers::<Nation>(), Reader::from(sim.world()));
    let nations = Vec::from_iter(sim.ruleset().factions().map(Nation::of));
    let thousand = usual(|run| {
        let pairs = triggers.iter().cycle().zip(nations.iter().cycle().skip(run as usize));
        pairs
            .take(1_000)
            .for_each(|((_, trigger), &nation)| _ = black_box(trigger.test(&reader, nation)));
    });
    report("1,000 events' triggers, each for one nation", thousand, 0.1);
    let checks = triggers.iter().map(|(_, trigger)| {
        let check_all = || nations.iter().for_each(|&it| _ = black_box(trigger.test(&reader, it)));
        median((0..5).map(|_| timed(check_all).1)) / nations.len() as u32
    });
    report("one check of the slowest event", checks.max().unwrap(), 0.01);

    let names = sim.world().content::<Names>();
    let order =
        |number| TakeDecision { decision: names.find(&format!("decision_{number}")).unwrap() };
    let (orders, factions) =
        (Vec::from_iter((0..500).map(order)), Vec::from_iter(sim.ruleset().factions()));
    let decisions = usual(|run| {
        let view = sim.view(factions[run as usize]);
        orders.iter().for_each(|order| _ = black_box(order.check(&view)));
    });
    report("one nation's decisions, on its view", decisions, 0.1);
}

/// Times changes to effects, each with the step that finds the changes and recomputes the arrays.
fn effects(sim: &mut Sim) {
    let templates = Vec::from_iter((0..2_000).map(|number| format!("modifier_{number}")));
    let templates =
        Vec::from_iter(templates.iter().filter(|it| sim.ruleset().effect_template(it).is_some()));
    let effect = |number: u32| Effect::new(templates[number as usize % templates.len()]);
    let hundred = usual(|run| {
        for number in run * 100..(run + 1) * 100 {
            sim.world_mut()
                .add_effect(ProvinceId::new(number * 7 % 10_000), effect(number))
                .unwrap();
        }
        sim.step();
        assert_eq!(sim.arrays_recomputed(), 100);
    });
    report("100 effects applied", hundred, 0.1);
    let nation = usual(|run| {
        sim.world_mut()
            .add_effect(Nation::of(fogline::Faction::new(run as u16)), effect(run))
            .unwrap();
        sim.step();
    });
    report("one nation's modifiers, and those of its own", nation, 0.1);
}

fn loads(game: &Strategy) {
    let compiling = median((0..ROUNDS).map(|_| timed(|| game.builder().ruleset().unwrap()).1));
    report("loading and compiling its scripts", compiling, 100.0);
    let earth = median(
        (0..ROUNDS).map(|_| timed(|| Strategy::earth().builder().seed(1).build().unwrap()).1),
    );
    report("starting Earth", earth, 500.0);
}

fn main() {
    let folder = reference::write(reference::plan(1));
    let game = reference::load(folder.path());
    loads(&game);
    ticks(&game);
    let mut sim = reference::start(&game, 1, false);
    sim.run_days(YEAR);
    conditions(&sim);
    effects(&mut sim);
    println!("without the AI: {}", reference::activity(reference::start(&game, 1, false)));
    println!("with the AI: {}", reference::activity(reference::start(&game, 1, true)));
}
