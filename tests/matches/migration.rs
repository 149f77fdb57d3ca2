//! A match that outlives its host.

use fogline::net::*;
use fogline::testing::Network;
use fogline::*;

use crate::table::*;
use crate::tally::*;

fn hosts(table: &Table) -> Vec<&Server> {
    table.guests.iter().filter_map(|it| it.server()).collect()
}

fn lockstep(seed: u64, seats: &[Faction]) -> Table {
    let network = Network::new(seed, internet().loss(0.05).jitter(POLL * 2));
    let mut table =
        Table::of(game(), network, |it| (it.lockstep, it.wait_for) = (true, seats.len()));
    seats.iter().for_each(|&seat| _ = table.replica(Role::Player(seat)));
    table.play(2.0 + seed as f64 * 0.05);
    table
}

/// Plays until a successor's clock runs with everyone in, and returns the time that took.
#[track_caller]
fn migrate(table: &mut Table) -> std::time::Duration {
    let start = table.network.now();
    let goes_on = |table: &Table| {
        let is_running = |host: &Server| host.clock().has_started;
        matches!(hosts(table)[..], [host] if is_running(host))
            && table.guests.iter().all(Guest::is_playing)
    };
    while !goes_on(table) {
        assert!(
            table.network.now() < start + seconds(10.0),
            "{:?}",
            Vec::from_iter(table.guests.iter().map(|it| (&it.error, &it.heard)))
        );
        table.play(0.05);
    }
    table.network.now() - start
}

#[track_caller]
fn assert_whole(table: &mut Table) {
    table.play(2.0);
    table.settle();
    table.finish();
    let players = table.guests.iter().filter(|it| it.role().seat().is_some());
    players.for_each(|guest| guest.assert_exactly_once(hosts(table)[0].sim()));
}

#[test]
fn a_lockstep_match_outlives_two_killed_hosts_with_no_command_lost_or_doubled() {
    for seed in 0..8 {
        let mut table = lockstep(seed, &[RED, BLUE, GREEN]);
        table.server = None;
        assert!(migrate(&mut table) < seconds(8.0));
        assert!(table.guests[0].heard.contains(&ClientEvent::Hosting));
        assert_eq!(table.guests[2].count(|it| matches!(it, ClientEvent::Migrated(_))), 1);
        table.play(3.0);
        table.guests.remove(0);
        migrate(&mut table);
        assert_whole(&mut table);
        assert_eq!(books(hosts(&table)[0].sim(), BLUE).ai_turns, 0);
        assert!(books(hosts(&table)[0].sim(), RED).ai_turns > 0);
    }
}

#[test]
fn commands_that_only_the_old_host_ran_are_run_again() {
    let mut table = lockstep(0, &[RED, BLUE]);
    table.network.partition([table.guests[0].address.ip()]);
    table.play(1.0);
    let known = books(table.guests[0].sim().unwrap(), BLUE).entries.len();
    assert!(books(table.sim(), BLUE).entries.len() > known + 5);
    assert!(table.guests[1].outcomes.iter().filter(|it| it.refusal.is_none()).count() <= known);
    table.server = None;
    table.network.partition([]);
    migrate(&mut table);
    assert_whole(&mut table);
}

#[test]
fn a_host_that_quits_hands_over_at_once() {
    let mut table = lockstep(0, &[RED, BLUE, GREEN]);
    let now = table.network.now();
    table.server().close(now).unwrap();
    assert!(migrate(&mut table) < seconds(2.5));
    table.play(2.0);
    table.guests[0].leave();
    table.run(0.5);
    table.guests.remove(0);
    assert!(migrate(&mut table) < seconds(2.5));
    assert_whole(&mut table);
}

#[test]
fn the_last_of_two_friends_goes_on_alone() {
    let mut table = lockstep(0, &[RED]);
    table.server = None;
    migrate(&mut table);
    assert_whole(&mut table);
}

#[test]
fn a_fogged_match_goes_on_at_its_standby_with_its_seats_knowledge_and_clock() {
    let mut table = Table::new(|it| (it.wait_for, it.password) = (3, "door".into()));
    let enter = |it: Client| it.with_server_password("door").with_password("own").replicating(game);
    [RED, BLUE, GREEN].into_iter().for_each(|seat| _ = table.ask(Role::Player(seat), enter));
    let standby = table.ask(Role::Standby, enter);
    let successor = (table.guests[standby].address.ip(), 2).into();
    let listener = table.network.listen_on(successor);
    table.guests[standby].offer_to_host(listener);
    table.admit_all();
    table.guests[2].leave();
    table.run(0.1);
    table.server().set_speed(20.0);
    table.server().sim_mut().set_ai(GOLD, false);
    table.play(3.0);
    table.guests.remove(2);
    let idle = books(table.sim(), GOLD).ai_turns;
    table.server = None;
    migrate(&mut table);
    assert!(
        table.guests[..2]
            .iter()
            .all(|it| it.sim().is_none() && it.view().unwrap().all::<House>().count() == 1)
    );
    assert_eq!(table.guests[0].lobby().clock().days_per_second, 20.0);

    table.address = successor;
    assert_eq!(table.refusal(GREEN, "own"), JoinRefusal::WrongServerPassword);
    for (seat, word, error) in [
        (GREEN, "guess", Some(JoinRefusal::WrongPassword)),
        (GOLD, "own", Some(JoinRefusal::Started)),
        (GREEN, "own", None),
    ] {
        table.ask(Role::Player(seat), |it| it.with_server_password("door").with_password(word));
        assert_eq!(table.guests.pop().unwrap().error, error.map(Into::into));
    }
    assert_whole(&mut table);
    assert_eq!(books(hosts(&table)[0].sim(), GOLD).ai_turns, idle);
}

#[test]
fn a_fogged_player_is_never_named_the_successor() {
    let mut table = Table::new(|it| it.open_seats = true);
    [RED, BLUE].into_iter().for_each(|seat| _ = table.replica(Role::Player(seat)));
    table.replica(Role::Overseer);
    table.run(2.0);
    table.server = None;
    table.run(20.0);
    assert!(hosts(&table).is_empty() && table.guests[..2].iter().all(|it| it.sim().is_none()));
}

#[test]
fn a_successor_with_an_outage_of_its_own_does_not_take_over() {
    for outage in [5.0, 12.0, 30.0] {
        let mut table = lockstep(1, &[RED, BLUE, GREEN]);
        table.network.partition([table.guests[0].address.ip()]);
        table.play(outage);
        table.network.partition([]);
        table.run(10.0);
        table.settle();
        assert!(hosts(&table).is_empty());
        table.guests.iter().for_each(|guest| guest.assert_exactly_once(table.sim()));
    }
}

#[test]
fn however_the_network_splits_no_player_is_with_two_hosts() {
    let mut splits = 0;
    for sides in 1..16_u32 {
        let mut table = lockstep(sides.into(), &[RED, BLUE, GREEN, GOLD]);
        let cut = table.guests.iter().enumerate().filter(|it| sides >> it.0 & 1 == 1);
        table.network.partition(cut.map(|it| it.1.address.ip()));
        table.play(15.0);
        table.network.partition([]);
        table.play(25.0);
        table.settle();
        let all = Vec::from_iter(hosts(&table).into_iter().chain(&table.server));
        for guest in &table.guests {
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
        let (mut table, folder) = (Table::new(|_| ()), tempfile::tempdir().unwrap());
        let settings = |it: &mut ServerOptions| (it.lockstep, it.wait_for) = (true, 2);
        table.restart(folder.path(), settings);
        [RED, BLUE].into_iter().for_each(|seat| _ = table.replica(Role::Player(seat)));
        table.play(2.0);
        if !is_killed {
            let now = table.network.now();
            table.server().close(now).unwrap();
            table.run(0.3);
        }
        table.server = None;
        if downtime > 10.0 {
            migrate(&mut table);
            assert_whole(&mut table);
        } else {
            table.play(downtime);
            table.restart(folder.path(), settings);
            table.play(12.0);
            table.settle();
            assert!(hosts(&table).is_empty(), "after {downtime} s");
            table.guests.iter().for_each(|guest| guest.assert_exactly_once(table.sim()));
        }
    }
}

#[test]
fn a_successor_that_has_gone_quiet_is_passed_over_and_one_that_asks_is_preferred() {
    let mut table = lockstep(0, &[RED, BLUE, GREEN, GOLD]);
    let listener = table.network.listen_on((table.guests[2].address.ip(), 3).into());
    table.guests[2].ask_to_host(listener);
    table.play(1.0);
    assert!(
        matches!(table.events.last(), Some(ServerEvent::Successor(it)) if it.role == Role::Player(GREEN))
    );
    table.guests.remove(2);
    // Its lease runs out, and then the players acknowledge that it is dropped.
    table.play(3.0 + 1.5);
    let now = table.network.now();
    table.server().close(now).unwrap();
    migrate(&mut table);
    assert_whole(&mut table);
}

#[test]
fn a_lobby_that_moves_or_restarts_goes_on_waiting_and_a_pause_stays_the_host_s() {
    let (mut table, folder) = (Table::new(|_| ()), tempfile::tempdir().unwrap());
    let settings = |it: &mut ServerOptions| (it.lockstep, it.wait_for) = (true, 3);
    table.restart(folder.path(), settings);
    table.replica(Role::Player(RED));
    table.server().set_paused(true);
    table.run(1.0);
    table.restart(folder.path(), settings);
    table.run(10.0);
    let is_held = |clock: Clock| !clock.has_started && clock.is_paused;
    assert!(is_held(table.server().clock()) && table.guests[0].is_playing());
    table.server = None;
    table.run(15.0);
    table.guests[0].ask_for_pause(false);
    table.run(1.0);
    assert!(is_held(hosts(&table)[0].clock()));
}
