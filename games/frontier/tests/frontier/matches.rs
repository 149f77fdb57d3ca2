//! Whole matches, played by the AI.

use std::collections::BTreeSet;

use fogline::script::{EventFired, Names};
use fogline::*;

use crate::game;

#[test]
fn the_scripts_have_no_mistakes() {
    assert_eq!(game().check_scripts().unwrap().diagnostics, []);
}

#[test]
fn the_ai_wins_within_2000_turns_and_every_rule_comes_into_play() {
    let (mut seen, sizes) = (BTreeSet::new(), [(12, 12), (32, 20), (16, 40)]);
    for (seed, (width, height)) in (1..=9).zip(sizes.into_iter().cycle()) {
        let mut sim = game().seed(seed).set("width", width).set("height", height).build().unwrap();
        while sim.result().is_none() {
            assert!(sim.now().tick() < Tick(2000), "seed {seed}");
            sim.tick();
            let names = sim.world().content::<Names>();
            seen.extend(
                sim.events::<EventFired>().iter().map(|it| names.text(it.event).to_owned()),
            );
        }
        let result = sim.result().unwrap();
        assert_eq!(result.winners.len(), 1);
        seen.insert(result.reason.clone());
        seen.extend(sim.faction("Rebels 1").map(|_| "rebels".into()));
    }
    let expected = ["conquest", "frontier.1", "frontier.2", "frontier.3", "rebels", "science"];
    assert_eq!(Vec::from_iter(seen), expected);
}

#[test]
fn it_is_deterministic() {
    testing::check_determinism(400, game).unwrap();
}

#[test]
fn it_leaks_nothing_but_what_it_declares() {
    for (seed, empire) in [(1, "Amber"), (2, "Jade")] {
        let game = || game().seed(seed).set("width", 20).set("height", 16);
        testing::audit(empire, 400, game).unwrap_or_else(|error| panic!("{error}"));
    }
}

#[test]
fn a_saved_match_goes_on_as_it_would_have() {
    let mut sim = game().seed(2).set("width", 24).check_caches_every_step().build().unwrap();
    for _ in 0..6 {
        let mut loaded = game().load(&sim.save().unwrap()).unwrap();
        [&mut sim, &mut loaded].into_iter().for_each(|it| it.run_days(60));
        assert_eq!(sim.hash(), loaded.hash());
    }
}
