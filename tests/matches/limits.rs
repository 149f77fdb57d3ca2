//! What a client cannot make a server do.

use fogline::net::*;
use fogline::testing::Tap;
use fogline::*;
use serde::{Deserialize, Serialize};

use crate::table::*;
use crate::tally::*;
use crate::unbound::Unbound;

/// The first message of each type that such a client sends, by type.
fn messages_of(role: Role, lockstep: bool) -> std::collections::BTreeMap<u8, Vec<u8>> {
    let mut table = Table::new(|it| (it.open_seats, it.lockstep) = (true, lockstep));
    let (link, sent) = Tap::new(Unbound(table.network.connect_to(table.address)));
    table.add(
        Client::in_role(game().ruleset().unwrap(), link, role).replicating(game),
        table.address,
    );
    table.run(1.0);
    _ = table.guests[0].submit(Note(7));
    table.guests[0].say("hello");
    table.run(1.0);
    table.guests[0].ask_for_role(Role::Player(GOLD), "");
    table.run(1.0);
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
        let mut table = Table::new(|it| (it.open_seats, it.lockstep) = (true, lockstep));
        table.seat(BLUE, "");
        let is_accepted = |it: &&(&str, &[u8])| {
            let script = Vec::from_iter(greeting.map(|it| &it[..]).into_iter().chain([it.1]));
            !table.hangs_up_on(&script)
        };
        assert_eq!(Vec::from_iter(all.iter().filter(is_accepted).map(|it| it.0)), accepted);
        assert!(table.guests[0].is_playing() && books(table.sim(), BLUE).entries.is_empty());
    }
}

#[test]
fn a_command_counts_for_the_connection_s_seat_and_never_for_an_observer() {
    let (red_s, blue) =
        (messages_of(Role::Player(RED), false), messages_of(Role::Player(BLUE), false));
    let mut table = Table::new(|it| it.open_seats = true);
    table.run(5.0);
    assert!(!table.hangs_up_on(&[&blue[&0], &red_s[&1]]));
    assert!(books(table.sim(), RED).entries.is_empty());

    let mut table = Table::new(|it| it.wait_for = 2);
    assert!(table.hangs_up_on(&[&messages_of(Role::Visitor, false)[&0], &red_s[&1]]));
    assert!([RED, BLUE, GREEN, GOLD].iter().all(|&it| books(table.sim(), it).entries.is_empty()));
}

#[test]
fn large_commands_are_limited_by_their_bytes() {
    let mut table = Table::new(|it| it.wait_for = 1);
    table.seat(RED, "");
    assert_eq!(table.guests[0].submit(Muse("x".repeat(20_000))), Err(SubmitError::TooLarge));
    (0..200).for_each(|_| _ = table.guests[0].submit(Muse("x".repeat(16_000))).unwrap());
    table.run(10.0);
    assert!(
        (38..=46).contains(&table.guests[0].outcomes.len()),
        "{}",
        table.guests[0].outcomes.len()
    );
}

#[test]
fn a_mismatch_names_what_differs() {
    #[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
    #[component(House)]
    struct Cellar(u8);
    let host = || game().content_hash("map.png", b"one").content_hash("rivers.png", b"same");
    let network = fogline::testing::Network::new(1, internet());
    let mut table = Table::of(host(), network, |it| (it.open_seats, it.lockstep) = (true, true));
    let mut error = |game: SimBuilder| {
        let client =
            Client::new(game.ruleset().unwrap(), table.network.connect_to(table.address), "red");
        let guest = table.add(client.replicating(self::game), table.address);
        table.run(1.0);
        table.guests[guest].error.as_ref().unwrap().to_string()
    };
    let other = game().content_hash("map.png", b"two").content_hash("rivers.png", b"same");
    assert!(error(other.content_hash("mod.txt", b"")).contains("other content (map.png, mod.txt)"));
    assert!(error(host().factions(["red"])).ends_with("differs in the factions"));
    assert!(error(host().component::<Cellar>()).ends_with("differs in component cellar"));
}

#[test]
fn only_so_many_can_wait_for_the_operator() {
    let mut table = Table::new(|_| ());
    (0..72).for_each(|_| _ = table.dial(Role::Observer(RED), |it| it));
    table.run(2.0);
    let busy = table.guests.iter().filter(|it| it.error == Some(JoinRefusal::Busy.into())).count();
    assert_eq!((busy, table.server().applicants().count()), (8, 64));
}

#[test]
fn one_address_has_a_share_of_the_places_that_a_lan_party_fits_in() {
    for (role, share) in [(Role::Visitor, 64), (Role::Observer(RED), 32)] {
        let mut table = Table::new(|it| it.wait_for = 1);
        for port in 1..=256 {
            table.dial_from(([192, 0, 2, 1], port).into(), role, |it| it);
            table.poll();
        }
        table.run(12.0);
        table.guests.retain(|it| it.error.is_none());
        assert_eq!(table.guests.len(), share);
        let other = table.ask(role, |it| it);
        assert_eq!(table.guests[other].error, None);
    }
}

#[test]
fn a_lobby_has_only_so_many_visitors() {
    let (mut server, ruleset) = (Table::new(|_| ()).server.unwrap(), game().ruleset().unwrap());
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
    let mut table = Table::new(|it| it.wait_for = 1);
    table.ask(Role::Observer(RED), |it| it);
    let waited = [590.0, 15.0].map(|time| (table.run(time), table.server().applicants().count()).1);
    assert_eq!(waited, [1, 0]);
}

#[test]
fn a_long_name_or_line_is_cut_by_a_client_and_refused_from_anything_else() {
    let (mut table, long) = (Table::new(|_| ()), "é".repeat(600));
    table.ask(Role::Visitor, |it| it.named(&long));
    table.guests[0].say(&long);
    table.run(1.0);
    let said = |it: &ServerEvent| matches!(it, ServerEvent::Chat(chat) if chat.text.len() == 1_000);
    assert!(table.events.iter().any(said));
    assert_eq!(Vec::from_iter(table.server().lobby().members().map(|it| it.name.len())), [64]);

    let hello = &messages_of(Role::Visitor, false)[&0];
    let line = |length: u16| {
        [b"\x05\x81\xa3Say\xda", &length.to_be_bytes()[..], &vec![b'x'; length.into()]].concat()
    };
    assert_eq!([1_000, 1_001].map(|it| table.hangs_up_on(&[hello, &line(it)])), [false, true]);
}
