//! The whole system under faults. One seed picks a game, a kind of match, its players and what goes
//! wrong, and drives the real server and clients on a virtual clock.
//!
//! `FOGLINE_SEEDS=0..10000 cargo test --profile soak --test engine any_seed` tries more seeds.

mod games;
mod guest;
mod harness;
mod hopper;
mod injector;
mod interceptor;
mod invariants;
use crate::saves::lively;
mod one_host;
mod plan;

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::catch_unwind;

use invariants::{Failure, Summary};
use plan::{Bug, Plan};
use rayon::prelude::*;

type Symptom = fn(&Failure) -> bool;

const QUICK_SEEDS: Range<u64> = 0..160;

/// Everything stays on one thread, so that its memory can be counted.
fn simulate(plan: Plan) -> Result<Summary, Failure> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let run = || pool.install(|| catch_unwind(|| invariants::play_and_judge(plan)));
    // A thread of an outer pool would take up other seeds while it waited.
    let outcome = std::thread::scope(|scope| scope.spawn(run).join().unwrap());
    outcome.unwrap_or(Err(Failure::Panic))
}

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("FOGLINE_SEEDS") else { return QUICK_SEEDS };
    let number = |text: &str| text.parse().expect("FOGLINE_SEEDS is a number, or FIRST..END");
    text.split_once("..")
        .map_or_else(|| number(&text)..number(&text) + 1, |(a, b)| number(a)..number(b))
}

#[test]
fn any_seed_ends_well() {
    let report = |seed| {
        let outcome = simulate(Plan::of(seed));
        outcome
            .inspect_err(|it| println!("seed {seed}: {it:?}\n  {:?}", Plan::of(seed)))
            .map_err(|_| seed)
    };
    let outcomes: Vec<_> = seeds().into_par_iter().map(report).collect();
    let mut counts = BTreeMap::<&str, u64>::new();
    for (what, count) in outcomes.iter().flatten().flat_map(|summary| &summary.counts) {
        *counts.entry(what).or_default() += count;
    }
    println!("{counts:#?}");
    assert_eq!(
        Vec::from_iter(outcomes.iter().filter_map(|it| it.as_ref().err())),
        [&0; 0],
        "failing seeds"
    );
    if seeds() == QUICK_SEEDS {
        for what in injector::NAMES.iter().chain(&[
            "torn writes",
            "takeovers",
            "takeovers by the operator",
            "replaced hosts",
            "repairs",
            "reconnections",
            "browsers",
            "turns",
            "news of factions",
        ]) {
            assert!(counts.get(what) >= Some(&3), "too few {what}");
        }
    }
}

#[test]
fn a_seed_replays_exactly() {
    let summaries = |seed| [(); 2].map(|()| simulate(Plan::of(seed)).unwrap());
    for [first, second] in (0..16).into_par_iter().map(summaries).collect::<Vec<_>>() {
        assert_eq!(first, second);
    }
}

#[test]
fn each_planted_bug_is_caught_for_what_it_is() {
    let cases: [(Bug, Symptom); 11] = [
        (Bug::JournalLosesAcknowledgedSteps, |it| matches!(it, Failure::Commands(_))),
        (Bug::CommandRunsTwice, |it| matches!(it, Failure::Commands(_))),
        (Bug::PlotIsRevealed, |it| matches!(it, Failure::Leak(_))),
        (Bug::HostChangesTheWorldUnlogged, |it| matches!(it, Failure::Replay(_))),
        (Bug::LinkRepeatsMessages, |it| matches!(it, Failure::Client(_))),
        (Bug::LinkHoardsMessages, |it| matches!(it, Failure::Memory(_))),
        (Bug::CopyIsWrongInTheEnd, |it| matches!(it, Failure::View(_))),
        (Bug::SavesForgetOwners, |it| matches!(it, Failure::Leak(_))),
        (Bug::LobbyShowsViews, |it| matches!(it, Failure::Leak(_))),
        (Bug::SuccessorTakesOverUnsure, |it| matches!(it, Failure::Hosts(_))),
        (Bug::ReplacedHostGoesOn, |it| matches!(it, Failure::Hosts(_))),
    ];
    cases.into_par_iter().for_each(|(bug, is_its_symptom)| {
        let mut failures = QUICK_SEEDS
            .filter_map(|seed| simulate(Plan { bug: Some(bug), ..Plan::of(seed) }).err());
        assert!(failures.any(|it| is_its_symptom(&it)), "{bug:?}");
    });
}
