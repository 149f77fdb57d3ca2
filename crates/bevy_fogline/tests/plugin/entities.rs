//! Entities follow the view, and nothing else.

use bevy::prelude::*;
use bevy_fogline::*;
use fogline::{Level, Rate, Row, Seed, Tick};

use crate::rig::*;
use crate::rules::{Hull, Sail, Ship};

fn watch(rig: &mut Rig) {
    type Any = Or<(
        Changed<Seen<Hull>>,
        Changed<Remembered<Hull>>,
        Changed<Knowledge>,
        Changed<Known<Ship>>,
    )>;
    let changed = |ships: Query<Latest<Hull>, Any>, mut noticed: ResMut<Noticed>| {
        noticed.0.extend(ships.iter().map(|it| format!("changed at {}", it.get().at)));
    };
    let appeared = |on: On<Appeared>, ships: Query<&Seen<Hull>>, mut noticed: ResMut<Noticed>| {
        noticed.0.push(format!("appeared at {}", ships.get(on.entity).unwrap().at));
    };
    let lost = |on: On<Remove, Seen<Hull>>,
                ships: Query<Has<Remembered<Hull>>>,
                _: Res<Session>,
                mut noticed: ResMut<Noticed>| {
        noticed.0.push(format!("lost, remembered: {}", ships.get(on.entity).unwrap()));
    };
    rig.0.add_systems(Update, changed).add_observer(appeared).add_observer(lost);
    rig.run(1);
    rig.noticed();
}

fn sail_kish(rig: &mut Rig, to: i16) -> Vec<String> {
    let sim = rig.server().sim_mut();
    let ship = sim.view(KISH).owned::<Ship>().next().unwrap().handle();
    sim.submit(KISH, Sail { ship, to }).unwrap();
    rig.run(200);
    rig.noticed()
}

#[test]
fn a_ship_is_hidden_then_seen_then_remembered_and_nothing_else_is_noticed() {
    let mut rig = Rig::hosting(game());
    watch(&mut rig);
    assert_eq!((sail_kish(&mut rig, 9), rig.ships().len()), (vec![], 1));
    assert_eq!(sail_kish(&mut rig, 3), ["appeared at 3", "changed at 3"]);
    assert_eq!(sail_kish(&mut rig, 8), ["lost, remembered: true", "changed at 3"]);
    assert_eq!(sail_kish(&mut rig, 12), [""; 0]);
    let rival = rig.ships()[1].0;
    let knowledge = rig.0.world().get::<Knowledge>(rival).unwrap();
    assert_eq!((knowledge.level, knowledge.memory.unwrap().1), (Level::UNKNOWN, Level::SEEN));
    assert!(!sail_kish(&mut rig, 2).iter().any(|it| it.starts_with("appeared")));
    assert_eq!((rig.ships()[1].0, rig.ships()[1].2), (rival, 2));
}

#[test]
fn a_change_to_one_component_leaves_the_others_alone() {
    let load = |world: &mut fogline::World| {
        world.search::<Hull>(|_| true).into_iter().for_each(|it| _ = world.insert(it, Cargo(0)))
    };
    let stow = |_: &mut Row<Ship>, cargo: &mut Cargo| cargo.0 = cargo.0.wrapping_add(1);
    let mut rig = Rig::hosting(game().set_up(load).system(Rate::Daily, stow));
    watch(&mut rig);
    rig.run(100);
    let own = rig.ships()[0].0;
    assert!(rig.0.world().get::<Seen<Cargo>>(own).unwrap().0 > 15);
    assert_eq!(rig.noticed(), [""; 0]);
}

#[test]
fn a_predicted_ship_keeps_its_entity_and_loses_what_was_wrongly_predicted() {
    let mut host = Rig::hosting(game());
    let mut guest = host.guest("Kish");
    (0..50).for_each(|_| [&mut host, &mut guest].into_iter().for_each(|it| it.run(1)));
    watch(&mut guest);
    guest.submit(Launch(11));
    guest.submit(Launch(13));
    guest.run(5);
    let [_, (kept, provisional, 11), (refused, _, 13)] = guest.ships()[..] else {
        panic!("{:?}", guest.ships())
    };
    assert!(provisional.is_provisional() && guest.0.world().get::<Seen<Cargo>>(kept).is_some());
    guest.noticed();

    (0..100).for_each(|_| [&mut host, &mut guest].into_iter().for_each(|it| it.run(1)));
    let [_, (entity, real, 11)] = guest.ships()[..] else { panic!("{:?}", guest.ships()) };
    assert!(entity == kept && !real.is_provisional());
    assert!(
        guest.0.world().get::<Seen<Cargo>>(kept).is_none()
            && guest.0.world().get_entity(refused).is_err()
    );
    assert!(!guest.noticed().iter().any(|it| it.starts_with("appeared")));
}

#[test]
fn random_orders_leave_the_entities_equal_to_the_view_in_every_frame() {
    for seed in 0..8 {
        let mut dice = Seed::from(seed).dice(Tick(0), "orders", 0_u64);
        let mut host = Rig::hosting(game().forget::<Ship>(|it| {
            it.memory().is_some_and(|memory| memory.tick() + 5 < it.view().now().tick())
        }));
        let mut guest = host.guest("Kish");
        for _ in 0..150 {
            let rig = if dice.below(2) == 0 { &mut host } else { &mut guest };
            let to = dice.below(15) as i16;
            match dice.pick(&rig.ships()).filter(|_| dice.below(12) > 0) {
                Some(&(_, ship, _)) => rig.submit(Sail { ship, to }),
                None => rig.submit(Launch(to)),
            }
            rig.run(dice.below(6) as usize);
        }
        assert!(host.ships().len() > 2 && guest.ships().len() > 2, "seed {seed}");
    }
}

#[test]
fn the_comparison_notices_an_entity_that_lacks_a_component() {
    let mut rig = Rig::hosting(game());
    let own = rig.ships()[0].0;
    rig.0.world_mut().entity_mut(own).remove::<Seen<Hull>>();
    assert!(!rig.mirrors_view());
}
