//! What each role is sent, and what none is.

use fogline::net::*;

use crate::table::*;
use crate::tally::*;

#[test]
fn each_role_is_sent_its_own_secrets_and_no_others() {
    let mut table = Table::new(|it| it.open_seats = true);
    table.seat(RED, "");
    table.ask(Role::Visitor, |it| it);
    table.ask(Role::Observer(BLUE), |it| it);
    table.admit_all();
    table.ask(Role::Observer(GREEN), |it| it);
    table.ask(Role::Overseer, |it| it.replicating(game));
    table.run(3.0);
    let sent = table.sent.take();
    let told = |peer| {
        let stream = Table::stream_to(peer, &sent);
        Vec::from_iter(
            [RED, BLUE, GREEN, GOLD]
                .into_iter()
                .filter(|&it| holds(&stream, secret_of(it).as_bytes())),
        )
    };
    assert_eq!([0, 1, 2].map(told), [vec![RED], vec![], vec![BLUE]]);
    assert!([3, 4].iter().all(|&waiting| Table::stream_to(waiting, &sent).len() < 10));
    assert!(table.guests[2].submit(Note(0)).is_err());

    table.admit_all();
    table.run(2.0);
    assert_eq!(books(table.guests[4].sim().unwrap(), GOLD).secret, secret_of(GOLD));
    assert!(books(table.sim(), BLUE).ai_turns > 20, "an observer has taken the seat from the AI");
    table.finish();
}

#[test]
fn a_role_that_needs_the_game_is_refused_without_it() {
    let mut table = Table::new(|_| ());
    table.ask(Role::Standby, |it| it);
    assert_eq!(table.guests[0].error, Some(JoinRefusal::NoReplica.into()));
}

#[test]
fn a_player_who_has_watched_needs_the_operator_to_play_again() {
    let mut table = Table::new(|it| it.open_seats = true);
    table.ask(Role::Player(RED), |it| it.with_password("own").replicating(game));
    assert!(table.guests[0].sim().is_none());
    table.guests[0].ask_for_role(Role::Overseer, "");
    table.run(1.0);
    assert!(table.guests[0].sim().is_none());
    table.admit_all();
    table.run(2.0);
    assert!(table.guests[0].sim().is_some() && table.server().players().next().is_none());

    for seat in [RED, BLUE] {
        table.guests[0].ask_for_role(Role::Player(seat), "own");
        table.run(2.0);
        assert_eq!(
            table.guests[0].heard.last(),
            Some(&ClientEvent::RoleRefused(JoinRefusal::Barred))
        );
    }
    assert_eq!(table.refusal(RED, "own"), JoinRefusal::Barred, "a new client gets round it");
}

#[test]
fn what_was_sent_for_an_old_role_does_nothing_in_the_new() {
    let mut table = Table::new(|it| it.open_seats = true);
    table.seat(RED, "");
    table.guests[0].ask_for_role(Role::Player(BLUE), "");
    while table.guests[0].role() == Role::Player(RED) {
        table.guests[0].submit(Note(1)).unwrap();
        table.poll();
    }
    table.run(1.0);
    assert!(books(table.sim(), BLUE).entries.is_empty());
    assert!(
        table.guests[0]
            .view()
            .unwrap()
            .all::<House>()
            .all(|it| it.get::<Books>().unwrap().owner == BLUE)
    );
    table.finish();
}

/// Whether a stream holds an address as text, as bytes, or as a list of numbers.
fn names(stream: &[u8], guest: &Guest) -> bool {
    let std::net::IpAddr::V4(ip) = guest.address.ip() else { unreachable!() };
    holds(stream, &ip.octets()) || holds(stream, ip.to_string().as_bytes())
}

#[test]
fn no_player_s_address_is_in_another_s_stream() {
    let mut table = Table::new(|it| it.open_seats = true);
    table.seat(RED, "");
    let (blue, standby) = (table.replica(Role::Player(BLUE)), table.replica(Role::Standby));
    table.ask(Role::Visitor, |it| it);
    table.guests[blue].say("hello");
    table.run(1.0);
    table.guests[blue].leave();
    table.run(1.0);
    let sent = table.sent.take();
    let [player, visitor] = [0, 3].map(|peer| Table::stream_to(peer, &sent));
    assert!(!names(&player, &table.guests[blue]) && !names(&visitor, &table.guests[blue]));
    assert!(names(&player, &table.guests[standby]), "players must know where the standby is");
    assert!(!names(&visitor, &table.guests[standby]));
}
