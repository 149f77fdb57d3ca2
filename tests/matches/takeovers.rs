//! There is one host, and an order that was answered outlasts any change of it.

use std::net::SocketAddr;

use fogline::net::*;

use crate::table::*;
use crate::tally::*;

const STANDBY: usize = 2;

fn settings(options: &mut ServerOptions) {
    options.wait_for = 2;
}

/// Red and Blue play, and a standby is the successor. The host has a state folder.
fn with_standby() -> (Table, tempfile::TempDir) {
    let (mut table, folder) = (Table::new(|_| ()), tempfile::tempdir().unwrap());
    table.restart(folder.path(), settings);
    table.claim(RED, 1).and(table.claim(BLUE, 2)).unwrap();
    table.replica(Role::Standby);
    table.play(2.0);
    table.settle();
    assert!(matches!(table.events.last(), Some(ServerEvent::Successor(_))));
    (table, folder)
}

fn new_address(table: &Table) -> SocketAddr {
    (table.guests[STANDBY].address.ip(), 2).into()
}

fn new_host(table: &Table) -> Option<&Server> {
    table.guests.iter().find_map(|it| it.server())
}

fn take_over(table: &mut Table) {
    table.run_until(|it| new_host(it).is_some_and(|it| it.players().count() == 2));
}

/// A new process of Red's dials the first host, and ends up with the second.
#[track_caller]
fn assert_callers_are_sent_on(table: &mut Table) {
    let moved_to = table.server().replaced_by().map(|it| it.address);
    assert_eq!(moved_to, Some(Address::Udp(new_address(table))));
    assert_eq!(table.run(2.0), 0);
    let caller = table.claim(RED, 1).unwrap();
    assert_eq!(table.guests[caller].invitation().map(|it| it.address), moved_to);
    assert_eq!(table.server().players().count(), 0);
}

#[test]
fn a_suspended_host_finds_that_it_is_replaced_and_sends_callers_on_even_after_a_restart() {
    let (mut table, folder) = with_standby();
    let suspended = table.server.take();
    take_over(&mut table);
    table.play(5.0);
    table.server = suspended;
    table.play(8.0);
    assert!(table.events.iter().any(|it| matches!(it, ServerEvent::Replaced(_))));
    table.settle();
    table.guests[..2].iter().for_each(|it| it.assert_exactly_once(new_host(&table).unwrap().sim()));
    assert_callers_are_sent_on(&mut table);
    table.restart(folder.path(), settings);
    assert_callers_are_sent_on(&mut table);
}

#[test]
fn a_host_that_restarts_late_runs_no_tick_and_sends_callers_on() {
    for downtime in [1.0, 100.0, 700.0] {
        let (mut table, folder) = with_standby();
        table.server = None;
        take_over(&mut table);
        table.run(downtime);
        table.restart(folder.path(), |it| it.open_seats = true);
        assert_eq!(table.run(40.0), 0);
        assert_callers_are_sent_on(&mut table);
    }
}

#[test]
fn an_answer_waits_for_the_successor_and_the_clock_does_not() {
    let (mut table, _folder) = with_standby();
    table.network.partition([table.guests[STANDBY].address.ip()]);
    let answered = table.guests[0].outcomes.len();
    table.guests[0].note();
    assert!(table.run(2.0) >= 19);
    assert_eq!(table.guests[0].outcomes.len(), answered);
    assert!(table.run(3.0) >= 29);
    assert_eq!(table.guests[0].outcomes.len(), answered + 1);
    assert!(table.events.contains(&ServerEvent::SuccessorDropped));
    assert!(table.guests[..2].iter().all(|it| it.heard.contains(&ClientEvent::SuccessorDropped)));
}

#[test]
fn an_order_that_was_answered_is_with_the_successor_though_its_player_has_quit() {
    for phase in 0..10 {
        let (mut table, _folder) = with_standby();
        table.run(f64::from(phase) * 0.01);
        table.guests[0].note();
        table.run_until(|it| it.guests[0].outcomes.len() == it.guests[0].notes as usize);
        table.network.partition([table.address.ip(), table.guests[0].address.ip()]);
        (table.server, table.guests[0].is_frozen) = (None, true);
        table.run_until(|it| new_host(it).is_some());
        table.guests[0].assert_exactly_once(new_host(&table).unwrap().sim());
    }
}

#[test]
fn a_standby_that_was_cut_off_takes_over_only_on_the_operator_s_word() {
    for players_stay in [false, true] {
        let (mut table, _folder) = with_standby();
        table.network.partition([table.guests[STANDBY].address.ip()]);
        table.play(9.0);
        if !players_stay {
            table.guests[..2].iter_mut().for_each(|it| it.leave());
            table.run(0.5);
        }
        table.server = None;
        table.network.partition([]);
        table.run(30.0);
        assert!(new_host(&table).is_none());
        assert!(table.guests[STANDBY].heard.contains(&ClientEvent::TakeoverNeedsOperator));
        assert!(table.guests[STANDBY].take_over());
        table.run(0.1);
        assert!(new_host(&table).is_some());
    }
}

#[test]
fn a_host_that_is_cut_off_from_everyone_stands_still_until_it_knows_or_is_told() {
    for is_told in [false, true] {
        let (mut table, _folder) = with_standby();
        table.guests.iter_mut().for_each(|it| it.is_frozen = true);
        table.run(10.0);
        assert!(table.server().is_in_doubt() && table.run(20.0) == 0);
        if is_told {
            assert!(table.server().stay_host());
        } else {
            table.guests[..2].iter_mut().for_each(|it| it.is_frozen = false);
        }
        table.run(25.0);
        assert!(!table.server().is_in_doubt() && table.run(2.0) >= 19);
    }
}

#[test]
fn a_loaded_match_that_moves_before_its_start_goes_on_waiting_for_its_players() {
    let save = with_standby().0.sim().save().unwrap();
    let mut table = Table::loaded(&save, settings);
    let standby = table.replica(Role::Standby);
    table.run(2.0);
    table.server = None;
    table.run(30.0);
    assert!(!new_host(&table).unwrap().clock().has_started);
    table.address = (table.guests[standby].address.ip(), 2).into();
    table.claim(RED, 1).and(table.claim(BLUE, 2)).unwrap();
    table.run(2.0);
    assert!(new_host(&table).unwrap().clock().has_started);
}
