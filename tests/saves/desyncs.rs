//! The determinism check passes a sound game, and names each planted fault.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering};

use fogline::testing::{Desync, check_determinism};
use fogline::*;
use serde::{Deserialize, Serialize};

use super::lively::*;

#[track_caller]
fn desync(fault: impl Fn(SimBuilder) -> SimBuilder) -> Desync {
    *check_determinism(60, || fault(lively(1))).unwrap_err()
}

#[test]
fn a_sound_game_passes() {
    assert_eq!(check_determinism(200, || lively(1)), Ok(()));
    assert_eq!(check_determinism(3, Sim::builder), Ok(()), "both runs get one seed");
}

#[test]
fn a_system_that_iterates_a_hash_map_is_named() {
    fn share_fuel(mut beacons: Query<&mut Beacon>, now: Now) {
        let shares: HashMap<u32, u32> = (0..50).map(|it| (it, it)).collect();
        if now.tick() >= Tick(12) {
            let order =
                shares.values().fold(0_u32, |sum, it| sum.wrapping_mul(31).wrapping_add(*it));
            beacons.get_mut(SOL).unwrap().secret = order;
        }
    }
    fn copy_secret(_: &mut Row<Ship>, hull: &mut Hull, beacons: &Query<&Beacon>) {
        hull.fuel = beacons.get(SOL).unwrap().secret % 1_000;
    }
    let found = desync(|it| it.system(Rate::Daily, share_fuel).system(Rate::Daily, copy_secret));
    assert_eq!(
        (found.tick, found.entity.as_deref(), &*found.field),
        (Tick(12), Some("star Sol"), "beacon.secret")
    );
    assert!(found.culprit.ends_with("::share_fuel`"), "{found}");
    assert!(found.to_string().starts_with("on tick 12, after the system `"), "{found}");
}

#[test]
fn state_outside_the_world_is_named() {
    let counting = |counter: &'static AtomicU32| {
        let count = move |mut deferred: Deferred| {
            let days = counter.fetch_add(1, Ordering::Relaxed);
            deferred.write(move |world| world.get_mut::<Beacon>(SOL).unwrap().secret = days);
        };
        count.named("count")
    };
    static SHARED: AtomicU32 = AtomicU32::new(0);
    let shared = desync(|it| it.system(Rate::Daily, counting(&SHARED)));
    // This one is the same in any two runs, until one of them is loaded.
    let own = desync(|it| it.system(Rate::Daily, counting(Box::leak(Box::default()))));
    for (found, tick) in [(shared, 1), (own, 2)] {
        assert_eq!(
            (found.tick, &*found.culprit, &*found.field),
            (Tick(tick), "the system `count`", "beacon.secret")
        );
    }
}

#[test]
fn a_system_that_depends_on_storage_order_is_named() {
    let found = desync(|builder| {
        let last = AtomicU32::new(0);
        let number = move |_: &mut Row<Ship>, hull: &mut Hull| {
            hull.fuel = last.swap(hull.crew, Ordering::Relaxed)
        };
        builder.system(Rate::Days(50), number.named("number"))
    });
    assert_eq!(
        (found.tick, &*found.culprit, &*found.field),
        (Tick(50), "the system `number`", "hull.fuel")
    );
    assert!(found.entity.unwrap().starts_with("ship "));
}

#[test]
fn faults_outside_systems_are_named_too() {
    fn random() -> u32 {
        *HashMap::<u32, ()>::from_iter((0..9_999).map(|it| (it, ()))).keys().next().unwrap()
    }
    #[derive(Component, Clone, Default, PartialEq, Serialize, Deserialize)]
    #[component(Global)]
    struct Forgetful {
        #[serde(skip)]
        days: u32,
    }
    let skipped = desync(|it| {
        it.resource(Forgetful::default())
            .system(Rate::Daily, |mut it: ResMut<Forgetful>| it.days += 1)
    });
    assert_eq!((&*skipped.culprit, &*skipped.field), ("saving and loading", "forgetful.days"));

    let set_up = desync(|it| {
        it.set_up(|world| _ = world.insert(VEGA, Beacon { signal: random(), secret: random() }))
    });
    assert_eq!((set_up.tick, &*set_up.culprit), (Tick(0), "setting up"));

    let ai =
        desync(|it| it.ai(1, |_, orders| (0..random() % 3).for_each(|_| _ = orders.give(Launch))));
    assert_eq!(ai.culprit, "the AI");

    let timer = |hulls: Query<&Hull>, mut deferred: Deferred| {
        hulls.iter().for_each(|(id, _)| deferred.schedule(Tick(99 + random()), Refuel(id)));
    };
    let timer = desync(|it| it.system(Rate::Days(9), timer.named("alarm")));
    assert!(timer.culprit.contains("alarm") && timer.field.starts_with("timers.refuel"), "{timer}");
}
