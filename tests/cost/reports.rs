//! What users tune their own games by: time by part, and bytes by component.

use fogline::net::Replicator;
use fogline::strategy::Synthetic;
use fogline::*;
use serde::{Deserialize, Serialize};

use super::generated;

#[test]
fn a_profile_names_each_sort_of_work_and_changes_nothing() {
    let (game, _folder) = generated(Synthetic::new(200, 8).events(20).decisions(10), &[]);
    let [mut plain, mut profiled] =
        [(); 2].map(|()| game.builder().seed(1).threads(1).build().unwrap());
    profiled.start_profile();
    [&mut plain, &mut profiled].into_iter().for_each(|sim| sim.run_days(40));
    assert!(plain.hash() == profiled.hash() && plain.profile().is_empty());
    let profile = profiled.profile();
    for (work, name) in [
        (Work::System, "fogline::strategy::economy::collect_taxes"),
        (Work::Script, "the decision `decision_3`"),
        (Work::Script, "the event `"),
        (Work::Command, "Move"),
        (Work::Ai, "all turns"),
        (Work::Engine, "sight"),
    ] {
        assert!(
            profile
                .iter()
                .any(|it| it.work == work
                    && it.name.to_lowercase().starts_with(&name.to_lowercase())),
            "{name}: {profile:?}"
        );
    }
    assert!(profile.is_sorted_by(|a, b| a.time >= b.time));
}

#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[component(Global)]
#[know(public)]
struct Beacon(bool);

#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[component(Global)]
#[know(public)]
struct Motto(String);

#[test]
fn bytes_are_counted_by_component_and_add_up_to_the_diffs() {
    let change =
        |mut motto: ResMut<'_, Motto>, now: Now<'_>| motto.0 = format!("{:0100}", now.tick().0);
    let game = Sim::builder()
        .factions(["red", "blue"])
        .resource(Beacon(true))
        .resource(Motto(String::new()));
    let mut sim = game.system(Rate::Daily, change).seed(1).build().unwrap();
    let mut replicator = Replicator::new(&sim);
    let (feeds, mut sent) = ([0, 1].map(|it| replicator.add(&sim, Faction::new(it))), 0);
    for _ in 0..50 {
        sim.tick();
        feeds
            .into_iter()
            .for_each(|feed| sent += replicator.catch_up(feed, &sim).unwrap().len() as u64);
    }
    replicator.remove(feeds[0]);
    let traffic = replicator.traffic(&sim);
    let bytes = |name: &str| {
        traffic.iter().find(|it| it.component.eq_ignore_ascii_case(name)).unwrap().bytes
    };
    // Two clients are each sent 50 mottos of 100 bytes, and their lengths.
    assert!((10_000..10_200).contains(&bytes("motto")) && bytes("beacon") == 0, "{traffic:?}");
    assert_eq!((traffic[0].bytes, traffic.iter().map(|it| it.bytes).sum()), (bytes("motto"), sent));
}
