//! However a component is written, the change set has exactly the rows whose values differ.

use std::collections::BTreeMap;

use fogline::*;
use serde::{Deserialize, Serialize};

use super::toy::{Ship, dice};

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(Ship)]
struct Speed(u64);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(Ship)]
struct Log(Vec<u64>);

const SHIPS: u64 = 300;

/// A ship's new speed on this tick, if it has one. Spells in which most ships change alternate with spells in
/// which few do.
fn new_speed(now: Now, ship: Id<Ship>) -> Option<u64> {
    let mut dice = Seed::from(1).dice(now.tick(), "speed", ship);
    (dice.below(100) < [95, 3][now.tick().0 as usize / 20 % 2]).then(|| dice.below(5))
}

fn by_row(row: &mut Row<Ship>, (speed, log): (&mut Speed, Option<&mut Log>)) {
    if let Some(new) = new_speed(row.now(), row.id()) {
        speed.0 = new;
        log.into_iter().for_each(|log| log.0 = vec![new / 2]);
    }
}

fn every_by_query(now: Now, mut rows: Query<&mut Speed>) {
    rows.iter_mut().for_each(|(ship, speed)| speed.0 = new_speed(now, ship).unwrap_or(speed.0));
}

fn few_by_id(now: Now, mut rows: Query<&mut Speed>) {
    let ship = PublicId::<Ship>::new(now.tick().0 % 7);
    rows.get_mut(ship).into_iter().for_each(|speed| speed.0 = u64::from(now.tick().0 % 3));
}

fn all<T: Component<Kind = Ship>>(sim: &Sim) -> BTreeMap<Id<Ship>, T> {
    sim.world().values::<T>().iter().map(|(id, value)| (id, value.clone())).collect()
}

/// Plays for a while, and returns how many speeds changed and the last hash.
fn play(add: impl Fn(SimBuilder) -> SimBuilder) -> (usize, StateHash) {
    let fill = |world: &mut World| {
        (0..SHIPS as u32).for_each(|it| _ = world.insert(PublicId::new(it), Speed(0)));
        (0..SHIPS).for_each(|cause| _ = world.spawn(cause, "test", (Speed(0), Log(vec![]))));
    };
    let builder = Sim::builder().seed(1).factions(["red"]).component::<Speed>().component::<Log>();
    let builder = builder.scenario_entities::<Ship>((0..SHIPS).map(|it| it.to_string()));
    let (mut sim, mut dice, mut count) = (add(builder.set_up(fill)).build().unwrap(), dice(1), 0);
    for _ in 0..100 {
        let ships = Vec::from_iter(sim.world_mut().all::<Ship>());
        sim.world_mut().despawn(*dice.pick(&ships).unwrap());
        sim.world_mut().spawn(dice.bits(), "test", Speed(0));
        sim.step();
        let (speeds, logs) = (all::<Speed>(&sim), all::<Log>(&sim));
        sim.tick();
        count += assert_change_set(&mut sim, speeds);
        assert_change_set(&mut sim, logs);
    }
    (count, sim.hash())
}

#[track_caller]
fn assert_change_set<T: Component<Kind = Ship>>(
    sim: &mut Sim,
    before: BTreeMap<Id<Ship>, T>,
) -> usize {
    // Only a mutable borrow is sure to read hecs, whatever has been marked.
    let differs = |(id, old): &(Id<Ship>, T)| sim.world_mut().get_mut::<T>(*id).unwrap() != old;
    let differing = Vec::from_iter(before.into_iter().filter(differs).map(|it| it.0));
    assert_eq!(sim.world().values::<T>().changed_in_step(), differing);
    differing.len()
}

#[test]
fn a_row_system_s_changes_are_found_whether_it_changes_most_rows_or_few() {
    let (count, hash) = play(|it| it.system(Rate::Daily, by_row).threads(1));
    assert!((20_000..35_000).contains(&count), "{count}");
    // A sight system and an undo log each make the world keep old values.
    assert_eq!(play(|it| it.system(Rate::Daily, by_row).sight(|_, _| ())), (count, hash));
    assert_eq!(play(|it| it.system(Rate::Daily, by_row).undo_log(3).threads(3)), (count, hash));
}

#[test]
fn the_rare_row_that_stays_as_it_was_is_left_out() {
    let hasten = |row: &mut Row<Ship>, speed: &mut Speed| {
        speed.0 += u64::from(row.dice("calm").below(100) > 0);
    };
    let (count, _) = play(|it| it.system(Rate::Daily, hasten));
    assert!((59_000..60_000).contains(&count), "{count}");
}

#[test]
fn a_bucketed_system_s_and_a_query_s_changes_are_found() {
    assert!(play(|it| it.bucketed(Rate::Days(7), by_row)).0 > 2_000);
    assert!(play(|it| it.system(Rate::Daily, every_by_query)).0 > 20_000);
    assert!(play(|it| it.system(Rate::Daily, few_by_id)).0 > 30);
}

#[test]
fn a_later_system_reads_what_an_earlier_one_wrote() {
    let compare = |row: &mut Row<Ship>, speed: &Speed, others: &Query<&Speed>| {
        assert_eq!(others.get(row.id()), Some(speed));
        let (id, speed) = (row.id(), speed.clone());
        row.write(move |world| assert_eq!(world.get(id), Some(speed)));
    };
    play(|it| it.system(Rate::Daily, by_row).system(Rate::Daily, compare));
}
