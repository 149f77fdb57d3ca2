//! Sight by radius, against comparing every eye with every target.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use fogline::radius::*;
use fogline::*;
use serde::{Deserialize, Serialize};

const RED: Faction = Faction::new(0);
const RANGE: Modifier<Ship> = Modifier::new("range", Decimal::ZERO);

#[derive(Kind)]
struct Ship;

impl Modified for Ship {
    type Slots = [i32; 4];
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(Ship)]
#[know(detected, remember)]
struct Hull {
    #[owner]
    owner: Faction,
    at: (i16, i16),
    #[know(seen)]
    range: u8,
    stealth: u32,
    detection: u32,
}

fn game<S: Space>(space: S, place: fn((i16, i16)) -> S::Place) -> SimBuilder {
    let sight = RadiusSight::new(space)
        .targets::<Ship>(move |it| {
            it.get::<Hull>().map(|it| Target::at(place(it.at)).stealth(it.stealth))
        })
        .eyes::<Ship>(move |ship| {
            let hull = ship.get::<Hull>()?;
            let range = ship.modifier(RANGE) + hull.range.into();
            Some(Eye::at(place(hull.at), range).detection(hull.detection))
        })
        .eyes::<Ship>(move |it| {
            Some(Eye::at(place(it.get::<Hull>()?.at), 4).level(Level::DETECTED))
        });
    Sim::builder()
        .seed(1)
        .factions(["red", "blue", "green"])
        .component::<Hull>()
        .modifier(RANGE)
        .effect(EffectTemplate::new("mast").add(RANGE, 2.into()))
        .plugin(sight)
}

fn hexes() -> SimBuilder {
    game(Hexes, |(q, r)| Hex::new(q, r))
}

fn meddle(world: &mut World, dice: &mut Dice) {
    let factions = world.factions().len() as u64;
    let hull = Hull {
        owner: Faction::new(dice.below(factions) as u16),
        at: (dice.roll(-8..=8) as i16, dice.roll(-8..=8) as i16),
        range: if dice.below(30) == 0 { 200 } else { dice.below(5) as u8 },
        stealth: dice.below(3) as u32,
        detection: dice.below(3) as u32,
    };
    let ships = world.search::<Hull>(|_| true);
    let (ship, end) = (dice.pick(&ships).copied(), world.now().in_days(3));
    match (dice.below(9), ship) {
        (0, Some(ship)) => _ = world.despawn(ship),
        (1, Some(ship)) => _ = world.insert(ship, hull),
        (2, Some(ship)) => world.add_effect(ship, Effect::new("mast").until(end)).unwrap(),
        (3..6, Some(ship)) => world.get_mut::<Hull>(ship).unwrap().at = hull.at,
        (6, _) if dice.below(10) == 0 => _ = world.create_faction(&format!("f{factions}")),
        _ => _ = world.spawn(dice.bits(), "launch", hull),
    }
}

/// `reaches` is given the offset between two ships, and a radius.
fn assert_exact(sim: &Sim, reaches: fn([i64; 2], i64) -> bool) -> usize {
    let (world, mut seen) = (sim.world(), 0);
    let hulls = Vec::from_iter(world.values::<Hull>().iter());
    for faction in world.factions() {
        let level = |target: &Hull| {
            let of_eye = |&(id, eye): &(Id<Ship>, &Hull)| {
                let offset = [target.at.0 - eye.at.0, target.at.1 - eye.at.1].map(i64::from);
                let range = world.modifier(id, RANGE).unwrap().floor() + i64::from(eye.range);
                let sees = reaches(offset, range) && target.stealth <= eye.detection;
                let detects = reaches(offset, 4) && target.stealth == 0;
                sees.then_some(Level::SEEN).or(detects.then_some(Level::DETECTED))
            };
            hulls.iter().filter(|it| it.1.owner == faction).filter_map(of_eye).max()
        };
        let rivals = hulls.iter().filter(|it| it.1.owner != faction);
        let mut expected =
            Vec::from_iter(rivals.filter_map(|it| Some((it.1.at, it.1.owner, level(it.1)?))));
        let known =
            sim.view(faction).all::<Ship>().filter_map(|it| Some((it.get::<Hull>()?, it.level())));
        let mut found = Vec::from_iter(
            known.filter(|it| it.0.owner != faction).map(|(it, level)| (it.at, it.owner, level)),
        );
        expected.sort();
        found.sort();
        assert_eq!(found, expected, "{faction:?} on {:?}", sim.now().tick());
        seen += found.len();
    }
    seen
}

fn stays_exact(game: impl Fn() -> SimBuilder, reaches: fn([i64; 2], i64) -> bool) {
    let (mut sim, mut seen) = (game().undo_log(10).build().unwrap(), 0);
    for round in 0..200u64 {
        let mut dice = Seed::from(5).dice(Tick(0), "meddling", round);
        (0..=dice.below(3)).for_each(|_| meddle(sim.world_mut(), &mut dice));
        sim.tick();
        match round % 50 {
            15 => sim.rewind(Tick(sim.now().tick().0 - 5)).unwrap(),
            25 => sim = game().undo_log(10).load(&sim.save().unwrap()).unwrap(),
            45 => sim = sim.fork(),
            _ => {}
        }
        seen += assert_exact(&sim, reaches);
    }
    assert!(seen > 2_000 && sim.check_caches().is_ok());
}

#[test]
fn it_is_exact_on_hexes() {
    stays_exact(hexes, |[q, r], range| q.abs() + r.abs() + (q + r).abs() <= 2 * range);
}

#[test]
fn it_is_exact_on_squares() {
    let on = |metric| move || game(metric, |(x, y)| Square::new(x, y));
    stays_exact(on(Squares::Chebyshev), |[x, y], range| x.abs().max(y.abs()) <= range);
    stays_exact(on(Squares::Manhattan), |[x, y], range| x.abs() + y.abs() <= range);
    stays_exact(on(Squares::Euclidean), |[x, y], range| x * x + y * y <= range * range);
}

#[test]
fn it_is_exact_on_a_plane() {
    let place = |(x, y): (i16, i16)| [x, y].map(|it| Fixed::from(i32::from(it)));
    stays_exact(
        || game(Plane::new(3.into()), place),
        |[x, y], range| x * x + y * y <= range * range,
    );
}

#[test]
fn it_is_exact_on_a_graph() {
    let node = |(x, y): (i16, i16)| ((x + 8) * 20 + y + 8) as u32;
    let places = || (-8..=8).flat_map(|x| (-8..=8).map(move |y| (x, y)));
    let edges =
        || places().flat_map(|(x, y)| [(x + 1, y), (x, y + 1)].map(|to| (node((x, y)), node(to))));
    stays_exact(|| game(Graph::new(edges()), node), |[x, y], range| x.abs() + y.abs() <= range);
}

fn ship(owner: u16, at: (i16, i16)) -> Hull {
    Hull { owner: Faction::new(owner), at, range: 1, stealth: 0, detection: 0 }
}

#[test]
fn a_unit_that_passes_within_a_step_leaves_a_memory() {
    let remembered = |passes: bool| {
        let mut sim = hexes().build().unwrap();
        let own = sim.world_mut().spawn(0u32, "own", ship(0, (0, 0)));
        sim.world_mut().spawn(0u32, "passed", ship(1, (20, 1)));
        sim.world_mut().spawn(0u32, "submerged", Hull { stealth: 1, ..ship(1, (21, 1)) });
        sim.step();
        (1..40).filter(|_| passes).for_each(|q| sim.world_mut().pass_through(own, Hex::new(q, 0)));
        sim.world_mut().insert(own, ship(0, (40, 0)));
        sim.step();
        assert_eq!(sim.view(RED).all::<Ship>().filter_map(|it| it.get::<Hull>()).count(), 1);
        let memories = sim.view(RED).all::<Ship>().filter_map(|it| it.memory());
        Vec::from_iter(memories.map(|it| (it.get::<Hull>().unwrap().at, it.level())))
    };
    assert_eq!([remembered(false), remembered(true)], [vec![], vec![((20, 1), Level::SEEN)]]);
}

#[test]
fn a_passing_unit_leaves_a_memory_of_what_the_eyes_that_are_there_show_less_well() {
    let remembered = |watcher: Hull, detection| {
        let mut sim = hexes().build().unwrap();
        let own = sim.world_mut().spawn(0u32, "own", Hull { detection, ..ship(0, (0, 0)) });
        sim.world_mut().spawn(0u32, "watcher", watcher);
        sim.world_mut().spawn(0u32, "afloat", ship(1, (20, 1)));
        sim.world_mut().spawn(0u32, "submerged", Hull { stealth: 1, ..ship(1, (20, 1)) });
        sim.step();
        sim.world_mut().pass_through(own, Hex::new(20, 0));
        sim.step();
        let memories = sim.view(RED).all::<Ship>().filter_map(|it| it.memory());
        memories.filter(|it| it.level() == Level::SEEN).count()
    };
    let sonar = |owner| Hull { detection: 1, ..ship(owner, (20, 2)) };
    assert_eq!(remembered(sonar(0), 1), 0);
    assert_eq!(remembered(sonar(2), 1), 2, "another faction's eye");
    assert_eq!(remembered(ship(0, (20, 2)), 1), 1, "an eye with less detection");
    assert_eq!(remembered(ship(0, (20, 4)), 0), 1, "an eye that only detects");
}

#[test]
fn only_what_has_changed_is_looked_at() {
    let asked = Arc::new(AtomicU32::new(0));
    let (counter, at) = (asked.clone(), |it: &Hull| Hex::new(it.at.0, it.at.1));
    let sight = RadiusSight::new(Hexes).targets::<Ship>(move |ship| {
        counter.fetch_add(1, Ordering::Relaxed);
        ship.get().map(|it| Target::at(at(it)))
    });
    let mut sim =
        Sim::builder().factions(["red"]).component::<Hull>().plugin(sight).build().unwrap();
    let ships = Vec::from_iter(
        (0..500).map(|q| sim.world_mut().spawn(q as u32, "launch", ship(0, (q, 0)))),
    );
    sim.step();
    assert_eq!(asked.swap(0, Ordering::Relaxed), 500);
    sim.world_mut().insert(ships[7], ship(0, (0, 9)));
    sim.run_days(10);
    assert_eq!(asked.load(Ordering::Relaxed), 1);
}

#[test]
fn a_sight_system_keeps_state_and_follows_modifiers() {
    fn second_mast(raised: &mut u32, world: &Settled, sight: &mut Sight) {
        for ship in world
            .modifier_changes::<Ship>()
            .filter(|&it| world.modifier(it, RANGE) > Some(0.into()))
        {
            *raised += 1;
            if *raised == 2 {
                sight.of(ship).grant(Level::SEEN, RED);
            }
        }
    }
    let game = Sim::builder().factions(["red", "blue"]).component::<Hull>().modifier(RANGE);
    let game = game.effect(EffectTemplate::new("mast").add(RANGE, 2.into()));
    let mut sim = game.sight_with_state(second_mast).build().unwrap();
    let ships = [0, 1].map(|q| sim.world_mut().spawn(q as u32, "launch", ship(1, (q, 0))));
    sim.step();
    let seen = ships.map(|it| {
        sim.world_mut().add_effect(it, Effect::new("mast")).unwrap();
        sim.run_days(2);
        sim.view(RED).all::<Ship>().count()
    });
    assert_eq!(seen, [0, 1]);
}
