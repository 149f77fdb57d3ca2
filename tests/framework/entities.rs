use std::collections::HashSet;

use fogline::*;
use serde_json::json;

use super::toy::*;

#[test]
fn an_id_never_names_a_later_entity() {
    let mut sim = sim();
    let old = launch(&mut sim, RED, 1);
    assert!(sim.world_mut().despawn(old));
    sim.step();
    sim.step();
    let new = launch(&mut sim, BLUE, 1);
    assert_ne!(old, new);
    assert_eq!(sim.world().get::<Hull>(old), None);
    assert!(!sim.world_mut().despawn(old) && !sim.world_mut().insert(old, Heading(1)));
    assert_eq!(sim.world().count::<Ship>(), 1);
}

#[test]
fn a_key_follows_from_its_cause_alone() {
    let (mut plain, mut busy) = (sim(), sim());
    (10..20).for_each(|cause| _ = launch(&mut busy, BLUE, cause));
    assert_eq!(launch(&mut plain, RED, 1), launch(&mut busy, RED, 1));
    assert_ne!(launch(&mut plain, RED, 2), launch(&mut game().seed(2).build().unwrap(), RED, 2));
}

#[test]
fn spawns_with_one_cause_get_different_keys() {
    let mut sim = sim();
    let ships: HashSet<_> =
        (0..1_000).map(|_| sim.world_mut().spawn(1_u64, "same", hull(RED))).collect();
    assert_eq!(ships.len(), 1_000);
}

#[test]
fn the_change_set_holds_what_differs_and_nothing_else() {
    let refuel = |_: &mut Row<Ship>, hull: &mut Hull| hull.fuel = 10;
    let mut sim = game().system(Rate::Daily, refuel).build().unwrap();
    let [burnt, idle, lost] = [1, 2, 3].map(|cause| launch(&mut sim, RED, cause));
    let changed = |sim: &Sim| sim.world().values::<Hull>().changed_in_step();
    assert_eq!(changed(&sim), [lost]);
    edit(&mut sim, idle, |hull| hull.fuel = 10);
    assert_eq!(changed(&sim), []);
    edit(&mut sim, burnt, |hull| hull.fuel = 0);
    sim.tick();
    assert_eq!(changed(&sim), [burnt]);
    sim.world_mut().despawn(lost);
    sim.step();
    assert_eq!(changed(&sim), [lost]);
}

#[test]
fn the_owner_and_link_indexes_match_the_components() {
    let (mut sim, mut ships, mut dice) = (sim(), Vec::new(), dice(1));
    for _ in 0..400 {
        churn(sim.world_mut(), &mut ships, &mut dice);
        if let Some(&ship) = dice.pick(&ships) {
            sim.world_mut().get_mut::<Hull>(ship).unwrap().at = *dice.pick(&[SOL, VEGA]).unwrap();
        }
        sim.tick();
        let world = sim.world();
        let those = |test: &dyn Fn(&Hull) -> bool| -> Vec<_> {
            world.values::<Hull>().iter().filter(|(_, hull)| test(hull)).map(|(id, _)| id).collect()
        };
        assert_eq!(world.owned().by(RED).collect::<Vec<_>>(), those(&|hull| hull.owner == RED));
        assert_eq!(
            world.related::<Orbiting>().to(VEGA).collect::<Vec<_>>(),
            those(&|it| it.at == VEGA)
        );
    }
    assert!(sim.world().related::<Orbiting>().to(VEGA).len() > 3);
}

#[test]
fn changing_or_swapping_any_state_changes_the_hash() {
    type Change = fn(&mut Sim, [Id<Ship>; 2]);
    let changes: [Change; 12] = [
        |_, _| (),
        |sim, [a, _]| edit(sim, a, |hull| hull.crew += 1),
        |sim, [_, b]| edit(sim, b, |hull| hull.crew += 1),
        |sim, [a, _]| edit(sim, a, |hull| hull.mutinous = true),
        |sim, [a, _]| _ = sim.world_mut().insert(a, Cargo::default()),
        |sim, [a, _]| _ = sim.world_mut().despawn(a),
        |sim, _| sim.tick(),
        |sim, _| _ = sim.world_mut().reveal(SOL, BLUE, Level::SEEN),
        // A memory, a used-up handle and a used-up sequence number are state too.
        |sim, [a, _]| {
            show(sim, a, BLUE, Level::SEEN);
            sim.world_mut().insert(a, Radar::default());
        },
        |sim, _| {
            let ship = launch(sim, RED, 9);
            sim.world_mut().despawn(ship);
        },
        |sim, _| {
            let ship = sim.view(RED).all().next().unwrap().handle();
            sim.submit(BLUE, Jump { ship, to: SOL }).unwrap();
        },
        |sim, _| *sim = game().seed(2).build().unwrap(),
    ];
    let hashes = changes.map(|change| {
        let mut sim = sim();
        let ships = [1, 2].map(|cause| launch(&mut sim, RED, cause));
        change(&mut sim, ships);
        sim.step();
        sim.hash()
    });
    assert_eq!(HashSet::from(hashes).len(), hashes.len());
}

#[test]
fn steps_in_which_nothing_happens_leave_the_hash_alone() {
    let mut sim = sim();
    let before = sim.hash();
    sim.step();
    assert_eq!(sim.hash(), before);
}

#[test]
fn a_dump_names_everything_and_a_view_leaves_out_what_is_hidden() {
    let mut sim = sim();
    let ship = launch(&mut sim, RED, 1);
    show(&mut sim, ship, BLUE, Level::DETECTED);
    let world = sim.world().to_json();
    assert_eq!(world["date"], "1.1.1");
    assert_eq!(world["entities"]["star"]["Sol"], json!({ "beacon": { "signal": 0, "secret": 0 } }));
    let expected =
        json!({ "hull": { "owner": "red", "at": "Sol" }, "knowledge": { "level": "detected" } });
    assert_eq!(sim.view(BLUE).to_json()["entities"]["ship"], json!({ "0": expected }));
}

#[test]
fn mistakes_in_a_game_are_named_when_it_is_built() {
    #[derive(Component, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
    #[component(Ship, name = "hull")]
    struct Twin;
    #[derive(Component, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
    #[component(Ship)]
    struct Pirate(#[owner] Faction);

    assert_build_error(game().component::<Twin>(), "two components are named `hull`");
    assert_build_error(game().component::<Pirate>(), "a second owner");
    assert_build_error(game().factions(["a", "a"]), "two factions are named `a`");
    assert_build_error(
        game().factions((0..5_000).map(|n| n.to_string())),
        "5000 factions, and the limit is 4096",
    );
    assert_build_error(game().levels((0..8).map(|n| n.to_string())), "8 knowledge levels");
    assert_build_error(game().threads(1_025), "1025 threads, and the limit is 1024");
    assert_build_error(game().levels(["seen", "own"]), "names a level above the game's last");
    assert_build_error(game().known_to_all::<Ship>(Level::OWNER), "at the owner's level");
}

#[test]
#[should_panic(expected = "Hull` is not registered; add it with `SimBuilder::component`")]
fn an_unregistered_component_is_named() {
    Sim::builder().kind::<Ship>().build().unwrap().world_mut().spawn(1_u64, "test", hull(RED));
}

#[test]
fn an_unregistered_type_that_a_command_or_system_declares_is_refused_with_the_call_to_add() {
    #[derive(Kind)]
    struct Comet;
    #[derive(Field, Clone, Debug, PartialEq)]
    enum Target {
        Nothing,
        Comets(Vec<Option<Handle<Comet>>>),
    }
    #[derive(Command, Clone, Debug, PartialEq)]
    struct Chase(Target);
    impl Command for Chase {
        type Refusal = String;

        fn check(&self, _: &View<'_>) -> Result<(), String> {
            Ok(())
        }

        fn apply(&self, _: &mut World, _: &Issuer<'_>) {}
    }

    let advice = "Comet`, which is not registered; add it with `SimBuilder::kind`";
    assert_build_error(game().command::<Chase>(), "`chase` needs the kind");
    assert_build_error(game().command::<Chase>(), advice);
    assert!(game().command::<Chase>().ruleset().is_err());
    assert!(game().command::<Chase>().kind::<Comet>().build().is_ok());
    assert_build_error(game().system(Rate::Daily, |_: Owned<Comet>| ()), advice);
    let bare = || Sim::builder();
    assert_build_error(bare().system(Rate::Daily, |_: Query<&Hull>| ()), "`SimBuilder::component`");
    assert_build_error(
        bare().system(Rate::Daily, |_: Related<Orbiting>| ()),
        "`SimBuilder::relation`",
    );
    assert_build_error(bare().system(Rate::Daily, |_: Content<u8>| ()), "`SimBuilder::content`");
}

#[test]
fn the_world_reads_live_data_and_its_settled_form_reads_the_last_step() {
    let mut sim = sim();
    let ship = launch(&mut sim, RED, 1);
    sim.step();
    let world = sim.world_mut();
    world.get_mut::<Hull>(ship).unwrap().owner = BLUE;
    assert_eq!(world.get::<Hull>(ship).unwrap().owner, BLUE);
    assert_eq!(world.settled().get::<Hull>(ship).unwrap().owner, RED);
    assert!(world.settled().owned::<Ship>().by(RED).eq([ship]));
}
