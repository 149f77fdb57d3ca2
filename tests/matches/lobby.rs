//! Picking, readiness, chat, speed and pauses.

use fogline::net::*;

use super::harness::*;
use super::ledger_game::*;

fn lines(guest: &Guest) -> Vec<(Option<String>, String)> {
    let chat = |event: &ClientEvent| match event {
        ClientEvent::Chat(chat) => Some((chat.from.clone().map(|it| it.name), chat.text.clone())),
        _ => None,
    };
    guest.heard.iter().filter_map(chat).collect()
}

#[test]
fn visitors_pick_nations_and_the_clock_starts_when_all_are_ready() {
    let mut harness = Harness::new(|it| it.wait_for = 2);
    let [ann, bob] = ["Ann", "Bob"].map(|name| harness.ask(Role::Visitor, |it| it.named(name)));
    assert!(harness.guests[ann].view().is_none() && harness.guests[ann].submit(Note(0)).is_err());
    for guest in [ann, bob] {
        assert!(harness.guests[guest].ask_for_role(Role::Player(RED), guest.to_string()));
        assert!(!harness.guests[guest].ask_for_role(Role::Player(GOLD), ""));
        harness.run(1.0);
    }
    assert!(
        harness.guests[bob].heard.contains(&ClientEvent::RoleRefused(JoinRefusal::WrongPassword))
    );
    harness.guests[ann].ask_for_role(Role::Player(BLUE), "hers");
    harness.run(1.0);
    harness.guests[bob].ask_for_role(Role::Player(RED), "his");
    harness.guests[ann].set_ready(true);
    assert_eq!(harness.run(2.0), 0);
    let seen = harness.guests[bob].lobby().members().map(|it| (&*it.name, it.role, it.is_ready));
    assert!(seen.eq([("Ann", Role::Player(BLUE), true), ("Bob", Role::Player(RED), false)]));

    harness.guests[bob].set_ready(true);
    harness.play(2.0);
    harness.settle();
    assert!(harness.guests.iter().all(|it| it.lobby().clock().has_started));
    harness.guests.iter().for_each(|guest| guest.assert_exactly_once(harness.sim()));
    harness.finish();
}

#[test]
fn the_host_can_start_without_the_unready() {
    let mut harness = Harness::new(|it| it.wait_for = usize::MAX);
    harness.seat(RED, "");
    assert_eq!(harness.run(2.0), 0);
    harness.guests[0].set_ready(false);
    harness.server().start();
    assert!(harness.run(2.0) > 15);
}

#[test]
fn everyone_hears_who_comes_and_goes_and_what_is_said() {
    let mut harness = Harness::new(|it| it.open_seats = true);
    harness.seat(RED, "");
    harness.ask(Role::Player(BLUE), |it| it.named(&"é".repeat(99)));
    harness.guests[1].say("<b>hello</b>\u{1b}[2J");
    harness.run(1.0);
    harness.server().say("welcome");
    harness.run(1.0);
    harness.guests[1].leave();
    harness.run(1.0);
    let name = "é".repeat(32);
    let said = [(Some(name.clone()), "<b>hello</b>\u{1b}[2J".into()), (None, "welcome".into())];
    assert!(harness.guests.iter().all(|guest| lines(guest) == said));
    assert_eq!(
        harness.guests[0].count(|it| matches!(it, ClientEvent::Joined(it) if it.name == name)),
        1
    );
    assert!(
        matches!(harness.guests[0].heard.last(), Some(ClientEvent::Left(it)) if it.role == Role::Player(BLUE))
    );
    assert_eq!(harness.guests[0].lobby(), &harness.server.as_ref().unwrap().lobby());
}

#[test]
fn a_flood_of_chat_is_cut_and_its_sender_is_told() {
    let mut harness = Harness::new(|it| it.open_seats = true);
    harness.seat(RED, "");
    (0..100).for_each(|_| harness.guests[0].say(&"x".repeat(5_000)));
    harness.run(5.0);
    let heard = lines(&harness.guests[0]);
    assert!(
        (10..13).contains(&heard.len()) && heard[0].1.len() == Chat::TEXT_LIMIT,
        "{}",
        heard.len()
    );
    assert_eq!(harness.guests[0].count(|it| *it == ClientEvent::Throttled), 100 - heard.len());
}

#[test]
fn speed_and_pauses_reach_everyone() {
    let mut harness = Harness::new(|it| it.open_seats = true);
    [RED, BLUE].into_iter().for_each(|it| _ = harness.seat(it, ""));
    harness.ask(Role::Visitor, |it| it);
    assert!(harness.server().set_speed(40.0) && !harness.server().set_speed(f64::NAN));
    harness.run(1.0);
    assert!((79..=81).contains(&harness.run(2.0)));
    let mut ticks_after = |guest: usize, paused| {
        harness.guests[guest].ask_for_pause(paused);
        harness.run(1.0);
        let clock = harness.server().clock();
        assert!(
            clock.days_per_second == 40.0
                && harness.guests.iter().all(|it| it.lobby().clock() == clock)
        );
        harness.run(1.0)
    };
    assert!(ticks_after(2, true) > 0, "a visitor has paused the match");
    assert_eq!(ticks_after(0, true), 0);
    assert!((39..=41).contains(&ticks_after(1, false)));
    harness.server().set_paused(true);
    harness.guests[0].ask_for_pause(false);
    assert_eq!(harness.run(2.0), 0);
}

#[test]
fn a_host_may_leave_pauses_to_itself() {
    let mut harness = Harness::new(|it| (it.open_seats, it.grants_pauses) = (true, false));
    harness.seat(RED, "");
    harness.guests[0].ask_for_pause(true);
    assert!(harness.run(2.0) >= 19 && harness.events.contains(&ServerEvent::PauseAsked(RED, true)));
}

#[test]
fn the_hosting_player_has_a_filtered_view_even_in_lockstep() {
    let mut harness = Harness::new(|it| (it.lockstep, it.password) = (true, "door".into()));
    let client = Client::new(game().ruleset().unwrap(), harness.server().local_link(), "red");
    harness.add(client.replicating(game), harness.address);
    harness.run(1.0);
    harness.play(1.0);
    harness.settle();
    let host = &harness.guests[0];
    host.assert_exactly_once(harness.sim());
    assert!(host.sim().is_none() && host.lobby().members().all(|it| it.is_host));
    assert_eq!(host.view().unwrap().all::<House>().count(), 1);
    harness.guests.clear();
    harness.run(0.1);
    assert_eq!(harness.events.last(), Some(&ServerEvent::Left(RED)));
}

#[test]
fn the_operator_sees_each_client_s_ping_loss_bandwidth_and_repairs() {
    let mut harness = Harness::new(|it| it.open_seats = true);
    harness.seat(RED, "");
    harness.network.set_conditions(internet().loss(0.1));
    assert!(fogline::testing::corrupt_copy(&mut harness.guests[0], 1));
    harness.play(30.0);
    let now = harness.network.now();
    let report = harness.server().reports(now).next().unwrap();
    assert!((100..140).contains(&report.link.round_trip.as_millis()), "{report:?}");
    assert!((0.07..0.13).contains(&report.link.loss()) && report.repairs == 1, "{report:?}");
    assert!((300..3_000).contains(&report.bytes_per_second), "{report:?}");
    assert_eq!(report.address, Some(Address::Udp(harness.guests[0].address)));
    assert!((0.07..0.13).contains(&harness.guests[0].traffic().link.loss()));
}

#[test]
fn changing_roles_is_no_way_round_the_limit_on_requests() {
    let mut harness = Harness::new(|it| it.open_seats = true);
    harness.ask(Role::Visitor, |it| it);
    for seat in [RED, BLUE].into_iter().cycle().take(40) {
        harness.guests[0].ask_for_role(Role::Player(seat), "");
        harness.guests[0].say("again");
        harness.run(0.25);
    }
    let granted =
        harness.guests[0].count(|it| matches!(it, ClientEvent::Chat(_) | ClientEvent::Changed(_)));
    assert!((10..=21).contains(&granted), "{granted}");
}

#[test]
fn a_player_s_pause_ends_when_the_player_goes() {
    let mut harness = Harness::new(|it| it.open_seats = true);
    harness.seat(RED, "");
    harness.guests[0].ask_for_pause(true);
    harness.run(1.0);
    assert_eq!(harness.run(1.0), 0);
    harness.guests[0].leave();
    assert!(harness.run(2.0) > 10);
}
