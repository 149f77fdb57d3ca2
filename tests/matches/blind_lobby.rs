//! Before the start nobody learns or changes anything, and nothing is decided while the clock stands.

use fogline::net::*;
use fogline::script::Files;
use fogline::testing::Network;
use fogline::*;

use super::harness::*;
use super::ledger_game::*;

fn hop(harness: &mut Harness, guest: usize, seat: Faction) {
    assert!(harness.guests[guest].ask_for_role(Role::Player(seat), ""));
    harness.run(1.5);
    assert_eq!(harness.guests[guest].role(), Role::Player(seat));
}

#[test]
fn browsing_seats_shows_nothing_and_the_start_shows_the_last() {
    let mut harness = Harness::new(|it| it.wait_for = usize::MAX);
    let guest = harness.ask(Role::Visitor, |it| it.with_key(key(1)));
    for seat in [RED, BLUE, GREEN, GOLD] {
        hop(&mut harness, guest, seat);
        assert!(harness.guests[guest].view().is_none());
    }
    harness.ask(Role::Observer(RED), |it| it);
    harness.admit_all();
    harness.run(1.0);
    assert_eq!(harness.secrets_sent(), []);
    harness.server().start();
    harness.run(1.0);
    assert_eq!(harness.secrets_sent(), [RED, GOLD]);
    harness.finish();
}

#[test]
fn choosing_and_leaving_a_seat_changes_nothing() {
    let mut harness = Harness::new(|it| it.wait_for = usize::MAX);
    let before = (harness.sim().hash(), harness.sim().steps());
    let guest = harness.claim(RED, 1).unwrap();
    harness.guests[guest].submit(Note(77)).unwrap();
    harness.run(2.0);
    hop(&mut harness, guest, BLUE);
    assert_eq!((harness.sim().hash(), harness.sim().steps()), before);

    let next = harness.claim(RED, 2).unwrap();
    harness.guests[next].note();
    harness.server().start();
    harness.settle();
    harness.guests[next].assert_exactly_once(harness.sim());
    assert!(books(harness.sim(), BLUE).entries.is_empty());
}

#[derive(Kind)]
struct Realm;

fn with_a_comet() -> SimBuilder {
    let comet =
        "realm_event = { id = comet instant = yes fire_only_once = yes trigger = { ai = no }
        option = { name = pray } option = { name = flee } }";
    let mut files = Files::default();
    files.add_texts("game", [("events/comet.txt", comet)]);
    game().faction_kind::<Realm>().script_scope::<Realm>("realm").scripts(files)
}

fn has_open_event(harness: &Harness) -> bool {
    !harness.sim().view(RED).open_events().is_empty()
}

fn red_sees_the_comet() -> Harness {
    let mut harness =
        Harness::of(with_a_comet(), Network::new(1, internet()), |it| it.wait_for = 1);
    harness.claim(RED, 1).unwrap();
    harness.run_until(has_open_event);
    harness
}

#[test]
fn an_open_event_waits_while_its_player_tries_another_seat_in_a_loaded_match() {
    let sim = with_a_comet().load(&red_sees_the_comet().sim().save().unwrap()).unwrap();
    let mut harness = Harness::hosting(sim, Network::new(2, internet()), |it| {
        (it.wait_for, it.open_seats) = (usize::MAX, true);
    });
    let guest = harness.claim(RED, 1).unwrap();
    assert_eq!(harness.guests[guest].view().unwrap().open_events().len(), 1);
    [BLUE, RED].into_iter().for_each(|seat| hop(&mut harness, guest, seat));
    harness.server().start();
    assert!(harness.run(2.0) > 10);
    assert_eq!(harness.guests[guest].view().unwrap().open_events().len(), 1);
}

#[test]
fn nothing_is_decided_for_an_absent_player_while_the_clock_stands() {
    let mut harness = red_sees_the_comet();
    harness.server().set_paused(true);
    harness.guests.clear();
    let hash = harness.sim().hash();
    harness.run(60.0);
    assert!(harness.events.contains(&ServerEvent::Left(RED)));
    assert_eq!((has_open_event(&harness), harness.sim().hash()), (true, hash));
    harness.server().set_paused(false);
    harness.run(1.0);
    assert!(!has_open_event(&harness), "the AI answers once the clock runs");
}
