//! The toy game, set in motion so that every sort of state changes all the time.

use fogline::*;
use serde::{Deserialize, Serialize};

pub use super::toy::*;

#[derive(Event, Clone, PartialEq, Serialize, Deserialize)]
pub struct Refuel(pub Id<Ship>);

/// Fields whose known values a careless format would confuse with unknown ones.
#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[component(Ship)]
#[know(detected, remember)]
pub struct Orders {
    #[know(seen)]
    pub enemy: Option<Faction>,
    pub target: Option<Id<Ship>>,
}

#[derive(Kind)]
pub struct News;

#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[component(News)]
#[know(seen)]
pub struct Rumour(u8);

const THRIFT: Modifier<Ship> = Modifier::new("thrift", Decimal::ONE);

fn stir(world: &mut World) {
    let (mut ships, mut dice) = (Vec::from_iter(world.all::<Ship>()), world.dice("stir", 0_u64));
    // A forged save may have ships without them.
    ships.retain(|&it| {
        world.get::<Hull>(it).and(world.get::<Cargo>(it)).and(world.get::<Radar>(it)).is_some()
    });
    churn(world, &mut ships, &mut dice);
    churn(world, &mut ships, &mut dice);
    let [Some(&ship), other] = [dice.pick(&ships), dice.pick(&ships)] else { return };
    let soon = world.now().tick() + dice.below(9) as u32;
    world.schedule(soon, Refuel(ship));
    world.reveal(ship, *dice.pick(&[RED, BLUE]).unwrap(), Level::new(dice.below(4) as u8));
    world.add_effect(ship, Effect::new("tuned").until(soon + 3)).unwrap();
    world.insert(ship, Orders { enemy: None, target: other.copied() });
    let [from, to] = [(); 2].map(|()| *dice.pick(&[RED, BLUE, GREEN]).unwrap());
    match (dice.below(16), Level::new(dice.below(6) as u8)) {
        (0, level) => world.share_sight(from, to, level),
        (1..4, _) => world.share_sight(from, to, Level::UNKNOWN),
        (4..8, level) => world.give_map::<Ship>(from, to, level),
        (8, _) => world.lose_map::<Ship>(to),
        (9 | 10, _) => _ = world.report(ship, 4, Rumour(dice.below(99) as u8)),
        _ => {}
    }
    if ships.len() > 12 {
        world.despawn(ship);
    }
}

fn refuel(events: Events<Refuel>, mut deferred: Deferred) {
    for &Refuel(ship) in events.iter() {
        deferred.write(move |world| {
            world.get_mut::<Hull>(ship).into_iter().for_each(|it| it.fuel = it.fuel.wrapping_add(6))
        });
    }
}

fn grow(_: &mut Row<Ship>, (hull, modifiers): (&mut Hull, &Modifiers<Ship>)) {
    hull.crew = hull.crew.wrapping_add(modifiers.get(THRIFT).floor() as u32);
}

fn play(view: &View, orders: &mut fogline::Orders) {
    let mut dice = orders.dice("play");
    match dice.pick(&Vec::from_iter(view.owned::<Ship>())).filter(|_| dice.below(4) > 0) {
        Some(ship) => {
            orders.give(Jump { ship: ship.handle(), to: *dice.pick(&[SOL, VEGA]).unwrap() })
        }
        None => orders.give(Launch),
    };
}

pub fn lively(seed: u64) -> SimBuilder {
    lively_unchecked(seed).check_caches_every_step()
}

pub fn lively_unchecked(seed: u64) -> SimBuilder {
    game()
        .seed(seed)
        .component::<Orders>()
        .component::<Rumour>()
        .modifier(THRIFT)
        .effect(EffectTemplate::new("tuned").add(THRIFT, 5.into()).known_at(Level::SEEN))
        .system(Rate::Daily, |mut deferred: Deferred| deferred.write(stir))
        .bucketed(Rate::Days(3), grow)
        .on::<Refuel, _>(refuel)
        .forget(forget_after_five_days)
        .ai(3, play)
}

pub fn after_days(seed: u64, days: u32) -> Sim {
    let mut sim = lively(seed).build().unwrap();
    sim.run_days(days);
    sim
}

pub fn without_ai(mut sim: Sim) -> Sim {
    sim.ruleset().factions().for_each(|it| _ = sim.set_ai(it, false));
    sim
}

#[track_caller]
pub fn assert_same(left: &Sim, right: &Sim) {
    assert_eq!(left.world().to_json(), right.world().to_json());
    for faction in left.ruleset().factions() {
        assert_eq!(left.view(faction).to_json(), right.view(faction).to_json());
    }
    assert_eq!((left.hash(), left.steps()), (right.hash(), right.steps()));
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T, SaveError>, parts: &[&str]) {
    let error = result.err().expect("it should be refused").to_string();
    assert!(parts.iter().all(|part| error.contains(part)), "{error:?} does not say {parts:?}");
}
