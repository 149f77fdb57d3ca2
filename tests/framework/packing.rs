//! Field deltas, seen from outside: what arrives, and how many bytes it takes.

use std::collections::{BTreeMap, BTreeSet};

use fogline::net::{Mirror, Replicator};
use fogline::*;
use proptest::collection::{btree_map, btree_set, vec};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde::{Deserialize, Serialize};

use super::toy::RED;

#[derive(Field, Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Shape {
    Point,
    Line(i8),
    Box { wide: bool, label: String },
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(Global)]
#[know(public)]
struct Everything {
    numbers: (u64, i64),
    #[range(-5..=5)]
    ranged: [i16; 2],
    #[range(0..=100)]
    money: Decimal,
    distance: Fixed,
    nested: Option<[Option<bool>; 1]>,
    shapes: Vec<Shape>,
    set: BTreeSet<u8>,
    map: BTreeMap<u8, Option<bool>>,
}

fn everything() -> impl Strategy<Value = Everything> {
    let shape = prop_oneof![
        Just(Shape::Point),
        (-1..2_i8).prop_map(Shape::Line),
        (any::<bool>(), "[aé]{0,3}").prop_map(|(wide, label)| Shape::Box { wide, label }),
    ];
    let collections = (
        vec(shape, 0..5),
        btree_set(0..5_u8, 0..4),
        btree_map(0..5_u8, any::<Option<bool>>(), 0..4),
    );
    let money = prop_oneof![-9..1_100_000_i64, any::<i64>()];
    (
        any::<(u64, i64, i64, Option<[Option<bool>; 1]>)>(),
        [-20..20_i16, -20..20],
        money,
        collections,
    )
        .prop_map(|((a, b, distance, nested), ranged, money, (shapes, set, map))| Everything {
            numbers: (a, b),
            ranged,
            money: Decimal::from_raw(money),
            distance: Fixed::from_raw(distance),
            nested,
            shapes,
            set,
            map,
        })
}

/// Gives a resource each value in turn. Returns what a client then holds, and the diff's size.
fn send<T: Component<Kind = Global>>(values: &[T]) -> Vec<(Option<T::Seen>, usize)> {
    let mut sim = Sim::builder().factions(["red"]).component::<T>().build().unwrap();
    let mut replicator = Replicator::new(&sim);
    let (feed, mut mirror) = (replicator.add(&sim, RED), Mirror::new(sim.ruleset(), RED));
    let mut send = |value: &T| {
        sim.world_mut().insert(Global::ID, value.clone());
        sim.step();
        let diff = replicator.catch_up(feed, &sim);
        diff.iter().for_each(|diff| mirror.apply(diff).unwrap());
        (mirror.view().resource::<T>(), diff.map_or(0, <[u8]>::len))
    };
    values.iter().map(&mut send).collect()
}

fn size_of_change<T: Component<Kind = Global>>(old: T, new: T) -> usize {
    send(&[old, new])[1].1
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_value_arrives_whole_after_any_other(values in vec(everything(), 1..6)) {
        for (sent, (held, _)) in values.iter().zip(send(&values)) {
            let EverythingView { numbers, ranged, money, distance, nested, shapes, set, map } = held.unwrap();
            prop_assert_eq!(sent, &Everything { numbers, ranged, money, distance, nested, shapes, set, map });
        }
    }
}

macro_rules! resource {
    ($name:ident $fields:tt) => {
        #[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
        #[component(Global)]
        #[know(public)]
        struct $name $fields;
    };
}

/// The header, the entity's place and the end of a diff.
const FRAME: usize = 7;

#[test]
fn a_boolean_takes_one_bit() {
    resource!(Switches([bool; 32]));
    assert_eq!(size_of_change(Switches([false; 32]), Switches([true; 32])), FRAME + 4);
}

#[test]
fn only_the_fields_that_changed_are_sent() {
    resource!(Pair(String, u8));
    let long = "x".repeat(500);
    assert_eq!(size_of_change(Pair(long.clone(), 0), Pair(long, 1)), FRAME + 1);
}

#[test]
fn a_range_saves_bits() {
    resource!(Free([u32; 8]));
    resource!(Bounded(
        #[range(1_000..1_100)]
        [u32; 8]
    ));
    assert_eq!(size_of_change(Free([0; 8]), Free([1_050; 8])), FRAME + 16);
    assert_eq!(size_of_change(Bounded([0; 8]), Bounded([1_050; 8])), FRAME + 8);
}

#[test]
fn a_collection_sends_only_what_moved() {
    resource!(Queue(Vec<u32>));
    assert!(size_of_change(Queue((0..500).collect()), Queue((1..500).collect())) <= FRAME + 1);

    resource!(Stock(Keyed<u16, u16>));
    let mut old = Keyed::default();
    (0..500).for_each(|key| old.insert(key, key, Level::PUBLIC));
    let mut new = old.clone();
    *new.get_mut(&250).unwrap() = 1;
    assert!(size_of_change(Stock(old), Stock(new)) <= FRAME + 3);
}
