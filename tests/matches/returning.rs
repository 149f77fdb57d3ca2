//! Outages, new addresses, restarts and late joins.

use fogline::net::*;
use fogline::testing::Network;
use fogline::*;

use super::harness::*;
use super::ledger_game::*;

/// Red plays before, during and after a fault.
fn through(lockstep: bool, seed: u64, fault: impl FnOnce(&mut Harness)) -> Harness {
    let network = Network::new(seed, internet().loss(0.05).duplication(0.1).jitter(POLL * 3));
    let mut harness = Harness::of(game(), network, |it| (it.wait_for, it.lockstep) = (1, lockstep));
    harness.ask(Role::Player(RED), |it| it.replicating(game));
    harness.play(1.0 + seed as f64 * 0.05);
    fault(&mut harness);
    harness.play(5.0);
    harness.settle();
    harness.guests[0].assert_exactly_once(harness.sim());
    assert!(harness.guests[0].heard.contains(&ClientEvent::Reconnecting));
    harness.finish();
    harness
}

#[test]
fn each_command_runs_once_across_an_outage_in_which_the_ai_takes_the_seat() {
    for seed in 0..8 {
        through(seed % 2 == 0, seed, |harness| {
            let turns = books(harness.sim(), RED).ai_turns;
            harness.network.partition([harness.address.ip()]);
            harness.play(20.0);
            assert!(
                books(harness.sim(), RED).ai_turns > turns && harness.guests[0].view().is_some()
            );
            harness.network.partition([]);
            assert!(harness.run_until(|it| it.guests[0].is_playing()) < seconds(4.0));
            let turns = books(harness.sim(), RED).ai_turns;
            harness.play(2.0);
            assert_eq!(books(harness.sim(), RED).ai_turns, turns, "the AI has kept the seat");
        });
    }
}

#[test]
fn a_client_whose_address_changes_is_back_before_it_is_missed() {
    for seed in 0..6 {
        let harness = through(seed % 2 == 0, seed, |harness| {
            harness.network.change_address(harness.guests[0].address)
        });
        assert!(!harness.events.contains(&ServerEvent::Left(RED)));
        assert_eq!(books(harness.sim(), RED).ai_turns, 0);
        assert_eq!(
            harness.guests[0]
                .count(|it| matches!(it, ClientEvent::Joined(_) | ClientEvent::Left(_))),
            1
        );
    }
}

#[test]
fn each_command_runs_once_across_kills_and_clean_restarts() {
    for seed in 0..6 {
        let network = Network::new(seed, internet().loss(0.05));
        let (mut harness, folder) =
            (Harness::of(game(), network, |_| ()), tempfile::tempdir().unwrap());
        let settings = |it: &mut ServerOptions| (it.wait_for, it.lockstep) = (1, seed % 2 == 0);
        harness.restart(folder.path(), settings);
        harness.ask(Role::Player(RED), |it| it.replicating(game));
        for life in 0..4 {
            harness.play(7.0);
            harness.run(f64::from(life * 3) * 0.01);
            if life == 2 {
                let now = harness.network.now();
                harness.server().close(now).unwrap();
                harness.play(1.0);
            }
            harness.restart(folder.path(), settings);
        }
        harness.play(1.0);
        harness.run(6.0);
        harness.settle();
        harness.guests[0].assert_exactly_once(harness.sim());
        harness.finish();
    }
}

#[test]
fn a_client_does_not_wander_into_another_match() {
    let (mut harness, folder) =
        (Harness::new(|it| it.open_seats = true), tempfile::tempdir().unwrap());
    harness.seat(RED, "word");
    harness.play(1.0);
    harness.restart(folder.path(), |it| it.open_seats = true);
    harness.run(8.0);
    assert_eq!(harness.guests[0].error, Some(JoinRefusal::Forgotten.into()));
    assert!(books(harness.sim(), RED).entries.is_empty());
}

#[test]
fn a_client_gives_up_in_the_end_and_at_once_if_the_host_quits() {
    let mut harness = Harness::new(|it| it.open_seats = true);
    harness.ask(Role::Player(RED), |it| it.with_patience(seconds(20.0)));
    harness.seat(BLUE, "");
    harness.network.partition([harness.guests[0].address.ip()]);
    let now = harness.network.now();
    harness.server().close(now).unwrap();
    harness.run(1.0);
    assert_eq!(harness.guests[1].error, Some(Dismissal::HostQuit.into()));
    assert!((22..25).contains(&harness.run_until(|it| it.guests[0].error.is_some()).as_secs()));
}

#[test]
fn an_observer_comes_back_without_asking_again() {
    let mut harness = Harness::new(|_| ());
    harness.ask(Role::Observer(RED), |it| it);
    harness.admit_all();
    harness.run(1.0);
    harness.network.change_address(harness.guests[0].address);
    harness.run(7.0);
    assert_eq!(harness.guests[0].count(|it| *it == ClientEvent::Synchronised), 2);
}

fn crowded() -> SimBuilder {
    game().set_up(|world| {
        for number in 0..3_000_u64 {
            let entries = Vec::from_iter(
                (0..20_u64).map(|it| world.dice("fill", number * 20 + it).bits() as u32),
            );
            world.spawn(
                number,
                "crowd",
                Books { owner: BLUE, entries, ai_turns: 0, luck: 0, secret: String::new() },
            );
        }
    })
}

#[test]
fn a_late_join_shows_progress_holds_its_commands_and_delays_nobody() {
    for lockstep in [false, true] {
        let network = Network::new(1, internet());
        let mut harness =
            Harness::of(crowded(), network, |it| (it.open_seats, it.lockstep) = (true, lockstep));
        harness.seat(RED, "");
        let stalled = harness.dial(Role::Observer(BLUE), |it| it);
        harness.run(1.0);
        harness.admit_all();
        harness.guests[stalled].is_frozen = true;
        let late = harness.dial(Role::Player(BLUE), |it| it.replicating(crowded));
        harness.run_until(|it| it.guests[late].status() == ClientStatus::Joining);
        harness.guests[late].note();
        let (mut steps, start, first) =
            (vec![0.0], harness.network.now(), harness.sim().now().tick());
        while !harness.guests[late].is_playing() {
            assert!(harness.guests[late].outcomes.is_empty());
            steps.push(harness.guests[late].progress());
            harness.poll();
            assert!(
                harness.sim().now().tick() - harness.guests[0].view().unwrap().now().tick() <= 3
            );
        }
        steps.dedup();
        assert!(steps.is_sorted() && steps.len() > 4, "{steps:?}");
        assert!(
            (harness.network.now() - start).as_millis() / 100
                <= u128::from(harness.sim().now().tick() - first) + 1
        );
        harness.run_until(|it| it.guests[late].outcomes.len() == 1);
    }
}
