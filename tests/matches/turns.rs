//! Matches that are paced by turns.

use std::time::Duration;

use fogline::net::*;
use fogline::testing::Network;
use fogline::*;

use super::harness::*;
use super::ledger_game::*;

fn by_turns(limit: Option<f64>) -> impl Fn(&mut ServerOptions) + Copy {
    move |it| {
        (it.turns, it.turn_time) = (Some(true), limit.map(seconds));
        (it.open_seats, it.wait_for) = (true, 2);
    }
}

fn seat_two(mut harness: Harness) -> Harness {
    harness.dial(Role::Player(RED), |it| it.with_key(key(1)));
    harness.dial(Role::Player(BLUE), |it| it.with_key(key(2)));
    wait_for_turn(&mut harness, 0);
    harness
}

fn two_players(limit: Option<f64>) -> Harness {
    let game = game().ai(1, |_, orders| _ = orders.give(Muse(String::new())));
    seat_two(Harness::of(game, Network::new(1, internet()), by_turns(limit)))
}

#[track_caller]
fn wait_for_turn(harness: &mut Harness, tick: u32) {
    harness.run_until(|it| {
        it.guests.iter().all(|it| it.is_frozen || it.whole_turn() == Some(Tick(tick)))
    });
}

fn turn(harness: &mut Harness) -> Turn {
    harness.server().lobby().turn().unwrap().clone()
}

#[test]
fn the_clock_waits_for_everyone_and_commands_run_at_once() {
    let mut harness = two_players(None);
    harness.guests[0].note();
    assert!(harness.guests[0].end_turn());
    assert_eq!(harness.run(20.0), 0);
    assert_eq!(books(harness.sim(), RED).entries, [0]);
    assert_eq!(harness.guests[1].lobby().turn().unwrap().awaited, [BLUE]);

    harness.guests[0].resume_turn();
    harness.run(1.0);
    harness.guests[1].end_turn();
    assert_eq!(harness.run(5.0), 0);
    harness.guests[0].end_turn();
    assert_eq!(harness.run(5.0), 1);
    assert_eq!(harness.guests[1].count(|it| *it == ClientEvent::TurnArrived(Tick(1))), 1);
    assert_eq!(books(harness.sim(), RED).ai_turns, 0);
}

#[test]
fn an_absent_player_is_awaited_and_the_ai_plays_only_after_a_missed_deadline() {
    let mut harness = two_players(Some(100.0));
    harness.guests[1].leave();
    harness.run(1.0);
    harness.guests[1].is_frozen = true;
    harness.guests[0].end_turn();
    assert_eq!(harness.run(95.0), 0);
    assert_eq!(books(harness.sim(), BLUE).ai_turns, 0);
    assert_eq!(harness.run(10.0), 1);
    assert!(harness.events.contains(&ServerEvent::MissedDeadline(BLUE)));
    assert!(books(harness.sim(), BLUE).ai_turns > 0);
    assert_eq!(turn(&mut harness).awaited, [RED]);

    harness.claim(BLUE, 2).unwrap();
    assert_eq!(turn(&mut harness).awaited, [RED, BLUE]);
}

#[test]
fn a_pause_stops_the_deadline() {
    let mut harness = two_players(Some(10.0));
    harness.server().set_paused(true);
    assert_eq!(harness.run(30.0), 0);
    harness.server().set_paused(false);
    assert_eq!([harness.run(8.0), harness.run(3.0)], [0, 1]);
}

#[test]
fn a_deadline_of_days_and_who_has_ended_the_turn_survive_a_restart() {
    const DAY: f64 = 86_400.0;
    let (folder, turns) = (tempfile::tempdir().unwrap(), by_turns(Some(3.0 * DAY)));
    let mut harness = Harness::new(turns);
    harness.restart(folder.path(), turns);
    let mut harness = seat_two(harness);
    harness.guests[0].end_turn();
    harness.run(1.0);
    harness.guests.clear();
    let pass = |harness: &mut Harness, days: f64| {
        harness.network.advance(seconds(days * DAY));
        harness.run(1.0)
    };
    assert_eq!(pass(&mut harness, 2.0), 0);

    let now = harness.network.now();
    harness.server().close(now).unwrap();
    harness.network.advance(seconds(10.0 * DAY));
    harness.restart(folder.path(), turns);
    assert_eq!(harness.run(1.0), 0);
    let turn = turn(&mut harness);
    let left = turn.deadline.unwrap() - harness.network.now();
    assert!(
        turn.awaited == [BLUE] && left.abs_diff(seconds(DAY)) < Duration::from_secs(10),
        "{turn:?}"
    );
    assert_eq!([pass(&mut harness, 0.99), pass(&mut harness, 0.02)], [0, 1]);
}

#[test]
fn a_turn_is_announced_only_when_the_whole_view_has_come() {
    let crowd = |world: &mut World| {
        for index in 0..3_000u32 {
            let books =
                Books { owner: RED, entries: vec![], ai_turns: 0, luck: 0, secret: "".into() };
            world.spawn(index, "crowd", books);
        }
    };
    let network = Network::new(3, internet().loss(0.1).jitter(POLL * 3));
    let mut harness = seat_two(Harness::of(game().set_up(crowd), network, by_turns(None)));
    for tick in 1..6 {
        harness.guests.iter_mut().for_each(|it| assert!(it.end_turn()));
        harness.run_until(|it| it.guests[0].whole_turn() == Some(Tick(tick)));
        assert_eq!(harness.guests[0].view().unwrap().hash(), harness.sim().view(RED).hash());
        wait_for_turn(&mut harness, tick);
    }
}

#[test]
fn the_ai_moves_looks_and_moves_again_on_the_server_and_as_a_bot() {
    fn count_to_three(view: &View, orders: &mut Orders) {
        let written = view.owned::<House>().find_map(|it| it.get::<Books>()).unwrap().entries.len();
        if orders.round() < 3 {
            orders.give(Note(written as u32 * 10));
            orders.look_again();
        }
    }
    let game = game().ai(1, count_to_three);
    let mut harness = Harness::of(game, Network::new(1, internet()), |it| {
        by_turns(None)(it);
        (it.wait_for, it.days) = (1, Some(2));
    });
    harness.dial(Role::Player(RED), |it| it.played_by_ai(1));
    harness.run_until(|it| it.guests[0].status() == ClientStatus::Finished);
    for faction in [RED, BLUE] {
        assert_eq!(books(harness.sim(), faction).entries[..6], [0, 10, 20, 30, 40, 50]);
    }
}

#[test]
fn an_ai_that_always_looks_again_is_stopped_at_the_limit() {
    let restless = |_: &View, orders: &mut Orders| {
        orders.give(Muse(String::new()));
        orders.look_again();
    };
    let mut sim = game().ai(1, restless).build().unwrap();
    sim.run_days(3);
    assert_eq!(books(&sim, RED).ai_turns, 3 * Orders::ROUND_LIMIT);
}

#[test]
fn a_successor_goes_on_with_the_turn_that_was_half_played() {
    let mut harness = Harness::new(by_turns(Some(100.0)));
    let standby = harness.replica(Role::Standby);
    let [red, blue] = [(RED, 1), (BLUE, 2)]
        .map(|(seat, of)| harness.dial(Role::Player(seat), |it| it.with_key(key(of))));
    harness.run_until(|it| [red, blue].iter().all(|&at| it.guests[at].whole_turn().is_some()));
    harness.guests[red].note();
    harness.guests[red].end_turn();
    harness.run(40.0);

    harness.server = None;
    harness.run_until(|it| it.guests[standby].server().is_some_and(|it| it.clock().has_started));
    harness.run_until(|it| it.guests.iter().all(Guest::is_playing));
    let host = harness.guests[standby].server().unwrap();
    let turn = host.lobby().turn().unwrap().clone();
    assert_eq!((turn.tick, &turn.awaited[..]), (Tick(0), &[BLUE][..]));
    assert!(turn.deadline.unwrap() - harness.network.now() >= seconds(55.0), "{turn:?}");
    assert_eq!(books(host.sim(), RED).entries, [0]);

    harness.guests[blue].end_turn();
    let waited = harness.run_until(|it| it.guests[red].whole_turn() == Some(Tick(1)));
    assert!(waited < seconds(2.0), "{waited:?}");
}
