//! `forget_after` follows changes, and forgets just what asking of every memory would.

use fogline::*;

use super::lively::*;

const DAYS: u32 = 6;

/// A ship's place is the ship that it escorts, which comes and goes as no scenario entity would.
fn place(ship: &Memory<Ship>) -> Option<Handle<Ship>> {
    ship.get::<Escort>()?.0.handle()
}

fn asked(ship: &Known<Ship>) -> bool {
    let (view, memory) = (ship.view(), ship.memory().unwrap());
    let place = place(&memory).and_then(|it| view.entity(it));
    place.is_none_or(|it| it.level() >= Level::ALLY) || view.now().days_since(memory.tick()) > DAYS
}

fn escorting(seed: u64) -> SimBuilder {
    let pair_up = |world: &mut World| {
        let ships = Vec::from_iter(world.all::<Ship>());
        for &ship in &ships {
            if world.get::<Escort>(ship).is_none_or(|it| !world.contains(it.0)) {
                let other = *world.dice("escort", ship).pick(&ships).unwrap();
                world.insert(ship, Escort(other));
            }
        }
    };
    let system = move |mut deferred: Deferred| deferred.write(pair_up);
    lively(seed).undo_log(9).system(Rate::Daily, system)
}

#[test]
fn it_agrees_with_asking_through_pauses_saves_and_rollbacks() {
    let (mut ages, mut differs_from_age_alone) = ([0; DAYS as usize + 1], false);
    for seed in 0..8 {
        let following = || escorting(seed).forget_after(DAYS, Level::ALLY, place);
        let mut sims = [following(), escorting(seed).forget(asked)].map(|it| it.build().unwrap());
        let old = |it: &Known<Ship>| it.view().now().days_since(it.memory().unwrap().tick()) > DAYS;
        let mut by_age = escorting(seed).forget(old).build().unwrap();
        for day in 1..=150 {
            for sim in sims.iter_mut().chain([&mut by_age]) {
                sim.submit(BLUE, Launch).unwrap();
                sim.step();
                sim.tick();
                if day % 25 == 0 {
                    sim.rewind(Tick(sim.now().tick().0 - 4)).unwrap();
                }
            }
            if day % 50 == 1 {
                sims[0] = following().load(&sims[0].save().unwrap()).unwrap();
            }
            assert_eq!(sims[0].hash(), sims[1].hash(), "seed {seed}, day {day}");
            differs_from_age_alone |= by_age.hash() != sims[0].hash();
            for memory in sims[0].view(RED).all::<Ship>().filter_map(|it| it.memory()) {
                ages[sims[0].now().days_since(memory.tick()) as usize] += 1;
            }
        }
    }
    assert!(differs_from_age_alone && ages[DAYS as usize] > 0, "{ages:?}");
}
