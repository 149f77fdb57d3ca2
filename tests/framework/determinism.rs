//! Runs a busy game in ways that should not matter, and compares the hash of every tick.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use fogline::testing::shuffle_storage;
use fogline::*;

use super::toy::*;

fn live(row: &mut Row<Ship>, (hull, radar): (&mut Hull, &mut Radar), beacons: &Query<&Beacon>) {
    let (id, mut dice) = (row.id(), row.dice("life"));
    hull.crew = hull.crew.wrapping_add(beacons.get(SOL).unwrap().signal);
    match dice.below(60) {
        0 => row.despawn(id),
        1 => row.spawn(id, "child", (hull.clone(), Radar::default())),
        2 => _ = radar.0.insert(BLUE, dice.below(4) as u8),
        // Writes whose order matters.
        3 => row.write(move |world| {
            let signal = &mut world.get_mut::<Beacon>(SOL).unwrap().signal;
            *signal = signal.wrapping_mul(31).wrapping_add(u64::from(id) as u32);
            world.insert(id, Heading(1));
        }),
        _ => {}
    }
}

fn turn(row: &mut Row<Ship>, heading: &mut Heading) {
    heading.0 = row.dice("turn").below(360) as u16;
}

fn busy_game() -> SimBuilder {
    let fleet = |world: &mut World| {
        (0..9_000_u64)
            .for_each(|cause| _ = world.spawn(cause, "fleet", (hull(RED), Radar::default())));
    };
    let builder = game().set_up(fleet).forget(forget_after_five_days);
    builder.system(Rate::Daily, live).bucketed(Rate::Days(2), turn)
}

fn hashes(builder: SimBuilder, shuffles: bool) -> Vec<StateHash> {
    let mut sim = builder.build().unwrap();
    let tick = |day| {
        if shuffles {
            shuffle_storage(&mut sim, day);
        }
        sim.tick();
        sim.hash()
    };
    (0..12).map(tick).collect()
}

#[test]
fn threads_and_storage_order_change_no_hash() {
    let plain = hashes(busy_game().threads(1), false);
    for (threads, shuffles) in [(2, false), (8, false), (1, true), (8, true)] {
        assert_eq!(hashes(busy_game().threads(threads), shuffles), plain, "{threads} threads");
    }
}

#[test]
fn a_system_that_counts_its_visits_is_caught() {
    let broken = || {
        let visits = AtomicU32::new(0);
        let number = move |_: &mut Row<Ship>, hull: &mut Hull| {
            hull.fuel = visits.fetch_add(1, Ordering::Relaxed)
        };
        busy_game().threads(1).system(Rate::Daily, number)
    };
    assert_eq!(hashes(broken(), false), hashes(broken(), false));
    assert_ne!(hashes(broken(), false), hashes(broken(), true));
}

#[test]
fn large_jobs_are_shared_and_small_ones_stay_home() {
    let threads_used = |builder: SimBuilder, patience: u32| {
        let used: &'static Mutex<HashSet<_>> = Box::leak(Box::default());
        let note = move |_: &mut Row<Ship>, _: &Hull| {
            // One thread could otherwise be done before the other has woken.
            if used.lock().unwrap().insert(std::thread::current().id()) {
                let is_alone = |_: &u32| used.lock().unwrap().len() == 1;
                (0..patience)
                    .take_while(is_alone)
                    .for_each(|_| std::thread::sleep(std::time::Duration::from_millis(1)));
            }
        };
        builder.threads(2).system(Rate::Daily, note).build().unwrap().tick();
        used.lock().unwrap().clone()
    };
    let home = std::thread::current().id();
    let small = game().set_up(|world| _ = world.spawn(1_u64, "one", hull(RED)));
    assert_eq!(threads_used(small, 50), [home].into());
    assert_eq!(threads_used(busy_game(), 10_000).len(), 2);
}
