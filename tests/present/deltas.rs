//! `Diffable`, and opaque bytes.

use std::collections::BTreeMap;

use fogline::net::Replicator;
use fogline::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[component(Global)]
#[know(public)]
struct Chest {
    coins: u8,
    #[know(never)]
    is_trapped: bool,
    label: Option<String>,
    gems: BTreeMap<u8, i64>,
    seal: Opaque,
}

/// Each field has few values, so that two chests often share some.
fn chests() -> impl Strategy<Value = Chest> {
    let (gems, seal) = (
        prop::collection::btree_map(0..2_u8, 0..2_i64, 0..2),
        prop::collection::vec(0..2_u8, 0..2),
    );
    (0..2_u8, any::<bool>(), prop::option::of((0..2_u8).prop_map(|it| it.to_string())), gems, seal)
        .prop_map(|(coins, is_trapped, label, gems, seal)| Chest {
            coins,
            is_trapped,
            label,
            gems,
            seal: Opaque(seal),
        })
}

#[test]
fn the_changes_applied_to_the_old_value_give_the_new() {
    let config = Config { cases: 2_000, failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let holds = |(old, new): (Chest, Chest)| {
        prop_assert_eq!(new.changes_since(&old).is_none(), old == new);
        let changes = new.changes_since(&old).unwrap_or_default();
        prop_assert_eq!(&old.overridden_by(&changes), &new);
        prop_assert_eq!(changes.label, (old.label != new.label).then_some(new.label));
        prop_assert_eq!(changes.seal, (old.seal != new.seal).then_some(new.seal));
        Ok(())
    };
    runner.run(&(chests(), chests()), holds).unwrap();
}

#[test]
fn a_delta_leaves_the_other_fields_alone_and_a_view_has_its_own() {
    let chest = Chest { coins: 3, label: Some("tea".into()), ..Chest::default() };
    let cleared = chest.overridden_by(&ChestDelta { label: Some(None), ..ChestDelta::default() });
    assert_eq!(cleared, chest.with(|it| it.label = None));
    let seen = ChestView { coins: 3, label: None, gems: [].into(), seal: Opaque::default() };
    assert!(
        seen.with(|it| it.coins = 4).changes_since(&seen)
            == Some(ChestViewDelta { coins: Some(4), ..Default::default() })
    );
}

#[test]
fn opaque_bytes_are_sent_whole_when_any_differs_and_otherwise_not_at_all() {
    let chest = Chest { seal: Opaque(vec![1; 500]), ..Chest::default() };
    let mut sim = Sim::builder().factions(["red"]).resource(chest).build().unwrap();
    let mut replicator = Replicator::new(&sim);
    let feed = replicator.add(&sim, Faction::new(0));
    let edits: [fn(&mut Chest); 3] = [|_| (), |it| it.coins = 1, |it| it.seal.0[250] = 2];
    let [_, beside, inside] = edits.map(|edit| {
        edit(sim.world_mut().resource_mut());
        sim.step();
        replicator.catch_up(feed, &sim).unwrap().len()
    });
    assert!(beside < 12 && (500..515).contains(&inside), "{beside} and {inside}");
}
