//! Outages, new addresses, restarts and late joins.

use fogline::net::*;
use fogline::testing::Network;
use fogline::*;

use crate::table::*;
use crate::tally::*;

/// Red plays before, during and after a fault.
fn through(lockstep: bool, seed: u64, fault: impl FnOnce(&mut Table)) -> Table {
    let network = Network::new(seed, internet().loss(0.05).duplication(0.1).jitter(POLL * 3));
    let mut table = Table::of(game(), network, |it| (it.wait_for, it.lockstep) = (1, lockstep));
    table.ask(Role::Player(RED), |it| it.replicating(game));
    table.play(1.0 + seed as f64 * 0.05);
    fault(&mut table);
    table.play(5.0);
    table.settle();
    table.guests[0].assert_exactly_once(table.sim());
    assert!(table.guests[0].heard.contains(&ClientEvent::Reconnecting));
    table.finish();
    table
}

#[test]
fn each_command_runs_once_across_an_outage_in_which_the_ai_takes_the_seat() {
    for seed in 0..8 {
        through(seed % 2 == 0, seed, |table| {
            let turns = books(table.sim(), RED).ai_turns;
            table.network.partition([table.address.ip()]);
            table.play(20.0);
            assert!(books(table.sim(), RED).ai_turns > turns && table.guests[0].view().is_some());
            table.network.partition([]);
            assert!(table.run_until(|it| it.guests[0].is_playing()) < seconds(4.0));
            let turns = books(table.sim(), RED).ai_turns;
            table.play(2.0);
            assert_eq!(books(table.sim(), RED).ai_turns, turns, "the AI has kept the seat");
        });
    }
}

#[test]
fn a_client_whose_address_changes_is_back_before_it_is_missed() {
    for seed in 0..6 {
        let table = through(seed % 2 == 0, seed, |table| {
            table.network.change_address(table.guests[0].address)
        });
        assert!(!table.events.contains(&ServerEvent::Left(RED)));
        assert_eq!(books(table.sim(), RED).ai_turns, 0);
        assert_eq!(
            table.guests[0].count(|it| matches!(it, ClientEvent::Joined(_) | ClientEvent::Left(_))),
            1
        );
    }
}

#[test]
fn each_command_runs_once_across_kills_and_clean_restarts() {
    for seed in 0..6 {
        let network = Network::new(seed, internet().loss(0.05));
        let (mut table, folder) =
            (Table::of(game(), network, |_| ()), tempfile::tempdir().unwrap());
        let settings = |it: &mut ServerOptions| (it.wait_for, it.lockstep) = (1, seed % 2 == 0);
        table.restart(folder.path(), settings);
        table.ask(Role::Player(RED), |it| it.replicating(game));
        for life in 0..4 {
            table.play(7.0);
            table.run(f64::from(life * 3) * 0.01);
            if life == 2 {
                let now = table.network.now();
                table.server().close(now).unwrap();
                table.play(1.0);
            }
            table.restart(folder.path(), settings);
        }
        table.play(1.0);
        table.run(6.0);
        table.settle();
        table.guests[0].assert_exactly_once(table.sim());
        table.finish();
    }
}

#[test]
fn a_client_does_not_wander_into_another_match() {
    let (mut table, folder) = (Table::new(|it| it.open_seats = true), tempfile::tempdir().unwrap());
    table.seat(RED, "word");
    table.play(1.0);
    table.restart(folder.path(), |it| it.open_seats = true);
    table.run(8.0);
    assert_eq!(table.guests[0].error, Some(JoinRefusal::Forgotten.into()));
    assert!(books(table.sim(), RED).entries.is_empty());
}

#[test]
fn a_client_gives_up_in_the_end_and_at_once_if_the_host_quits() {
    let mut table = Table::new(|it| it.open_seats = true);
    table.ask(Role::Player(RED), |it| it.with_patience(seconds(20.0)));
    table.seat(BLUE, "");
    table.network.partition([table.guests[0].address.ip()]);
    let now = table.network.now();
    table.server().close(now).unwrap();
    table.run(1.0);
    assert_eq!(table.guests[1].error, Some(Dismissal::HostQuit.into()));
    assert!((22..25).contains(&table.run_until(|it| it.guests[0].error.is_some()).as_secs()));
}

#[test]
fn an_observer_comes_back_without_asking_again() {
    let mut table = Table::new(|_| ());
    table.ask(Role::Observer(RED), |it| it);
    table.admit_all();
    table.run(1.0);
    table.network.change_address(table.guests[0].address);
    table.run(7.0);
    assert_eq!(table.guests[0].count(|it| *it == ClientEvent::Synchronised), 2);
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
        let mut table =
            Table::of(crowded(), network, |it| (it.open_seats, it.lockstep) = (true, lockstep));
        table.seat(RED, "");
        let stalled = table.dial(Role::Observer(BLUE), |it| it);
        table.run(1.0);
        table.admit_all();
        table.guests[stalled].is_frozen = true;
        let late = table.dial(Role::Player(BLUE), |it| it.replicating(crowded));
        table.run_until(|it| it.guests[late].status() == ClientStatus::Joining);
        table.guests[late].note();
        let (mut steps, start, first) = (vec![0.0], table.network.now(), table.sim().now().tick());
        while !table.guests[late].is_playing() {
            assert!(table.guests[late].outcomes.is_empty());
            steps.push(table.guests[late].progress());
            table.poll();
            assert!(table.sim().now().tick() - table.guests[0].view().unwrap().now().tick() <= 3);
        }
        steps.dedup();
        assert!(steps.is_sorted() && steps.len() > 4, "{steps:?}");
        assert!(
            (table.network.now() - start).as_millis() / 100
                <= u128::from(table.sim().now().tick() - first) + 1
        );
        table.run_until(|it| it.guests[late].outcomes.len() == 1);
    }
}
