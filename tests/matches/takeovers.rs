//! There is one host, and an order that was answered outlasts any change of it.

use std::net::SocketAddr;

use fogline::net::*;

use super::harness::*;
use super::ledger_game::*;

const STANDBY: usize = 2;

fn settings(options: &mut ServerOptions) {
    options.wait_for = 2;
}

/// Red and Blue play, and a standby is the successor. The host has a state folder.
fn with_standby() -> (Harness, tempfile::TempDir) {
    let (mut harness, folder) = (Harness::new(|_| ()), tempfile::tempdir().unwrap());
    harness.restart(folder.path(), settings);
    harness.claim(RED, 1).and(harness.claim(BLUE, 2)).unwrap();
    harness.replica(Role::Standby);
    harness.play(2.0);
    harness.settle();
    assert!(matches!(harness.events.last(), Some(ServerEvent::Successor(_))));
    (harness, folder)
}

fn new_address(harness: &Harness) -> SocketAddr {
    (harness.guests[STANDBY].address.ip(), 2).into()
}

fn new_host(harness: &Harness) -> Option<&Server> {
    harness.guests.iter().find_map(|it| it.server())
}

fn take_over(harness: &mut Harness) {
    harness.run_until(|it| new_host(it).is_some_and(|it| it.players().count() == 2));
}

/// A new process of Red's dials the first host, and ends up with the second.
#[track_caller]
fn assert_callers_are_sent_on(harness: &mut Harness) {
    let moved_to = harness.server().replaced_by().map(|it| it.address);
    assert_eq!(moved_to, Some(Address::Udp(new_address(harness))));
    assert_eq!(harness.run(2.0), 0);
    let caller = harness.claim(RED, 1).unwrap();
    assert_eq!(harness.guests[caller].invitation().map(|it| it.address), moved_to);
    assert_eq!(harness.server().players().count(), 0);
}

#[test]
fn a_suspended_host_finds_that_it_is_replaced_and_sends_callers_on_even_after_a_restart() {
    let (mut harness, folder) = with_standby();
    let suspended = harness.server.take();
    take_over(&mut harness);
    harness.play(5.0);
    harness.server = suspended;
    harness.play(8.0);
    assert!(harness.events.iter().any(|it| matches!(it, ServerEvent::Replaced(_))));
    harness.settle();
    harness.guests[..2]
        .iter()
        .for_each(|it| it.assert_exactly_once(new_host(&harness).unwrap().sim()));
    assert_callers_are_sent_on(&mut harness);
    harness.restart(folder.path(), settings);
    assert_callers_are_sent_on(&mut harness);
}

#[test]
fn a_replaced_host_cannot_end_its_doubt_by_sending_members_away() {
    let kick = |harness: &mut Harness, is_standby: bool| {
        let lobby = harness.server().lobby();
        let members = lobby.members().filter(|it| (it.role == Role::Standby) == is_standby);
        members.for_each(|it| assert!(harness.server().kick(it.id)));
    };
    let displace = |harness: &mut Harness| {
        harness.dial(Role::Player(RED), |it| it.with_key(key(1)));
        harness.dial(Role::Player(BLUE), |it| it.with_key(key(2)));
    };
    let ways: [&dyn Fn(&mut Harness); 3] = [&|it| kick(it, false), &|it| kick(it, true), &displace];
    for (number, send_away) in ways.into_iter().enumerate() {
        let (mut harness, _folder) = with_standby();
        let suspended = harness.server.take();
        take_over(&mut harness);
        harness.network.partition(Vec::from_iter(harness.guests.iter().map(|it| it.address.ip())));
        harness.server = suspended;
        send_away(&mut harness);
        harness.run(9.0);
        assert!(harness.server().is_in_doubt(), "way {number}");
    }
}

#[test]
fn a_host_that_restarts_late_runs_no_tick_and_sends_callers_on() {
    for downtime in [1.0, 100.0, 700.0] {
        let (mut harness, folder) = with_standby();
        harness.server = None;
        take_over(&mut harness);
        harness.run(downtime);
        harness.restart(folder.path(), |it| it.open_seats = true);
        assert_eq!(harness.run(40.0), 0);
        assert_callers_are_sent_on(&mut harness);
    }
}

#[test]
fn an_answer_waits_for_the_successor_and_the_clock_does_not() {
    let (mut harness, _folder) = with_standby();
    harness.network.partition([harness.guests[STANDBY].address.ip()]);
    let answered = harness.guests[0].outcomes.len();
    harness.guests[0].note();
    assert!(harness.run(2.0) >= 19);
    assert_eq!(harness.guests[0].outcomes.len(), answered);
    assert!(harness.run(3.0) >= 29);
    assert_eq!(harness.guests[0].outcomes.len(), answered + 1);
    assert!(harness.events.contains(&ServerEvent::SuccessorDropped));
    assert!(harness.guests[..2].iter().all(|it| it.heard.contains(&ClientEvent::SuccessorDropped)));
}

#[test]
fn an_order_that_was_answered_is_with_the_successor_though_its_player_has_quit() {
    for phase in 0..10 {
        let (mut harness, _folder) = with_standby();
        harness.run(f64::from(phase) * 0.01);
        harness.guests[0].note();
        harness.run_until(|it| it.guests[0].outcomes.len() == it.guests[0].notes as usize);
        harness.network.partition([harness.address.ip(), harness.guests[0].address.ip()]);
        (harness.server, harness.guests[0].is_frozen) = (None, true);
        harness.run_until(|it| new_host(it).is_some());
        harness.guests[0].assert_exactly_once(new_host(&harness).unwrap().sim());
    }
}

#[test]
fn a_standby_that_was_cut_off_takes_over_only_on_the_operator_s_word() {
    for players_stay in [false, true] {
        let (mut harness, _folder) = with_standby();
        harness.network.partition([harness.guests[STANDBY].address.ip()]);
        harness.play(9.0);
        if !players_stay {
            harness.guests[..2].iter_mut().for_each(|it| it.leave());
            harness.run(0.5);
        }
        harness.server = None;
        harness.network.partition([]);
        harness.run(30.0);
        assert!(new_host(&harness).is_none());
        assert!(harness.guests[STANDBY].heard.contains(&ClientEvent::TakeoverNeedsOperator));
        assert!(harness.guests[STANDBY].take_over());
        harness.run(0.1);
        assert!(new_host(&harness).is_some());
    }
}

#[test]
fn a_host_that_is_cut_off_from_everyone_stands_still_until_it_knows_or_is_told() {
    for is_told in [false, true] {
        let (mut harness, _folder) = with_standby();
        harness.guests.iter_mut().for_each(|it| it.is_frozen = true);
        harness.run(10.0);
        assert!(harness.server().is_in_doubt() && harness.run(20.0) == 0);
        if is_told {
            assert!(harness.server().stay_host());
        } else {
            harness.guests[..2].iter_mut().for_each(|it| it.is_frozen = false);
        }
        harness.run(25.0);
        assert!(!harness.server().is_in_doubt() && harness.run(2.0) >= 19);
    }
}

#[test]
fn a_loaded_match_that_moves_before_its_start_goes_on_waiting_for_its_players() {
    let save = with_standby().0.sim().save().unwrap();
    let mut harness = Harness::loaded(&save, settings);
    let standby = harness.replica(Role::Standby);
    harness.run(2.0);
    harness.server = None;
    harness.run(30.0);
    assert!(!new_host(&harness).unwrap().clock().has_started);
    harness.address = (harness.guests[standby].address.ip(), 2).into();
    harness.claim(RED, 1).and(harness.claim(BLUE, 2)).unwrap();
    harness.run(2.0);
    assert!(new_host(&harness).unwrap().clock().has_started);
}

#[test]
fn a_restarted_host_whose_successor_needed_no_votes_waits_for_that_successor_s_word() {
    for has_quit in [true, false] {
        let (mut harness, folder) = with_standby();
        let now = harness.network.now();
        if has_quit {
            harness.server().close(now).unwrap();
        } else {
            harness.guests[..2].iter_mut().for_each(|it| it.leave());
        }
        harness.run(1.0);
        harness.server = None;
        harness.run_until(|it| new_host(it).is_some());
        harness.guests.iter_mut().for_each(|it| it.is_frozen = true);
        harness.restart(folder.path(), |_| ());
        harness.dial(Role::Player(RED), |it| it.with_key(key(1)));
        harness.dial(Role::Player(BLUE), |it| it.with_key(key(2)));
        assert!(harness.run(60.0) == 0 && harness.server().is_in_doubt());
        harness.guests[STANDBY].is_frozen = false;
        harness.run(15.0);
        assert_callers_are_sent_on(&mut harness);
    }
}
