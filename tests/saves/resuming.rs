//! A loaded match has the future of one that never stopped.

use fogline::*;
use serde::{Deserialize, Serialize};

use super::lively::*;

fn reloaded(sim: &Sim) -> Sim {
    let bytes = sim.save().unwrap().to_bytes().unwrap();
    lively(999).load(&Save::from_bytes(&bytes).unwrap()).unwrap()
}

#[test]
fn loading_with_cold_caches_on_every_tick_changes_nothing() {
    let mut memories = 0;
    for seed in 0..6 {
        let (mut plain, mut stopped) = (after_days(seed, 0), after_days(seed, 0));
        for _ in 0..150 {
            stopped = reloaded(&stopped);
            assert_same(&plain, &stopped);
            memories += plain.view(BLUE).all::<Ship>().filter(|it| it.memory().is_some()).count();
            plain.tick();
            stopped.tick();
        }
    }
    assert!(memories > 500, "{memories}");
}

#[test]
fn waiting_commands_sequence_numbers_and_a_tick_s_spawns_are_kept() {
    let mut plain = after_days(1, 20);
    plain.submit(RED, Launch).unwrap();
    plain.step();
    plain.submit(RED, Launch).unwrap();
    let mut stopped = reloaded(&plain);
    assert_eq!(stopped.submit(RED, Launch), plain.submit(RED, Launch));
    plain.step();
    stopped.step();
    assert_eq!(stopped.outcomes().len(), 2);
    assert_same(&plain, &stopped);
}

#[test]
fn a_scenario_entity_that_is_gone_stays_gone() {
    let mut plain = after_days(1, 3);
    plain.world_mut().despawn(VEGA);
    plain.step();
    assert_eq!(reloaded(&plain).world().count::<Star>(), 1);
    assert_same(&plain, &reloaded(&plain));
}

#[test]
fn a_save_is_compressed_and_the_same_for_the_same_match() {
    let bytes = |shuffle| {
        let mut sim = sim();
        fogline::testing::shuffle_storage(&mut sim, shuffle);
        (0..2_000_u64).for_each(|it| _ = sim.world_mut().spawn(it, "fleet", hull(RED)));
        sim.step();
        sim.save().unwrap().to_bytes().unwrap()
    };
    assert_eq!(bytes(1), bytes(2));
    // Each ship's key is eight random bytes, and is stored twice.
    assert!(bytes(1).len() < 2_000 * 24, "{}", bytes(1).len());
}

#[test]
fn changing_or_swapping_anything_that_is_saved_changes_the_hash() {
    type Edit = fn(&mut World, [Id<Ship>; 2]);
    let edits: [Edit; 11] = [
        |_, _| {},
        |world, [a, _]| world.get_mut::<Hull>(a).unwrap().fuel = 11,
        |world, [_, b]| world.get_mut::<Hull>(b).unwrap().fuel = 11,
        |world, [a, _]| world.get_mut::<Hull>(a).unwrap().mutinous = true,
        |world, [a, _]| {
            let hull = world.get_mut::<Hull>(a).unwrap();
            (hull.crew, hull.fuel) = (hull.fuel, hull.crew);
        },
        |world, [a, _]| world.schedule(Tick(9), Refuel(a)),
        |world, [_, b]| world.schedule(Tick(9), Refuel(b)),
        |world, [a, _]| world.schedule(Tick(8), Refuel(a)),
        |world, [a, _]| _ = world.reveal(a, RED, Level::SEEN),
        |world, [a, _]| _ = world.insert(a, Cargo::default()),
        |world, _| {
            let passing = world.spawn(9_u64, "passing", hull(RED));
            world.despawn(passing);
        },
    ];
    let hashes = edits.map(|edit| {
        let mut sim = after_days(1, 0);
        let ships = [1, 2].map(|cause| launch(&mut sim, RED, cause));
        edit(sim.world_mut(), ships);
        sim.step();
        assert_eq!(reloaded(&sim).hash(), sim.hash());
        sim.hash()
    });
    assert_eq!(std::collections::HashSet::from(hashes).len(), edits.len());
}

#[test]
fn a_field_that_a_save_would_misread_is_refused_at_once() {
    #[derive(Field, Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Vote(Option<bool>);
    #[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
    #[component(Ship)]
    struct Ballots(Vec<Option<Vote>>);
    assert_build_error(game().component::<Ballots>(), "`ballots` holds an `Option` of an `Option`");
}

#[test]
#[should_panic(expected = "on tick 2, who sees ship")]
fn the_debug_mode_finds_a_stale_cache() {
    let by_date = |world: &Settled, sight: &mut Sight| {
        for change in world.values::<Heading>().changes().filter(|_| world.now().tick() < Tick(2)) {
            sight.of(change.id).grant(Level::SEEN, BLUE);
        }
    };
    let set_up = |world: &mut World| _ = world.spawn(1_u64, "one", (hull(RED), Heading(1)));
    game().sight(by_date).set_up(set_up).check_caches_every_step().build().unwrap().run_days(3);
}
