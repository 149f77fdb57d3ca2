//! A match that outlives its host.

use fogline::net::*;
use fogline::testing::Network;
use fogline::*;

use super::harness::*;
use super::ledger_game::*;

fn hosts(harness: &Harness) -> Vec<&Server> {
    harness.guests.iter().filter_map(|it| it.server()).collect()
}

fn lockstep(seed: u64, seats: &[Faction]) -> Harness {
    let network = Network::new(seed, internet().loss(0.05).jitter(POLL * 2));
    let mut harness =
        Harness::of(game(), network, |it| (it.lockstep, it.wait_for) = (true, seats.len()));
    seats.iter().for_each(|&seat| _ = harness.replica(Role::Player(seat)));
    harness.play(2.0 + seed as f64 * 0.05);
    harness
}

/// Plays until a successor's clock runs with everyone in, and returns the time that took.
#[track_caller]
fn migrate(harness: &mut Harness) -> std::time::Duration {
    let start = harness.network.now();
    let goes_on = |harness: &Harness| {
        let is_running = |host: &Server| host.clock().has_started;
        matches!(hosts(harness)[..], [host] if is_running(host))
            && harness.guests.iter().all(Guest::is_playing)
    };
    while !goes_on(harness) {
        assert!(
            harness.network.now() < start + seconds(10.0),
            "{:?}",
            Vec::from_iter(harness.guests.iter().map(|it| (&it.error, &it.heard)))
        );
        harness.play(0.05);
    }
    harness.network.now() - start
}

#[track_caller]
fn assert_whole(harness: &mut Harness) {
    harness.play(2.0);
    harness.settle();
    harness.finish();
    let players = harness.guests.iter().filter(|it| it.role().seat().is_some());
    players.for_each(|guest| guest.assert_exactly_once(hosts(harness)[0].sim()));
}

#[test]
fn a_lockstep_match_outlives_two_killed_hosts_with_no_command_lost_or_doubled() {
    for seed in 0..8 {
        let mut harness = lockstep(seed, &[RED, BLUE, GREEN]);
        harness.server = None;
        assert!(migrate(&mut harness) < seconds(8.0));
        assert!(harness.guests[0].heard.contains(&ClientEvent::Hosting));
        assert_eq!(harness.guests[2].count(|it| matches!(it, ClientEvent::Migrated(_))), 1);
        harness.play(3.0);
        harness.guests.remove(0);
        migrate(&mut harness);
        assert_whole(&mut harness);
        assert_eq!(books(hosts(&harness)[0].sim(), BLUE).ai_turns, 0);
        assert!(books(hosts(&harness)[0].sim(), RED).ai_turns > 0);
    }
}

#[test]
fn commands_that_only_the_old_host_ran_are_run_again() {
    let mut harness = lockstep(0, &[RED, BLUE]);
    harness.network.partition([harness.guests[0].address.ip()]);
    harness.play(1.0);
    let known = books(harness.guests[0].sim().unwrap(), BLUE).entries.len();
    assert!(books(harness.sim(), BLUE).entries.len() > known + 5);
    assert!(harness.guests[1].outcomes.iter().filter(|it| it.refusal.is_none()).count() <= known);
    harness.server = None;
    harness.network.partition([]);
    migrate(&mut harness);
    assert_whole(&mut harness);
}

#[test]
fn a_host_that_quits_hands_over_at_once() {
    let mut harness = lockstep(0, &[RED, BLUE, GREEN]);
    let now = harness.network.now();
    harness.server().close(now).unwrap();
    assert!(migrate(&mut harness) < seconds(2.5));
    harness.play(2.0);
    harness.guests[0].leave();
    harness.run(0.5);
    harness.guests.remove(0);
    assert!(migrate(&mut harness) < seconds(2.5));
    assert_whole(&mut harness);
}

#[test]
fn the_last_of_two_friends_goes_on_alone() {
    let mut harness = lockstep(0, &[RED]);
    harness.server = None;
    migrate(&mut harness);
    assert_whole(&mut harness);
}

#[test]
fn a_fogged_match_goes_on_at_its_standby_with_its_seats_knowledge_and_clock() {
    let mut harness = Harness::new(|it| (it.wait_for, it.password) = (3, "door".into()));
    let enter = |it: Client| it.with_server_password("door").with_password("own").replicating(game);
    [RED, BLUE, GREEN].into_iter().for_each(|seat| _ = harness.ask(Role::Player(seat), enter));
    let standby = harness.ask(Role::Standby, enter);
    let successor = (harness.guests[standby].address.ip(), 2).into();
    let listener = harness.network.listen_on(successor);
    harness.guests[standby].offer_to_host(listener);
    harness.admit_all();
    harness.guests[2].leave();
    harness.run(0.1);
    harness.server().set_speed(20.0);
    harness.server().sim_mut().set_ai(GOLD, false);
    harness.play(3.0);
    harness.guests.remove(2);
    let idle = books(harness.sim(), GOLD).ai_turns;
    harness.server = None;
    migrate(&mut harness);
    assert!(
        harness.guests[..2]
            .iter()
            .all(|it| it.sim().is_none() && it.view().unwrap().all::<House>().count() == 1)
    );
    assert_eq!(harness.guests[0].lobby().clock().days_per_second, 20.0);

    harness.address = successor;
    assert_eq!(harness.refusal(GREEN, "own"), JoinRefusal::WrongServerPassword);
    for (seat, word, error) in [
        (GREEN, "guess", Some(JoinRefusal::WrongPassword)),
        (GOLD, "own", Some(JoinRefusal::Started)),
        (GREEN, "own", None),
    ] {
        harness.ask(Role::Player(seat), |it| it.with_server_password("door").with_password(word));
        assert_eq!(harness.guests.pop().unwrap().error, error.map(Into::into));
    }
    assert_whole(&mut harness);
    assert_eq!(books(hosts(&harness)[0].sim(), GOLD).ai_turns, idle);
}

#[test]
fn a_fogged_player_is_never_named_the_successor() {
    let mut harness = Harness::new(|it| it.open_seats = true);
    [RED, BLUE].into_iter().for_each(|seat| _ = harness.replica(Role::Player(seat)));
    harness.replica(Role::Overseer);
    harness.run(2.0);
    harness.server = None;
    harness.run(20.0);
    assert!(hosts(&harness).is_empty() && harness.guests[..2].iter().all(|it| it.sim().is_none()));
}

#[test]
fn a_successor_with_an_outage_of_its_own_does_not_take_over() {
    for outage in [5.0, 12.0, 30.0] {
        let mut harness = lockstep(1, &[RED, BLUE, GREEN]);
        harness.network.partition([harness.guests[0].address.ip()]);
        harness.play(outage);
        harness.network.partition([]);
        harness.run(10.0);
        harness.settle();
        assert!(hosts(&harness).is_empty());
        harness.guests.iter().for_each(|guest| guest.assert_exactly_once(harness.sim()));
    }
}

#[test]
fn however_the_network_splits_no_player_is_with_two_hosts() {
    let mut splits = 0;
    for sides in 1..16_u32 {
        let mut harness = lockstep(sides.into(), &[RED, BLUE, GREEN, GOLD]);
        let cut = harness.guests.iter().enumerate().filter(|it| sides >> it.0 & 1 == 1);
        harness.network.partition(cut.map(|it| it.1.address.ip()));
        harness.play(15.0);
        harness.network.partition([]);
        harness.play(25.0);
        harness.settle();
        let all = Vec::from_iter(hosts(&harness).into_iter().chain(&harness.server));
        for guest in &harness.guests {
            let own =
                all.iter().filter(|it| it.players().any(|it| Some(it) == guest.role().seat()));
            let [host] = Vec::from_iter(own)[..] else { panic!("sides {sides:04b}") };
            guest.assert_exactly_once(host.sim());
        }
        assert!(all.len() == 1 || sides.count_ones() >= 3, "a minority took over: {sides:04b}");
        splits += all.len() - 1;
    }
    assert!(splits >= 3);
}

#[test]
fn a_host_with_a_state_folder_keeps_its_match_if_it_is_soon_back_and_otherwise_hands_over() {
    for (is_killed, downtime) in
        [(true, 0.1), (true, 3.0), (false, 0.5), (false, 4.0), (false, 99.0)]
    {
        let (mut harness, folder) = (Harness::new(|_| ()), tempfile::tempdir().unwrap());
        let settings = |it: &mut ServerOptions| (it.lockstep, it.wait_for) = (true, 2);
        harness.restart(folder.path(), settings);
        [RED, BLUE].into_iter().for_each(|seat| _ = harness.replica(Role::Player(seat)));
        harness.play(2.0);
        if !is_killed {
            let now = harness.network.now();
            harness.server().close(now).unwrap();
            harness.run(0.3);
        }
        harness.server = None;
        if downtime > 10.0 {
            migrate(&mut harness);
            assert_whole(&mut harness);
        } else {
            harness.play(downtime);
            harness.restart(folder.path(), settings);
            harness.play(12.0);
            harness.settle();
            assert!(hosts(&harness).is_empty(), "after {downtime} s");
            harness.guests.iter().for_each(|guest| guest.assert_exactly_once(harness.sim()));
        }
    }
}

#[test]
fn a_successor_that_has_gone_quiet_is_passed_over_and_one_that_asks_is_preferred() {
    let mut harness = lockstep(0, &[RED, BLUE, GREEN, GOLD]);
    let listener = harness.network.listen_on((harness.guests[2].address.ip(), 3).into());
    harness.guests[2].ask_to_host(listener);
    harness.play(1.0);
    assert!(
        matches!(harness.events.last(), Some(ServerEvent::Successor(it)) if it.role == Role::Player(GREEN))
    );
    harness.guests.remove(2);
    // Its lease runs out, and then the players acknowledge that it is dropped.
    harness.play(3.0 + 1.5);
    let now = harness.network.now();
    harness.server().close(now).unwrap();
    migrate(&mut harness);
    assert_whole(&mut harness);
}

#[test]
fn a_lobby_that_moves_or_restarts_goes_on_waiting_and_a_pause_stays_the_host_s() {
    let (mut harness, folder) = (Harness::new(|_| ()), tempfile::tempdir().unwrap());
    let settings = |it: &mut ServerOptions| (it.lockstep, it.wait_for) = (true, 3);
    harness.restart(folder.path(), settings);
    harness.replica(Role::Player(RED));
    harness.server().set_paused(true);
    harness.run(1.0);
    harness.restart(folder.path(), settings);
    harness.run(10.0);
    let is_held = |clock: Clock| !clock.has_started && clock.is_paused;
    assert!(is_held(harness.server().clock()) && harness.guests[0].is_playing());
    harness.server = None;
    harness.run(15.0);
    harness.guests[0].ask_for_pause(false);
    harness.run(1.0);
    assert!(is_held(hosts(&harness)[0].clock()));
}
