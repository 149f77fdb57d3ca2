//! Sharing a match between threads, forking it, and querying it.

use fogline::net::{Client, Server};
use fogline::present::Presenter;
use fogline::strategy::{Army, Strategy, Unit};
use fogline::*;

use crate::saves::lively::lively;

#[test]
fn threads_can_share_a_match() {
    fn is_shareable<T: Send + Sync>() {}
    _ = [is_shareable::<Server>, is_shareable::<Client>, is_shareable::<Presenter>];
    let sim = lively(3).build().unwrap();
    let hash = std::thread::scope(|scope| scope.spawn(|| sim.hash()).join().unwrap());
    assert_eq!(hash, sim.hash());
}

fn assert_forks_follow(mut sim: Sim, days: u32) {
    let views = |sim: &Sim| Vec::from_iter(sim.ruleset().factions().map(|it| sim.view(it).hash()));
    for _ in 0..3 {
        sim.run_days(days);
        let (before, mut fork) = (sim.hash(), sim.fork());
        fork.check_caches().unwrap();
        fork.run_days(days);
        assert_eq!(sim.hash(), before);
        sim.run_days(days);
        assert_eq!((fork.hash(), views(&fork)), (sim.hash(), views(&sim)));
        sim = fork;
    }
}

#[test]
fn a_fork_plays_on_as_its_match_would_and_leaves_it_alone() {
    assert_forks_follow(lively(3).build().unwrap(), 37);
    assert_forks_follow(Strategy::earth().builder().seed(1).build().unwrap(), 20);
}

#[test]
fn a_hecs_query_has_every_row_with_its_id() {
    let mut sim = Strategy::earth().builder().seed(1).build().unwrap();
    sim.run_days(5);
    let mut query = sim.query::<(&Identity<Unit>, &Army)>();
    let mut rows = Vec::from_iter(query.iter().map(|(unit, army)| (unit.id(), army)));
    rows.sort_by_key(|it| it.0);
    let mut expected = Vec::from_iter(sim.world().values::<Army>().iter());
    expected.sort_by_key(|it| it.0);
    assert!(rows.len() > 100 && rows == expected);
}

#[test]
fn an_id_in_a_tuple_is_hidden_as_any_other() {
    #[derive(Kind)]
    struct Spy;

    #[derive(Component, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
    #[component(Spy)]
    #[know(seen)]
    struct Contact {
        #[owner]
        owner: Faction,
        meeting: Option<(u8, Id<Spy>)>,
    }

    let [red, blue] = [0, 1].map(Faction::new);
    let mut sim = Sim::builder().factions(["red", "blue"]).component::<Contact>().build().unwrap();
    let other = sim.world_mut().spawn(blue, "spy", Contact { owner: blue, meeting: None });
    sim.world_mut().spawn(red, "spy", Contact { owner: red, meeting: Some((7, other)) });
    let meeting = |sim: &mut Sim| {
        sim.step();
        let (hour, spy) =
            sim.view(red).owned::<Spy>().find_map(|it| it.get::<Contact>()?.meeting).unwrap();
        (hour, spy.handle().is_some())
    };
    assert_eq!(meeting(&mut sim), (7, false));
    sim.world_mut().reveal(other, red, Level::SEEN);
    assert_eq!(meeting(&mut sim), (7, true));
}
