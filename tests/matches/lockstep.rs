//! Replicas: following, diverging, lagging and running ahead.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use fogline::net::*;
use fogline::testing::Network;
use fogline::*;

use super::harness::*;
use super::ledger_game::*;

fn lockstep() -> Harness {
    Harness::new(|it| (it.lockstep, it.open_seats) = (true, true))
}

fn with_glitch(harness: &mut Harness, seat: Faction) -> Arc<AtomicU32> {
    let glitch = Arc::new(AtomicU32::new(0));
    let own = glitch.clone();
    harness.ask(Role::Player(seat), |it| it.replicating(move || glitchy(own.clone())));
    glitch
}

#[test]
fn replicas_follow_the_host_and_only_it_runs_the_ai() {
    let network = Network::new(1, internet().loss(0.1).jitter(POLL * 3));
    let mut harness =
        Harness::of(game(), network, |it| (it.lockstep, it.open_seats) = (true, true));
    harness.server().set_speed(100.0);
    for seat in [RED, BLUE] {
        harness.ask(Role::Player(seat), |it| {
            it.replicating(|| game().seed(2).ai(1, |_, _| panic!("a replica's AI")))
        });
    }
    harness.play(10.0);
    harness.run(100.0);
    harness.finish();
    for guest in &harness.guests {
        guest.assert_exactly_once(guest.sim().unwrap());
        assert_eq!(
            (guest.sim().unwrap().hash(), guest.traffic().repairs),
            (harness.sim().hash(), 0)
        );
        assert!(guest.checks().len() == 256 && guest.checks().all(|it| it.found == it.expected));
        let ticks = Vec::from_iter(guest.checks().map(|it| it.tick));
        assert!(ticks.windows(2).all(|it| it[1] - it[0] <= 60));
    }
    assert!(books(harness.sim(), GOLD).ai_turns > 5_000);
}

#[test]
fn a_replica_that_diverges_is_resynchronised_within_three_seconds_and_leaves_dumps() {
    for phase in 0..5 {
        let mut harness = lockstep();
        harness.replica(Role::Player(RED));
        let glitch = with_glitch(&mut harness, BLUE);
        harness.play(2.0 + f64::from(phase) * 0.2);
        glitch.store(1, Ordering::Relaxed);
        let first = harness.sim().now().tick();
        let time = harness.run_until(|it| it.guests[1].traffic().repairs == 1);
        assert!(time < seconds(2.0), "{time:?}");
        assert!(
            u128::from(harness.sim().now().tick() - first) >= time.as_millis() / 100,
            "the others were paused"
        );

        let [.., ClientEvent::Resyncing, ClientEvent::Resynced(dumps)] =
            &harness.guests[1].heard[..]
        else {
            panic!("{:?}", harness.guests[1].heard)
        };
        let [before, after] = [&dumps.before, &dumps.after]
            .map(|it| game().load(&Save::from_bytes(it).unwrap()).unwrap());
        let luck = |sim| [RED, BLUE, GREEN, GOLD].map(|it| books(sim, it).luck).iter().sum::<u32>();
        assert_eq!((before.steps(), luck(&before)), (after.steps(), luck(&after) + 1));
        harness.play(2.0);
        harness.settle();
        let is_of_blue = |it: &Member| it.role == Role::Player(BLUE);
        assert!(
            matches!(&harness.events[3..], [.., ServerEvent::Repairing(a), ServerEvent::Repaired(b)] if is_of_blue(a) && is_of_blue(b))
        );
        harness.finish();
        harness.guests.iter().for_each(|it| it.assert_exactly_once(it.sim().unwrap()));
        assert_eq!([0, 1].map(|it| harness.guests[it].traffic().repairs), [0, 1]);
    }
}

#[test]
fn a_divergence_in_the_last_tick_is_mended_before_the_end() {
    let mut harness = lockstep();
    let glitch = with_glitch(&mut harness, RED);
    glitch.store(1, Ordering::Relaxed);
    harness.run(0.1);
    harness.finish();
    assert_eq!(
        (harness.guests[0].sim().unwrap().hash(), harness.guests[0].traffic().repairs),
        (harness.sim().hash(), 1)
    );
}

#[test]
fn a_replica_that_keeps_diverging_is_sent_away() {
    let mut harness = lockstep();
    with_glitch(&mut harness, RED).store(u32::MAX, Ordering::Relaxed);
    harness.run(15.0);
    assert_eq!(harness.guests[0].error, Some(Dismissal::Unstable.into()));
}

#[test]
fn the_host_slows_for_a_lagging_replica_and_then_drops_it() {
    let mut harness = lockstep();
    let [_, slow] = [RED, BLUE].map(|it| harness.replica(Role::Player(it)));
    harness.run(2.0);
    harness.guests[slow].is_frozen = true;
    harness.run(2.0);
    assert!((4..=6).contains(&harness.run(2.0)) && harness.guests[0].lobby().clock().is_slowed);
    harness.guests[slow].is_frozen = false;
    harness.run(3.0);
    assert!((19..=21).contains(&harness.run(2.0)));

    harness.guests[slow].is_frozen = true;
    let time =
        harness.run_until(|it| it.events.iter().any(|it| matches!(it, ServerEvent::Dropped(_))));
    assert!((9..=10).contains(&time.as_secs()));
    harness.run(1.0);
    assert!((19..=21).contains(&harness.run(2.0)));
    harness.guests[slow].is_frozen = false;
    harness.run(10.0);
    harness.finish();
}

#[test]
fn a_lagging_standby_slows_nobody() {
    let mut harness = Harness::new(|_| ());
    harness.replica(Role::Standby);
    harness.run(2.0);
    harness.guests[0].is_frozen = true;
    assert!(harness.run(5.0) >= 49);
}

#[test]
fn a_replica_runs_ahead_on_its_own_commands_and_rolls_back() {
    for ahead in [0, 3] {
        let mut harness = lockstep();
        harness.ask(Role::Player(RED), |it| it.replicating(game).running_ahead(ahead));
        harness.replica(Role::Player(BLUE));
        for _ in 0..300 {
            harness.guests.iter_mut().for_each(Guest::note);
            harness.run(0.03);
            let (red, plain) = (&harness.guests[0], harness.guests[1].sim().unwrap());
            assert_eq!(books(red.sim().unwrap(), RED).entries, entries_after(red.notes));
            assert_eq!(red.sim().unwrap().now().tick(), plain.now().tick() + ahead);
        }
        assert_ne!(
            books(harness.sim(), RED).entries,
            entries_after(300),
            "nothing was ahead of the host"
        );
        harness.settle();
        harness.finish();
        let red = &harness.guests[0];
        assert_eq!((red.sim().unwrap().hash(), red.traffic().repairs), (harness.sim().hash(), 0));
        red.assert_exactly_once(harness.sim());
    }
}
