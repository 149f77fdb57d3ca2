//! Faults planted in the framework itself, which only a debug build allows.

#![cfg(debug_assertions)]

use fogline::testing::{AuditError, Fault, Leak, audit};
use fogline::{Component, Deferred, Faction, Kind, Level, Priority, Rate, Row};
use fogline::{Sim, SimBuilder, World};
use serde::{Deserialize, Serialize};

use super::table::Table;

#[derive(Kind)]
struct Herd;

#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[component(Herd)]
#[know(seen)]
struct Cattle {
    #[know(estimate = seen, exact = owner)]
    head: u32,
    mood: u8,
}

/// Each day brings a herd that Ur sees, and one that it does not.
fn game() -> SimBuilder {
    let gather = |world: &mut World| {
        let [seen, _] =
            [0_u64, 1].map(|it| world.spawn(it, "herd", Cattle { head: 1_000, mood: 0 }));
        world.reveal(seen, Faction::new(0), Level::SEEN);
    };
    let brood = |row: &mut Row<'_, Herd>, cattle: &mut Cattle| {
        cattle.mood = row.dice("mood").below(99) as u8
    };
    let builder = Sim::builder().factions(["Ur"]).component::<Cattle>().threads(1);
    builder
        .priority::<Herd>(|_| Priority::Top)
        .system(Rate::Daily, move |mut deferred: Deferred<'_>| deferred.write(gather))
        .system(Rate::Days(20), brood)
}

fn leak_with(fault: Fault) -> Leak {
    Fault::plant(Some(fault));
    match audit("Ur", 60, game) {
        Err(AuditError::Leak(leak)) => *leak,
        other => panic!("{fault:?} gave {other:?}"),
    }
}

#[test]
fn without_a_planted_fault_it_passes() {
    assert_eq!(audit("Ur", 60, game).unwrap().inert_ticks, 60);
}

#[test]
fn a_roll_keyed_by_slot_is_caught() {
    let leak = leak_with(Fault::RollsBySlot);
    assert_eq!((leak.tick.0, &*leak.field), (20, "cattle.mood"));
    assert!(leak.message.contains("Diff"), "{leak}");
}

#[test]
fn a_global_counter_as_a_handle_is_caught() {
    let leak = leak_with(Fault::HandlesFromOneCounter);
    assert!(
        leak.entity.as_ref().unwrap().starts_with("herd ") && leak.values[1] == "nothing",
        "{leak}"
    );
}

#[test]
fn a_diff_for_an_estimate_that_has_not_moved_is_caught() {
    let leak = leak_with(Fault::DiffsOfUnchangedEntities);
    assert_eq!((&*leak.field, &*leak.values[0]), ("cattle.head", "1000"), "{leak}");
    assert!(leak.message.contains("Diff"), "{leak}");
}

#[test]
fn the_sweep_finds_a_missed_dirty_bit() {
    let mut table = Table::new(game(), 0.0);
    let tick = |table: &Table| table.server.sim().now().tick().0;
    table.join("Ur", None);
    table.run_until(|it| tick(it) == 19);
    Fault::plant(Some(Fault::MissedDirtyBits));
    table.run_until(|it| tick(it) == 20);
    Fault::plant(None);
    table.server.set_paused(true);
    table.run(3);
    assert!(table.all_hold_their_views() && table.client_events.is_empty());
    assert!(table.server.missed_changes() >= 10, "{}", table.server.missed_changes());
}
