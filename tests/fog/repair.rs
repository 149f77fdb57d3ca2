//! Finding and mending a wrong copy, and coming back with a cache.

use std::time::Duration;

use fogline::net::*;
use fogline::testing::corrupt_copy;
use fogline::*;

use super::lively::*;
use super::table::Table;

const SHIPS: u64 = 6_000;

/// Everyone sees thousands of ships, of which so many change on each tick.
fn crowded(changes: u64) -> SimBuilder {
    let fleet = |world: &mut World| {
        for cause in 0..SHIPS {
            world.spawn(
                cause,
                "fleet",
                (Hull { crew: cause as u32, ..hull(RED) }, Heading(cause as u16)),
            );
        }
    };
    let turn = move |row: &mut Row<Ship>, heading: &mut Heading| {
        heading.0 += u16::from(row.dice("turn").below(SHIPS) < changes);
    };
    game().known_to_all::<Ship>(Level::SEEN).set_up(fleet).system(Rate::Daily, turn)
}

fn repairs(table: &Table) -> Vec<&Repair> {
    let repairs = table.client_events.iter().filter_map(|event| match event {
        ClientEvent::Repaired(repair) => Some(&**repair),
        _ => None,
    });
    repairs.collect()
}

#[test]
fn one_corrupted_component_is_mended_within_a_second_for_under_two_kilobytes() {
    let mut table = Table::new(crowded(0), 0.0);
    table.join("blue", None);
    for seed in 0..8 {
        table.client_events.clear();
        table.server_events.clear();
        assert!(corrupt_copy(&mut table.clients[0], seed) && !table.all_hold_their_views());
        let unnoticed = table.run_until(|it| it.client_events == [ClientEvent::Repairing]);
        table.take_bytes();
        let mending = table.run_until(|it| it.client_events.len() == 2);
        let bytes = table.take_bytes();
        println!("noticed after {unnoticed:?}, and mended in {mending:?} for {bytes} bytes");
        assert!(
            unnoticed < Duration::from_millis(3_200)
                && mending < Duration::from_secs(1)
                && bytes < 2_000
        );

        let (repair, view) = (repairs(&table)[0], table.server.sim().view(BLUE).to_json());
        assert_eq!((repair.entities, repair.components), (1, 1));
        assert!(
            repair.after["entities"] == view["entities"]
                && repair.before["entities"] != view["entities"]
        );
        table.run(1);
        let is_blue = |it: &Member| it.role == Role::Player(BLUE);
        assert!(
            matches!(&table.server_events[..], [ServerEvent::Repairing(a), ServerEvent::Repaired(b)] if is_blue(a) && is_blue(b))
        );
    }
    assert_eq!(table.clients[0].traffic().repairs, 8);
}

#[test]
fn nobody_else_waits_for_a_repair() {
    let mut table = Table::new(crowded(3), 0.0);
    table.join("red", None);
    table.join("blue", None);
    assert!(corrupt_copy(&mut table.clients[1], 1));
    table.run_until(|it| !it.client_events.is_empty());
    let progress = |it: &Table| (it.server.sim().now().tick().0, it.clients[0].traffic().diffs);
    let before = progress(&table);
    table.run_until(|it| !repairs(it).is_empty());
    assert!(progress(&table).0 >= before.0 + 3 && progress(&table).1 >= before.1 + 2);
    table.finish();
}

#[test]
fn priorities_budgets_and_loss_never_cause_a_false_alarm() {
    for (game, loss) in [(crowded(2_000), 0.0), (lively(1), 0.2), (lively(2), 0.0)] {
        let mut table = Table::new(game, loss);
        table.join("blue", None);
        table.run(30);
        table.finish();
        assert_eq!((table.client_events.len(), table.server.missed_changes()), (0, 0));
        let checks = Vec::from_iter(table.clients[0].checks());
        assert!(
            checks.len() >= 8 && checks.iter().all(|it| it.found == it.expected),
            "{}",
            checks.len()
        );
    }
}

#[test]
fn checks_come_every_sixty_ticks_or_three_seconds_and_the_last_256_are_kept() {
    let mut table =
        Table::new(game().calendar(Calendar::new(Date::new(1, 1, 1), &[30], 12).unwrap()), 0.0);
    table.join("blue", None);
    table.run(160);
    let ticks = Vec::from_iter(table.clients[0].checks().map(|it| it.tick));
    assert!(
        ticks.len() == 256 && ticks.array_windows().all(|[a, b]| (60..=72).contains(&(*b - *a))),
        "{ticks:?}"
    );
    table.server.set_paused(true);
    table.run(10);
    let now = table.server.sim().now().tick();
    assert!((3..=4).contains(&table.clients[0].checks().filter(|it| it.tick == now).count()));
}

#[test]
fn any_damage_in_a_busy_match_is_mended_by_its_end() {
    for seed in 0..12 {
        let mut table = Table::new(lively(seed), 0.1);
        table.join("red", None);
        for round in 0..12 {
            table.run(1);
            (0..=seed % 4).for_each(|it| _ = corrupt_copy(&mut table.clients[0], round * 9 + it));
        }
        table.finish();
        assert!(table.all_hold_their_views() && !repairs(&table).is_empty());
    }
}

#[test]
fn coming_back_to_under_one_percent_of_change_costs_at_most_a_tenth_of_a_join() {
    let mut table = Table::new(crowded(0), 0.0);
    let fresh = table.join("blue", None);
    for changes in [0, 1, 59] {
        let cache = table.leave();
        let (world, mut dice) = (table.server.sim_mut().world_mut(), dice(changes));
        let ships = Vec::from_iter(world.all::<Ship>());
        for _ in 0..changes {
            world.insert(*dice.pick(&ships).unwrap(), Heading(dice.below(360) as u16));
        }
        let bytes = table.join("blue", Some(&cache));
        println!("{changes} changes: {bytes} bytes, where a fresh join takes {fresh}");
        assert!(bytes * 10 <= fresh && table.all_hold_their_views());
    }
    assert_eq!(table.client_events, [], "mending a cache is no repair");
}

#[test]
fn a_stale_damaged_or_foreign_cache_is_mended_or_dropped() {
    let cache_of = |game, faction| {
        let mut table = Table::new(game, 0.0);
        table.join(faction, None);
        table.run(20);
        table.leave()
    };
    let own = cache_of(lively(1), "blue");
    let mut flipped = own.clone();
    flipped[own.len() / 2] ^= 4;
    let caches = [
        cache_of(lively(2), "blue"),
        cache_of(lively(1), "red"),
        cache_of(crowded(0), "blue"),
        own[..own.len() / 2].to_vec(),
        b"rubbish".to_vec(),
        Vec::new(),
        flipped,
        own,
    ];
    let mut table = Table::new(lively(1), 0.1);
    for cache in caches {
        table.run(2);
        table.server.set_paused(true);
        table.join("blue", Some(&cache));
        table.run(3);
        assert!(table.all_hold_their_views() && table.client_events.is_empty());
        table.server.set_paused(false);
        table.leave();
    }
}
