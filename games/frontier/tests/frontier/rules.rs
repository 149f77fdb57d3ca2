//! One rule at a time, with no AI.

use fogline::radius::Hex;
use fogline::*;
use frontier::Objection;
use frontier::cities::*;
use frontier::empires::*;
use frontier::map::*;
use frontier::units::*;

const AMBER: Faction = Faction::new(0);
const COBALT: Faction = Faction::new(1);

/// A match with grass inside its edge, in which Amber has a city at `at(0)` and no units.
fn start() -> Sim {
    let mut sim = crate::game().seed(1).set("width", 60).set("height", 60).build().unwrap();
    sim.ruleset().factions().for_each(|it| _ = sim.set_ai(it, false));
    let world = sim.world_mut();
    for tile in world.search::<Land>(|it| it.at.distance(at(0)) < 12) {
        world.get_mut::<Land>(tile).unwrap().terrain = Terrain::Grass;
    }
    for unit in world.search::<Troop>(|it| it.owner == AMBER) {
        world.despawn(unit);
    }
    let unit = place(&mut sim, AMBER, Class::Settlers, 0);
    order(&mut sim, AMBER, Found { unit }).unwrap();
    sim
}

fn at(east: i16) -> Hex {
    Hex::from_offset(25 + east, 30)
}

fn place(sim: &mut Sim, owner: Faction, class: Class, east: i16) -> Handle<Unit> {
    let (tile, _) = tile_at(sim.world_mut(), at(east)).unwrap();
    sim.world_mut().spawn(tile, "test", Troop::new(owner, class, (at(east), tile)));
    sim.step();
    sim.view(owner).owned::<Unit>().map(|it| it.handle()).max().unwrap()
}

fn order(sim: &mut Sim, issuer: Faction, command: impl Command) -> Result<(), Objection> {
    sim.submit(issuer, command).unwrap();
    sim.step();
    sim.outcomes()[0].refusal.as_ref().map_or(Ok(()), |it| Err(*it.reason().unwrap()))
}

fn learn(sim: &mut Sim, technology: Technology) -> Result<(), Objection> {
    sim.run_effect(Empire::of(AMBER), &format!("add_science = {}", technology.terms().0)).unwrap();
    order(sim, AMBER, Learn(technology))
}

fn queue(sim: &mut Sim, queue: &[Project]) -> Result<(), Objection> {
    let city = sim.view(AMBER).owned::<City>().next().unwrap().handle();
    order(sim, AMBER, SetQueue { city, queue: queue.into() })
}

fn rivals_seen(sim: &Sim) -> usize {
    let troops = sim.view(AMBER).all::<Unit>().filter_map(|it| it.get::<Troop>());
    troops.filter(|it| it.owner != AMBER).count()
}

#[test]
fn the_map_has_the_size_that_was_set_and_is_unknown_until_explored() {
    let sim = crate::game().set("width", 40).set("height", 13).build().unwrap();
    assert_eq!(sim.world().count::<Tile>(), 40 * 13);
    assert!((7..=19).contains(&sim.view(AMBER).all::<Tile>().count()));
}

#[test]
fn scouts_remember_all_that_they_have_passed() {
    let mut sim = start();
    let unit = place(&mut sim, AMBER, Class::Scouts, 3);
    assert_eq!(
        order(&mut sim, AMBER, March { unit, path: vec![at(5)] }),
        Err(Objection::BrokenPath)
    );
    order(&mut sim, AMBER, March { unit, path: (4..=7).map(at).collect() }).unwrap();
    assert_eq!(order(&mut sim, AMBER, March { unit, path: vec![at(8)] }), Err(Objection::TooFar));
    let known = Vec::from_iter(sim.view(AMBER).all::<Tile>().filter_map(|it| it.latest::<Land>()));
    assert_eq!(
        known.iter().filter(|it| (3..=7).any(|east| it.at.distance(at(east)) <= 2)).count(),
        19 + 4 * 5
    );
}

#[test]
fn a_city_keeps_its_distance_and_works_through_its_queue() {
    let mut sim = start();
    let unit = place(&mut sim, AMBER, Class::Settlers, 2);
    assert_eq!(order(&mut sim, AMBER, Found { unit }), Err(Objection::Crowded));
    let [granary, walls] = [Building::Granary, Building::Walls].map(Project::Build);
    assert_eq!(queue(&mut sim, &[walls]), Err(Objection::NeedsTechnology));
    assert_eq!(queue(&mut sim, &[granary, granary]), Err(Objection::AlreadyDone));
    assert_eq!(queue(&mut sim, &[Project::Train(Class::Scouts); 9]), Err(Objection::LongQueue));
    queue(&mut sim, &[granary, Project::Train(Class::Scouts)]).unwrap();
    sim.run_days(20);
    let city = sim.view(AMBER).owned::<City>().next().unwrap();
    assert_eq!((city.modifier(FOOD), sim.view(AMBER).owned::<Unit>().count()), (10.into(), 2));
}

#[test]
fn only_scouts_and_watchtowers_see_rangers() {
    let mut sim = start();
    place(&mut sim, COBALT, Class::Rangers, 2);
    place(&mut sim, COBALT, Class::Rangers, -2);
    assert_eq!(rivals_seen(&sim), 0);
    place(&mut sim, AMBER, Class::Scouts, 1);
    assert_eq!(rivals_seen(&sim), 1);
    assert_eq!(learn(&mut sim, Technology::Optics), Err(Objection::NeedsTechnology));
    [Technology::Writing, Technology::Optics]
        .into_iter()
        .for_each(|it| learn(&mut sim, it).unwrap());
    queue(&mut sim, &[Project::Build(Building::Watchtower)]).unwrap();
    sim.run_days(20);
    assert_eq!(rivals_seen(&sim), 2);
}

#[test]
fn shared_sight_lasts_until_it_is_taken_back() {
    let mut sim = start();
    for (is_on, seen) in [(true, 3), (false, 0)] {
        order(&mut sim, COBALT, ShareSight { with: AMBER, is_on }).unwrap();
        assert_eq!(rivals_seen(&sim), seen);
    }
}

#[test]
fn rebels_take_a_city_and_an_empire_without_one_is_eliminated() {
    let mut sim = start();
    let city = sim.world().owned::<City>().by(AMBER).next().unwrap();
    sim.run_effect(city, "secede = yes").unwrap();
    sim.tick();
    let rebels = sim.faction("Rebels 1").unwrap();
    assert_eq!(sim.world().owner(city), Some(rebels));
    assert_eq!(sim.view(COBALT).faction_status(AMBER), FactionStatus::Eliminated);
    assert_eq!(sim.view(COBALT).all::<City>().count(), 0);
}
