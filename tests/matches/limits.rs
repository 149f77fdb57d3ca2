//! What a client cannot make a server do.

use fogline::net::*;
use fogline::testing::Tap;
use fogline::*;
use serde::{Deserialize, Serialize};

use super::harness::*;
use super::ledger_game::*;
use super::unbound::Unbound;

/// The first message of each type that such a client sends, by type.
fn messages_of(role: Role, lockstep: bool) -> std::collections::BTreeMap<u8, Vec<u8>> {
    let mut harness = Harness::new(|it| (it.open_seats, it.lockstep) = (true, lockstep));
    let (link, sent) = Tap::new(Unbound(harness.network.connect_to(harness.address)));
    harness.add(
        Client::in_role(game().ruleset().unwrap(), link, role).replicating(game),
        harness.address,
    );
    harness.run(1.0);
    _ = harness.guests[0].submit(Note(7));
    harness.guests[0].say("hello");
    harness.run(1.0);
    harness.guests[0].ask_for_role(Role::Player(GOLD), "");
    harness.run(1.0);
    sent.take().into_iter().rev().map(|(_, message)| (message[0], message)).collect()
}

#[test]
fn every_message_has_an_outcome_in_every_state() {
    let (player, replica) =
        (messages_of(Role::Player(RED), false), messages_of(Role::Player(RED), true));
    let [visitor, observer] = [Role::Visitor, Role::Observer(RED)].map(|it| messages_of(it, false));
    let all = [
        ("hello", &player[&0][..]),
        ("commands", &player[&1]),
        ("verdict", &player[&2]),
        ("unreadable", &[3]),
        ("digests", &[4, 0]),
        ("request", &player[&5]),
        ("followed", &replica[&6]),
        ("switched", &player[&7]),
        ("switch", &player[&8]),
        ("unknown", &[99]),
    ];
    for (greeting, lockstep, accepted) in [
        (None, false, &["hello"][..]),
        (Some(&observer[&0]), false, &[]),
        (Some(&visitor[&0]), false, &["request"]),
        (Some(&player[&0]), false, &["commands", "verdict", "unreadable", "request", "switch"]),
        (Some(&replica[&0]), true, &["commands", "request", "followed"]),
    ] {
        let mut harness = Harness::new(|it| (it.open_seats, it.lockstep) = (true, lockstep));
        harness.seat(BLUE, "");
        let is_accepted = |it: &&(&str, &[u8])| {
            let script = Vec::from_iter(greeting.map(|it| &it[..]).into_iter().chain([it.1]));
            !harness.hangs_up_on(&script)
        };
        assert_eq!(Vec::from_iter(all.iter().filter(is_accepted).map(|it| it.0)), accepted);
        assert!(harness.guests[0].is_playing() && books(harness.sim(), BLUE).entries.is_empty());
    }
}

#[test]
fn a_command_counts_for_the_connection_s_seat_and_never_for_an_observer() {
    let (red_s, blue) =
        (messages_of(Role::Player(RED), false), messages_of(Role::Player(BLUE), false));
    let mut harness = Harness::new(|it| it.open_seats = true);
    harness.run(5.0);
    assert!(!harness.hangs_up_on(&[&blue[&0], &red_s[&1]]));
    assert!(books(harness.sim(), RED).entries.is_empty());

    let mut harness = Harness::new(|it| it.wait_for = 2);
    assert!(harness.hangs_up_on(&[&messages_of(Role::Visitor, false)[&0], &red_s[&1]]));
    assert!([RED, BLUE, GREEN, GOLD].iter().all(|&it| books(harness.sim(), it).entries.is_empty()));
}

#[test]
fn large_commands_are_limited_by_their_bytes() {
    let mut harness = Harness::new(|it| it.wait_for = 1);
    harness.seat(RED, "");
    assert_eq!(harness.guests[0].submit(Muse("x".repeat(20_000))), Err(SubmitError::TooLarge));
    (0..200).for_each(|_| _ = harness.guests[0].submit(Muse("x".repeat(16_000))).unwrap());
    harness.run(10.0);
    assert!(
        (38..=46).contains(&harness.guests[0].outcomes.len()),
        "{}",
        harness.guests[0].outcomes.len()
    );
}

#[test]
fn a_mismatch_names_what_differs() {
    #[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
    #[component(House)]
    struct Cellar(u8);
    let host = || game().content_hash("map.png", b"one").content_hash("rivers.png", b"same");
    let network = fogline::testing::Network::new(1, internet());
    let mut harness =
        Harness::of(host(), network, |it| (it.open_seats, it.lockstep) = (true, true));
    let mut error = |game: SimBuilder| {
        let client = Client::new(
            game.ruleset().unwrap(),
            harness.network.connect_to(harness.address),
            "red",
        );
        let guest = harness.add(client.replicating(self::game), harness.address);
        harness.run(1.0);
        harness.guests[guest].error.as_ref().unwrap().to_string()
    };
    let other = game().content_hash("map.png", b"two").content_hash("rivers.png", b"same");
    assert!(error(other.content_hash("mod.txt", b"")).contains("other content (map.png, mod.txt)"));
    assert!(error(host().factions(["red"])).ends_with("differs in the factions"));
    assert!(error(host().component::<Cellar>()).ends_with("differs in component cellar"));
}

#[test]
fn only_so_many_can_wait_for_the_operator() {
    let mut harness = Harness::new(|_| ());
    (0..72).for_each(|_| _ = harness.dial(Role::Observer(RED), |it| it));
    harness.run(2.0);
    let busy =
        harness.guests.iter().filter(|it| it.error == Some(JoinRefusal::Busy.into())).count();
    assert_eq!((busy, harness.server().applicants().count()), (8, 64));
}

#[test]
fn one_address_has_a_share_of_the_places_that_a_lan_party_fits_in() {
    for (role, share) in [(Role::Visitor, 64), (Role::Observer(RED), 32)] {
        let mut harness = Harness::new(|it| it.wait_for = 1);
        for port in 1..=256 {
            harness.dial_from(([192, 0, 2, 1], port).into(), role, |it| it);
            harness.poll();
        }
        harness.run(12.0);
        harness.guests.retain(|it| it.error.is_none());
        assert_eq!(harness.guests.len(), share);
        let other = harness.ask(role, |it| it);
        assert_eq!(harness.guests[other].error, None);
    }
}

#[test]
fn a_lobby_has_only_so_many_visitors() {
    let (mut server, ruleset) = (Harness::new(|_| ()).server.unwrap(), game().ruleset().unwrap());
    let visit = |_| Client::in_role(ruleset.clone(), server.local_link(), Role::Visitor);
    let mut clients = Vec::from_iter((0..300).map(visit));
    for now in (0..10).map(|it| POLL * it) {
        server.update(now);
        clients.retain_mut(|it| it.update(now).is_ok());
    }
    assert_eq!(clients.len(), 256);
}

#[test]
fn nobody_waits_for_the_operator_for_ever() {
    let mut harness = Harness::new(|it| it.wait_for = 1);
    harness.ask(Role::Observer(RED), |it| it);
    let waited =
        [590.0, 15.0].map(|time| (harness.run(time), harness.server().applicants().count()).1);
    assert_eq!(waited, [1, 0]);
}

#[test]
fn a_long_name_or_line_is_cut_by_a_client_and_refused_from_anything_else() {
    let (mut harness, long) = (Harness::new(|_| ()), "é".repeat(600));
    harness.ask(Role::Visitor, |it| it.named(&long));
    harness.guests[0].say(&long);
    harness.run(1.0);
    let said = |it: &ServerEvent| matches!(it, ServerEvent::Chat(chat) if chat.text.len() == 1_000);
    assert!(harness.events.iter().any(said));
    assert_eq!(Vec::from_iter(harness.server().lobby().members().map(|it| it.name.len())), [64]);

    let hello = &messages_of(Role::Visitor, false)[&0];
    let line = |length: u16| {
        [b"\x05\x81\xa3Say\xda", &length.to_be_bytes()[..], &vec![b'x'; length.into()]].concat()
    };
    assert_eq!([1_000, 1_001].map(|it| harness.hangs_up_on(&[hello, &line(it)])), [false, true]);
}
