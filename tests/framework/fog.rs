use fogline::*;

use super::toy::*;

fn red_ship_seen_by_blue(builder: SimBuilder) -> (Sim, Id<Ship>) {
    let mut sim = builder.build().unwrap();
    let ship = launch(&mut sim, RED, 1);
    show(&mut sim, ship, BLUE, Level::SEEN);
    (sim, ship)
}

#[test]
fn each_level_shows_its_fields() {
    let mut sim = sim();
    let ship = launch(&mut sim, RED, 1);
    let mut at = |level| {
        show(&mut sim, ship, BLUE, level);
        let hull = sim.view(BLUE).all::<Ship>().next()?.get::<Hull>()?;
        Some((hull.crew.map(|crew| crew.exact()), hull.fuel))
    };
    assert_eq!(at(Level::UNKNOWN), None);
    assert_eq!(at(Level::PUBLIC), None);
    assert_eq!(at(Level::DETECTED), Some((None, None)));
    assert_eq!(at(Level::SEEN), Some((Some(None), None)));
    assert_eq!(at(Level::ALLY), Some((Some(Some(1_000)), None)));
    assert_eq!(
        at(Level::OWNER),
        Some((Some(Some(1_000)), None)),
        "the owner's level cannot be granted"
    );
    assert_eq!(only_ship(&sim.view(RED)).get::<Hull>().unwrap().fuel, Some(10));
    assert_eq!(only_ship(&sim.view(RED)).get::<Radar>(), None);
    assert_eq!([RED, BLUE].map(|it| sim.view(it).owned::<Ship>().count()), [1, 0]);
}

#[test]
fn an_estimate_holds_the_truth_and_does_not_move_inside_its_band() {
    let (mut sim, ship) = red_ship_seen_by_blue(game());
    let crew = |sim: &Sim| only_ship(&sim.view(BLUE)).get::<Hull>().unwrap().crew.unwrap();
    let band = crew(&sim);
    assert!(band.low() <= 1_000 && 1_000 <= band.high() && band.high() - band.low() > 200);
    for value in [band.low(), band.high()] {
        edit(&mut sim, ship, |hull| hull.crew = value);
        sim.tick();
        assert_eq!(crew(&sim), band);
    }
    edit(&mut sim, ship, |hull| hull.crew += 1);
    assert_eq!(crew(&sim).low(), band.high() + 1);
}

#[test]
fn a_memory_is_dated_and_frozen_and_holds_what_was_last_seen() {
    let (mut sim, ship) = red_ship_seen_by_blue(game());
    sim.world_mut().insert(ship, Heading(90));
    sim.run_days(3);
    // It moves and goes out of sight in one step.
    sim.world_mut().insert(ship, (Hull { at: VEGA, ..hull(RED) }, Radar::default()));
    sim.tick();
    let view = sim.view(BLUE);
    let (known, frozen) = (only_ship(&view), view.hash());
    let memory = known.memory().unwrap();
    assert_eq!((known.level(), known.get::<Hull>()), (Level::UNKNOWN, None));
    assert_eq!((memory.tick(), memory.level()), (Tick(3), Level::SEEN));
    assert_eq!((known.latest::<Hull>().unwrap().at, memory.get::<Heading>()), (SOL, None));

    edit(&mut sim, ship, |hull| hull.crew = 1);
    sim.world_mut().despawn(ship);
    sim.run_days(3);
    launch(&mut sim, RED, 2);
    assert_eq!(sim.view(BLUE).hash(), frozen);
    assert_eq!(handles(&sim.view(RED)), [1], "an owner keeps no memory of its dead");
}

#[test]
fn a_memory_holds_nothing_of_the_tick_on_which_sight_was_lost() {
    #[derive(Event, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
    struct Depart;
    let depart = |_: &mut Row<Ship>, hull: &mut Hull| hull.at = VEGA;
    let cloak = |_: &mut Row<Ship>, radar: &mut Radar| radar.0.clear();
    let (mut sim, _) =
        red_ship_seen_by_blue(game().on::<Depart, _>(depart).system(Rate::Days(2), cloak));
    sim.world_mut().schedule(Tick(2), Depart);
    sim.run_days(2);
    let memory = only_ship(&sim.view(BLUE)).memory().unwrap();
    assert_eq!((memory.tick(), memory.get::<Hull>().unwrap().at), (Tick(1), SOL));
}

#[test]
fn a_lower_level_keeps_the_old_record_apart_from_the_new() {
    let (mut sim, ship) = red_ship_seen_by_blue(game());
    show(&mut sim, ship, BLUE, Level::DETECTED);
    edit(&mut sim, ship, |hull| hull.at = VEGA);
    let known = only_ship(&sim.view(BLUE));
    let (now, then) =
        (known.get::<Hull>().unwrap(), known.memory().unwrap().get::<Hull>().unwrap());
    assert_eq!(
        [(now.at, now.crew.is_some()), (then.at, then.crew.is_some())],
        [(VEGA, false), (SOL, true)]
    );
    show(&mut sim, ship, BLUE, Level::SEEN);
    assert!(only_ship(&sim.view(BLUE)).memory().is_none());
}

#[test]
fn a_remembered_entity_keeps_its_handle_and_a_forgotten_one_does_not() {
    let (mut sim, ship) = red_ship_seen_by_blue(game().forget(forget_after_five_days));
    let mut hide_for = |days| {
        show(&mut sim, ship, BLUE, Level::UNKNOWN);
        sim.run_days(days);
        let while_hidden = handles(&sim.view(BLUE));
        show(&mut sim, ship, BLUE, Level::SEEN);
        (while_hidden, handles(&sim.view(BLUE)))
    };
    assert_eq!(hide_for(5), (vec![0], vec![0]));
    assert_eq!(hide_for(6), (vec![], vec![1]));
}

#[test]
fn handles_count_only_what_the_faction_has_seen() {
    let mut sim = sim();
    launch(&mut sim, BLUE, 1);
    let hidden: Vec<_> = (10..17).map(|cause| launch(&mut sim, RED, cause)).collect();
    launch(&mut sim, BLUE, 2);
    show(&mut sim, hidden[6], BLUE, Level::SEEN);
    assert_eq!(handles(&sim.view(BLUE)), [0, 1, 2]);
}

#[test]
fn a_reference_is_unknown_unless_its_target_is_known() {
    let (mut sim, ship) = red_ship_seen_by_blue(game().forget(forget_after_five_days));
    let target = launch(&mut sim, RED, 2);
    sim.world_mut().insert(ship, Escort(target));
    sim.step();
    let escorted = |sim: &Sim| {
        let escort = sim.view(BLUE).all::<Ship>().next().unwrap().latest::<Escort>().unwrap();
        escort.0.handle().map(Handle::number)
    };
    assert_eq!(escorted(&sim), None);
    show(&mut sim, target, BLUE, Level::SEEN);
    assert_eq!(escorted(&sim), Some(1));

    // In a memory too, it lasts only as long as its target is known.
    show(&mut sim, target, BLUE, Level::UNKNOWN);
    sim.run_days(4);
    show(&mut sim, ship, BLUE, Level::UNKNOWN);
    assert_eq!(escorted(&sim), Some(1));
    sim.run_days(2);
    assert_eq!(escorted(&sim), None);
    show(&mut sim, target, BLUE, Level::SEEN);
    assert_eq!(escorted(&sim), None, "a memory never learns more");
}

#[test]
fn hidden_entries_leave_no_trace() {
    let (mut sim, ship) = red_ship_seen_by_blue(game());
    let (before, mut cargo) = (sim.view(BLUE).hash(), Cargo::default());
    cargo.0.insert(1, 50, Level::ALLY);
    cargo.0.insert(3, 777, Level::UNKNOWN);
    sim.world_mut().insert(ship, cargo);
    sim.step();
    assert_eq!(sim.view(BLUE).hash(), before);
    sim.world_mut().get_mut::<Cargo>(ship).unwrap().0.insert(2, 7, Level::SEEN);
    sim.step();
    let cargo = |faction| only_ship(&sim.view(faction)).get::<Cargo>().unwrap().0;
    let known = |entries: &[(u8, u32)]| fogline::KeyedView::from_iter(entries.iter().copied());
    assert_eq!((cargo(BLUE), cargo(RED)), (known(&[(2, 7)]), known(&[(1, 50), (2, 7)])));
}

#[test]
fn a_level_is_the_highest_that_any_sight_system_grants() {
    let beacons = |world: &Settled, sight: &mut Sight| {
        for change in world.values::<Hull>().changes() {
            let level = if change.after.is_some_and(|it| it.at == SOL) {
                Level::DETECTED
            } else {
                Level::UNKNOWN
            };
            sight.of(change.id).grant(level, BLUE);
        }
    };
    let (mut sim, ship) = red_ship_seen_by_blue(game().sight(beacons));
    let level = |sim: &Sim| only_ship(&sim.view(BLUE)).level();
    assert_eq!(level(&sim), Level::SEEN);
    show(&mut sim, ship, BLUE, Level::UNKNOWN);
    assert_eq!(level(&sim), Level::DETECTED);
    edit(&mut sim, ship, |hull| hull.at = VEGA);
    assert_eq!(level(&sim), Level::UNKNOWN);
}

#[test]
fn a_revealed_entity_stays_known_until_that_is_taken_back_and_passes_nothing_on() {
    let mut sim = sim();
    let ship = launch(&mut sim, RED, 1);
    assert!(sim.world_mut().reveal(ship, BLUE, Level::OWNER));
    assert!(!sim.world_mut().reveal(ship, Faction::new(3), Level::SEEN));
    show(&mut sim, ship, BLUE, Level::DETECTED);
    assert_eq!(only_ship(&sim.view(BLUE)).level(), Level::ALLY);
    sim.world_mut().reveal(ship, BLUE, Level::UNKNOWN);
    sim.step();
    assert_eq!(only_ship(&sim.view(BLUE)).level(), Level::DETECTED);

    sim.world_mut().reveal(ship, GREEN, Level::SEEN);
    sim.world_mut().despawn(ship);
    sim.run_days(2);
    launch(&mut sim, RED, 2);
    assert_eq!((handles(&sim.view(GREEN)), sim.check_caches()), (vec![], Ok(())));
}

#[test]
fn a_sight_system_that_misses_a_change_is_caught() {
    let forgetful = |world: &Settled, sight: &mut Sight| {
        for change in world.values::<Hull>().changes() {
            if change.after.is_some_and(|hull| hull.at == SOL) {
                sight.of(change.id).grant(Level::SEEN, GREEN);
            }
        }
    };
    let (mut sim, ship) = red_ship_seen_by_blue(game().sight(forgetful));
    assert_eq!(sim.check_caches(), Ok(()));
    edit(&mut sim, ship, |hull| hull.at = VEGA);
    assert!(sim.check_caches().unwrap_err().to_string().starts_with("who sees ship"));
}

#[test]
fn a_game_can_name_its_own_levels_and_have_many_factions() {
    const RUMOURED: Level = Level::new(1);
    const HELD: Level = Level::new(2);
    #[derive(Component, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
    #[component(Star)]
    #[know(RUMOURED)]
    struct Mine(#[owner] Faction, #[know(HELD)] u8);

    let last = Faction::new(129);
    let builder =
        Sim::builder().levels(["rumoured", "held"]).factions((0..130).map(|n| n.to_string()));
    let builder = builder
        .scenario_entities::<Star>(["Sol"])
        .known_to_all::<Star>(RUMOURED)
        .component::<Mine>();
    let sim = builder.set_up(move |world| _ = world.insert(SOL, Mine(last, 9))).build().unwrap();
    let mine = |faction| sim.view(faction).get::<Mine>(SOL);
    assert_eq!(
        [mine(last), mine(Faction::new(65))],
        [Some(MineView(last, Some(9))), Some(MineView(last, None))]
    );
    assert_eq!(sim.view(last).to_json()["entities"]["star"]["Sol"]["knowledge"]["level"], "held");
}

#[test]
fn within_a_tick_a_sight_system_runs_only_for_what_it_reads() {
    use std::sync::atomic::{AtomicUsize, Ordering};
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    // It reads headings only while the beacon is lit.
    fn lit(world: &Settled, sight: &mut Sight) {
        RUNS.fetch_add(1, Ordering::Relaxed);
        let is_lit = world.get::<Beacon>(SOL).is_some_and(|it| it.signal > 0);
        for (ship, _) in world.values::<Cargo>().iter() {
            let mut grants = sight.of(ship);
            if is_lit && world.get::<Heading>(ship).is_some() {
                grants.grant(Level::SEEN, GREEN);
            }
        }
    }
    let mut sim = game().sight(lit).build().unwrap();
    let ship = sim.world_mut().spawn(1_u64, "test", (hull(RED), Cargo::default()));
    sim.step();
    let mut runs_for = |change: &dyn Fn(&mut World)| {
        RUNS.store(0, Ordering::Relaxed);
        change(sim.world_mut());
        sim.step();
        let runs = RUNS.load(Ordering::Relaxed);
        assert_eq!(sim.check_caches(), Ok(()));
        (runs, sim.view(GREEN).all::<Ship>().filter(|it| it.level() == Level::SEEN).count())
    };
    let burn = |world: &mut World| world.get_mut::<Hull>(ship).unwrap().fuel -= 1;
    assert_eq!([runs_for(&burn), runs_for(&burn)], [(1, 0), (0, 0)]);
    assert_eq!(runs_for(&|world| _ = world.insert(ship, Heading(1))), (0, 0));
    assert_eq!(runs_for(&|world| world.get_mut::<Beacon>(SOL).unwrap().signal = 1), (1, 1));
    assert_eq!([runs_for(&burn), runs_for(&burn)], [(1, 1), (0, 1)]);
    assert_eq!(runs_for(&|world| _ = world.remove::<Heading>(ship)), (1, 0));
}

#[test]
fn a_sight_system_can_add_to_what_it_has_granted() {
    // Whoever has owned a ship goes on seeing it.
    fn former_owners(world: &Settled, sight: &mut Sight) {
        for change in world.values::<Hull>().changes() {
            let mut all = FactionSet::from_iter(sight.granted(change.id).map(|it| it.0));
            all.extend(change.after.map(|it| it.owner));
            sight.of(change.id).grant_all(Level::SEEN, &all);
        }
    }
    let mut sim = game().sight(former_owners).build().unwrap();
    let ship = launch(&mut sim, RED, 1);
    [BLUE, GREEN].into_iter().for_each(|it| edit(&mut sim, ship, |hull| hull.owner = it));
    let levels = [RED, BLUE, GREEN].map(|it| only_ship(&sim.view(it)).level());
    assert_eq!(levels, [Level::SEEN, Level::SEEN, Level::OWNER]);
    assert!(sim.check_caches().is_err(), "a save would lose this, since no component holds it");
}
