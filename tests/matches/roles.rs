//! What each role is sent, and what none is.

use fogline::net::*;

use super::harness::*;
use super::ledger_game::*;

#[test]
fn each_role_is_sent_its_own_secrets_and_no_others() {
    let mut harness = Harness::new(|it| it.open_seats = true);
    harness.seat(RED, "");
    harness.ask(Role::Visitor, |it| it);
    harness.ask(Role::Observer(BLUE), |it| it);
    harness.admit_all();
    harness.ask(Role::Observer(GREEN), |it| it);
    harness.ask(Role::Overseer, |it| it.replicating(game));
    harness.run(3.0);
    let sent = harness.sent.take();
    let told = |peer| {
        let stream = Harness::stream_to(peer, &sent);
        Vec::from_iter(
            [RED, BLUE, GREEN, GOLD]
                .into_iter()
                .filter(|&it| holds(&stream, secret_of(it).as_bytes())),
        )
    };
    assert_eq!([0, 1, 2].map(told), [vec![RED], vec![], vec![BLUE]]);
    assert!([3, 4].iter().all(|&waiting| Harness::stream_to(waiting, &sent).len() < 10));
    assert!(harness.guests[2].submit(Note(0)).is_err());

    harness.admit_all();
    harness.run(2.0);
    assert_eq!(books(harness.guests[4].sim().unwrap(), GOLD).secret, secret_of(GOLD));
    assert!(books(harness.sim(), BLUE).ai_turns > 20, "an observer has taken the seat from the AI");
    harness.finish();
}

#[test]
fn a_role_that_needs_the_game_is_refused_without_it() {
    let mut harness = Harness::new(|_| ());
    harness.ask(Role::Standby, |it| it);
    assert_eq!(harness.guests[0].error, Some(JoinRefusal::NoReplica.into()));
}

#[test]
fn a_player_who_has_watched_needs_the_operator_to_play_again() {
    let mut harness = Harness::new(|it| it.open_seats = true);
    harness.ask(Role::Player(RED), |it| it.with_password("own").replicating(game));
    assert!(harness.guests[0].sim().is_none());
    harness.guests[0].ask_for_role(Role::Overseer, "");
    harness.run(1.0);
    assert!(harness.guests[0].sim().is_none());
    harness.admit_all();
    harness.run(2.0);
    assert!(harness.guests[0].sim().is_some() && harness.server().players().next().is_none());

    for seat in [RED, BLUE] {
        harness.guests[0].ask_for_role(Role::Player(seat), "own");
        harness.run(2.0);
        assert_eq!(
            harness.guests[0].heard.last(),
            Some(&ClientEvent::RoleRefused(JoinRefusal::Barred))
        );
    }
    assert_eq!(harness.refusal(RED, "own"), JoinRefusal::Barred, "a new client gets round it");
}

#[test]
fn what_was_sent_for_an_old_role_does_nothing_in_the_new() {
    let mut harness = Harness::new(|it| it.open_seats = true);
    harness.seat(RED, "");
    harness.guests[0].ask_for_role(Role::Player(BLUE), "");
    while harness.guests[0].role() == Role::Player(RED) {
        harness.guests[0].submit(Note(1)).unwrap();
        harness.poll();
    }
    harness.run(1.0);
    assert!(books(harness.sim(), BLUE).entries.is_empty());
    assert!(
        harness.guests[0]
            .view()
            .unwrap()
            .all::<House>()
            .all(|it| it.get::<Books>().unwrap().owner == BLUE)
    );
    harness.finish();
}

/// Whether a stream holds an address as text, as bytes, or as a list of numbers.
fn names(stream: &[u8], guest: &Guest) -> bool {
    let std::net::IpAddr::V4(ip) = guest.address.ip() else { unreachable!() };
    holds(stream, &ip.octets()) || holds(stream, ip.to_string().as_bytes())
}

#[test]
fn no_player_s_address_is_in_another_s_stream() {
    let mut harness = Harness::new(|it| it.open_seats = true);
    harness.seat(RED, "");
    let (blue, standby) = (harness.replica(Role::Player(BLUE)), harness.replica(Role::Standby));
    harness.ask(Role::Visitor, |it| it);
    harness.guests[blue].say("hello");
    harness.run(1.0);
    harness.guests[blue].leave();
    harness.run(1.0);
    let sent = harness.sent.take();
    let [player, visitor] = [0, 3].map(|peer| Harness::stream_to(peer, &sent));
    assert!(!names(&player, &harness.guests[blue]) && !names(&visitor, &harness.guests[blue]));
    assert!(names(&player, &harness.guests[standby]), "players must know where the standby is");
    assert!(!names(&visitor, &harness.guests[standby]));
}
