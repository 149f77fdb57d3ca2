//! Evaluation does not allocate.

use std::hint::black_box;

use allocation_counter::measure;
use fogline::script::{Columns, Reader};
use fogline::{Faction, Kind, Sim};
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

use super::game::{Realm, TAGS, Town, id};
use super::generate::case;
use super::tree::Tree;

/// The first run grows the columns, and the thread's buffers for the members of lists.
fn allocations_once_warm(mut evaluate: impl FnMut()) -> u64 {
    evaluate();
    measure(evaluate).count_total
}

fn assert_none_allocates<K: Kind>(sim: &mut Sim, trees: &[Tree], count: usize) {
    for tree in trees {
        let (condition, mut columns) =
            (sim.condition::<K>(&tree.to_string()).unwrap(), Columns::default());
        let test_each = |reader: Reader| {
            (0..count).for_each(|index| _ = black_box(condition.test(&reader, id(index))));
        };
        let on_world = allocations_once_warm(|| test_each(sim.world().into()));
        let on_view = allocations_once_warm(|| test_each(sim.view(Faction::new(0)).into()));
        let in_columns = allocations_once_warm(|| {
            black_box(condition.select(sim.world(), &mut columns).unwrap().count());
        });
        assert_eq!([on_world, on_view, in_columns], [0; 3], "{tree}");
    }
}

#[test]
fn no_evaluator_allocates_once_its_buffers_have_grown() {
    assert_eq!(allocations_once_warm(|| drop(black_box(Box::new(0_u8)))), 1, "the counter counts");
    let mut runner = TestRunner::deterministic();
    for _ in 0..50 {
        let case = case().new_tree(&mut runner).unwrap().current();
        let mut sim = case.model.sim();
        assert_none_allocates::<Realm>(&mut sim, &case.for_realms, TAGS.len());
        assert_none_allocates::<Town>(&mut sim, &case.for_towns, case.model.towns.len());
    }
}
