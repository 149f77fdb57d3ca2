//! Errors, private entries, shared sight, maps, unexplored places and reports.

use fogline::net::{Mirror, Replicator};
use fogline::*;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::toy::*;

#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[component(Ship)]
#[know(detected)]
struct Blip {
    #[know(estimate = detected, error_percent = 60, sure = seen, exact = ally)]
    mass: u32,
    #[know(estimate = detected, error = 100, exact = ally)]
    x: i32,
}

#[test]
fn a_contact_can_be_wrong_within_its_error_and_always_the_same_way() {
    let (mut sim, mut wrong) = (game().component::<Blip>().build().unwrap(), [0; 3]);
    for cause in 0..200 {
        let ship = launch(&mut sim, RED, cause);
        sim.world_mut().insert(ship, Blip { mass: 10_000, x: -5_000 });
        [BLUE, GREEN].into_iter().for_each(|it| show(&mut sim, ship, it, Level::DETECTED));
        let blip = |sim: &Sim, faction| {
            sim.view(faction).all::<Ship>().last().unwrap().get::<Blip>().unwrap()
        };
        let BlipView { mass, x } = blip(&sim, BLUE);
        assert!(
            mass.high() >= 4_000 && mass.low() <= 16_000 && x.high() >= -5_100 && x.low() <= -4_900
        );
        assert_eq!(x.high() - x.low(), 99);
        wrong[0] += u32::from(!(mass.low()..=mass.high()).contains(&10_000));
        wrong[1] += u32::from(!(x.low()..=x.high()).contains(&-5_000));
        wrong[2] += u32::from(blip(&sim, GREEN).mass != mass);

        show(&mut sim, ship, BLUE, Level::SEEN);
        assert!((blip(&sim, BLUE).mass.low()..=blip(&sim, BLUE).mass.high()).contains(&10_000));
        sim.tick();
        show(&mut sim, ship, BLUE, Level::DETECTED);
        assert_eq!(blip(&sim, BLUE), BlipView { mass, x });
        assert_eq!(blip(&sim, RED).x.exact(), Some(-5_000));
    }
    assert!(wrong.iter().all(|count| (60..199).contains(count)), "{wrong:?}");
}

#[derive(Component, Clone, Default, PartialEq, Serialize, Deserialize)]
#[component(Star)]
#[know(public, remember)]
struct Label {
    name: PerFaction<String>,
    #[know(seen)]
    notes: PerFaction<u8>,
}

fn star(sim: &Sim, faction: Faction, name: &str) -> serde_json::Value {
    sim.view(faction).to_json()["entities"]["star"][name].take()
}

#[test]
fn three_factions_name_one_planet_and_none_can_tell_that_the_others_have() {
    let (mut sim, mut label) = (game().component::<Label>().build().unwrap(), Label::default());
    let mut replicator = Replicator::new(&sim);
    let feeds = [RED, BLUE, GREEN].map(|it| replicator.add(&sim, it));
    let mut mirrors = [RED, BLUE, GREEN].map(|it| Mirror::new(sim.ruleset(), it));
    let mut send = |sim: &Sim| {
        std::array::from_fn(|it| {
            replicator
                .catch_up(feeds[it], sim)
                .map(|diff| mirrors[it].apply(diff).unwrap())
                .is_some()
        })
    };
    assert_eq!(send(&sim), [true; 3]);
    for (faction, name) in [(RED, "Ember"), (BLUE, "Azure"), (GREEN, "Moss")] {
        assert_eq!(sim.view(faction).get::<Label>(VEGA), None);
        label.name.insert(faction, name.into());
        sim.world_mut().insert(VEGA, label.clone());
        sim.step();
        assert_eq!(send(&sim), [RED, BLUE, GREEN].map(|it| it == faction));
    }
    let names = mirrors.each_ref().map(|it| it.view().get::<Label>(VEGA).unwrap().name.unwrap());
    assert_eq!(names, ["Ember", "Azure", "Moss"]);
}

#[test]
fn shared_sight_is_gained_capped_not_passed_on_and_lost() {
    let mut sim = game().check_caches_every_step().build().unwrap();
    let levels =
        |sim: &Sim, faction| Vec::from_iter(sim.view(faction).all::<Ship>().map(|it| it.level()));
    let own = launch(&mut sim, RED, 1);
    sim.world_mut().share_sight(RED, BLUE, Level::OWNER);
    sim.world_mut().share_sight(BLUE, GREEN, Level::SEEN);
    sim.step();
    assert_eq!((levels(&sim, BLUE), levels(&sim, GREEN)), (vec![Level::ALLY], vec![]));

    let foreign = launch(&mut sim, GREEN, 2);
    show(&mut sim, foreign, RED, Level::DETECTED);
    assert_eq!(levels(&sim, BLUE), [Level::ALLY, Level::DETECTED]);

    sim.world_mut().share_sight(RED, BLUE, Level::UNKNOWN);
    edit(&mut sim, own, |hull| hull.crew = 5);
    assert_eq!(levels(&sim, BLUE), [Level::UNKNOWN; 2]);
    let remembered = sim.view(BLUE).all::<Ship>().next().unwrap().latest::<Hull>().unwrap();
    assert_eq!(remembered.crew.unwrap().exact(), Some(1_000));
}

#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[component(Star)]
#[know(detected, remember)]
struct Chart {
    lane: Id<Star>,
    #[know(seen)]
    ore: u32,
}

/// Nobody knows of any star until it is shown to them.
fn unexplored() -> Sim {
    let chart = |world: &mut World| {
        let mut label = Label::default();
        label.name.insert(RED, "Ember".into());
        world.insert(SOL, (Chart { lane: VEGA.into(), ore: 1 }, label));
        world.insert(VEGA, Chart { lane: SOL.into(), ore: 2 });
    };
    let builder =
        game().known_to_all::<Star>(Level::UNKNOWN).component::<Chart>().component::<Label>();
    builder.set_up(chart).check_caches_every_step().build().unwrap()
}

#[test]
fn an_unexplored_entity_is_absent_and_a_reference_to_it_unknown() {
    let mut sim = unexplored();
    assert_eq!(sim.view(RED).to_json()["entities"]["star"], json!({}));
    sim.world_mut().reveal(SOL, RED, Level::SEEN);
    sim.step();
    assert_eq!(
        (&star(&sim, RED, "Sol")["chart"]["lane"], star(&sim, RED, "Vega")),
        (&json!("unknown"), json!(null))
    );
    sim.world_mut().reveal(VEGA, RED, Level::PUBLIC);
    sim.step();
    assert_eq!(star(&sim, RED, "Sol")["chart"]["lane"], "Vega");
}

#[test]
fn a_traded_map_gives_dated_memories_of_what_the_giver_knew_and_can_be_lost() {
    let mut sim = unexplored();
    [SOL, VEGA].into_iter().for_each(|it| _ = sim.world_mut().reveal(it, RED, Level::SEEN));
    sim.run_days(3);
    sim.world_mut().reveal(SOL, RED, Level::UNKNOWN);
    sim.run_days(4);
    [SOL, VEGA].into_iter().for_each(|it| sim.world_mut().get_mut::<Chart>(it).unwrap().ore = 99);
    sim.world_mut().give_map::<Star>(RED, BLUE, Level::SEEN);
    sim.world_mut().give_map::<Star>(RED, GREEN, Level::DETECTED);
    sim.step();
    assert_eq!(
        star(&sim, BLUE, "Sol")["memory"],
        json!({ "date": "1.1.4", "level": "seen", "chart": { "lane": "unknown", "ore": 1 } })
    );
    let vega = star(&sim, BLUE, "Vega");
    assert_eq!(
        (&vega["memory"]["date"], &vega["memory"]["chart"]["ore"]),
        (&json!("1.1.8"), &json!(2))
    );
    assert_eq!(vega["knowledge"]["level"], "unknown");
    assert_eq!(
        (star(&sim, GREEN, "Sol"), &star(&sim, GREEN, "Vega")["memory"]["chart"]),
        (json!(null), &json!({ "lane": "unknown" }))
    );

    sim.world_mut().give_map::<Star>(GREEN, BLUE, Level::SEEN);
    sim.step();
    assert_eq!(star(&sim, BLUE, "Vega"), vega, "a worse map replaces nothing");
    sim.world_mut().lose_map::<Star>(BLUE);
    sim.step();
    assert_eq!(sim.view(BLUE).all::<Star>().count(), 0);
}

#[test]
fn a_report_passes_the_same_filter_as_its_subject_and_lapses() {
    #[derive(Kind)]
    struct News;
    #[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
    #[component(News)]
    #[know(seen)]
    struct Mutiny {
        #[know(estimate = seen, exact = ally)]
        hanged: u32,
    }
    let mut sim = game().component::<Mutiny>().build().unwrap();
    let ship = launch(&mut sim, RED, 1);
    show(&mut sim, ship, BLUE, Level::SEEN);
    show(&mut sim, ship, GREEN, Level::DETECTED);
    let before = sim.view(GREEN).hash();
    sim.world_mut().report(ship, 10, Mutiny { hanged: 50 });
    sim.run_days(9);
    let heard = |sim: &Sim| {
        [RED, BLUE]
            .map(|it| Some(sim.view(it).all::<News>().next()?.get::<Mutiny>()?.hanged.exact()))
    };
    assert_eq!((heard(&sim), sim.view(GREEN).hash()), ([Some(Some(50)), Some(None)], before));
    sim.tick();
    assert_eq!((heard(&sim), sim.world().count::<News>()), ([None; 2], 0));
}
