//! `examples/space`.

use fogline::*;

use super::rig::*;
use super::space_game::*;

pub fn space() -> SimBuilder {
    Space.builder().seed(1).threads(1)
}

#[test]
fn it_passes_the_determinism_and_leak_checks() {
    testing::check_determinism(60, || Space.builder()).unwrap();
    let audit = testing::audit("Terra", 60, || Space.builder()).unwrap();
    assert!(
        audit.values_varied > 180 && audit.hidden_spawns > 20 && audit.rounds_cut_short == 0,
        "{audit}"
    );
}

#[test]
fn empires_explore_expand_and_name_planets_each_in_its_own_way() {
    let mut sim = space().build().unwrap();
    let [terra, vega] = ["Terra", "Vega"].map(|it| sim.faction(it).unwrap());
    assert_eq!((sim.world().count::<Body>(), sim.view(terra).all::<Body>().count()), (4_040, 505));
    let mut errors = Vec::new();
    for _ in 0..100 {
        sim.run_days(5);
        let contacts = sim.view(terra).all::<Ship>().filter(|it| it.level() == Level::DETECTED);
        let truths = Vec::from_iter(sim.world().values::<Blip>().iter().map(|it| (it.1.x, it.1.y)));
        let holds = |blip: &<Blip as Field>::Seen, (x, y): (i32, i32)| {
            (blip.x.low()..=blip.x.high()).contains(&x)
                && (blip.y.low()..=blip.y.high()).contains(&y)
        };
        errors.extend(
            contacts
                .filter_map(|it| it.get::<Blip>())
                .map(|blip| !truths.iter().any(|&it| holds(&blip, it))),
        );
    }
    assert!(errors.contains(&true), "no contact was ever wrong");
    let view = sim.view(terra);
    assert!(
        view.all::<Body>().count() > 1_000
            && view.owned::<Body>().count() >= 5
            && view.owned::<Ship>().count() > 1
    );
    let (text, other) = (view.to_json().to_string(), sim.view(vega).to_json().to_string());
    assert!(
        text.matches("Hope ").count() < view.owned::<Body>().count()
            && text.contains("Hope 1")
            && other.contains("Hope 1")
    );
}

#[test]
fn the_seed_shapes_the_system_and_orbits_cost_no_bytes_after_the_first() {
    let mut rig = Rig::of(space, calm(), |_| ());
    rig.server.sim().ruleset().factions().for_each(|it| _ = rig.server.sim_mut().set_ai(it, false));
    let other = Space.builder().seed(2).build().unwrap();
    let terra = Faction::new(0);
    assert_ne!(other.view(terra).hash(), space().build().unwrap().view(terra).hash());
    let positions = |rig: &mut Rig| {
        let frame = rig.frame();
        Vec::from_iter(
            frame
                .view()
                .unwrap()
                .all::<Body>()
                .map(|it| frame.derived::<Position>(it.handle()).unwrap()[0].0),
        )
    };
    let before = positions(&mut rig);
    for _ in 0..144 * 5 {
        assert_eq!(rig.frame().changed_entities::<Body>().count(), 0);
    }
    let after = positions(&mut rig);
    assert!(after.len() == 505 && before.iter().zip(&after).all(|(a, b)| a != b));

    // What is sent meanwhile is the same in a galaxy of no bodies but the home planet.
    let bytes = |has_asteroids: bool| {
        let mut sim = space().build().unwrap();
        let is_asteroid =
            |it: &Id<Body>| !has_asteroids && !sim.world().get::<Surface>(*it).unwrap().is_planet;
        let doomed = Vec::from_iter(
            sim.world().values::<Surface>().iter().map(|it| it.0).filter(is_asteroid),
        );
        doomed.into_iter().for_each(|it| _ = sim.world_mut().despawn(it));
        sim.ruleset().factions().for_each(|it| _ = sim.set_ai(it, false));
        let mut replicator = net::Replicator::new(&sim);
        let feed = replicator.add(&sim, terra);
        let sizes = (0..300)
            .map(|_| (sim.tick(), replicator.catch_up(feed, &sim).map_or(0, <[u8]>::len)).1);
        Vec::from_iter(sizes)
    };
    let (with, without) = (bytes(true), bytes(false));
    println!("500 asteroids cost {} bytes at first", with[0] - without[0]);
    assert!(with[0] > without[0] + 2_000 && with[9..] == without[9..]);
}

#[test]
fn a_steered_ship_casts_off_docks_to_a_planet_and_rides_with_it() {
    let mut rig = Rig::of(space, poor(), |_| ());
    let ship = rig.frame().view().unwrap().owned::<Ship>().next().unwrap().handle();
    let mut parents = Vec::new();
    let planet = (0..144 * 60).find_map(|_| {
        let known = rig.frame().view().unwrap().entity(ship).unwrap();
        parents.push(known.get::<Motion>().unwrap().parent);
        match plan(&known) {
            Plan::Fly(helm) => rig.presenter.steer(&rig.client, ship, helm).unwrap(),
            Plan::Dock(body) => {
                rig.presenter.steer(&rig.client, ship, Helm::default()).unwrap();
                rig.client.submit(Dock { ship, body }).unwrap();
            }
            Plan::Colonise(planet)
                if rig.client.view().unwrap().get::<Motion>(ship).unwrap().parent
                    == Some(planet.into()) =>
            {
                return Some(planet);
            }
            _ => {}
        }
        None
    });
    assert!(runs(parents).len() >= 3);
    rig.server.sim_mut().world_mut().resource_mut::<Stores>().ore.insert(Faction::new(0), 500);
    rig.run(2.0);
    let film =
        rig.film(2.0, |view| view.get::<Motion>(ship).map(|it| (it.parent, it.position)).unwrap());
    assert!(matches!(runs(film)[..], [(parent, _)] if parent == planet.map(Into::into)));

    rig.client.submit(Colonise { ship }).unwrap();
    rig.client.submit(Build { yard: planet.unwrap() }).unwrap();
    rig.client.submit(Name { body: planet.unwrap(), name: "Dawn".into() }).unwrap();
    let shown = rig.frame().view().unwrap().to_json().to_string();
    assert!(
        shown.contains("Dawn")
            && rig.frame().view().unwrap().owned::<Ship>().any(|it| it.handle().is_provisional())
    );
    rig.server.finish();
    rig.run(3.0);
    assert_eq!(
        (rig.client.status(), rig.server.missed_changes()),
        (net::ClientStatus::Finished, 0)
    );
}
