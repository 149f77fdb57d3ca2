//! The three chains.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use fogline::net::{ClientStatus, Mirror, Replicator};
use fogline::*;

use super::carts::*;
use super::rig::*;

/// The loads that red is sent, when both are truly 1.
fn loads_through(links: impl IntoIterator<Item = Filter<Cart>>) -> [Option<u32>; 2] {
    let mut sim = links.into_iter().fold(game(), SimBuilder::filter).build().unwrap();
    [OWN, OTHER].into_iter().for_each(|it| _ = sim.world_mut().insert(it, Load(1)));
    sim.step();
    let (mut replicator, mut mirror) = (Replicator::new(&sim), Mirror::new(sim.ruleset(), RED));
    let feed = replicator.add(&sim, RED);
    mirror.apply(replicator.catch_up(feed, &sim).unwrap()).unwrap();
    [OWN, OTHER].map(|it| mirror.view().get::<Load>(it).map(|it| it.0))
}

fn before(altitude: i32, digit: u32) -> Filter<Cart> {
    Filter::new(altitude, move |mut it: Replicated<Load>, below| {
        it.value.0 = it.value.0 * 10 + digit;
        below.pass(it)
    })
}

fn after(altitude: i32, digit: u32) -> Filter<Cart> {
    Filter::new(altitude, move |it: Replicated<Load>, below| {
        below.pass(it).map(|it| LoadView(it.0 * 10 + digit))
    })
}

#[test]
fn links_run_by_altitude_and_can_pre_process_post_process_skip_or_pass() {
    let pass = || Filter::new(5, |it: Replicated<Load>, below| below.pass(it));
    let skip = |altitude| Filter::new(altitude, |it: Replicated<Load>, _| Some(it.value));
    assert_eq!(loads_through([pass()]), [Some(1); 2]);
    assert_eq!(
        loads_through([before(1, 3), after(9, 5), pass(), before(7, 2), after(-1, 4)]),
        [Some(12345); 2]
    );
    assert_eq!(loads_through([before(1, 3), skip(2), before(3, 2), after(4, 5)]), [Some(125); 2]);
    assert_eq!(loads_through([before(0, 3), before(0, 2)]), [Some(123); 2]);
    assert_eq!(loads_through([before(0, 3), before(1, 2).only(OTHER)]), [Some(13), Some(123)]);
    assert_eq!(
        loads_through([Filter::new(0, |_: Replicated<Load>, _| None).only_id(OWN.into())]),
        [None, Some(1)]
    );
}

#[test]
fn fog_comes_first_even_for_the_highest_link() {
    let pry = Filter::new(i32::MAX, |it: Replicated<Wheels>, _| {
        assert_eq!(it.value.secret.is_some(), it.value.owner == it.faction);
        Some(it.value)
    });
    assert_eq!(loads_through([pry]), [Some(1); 2]);
    #[derive(Component, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
    #[component(Cart)]
    struct Plot(u32);
    let link = || Filter::new(0, |it: Replicated<Plot>, below| below.pass(it));
    let errors = [game().filter(link()), game().component::<Plot>().filter(link())]
        .map(|it| it.build().err().unwrap().to_string());
    assert!(
        errors[0].contains("not registered") && errors[1].contains("never leaves the server"),
        "{errors:?}"
    );
}

#[test]
fn a_component_with_no_links_costs_no_call_no_byte_and_no_allocation() {
    let calls = Arc::new(AtomicU32::new(0));
    let cost = |game: SimBuilder| {
        let mut sim = game.build().unwrap();
        sim.world_mut().get_mut::<Wheels>(OWN).unwrap().speed = 1.into();
        let mut replicator = Replicator::new(&sim);
        let feed = replicator.add(&sim, RED);
        let mut send = || {
            sim.tick();
            let mut diff = [0; 64];
            let count = allocation_counter::measure(|| {
                let sent = replicator.catch_up(feed, &sim).unwrap();
                diff.iter_mut().zip(sent).for_each(|(to, from)| *to = *from);
            });
            (diff, count.count_total, calls.swap(0, Ordering::Relaxed))
        };
        Vec::from_iter(std::iter::repeat_with(&mut send).skip(3).take(9))
    };
    let counter = calls.clone();
    let link = Filter::new(0, move |it: Replicated<Load>, below| {
        counter.fetch_add(1, Ordering::Relaxed);
        below.pass(it)
    });
    assert_eq!(cost(game().filter(link)), cost(game()));
}

#[test]
fn a_link_that_is_added_in_a_match_saves_bytes_and_raises_no_alarm() {
    let mut rig = Rig::new();
    rig.set_speed(OTHER, 1);
    let diffs_in_ten_seconds = |rig: &mut Rig| {
        let before = rig.client.traffic().diffs;
        rig.run(10.0);
        rig.client.traffic().diffs - before
    };
    assert_eq!(diffs_in_ten_seconds(&mut rig), 20);
    let coarse = Filter::new(0, |mut it: Replicated<Wheels>, below| {
        it.value.x = (it.value.x.floor() / 50 * 50).into();
        below.pass(it)
    });
    rig.server.filter(coarse.only_id(OTHER.into())).unwrap();
    assert!(diffs_in_ten_seconds(&mut rig) <= 3);
    rig.run(1.0);
    rig.server.sim_mut().world_mut().reveal(OTHER, RED, Level::UNKNOWN);
    assert_eq!(rig.positions(OTHER, 5.0).last(), Some(&200.0));
    rig.server.finish();
    rig.run(2.0);
    assert_eq!(
        (rig.client.status(), rig.client.traffic().repairs, rig.server.missed_changes()),
        (ClientStatus::Finished, 0, 0)
    );
}

#[test]
fn an_interpolation_link_can_make_one_entity_step() {
    let mut rig = Rig::new();
    let stepped =
        Filter::new(0, |it: Interpolated<Load>, _| if it.progress < 1.0 { it.from } else { it.to });
    rig.presenter.filter(&rig.client, stepped.only(OTHER)).unwrap();
    let counts = [OWN, OTHER].map(|cart| {
        rig.edit::<Load>(cart, |it| it.0 = 99);
        runs(rig.loads(cart, 2.0)).len()
    });
    assert!(counts[0] > 10 && counts[1] == 2, "{counts:?}");
}

#[test]
fn a_prediction_link_can_hold_a_change_back() {
    let mut rig = Rig::new();
    rig.presenter
        .filter(&rig.client, Filter::new(0, |it: Predicted<Load>, _| it.before).only(OTHER))
        .unwrap();
    [OWN, OTHER].into_iter().for_each(|it| _ = rig.client.submit(Stow(it.into(), 9)).unwrap());
    let view = rig.frame().view().unwrap();
    assert_eq!([OWN, OTHER].map(|it| view.get::<Load>(it).unwrap().0), [9, 0]);
    rig.assert_settles();
}
