//! Values that are worked out, and never sent.

use std::cell::Cell;

use fogline::net::{Mirror, Replicator};
use fogline::*;
use serde::{Deserialize, Serialize};

use super::toy::*;

#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[component(Ship)]
#[know(detected, remember)]
struct Orbit {
    start: u32,
    #[know(seen)]
    speed: u32,
}

#[derive(Clone, Debug, PartialEq)]
struct Angle(Option<u32>);

thread_local! {
    static WORKED_OUT: Cell<u32> = const { Cell::new(0) };
}

impl Derived for Angle {
    type From = Orbit;

    fn derive(orbit: &OrbitView, now: Now) -> Self {
        WORKED_OUT.set(WORKED_OUT.get() + 1);
        Self(orbit.speed.map(|speed| (orbit.start + speed * now.tick().0) % 360))
    }
}

fn orbiting(builder: SimBuilder) -> (Sim, Id<Ship>) {
    let mut sim = builder.component::<Orbit>().threads(1).build().unwrap();
    let ship = sim.world_mut().spawn(
        1_u64,
        "test",
        (hull(RED), Radar::default(), Orbit { start: 10, speed: 7 }),
    );
    sim.step();
    (sim, ship)
}

#[test]
fn a_client_works_it_out_and_is_sent_nothing() {
    let (mut sim, _) = orbiting(game());
    let (mut replicator, mut mirror) = (Replicator::new(&sim), Mirror::new(sim.ruleset(), RED));
    let feed = replicator.add(&sim, RED);
    mirror.apply(replicator.catch_up(feed, &sim).unwrap()).unwrap();
    sim.run_days(5);
    assert_eq!(replicator.catch_up(feed, &sim), None);
    // Any message carries the date.
    sim.world_mut().get_mut::<Beacon>(SOL).unwrap().signal = 1;
    sim.step();
    mirror.apply(replicator.catch_up(feed, &sim).unwrap()).unwrap();
    assert_eq!(only_ship(&mirror.view()).derived(), Some(Angle(Some(45))));
}

#[test]
fn the_server_works_it_out_once_for_its_systems_and_every_faction() {
    let steer = |row: &mut Row<Ship>, hull: &mut Hull, derived: &Derivations| {
        hull.fuel = derived.get::<Angle>(row.id()).unwrap().0.unwrap();
    };
    let many = game().factions((0..200).map(|it| it.to_string())).known_to_all::<Ship>(Level::SEEN);
    let (mut sim, ship) = orbiting(many.system(Rate::Daily, steer));
    for day in 1..=3 {
        sim.tick();
        for faction in sim.ruleset().factions() {
            assert_eq!(only_ship(&sim.view(faction)).derived(), Some(Angle(Some(10 + 7 * day))));
        }
        assert_eq!(
            (sim.world().get::<Hull>(ship).unwrap().fuel, WORKED_OUT.get()),
            (10 + 7 * day, day)
        );
    }
}

#[test]
fn it_follows_only_from_what_each_faction_knows_and_a_memory_stays_still() {
    let (mut sim, ship) = orbiting(game());
    show(&mut sim, ship, BLUE, Level::SEEN);
    sim.run_days(2);
    show(&mut sim, ship, BLUE, Level::DETECTED);
    sim.run_days(2);
    assert_eq!(sim.world().derived(ship), Some(Angle(Some(38))));
    let known = only_ship(&sim.view(BLUE));
    assert_eq!(
        (known.derived(), known.memory().unwrap().derived()),
        (Some(Angle(None)), Some(Angle(Some(24))))
    );
    sim.world_mut().get_mut::<Orbit>(ship).unwrap().start = 0;
    sim.step();
    assert_eq!(sim.world().derived(ship), Some(Angle(Some(28))));
}
