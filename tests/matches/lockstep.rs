//! Replicas: following, diverging, lagging and running ahead.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use fogline::net::*;
use fogline::testing::Network;
use fogline::*;

use crate::table::*;
use crate::tally::*;

fn lockstep() -> Table {
    Table::new(|it| (it.lockstep, it.open_seats) = (true, true))
}

fn with_glitch(table: &mut Table, seat: Faction) -> Arc<AtomicU32> {
    let glitch = Arc::new(AtomicU32::new(0));
    let own = glitch.clone();
    table.ask(Role::Player(seat), |it| it.replicating(move || glitchy(own.clone())));
    glitch
}

#[test]
fn replicas_follow_the_host_and_only_it_runs_the_ai() {
    let network = Network::new(1, internet().loss(0.1).jitter(POLL * 3));
    let mut table = Table::of(game(), network, |it| (it.lockstep, it.open_seats) = (true, true));
    table.server().set_speed(100.0);
    for seat in [RED, BLUE] {
        table.ask(Role::Player(seat), |it| {
            it.replicating(|| game().seed(2).ai(1, |_, _| panic!("a replica's AI")))
        });
    }
    table.play(10.0);
    table.run(100.0);
    table.finish();
    for guest in &table.guests {
        guest.assert_exactly_once(guest.sim().unwrap());
        assert_eq!((guest.sim().unwrap().hash(), guest.traffic().repairs), (table.sim().hash(), 0));
        assert!(guest.checks().len() == 256 && guest.checks().all(|it| it.found == it.expected));
        let ticks = Vec::from_iter(guest.checks().map(|it| it.tick));
        assert!(ticks.windows(2).all(|it| it[1] - it[0] <= 60));
    }
    assert!(books(table.sim(), GOLD).ai_turns > 5_000);
}

#[test]
fn a_replica_that_diverges_is_resynchronised_within_three_seconds_and_leaves_dumps() {
    for phase in 0..5 {
        let mut table = lockstep();
        table.replica(Role::Player(RED));
        let glitch = with_glitch(&mut table, BLUE);
        table.play(2.0 + f64::from(phase) * 0.2);
        glitch.store(1, Ordering::Relaxed);
        let first = table.sim().now().tick();
        let time = table.run_until(|it| it.guests[1].traffic().repairs == 1);
        assert!(time < seconds(2.0), "{time:?}");
        assert!(
            u128::from(table.sim().now().tick() - first) >= time.as_millis() / 100,
            "the others were paused"
        );

        let [.., ClientEvent::Resyncing, ClientEvent::Resynced(dumps)] = &table.guests[1].heard[..]
        else {
            panic!("{:?}", table.guests[1].heard)
        };
        let [before, after] = [&dumps.before, &dumps.after]
            .map(|it| game().load(&Save::from_bytes(it).unwrap()).unwrap());
        let luck = |sim| [RED, BLUE, GREEN, GOLD].map(|it| books(sim, it).luck).iter().sum::<u32>();
        assert_eq!((before.steps(), luck(&before)), (after.steps(), luck(&after) + 1));
        table.play(2.0);
        table.settle();
        let is_of_blue = |it: &Member| it.role == Role::Player(BLUE);
        assert!(
            matches!(&table.events[3..], [.., ServerEvent::Repairing(a), ServerEvent::Repaired(b)] if is_of_blue(a) && is_of_blue(b))
        );
        table.finish();
        table.guests.iter().for_each(|it| it.assert_exactly_once(it.sim().unwrap()));
        assert_eq!([0, 1].map(|it| table.guests[it].traffic().repairs), [0, 1]);
    }
}

#[test]
fn a_divergence_in_the_last_tick_is_mended_before_the_end() {
    let mut table = lockstep();
    let glitch = with_glitch(&mut table, RED);
    glitch.store(1, Ordering::Relaxed);
    table.run(0.1);
    table.finish();
    assert_eq!(
        (table.guests[0].sim().unwrap().hash(), table.guests[0].traffic().repairs),
        (table.sim().hash(), 1)
    );
}

#[test]
fn a_replica_that_keeps_diverging_is_sent_away() {
    let mut table = lockstep();
    with_glitch(&mut table, RED).store(u32::MAX, Ordering::Relaxed);
    table.run(15.0);
    assert_eq!(table.guests[0].error, Some(Dismissal::Unstable.into()));
}

#[test]
fn the_host_slows_for_a_lagging_replica_and_then_drops_it() {
    let mut table = lockstep();
    let [_, slow] = [RED, BLUE].map(|it| table.replica(Role::Player(it)));
    table.run(2.0);
    table.guests[slow].is_frozen = true;
    table.run(2.0);
    assert!((4..=6).contains(&table.run(2.0)) && table.guests[0].lobby().clock().is_slowed);
    table.guests[slow].is_frozen = false;
    table.run(3.0);
    assert!((19..=21).contains(&table.run(2.0)));

    table.guests[slow].is_frozen = true;
    let time =
        table.run_until(|it| it.events.iter().any(|it| matches!(it, ServerEvent::Dropped(_))));
    assert!((9..=10).contains(&time.as_secs()));
    table.run(1.0);
    assert!((19..=21).contains(&table.run(2.0)));
    table.guests[slow].is_frozen = false;
    table.run(10.0);
    table.finish();
}

#[test]
fn a_lagging_standby_slows_nobody() {
    let mut table = Table::new(|_| ());
    table.replica(Role::Standby);
    table.run(2.0);
    table.guests[0].is_frozen = true;
    assert!(table.run(5.0) >= 49);
}

#[test]
fn a_replica_runs_ahead_on_its_own_commands_and_rolls_back() {
    for ahead in [0, 3] {
        let mut table = lockstep();
        table.ask(Role::Player(RED), |it| it.replicating(game).running_ahead(ahead));
        table.replica(Role::Player(BLUE));
        for _ in 0..300 {
            table.guests.iter_mut().for_each(Guest::note);
            table.run(0.03);
            let (red, plain) = (&table.guests[0], table.guests[1].sim().unwrap());
            assert_eq!(books(red.sim().unwrap(), RED).entries, entries_after(red.notes));
            assert_eq!(red.sim().unwrap().now().tick(), plain.now().tick() + ahead);
        }
        assert_ne!(
            books(table.sim(), RED).entries,
            entries_after(300),
            "nothing was ahead of the host"
        );
        table.settle();
        table.finish();
        let red = &table.guests[0];
        assert_eq!((red.sim().unwrap().hash(), red.traffic().repairs), (table.sim().hash(), 0));
        red.assert_exactly_once(table.sim());
    }
}
