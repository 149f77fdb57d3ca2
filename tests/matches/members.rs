//! What members are told of each other, and of their own requests.

use fogline::net::*;

use super::harness::*;
use super::ledger_game::*;

#[test]
fn members_learn_why_another_has_gone() {
    let mut harness = Harness::new(|it| it.open_seats = true);
    let ids = [RED, BLUE, GREEN, GOLD].map(|seat| {
        let guest = harness.seat(seat, "");
        harness.guests[guest].id().unwrap()
    });
    harness.run(1.0);
    harness.guests[1].leave();
    assert!(harness.server().kick(ids[2]));
    harness.guests[3].is_frozen = true;
    harness.run_until(|it| it.guests[0].lobby().members().len() == 1);
    assert_eq!(
        ids.map(|it| harness.guests[0].departure(it)),
        [None, Some(Departure::Left), Some(Departure::Removed), Some(Departure::Disconnected)]
    );
}

#[test]
fn only_the_latest_departures_are_kept() {
    let mut harness = Harness::new(|it| it.open_seats = true);
    harness.seat(RED, "");
    let ids = Vec::from_iter((0..257).map(|_| {
        harness.ask(Role::Visitor, |it| it);
        harness.run(0.3);
        let id = harness.guests[1].id().unwrap();
        harness.server().kick(id);
        harness.run_until(|it| it.guests[0].departure(id).is_some());
        harness.guests.pop();
        id
    }));
    assert_eq!([0, 1].map(|it| harness.guests[0].departure(ids[it]).is_some()), [false, true]);
}

#[test]
fn a_request_that_waits_is_known_to_both_sides_and_can_be_withdrawn() {
    let mut harness = Harness::new(|_| ());
    harness.ask(Role::Visitor, |it| it);
    harness.guests[0].ask_for_role(Role::Observer(RED), "");
    harness.run(1.0);
    let asked = harness.server().applicants().map(|it| it.0.role).next();
    assert!(asked.is_some() && harness.guests[0].awaited_role() == asked);
    harness.guests[0].withdraw_request();
    harness.run(1.0);
    assert_eq!(
        (harness.server().applicants().count(), harness.guests[0].awaited_role()),
        (0, None)
    );
    assert!(harness.guests[0].heard.contains(&ClientEvent::RoleRefused(JoinRefusal::Withdrawn)));
    assert_eq!(harness.guests[0].role(), Role::Visitor);
}

#[test]
fn a_new_name_reaches_the_others_and_is_cut_to_the_limit() {
    let mut harness = Harness::new(|it| it.open_seats = true);
    [RED, BLUE].into_iter().for_each(|it| _ = harness.seat(it, ""));
    harness.guests[1].rename(&"é".repeat(40));
    harness.run(1.0);
    assert!(harness.guests[0].lobby().members().any(|it| it.name == "é".repeat(32)));
}

#[test]
fn a_pause_names_its_player_and_the_host_s_names_none() {
    let mut harness = Harness::new(|it| it.open_seats = true);
    [RED, BLUE].into_iter().for_each(|it| _ = harness.seat(it, ""));
    harness.guests[1].ask_for_pause(true);
    harness.run(1.0);
    assert_eq!(harness.guests[0].lobby().clock().paused_by, Some(BLUE));
    harness.server().set_paused(true);
    harness.run(1.0);
    let clock = harness.guests[0].lobby().clock();
    assert_eq!((clock.is_paused, clock.paused_by), (true, None));
}

#[test]
fn a_player_who_returns_is_told_how_long_the_ai_has_played() {
    let mut harness = Harness::new(|it| it.open_seats = true);
    let told = |it: &Guest| {
        it.heard.iter().find_map(|it| match *it {
            ClientEvent::AiHasPlayed(from, to) => Some((from, to)),
            _ => None,
        })
    };
    harness.run(2.0);
    harness.claim(RED, 1).unwrap();
    harness.run(2.0);
    let (left, turns) = (harness.sim().now().tick(), books(harness.sim(), RED).ai_turns);
    harness.guests[0].leave();
    harness.run_until(|it| books(it.sim(), RED).ai_turns > turns + 5);
    assert!(harness.server().owned_seats().map(|it| (it.faction, it.is_held)).eq([(RED, false)]));
    harness.claim(RED, 1).unwrap();
    let (from, to) = told(&harness.guests[1]).unwrap();
    assert!(left <= from && from.0 + 10 <= to.0 && to <= harness.sim().now().tick());
    assert_eq!(told(&harness.guests[0]), None);
}
