//! Going back, and forward again.

use std::collections::BTreeMap;

use fogline::*;

use super::lively::*;

fn rolling(seed: u64) -> Sim {
    lively(seed).undo_log(30).build().unwrap()
}

/// Plays a log from the start, where `is_tick` says what each step was.
fn replayed(seed: u64, log: &[Logged], is_tick: &[bool], mut before: impl FnMut(&mut Sim)) -> Sim {
    let mut sim = without_ai(after_days(seed, 0));
    for (step, &is_tick) in (1..).zip(is_tick) {
        log.iter().filter(|it| it.step == step).for_each(|it| _ = sim.resubmit(it).unwrap());
        if is_tick {
            before(&mut sim);
            sim.tick();
        } else {
            sim.step();
        }
    }
    sim
}

#[test]
fn a_late_command_gives_the_hash_of_the_log_with_it_inserted() {
    for seed in 0..8 {
        let (mut sim, mut dice, mut is_tick) = (rolling(seed), dice(seed), Vec::new());
        for _ in 0..10 {
            for _ in 0..dice.roll(2..=25) {
                if dice.below(4) == 0 {
                    sim.submit(BLUE, Launch).unwrap();
                    sim.step();
                    is_tick.push(false);
                }
                sim.tick();
                is_tick.push(true);
            }
            let late = Tick(sim.now().tick().0.saturating_sub(dice.roll(1..=30) as u32));
            let expected = replayed(seed, sim.log(), &is_tick, |sim| {
                if sim.now().tick() == late {
                    sim.submit(GREEN, Launch).unwrap();
                }
            });
            assert_ne!(sim.hash(), expected.hash());
            let outcome = sim.submit_late(late, GREEN, Launch).unwrap();
            assert!(outcome.issuer == GREEN && outcome.refusal.is_none());
            assert_same(&sim, &expected);
            assert_eq!(sim.log(), expected.log());
        }
    }
}

#[test]
fn rewinding_restores_each_past_tick_and_the_same_future() {
    for seed in 0..8 {
        let (mut sim, mut dice) = (rolling(seed), dice(seed));
        let mut hashes = vec![sim.hash()];
        for _ in 0..40 {
            for _ in 0..dice.roll(1..=20) {
                sim.tick();
                if sim.now().tick().0 as usize == hashes.len() {
                    hashes.push(sim.hash());
                }
                assert_eq!(sim.hash(), hashes[sim.now().tick().0 as usize]);
            }
            let earliest = (hashes.len() as i32 - 31).max(0);
            let back = dice.roll(earliest..=sim.now().tick().0 as i32 - 1);
            sim.rewind(Tick(back as u32)).unwrap();
            assert_eq!((sim.hash(), sim.check_caches()), (hashes[back as usize], Ok(())));
        }
    }
}

#[test]
fn the_change_set_is_what_differs_from_before_the_rollback() {
    let hulls = |sim: &Sim| {
        BTreeMap::from_iter(sim.world().values::<Hull>().iter().map(|(id, it)| (id, it.clone())))
    };
    for seed in 0..20 {
        let mut sim = rolling(seed);
        sim.run_days(50);
        let before = hulls(&sim);
        match seed % 2 {
            0 => sim.rewind(Tick(45)).unwrap(),
            _ => _ = sim.submit_late(Tick(45), RED, Launch).unwrap(),
        }
        let after = hulls(&sim);
        let mut differing = Vec::from_iter(before.keys().chain(after.keys()).copied());
        differing.retain(|id| before.get(id) != after.get(id));
        differing.sort();
        differing.dedup();
        assert!(!differing.is_empty());
        assert_eq!(sim.world().values::<Hull>().changed_in_step(), differing);
    }
    let mut sim = rolling(1);
    sim.run_days(50);
    let own = sim.view(RED).owned::<Ship>().count();
    let nobody = sim.view(BLUE).all::<Ship>().map(|it| it.handle()).max().unwrap();
    let refused = sim.submit_late(Tick(20), GREEN, Jump { ship: nobody, to: SOL }).unwrap();
    assert_eq!(refused.refusal.unwrap().reason(), Some(&No::NoShip));
    assert_eq!(
        (sim.world().values::<Hull>().changed_in_step(), sim.view(RED).owned::<Ship>().count()),
        (vec![], own)
    );
}

#[test]
fn a_tick_out_of_reach_is_refused_and_waiting_commands_go_on_waiting() {
    let mut sim = without_ai(rolling(1));
    sim.run_days(50);
    sim.submit(BLUE, Launch).unwrap();
    let before = sim.hash();
    for tick in [19, 50, 51].map(Tick) {
        assert_eq!(sim.rewind(tick), Err(RollbackError::OutOfReach(tick)));
    }
    assert!(sim.submit_late(Tick(40), Faction::new(9), Launch).is_err());
    assert_eq!(sim.hash(), before);
    assert!(after_days(1, 9).rewind(Tick(8)).is_err(), "there is no undo log unless asked for");

    sim.submit_late(Tick(20), BLUE, Launch).unwrap();
    sim.step();
    assert_eq!(
        Vec::from_iter(sim.outcomes().iter().map(|it| (it.issuer, it.sequence))),
        [(BLUE, 1)]
    );
}

#[test]
fn the_undo_log_keeps_only_so_many_paused_steps() {
    let can_rewind_after = |steps| {
        let mut sim = without_ai(rolling(1));
        sim.run_days(2);
        (0..steps).for_each(|_| sim.step());
        sim.rewind(Tick(1)).is_ok()
    };
    assert_eq!([4_000, 4_200].map(can_rewind_after), [true, false]);
}

#[test]
fn a_rewind_after_late_commands_has_the_decision_lists_of_its_day() {
    use fogline::strategy::{ScenarioSource, Stabilise, Strategy, Synthetic};
    let folder = tempfile::tempdir().unwrap();
    let plan = Synthetic::new(300, 14).units(90).events(60).decisions(120).effects(60);
    plan.seed(1).write(folder.path()).unwrap();
    let game = Strategy::new(ScenarioSource::folder(folder.path()).load().unwrap()).unwrap();
    let start = || game.builder().seed(1).threads(1).undo_log(20).build().unwrap();
    let mut sim = start();
    for _ in 0..5 {
        sim.run_days(12);
        let first = Tick(sim.now().tick().0.saturating_sub(20));
        sim.submit_late(first, Faction::new(0), Stabilise).unwrap();
    }
    let mut expected = without_ai(start());
    let lists =
        |sim: &Sim| Vec::from_iter(sim.ruleset().factions().map(|it| sim.view(it).decisions()));
    let days = Vec::from_iter((0..=60).map(|step| {
        let today = (expected.hash(), lists(&expected));
        sim.log().iter().filter(|it| it.step == step + 1).for_each(|it| _ = expected.resubmit(it));
        expected.tick();
        today
    }));
    assert_ne!(days[41].1, days[50].1);
    assert_eq!(sim.hash(), days[60].0);
    for back in [59, 50, 41, 40] {
        sim.rewind(Tick(back)).unwrap();
        assert_eq!((sim.hash(), sim.check_caches()), (days[back as usize].0, Ok(())), "{back}");
        assert!(sim.outcomes().is_empty());
    }
    assert_eq!(sim.rewind(Tick(39)), Err(RollbackError::OutOfReach(Tick(39))));
}

#[test]
fn a_rewind_after_a_late_command_keeps_an_earlier_edit_that_was_not_logged() {
    use fogline::strategy::{Nation, Stabilise, Strategy, Treasury};
    let mut sim = Strategy::earth().builder().seed(1).threads(1).undo_log(30).build().unwrap();
    let nation = Nation::of(Faction::new(1));
    sim.run_days(9);
    sim.world_mut().get_mut::<Treasury>(nation).unwrap().treasury = Decimal::from_int(90_000);
    sim.run_days(12);
    sim.submit_late(Tick(11), Faction::new(0), Stabilise).unwrap();
    sim.rewind(Tick(12)).unwrap();
    assert!(sim.world().get::<Treasury>(nation).unwrap().treasury > Decimal::from_int(50_000));
}
