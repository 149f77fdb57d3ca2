//! Before the start nobody learns or changes anything, and nothing is decided while the clock stands.

use fogline::net::*;
use fogline::script::Files;
use fogline::testing::Network;
use fogline::*;

use crate::table::*;
use crate::tally::*;

fn hop(table: &mut Table, guest: usize, seat: Faction) {
    assert!(table.guests[guest].ask_for_role(Role::Player(seat), ""));
    table.run(1.5);
    assert_eq!(table.guests[guest].role(), Role::Player(seat));
}

#[test]
fn browsing_seats_shows_nothing_and_the_start_shows_the_last() {
    let mut table = Table::new(|it| it.wait_for = usize::MAX);
    let guest = table.ask(Role::Visitor, |it| it.with_key(key(1)));
    for seat in [RED, BLUE, GREEN, GOLD] {
        hop(&mut table, guest, seat);
        assert!(table.guests[guest].view().is_none());
    }
    table.ask(Role::Observer(RED), |it| it);
    table.admit_all();
    table.run(1.0);
    assert_eq!(table.secrets_sent(), []);
    table.server().start();
    table.run(1.0);
    assert_eq!(table.secrets_sent(), [RED, GOLD]);
    table.finish();
}

#[test]
fn choosing_and_leaving_a_seat_changes_nothing() {
    let mut table = Table::new(|it| it.wait_for = usize::MAX);
    let before = (table.sim().hash(), table.sim().steps());
    let guest = table.claim(RED, 1).unwrap();
    table.guests[guest].submit(Note(77)).unwrap();
    table.run(2.0);
    hop(&mut table, guest, BLUE);
    assert_eq!((table.sim().hash(), table.sim().steps()), before);

    let next = table.claim(RED, 2).unwrap();
    table.guests[next].note();
    table.server().start();
    table.settle();
    table.guests[next].assert_exactly_once(table.sim());
    assert!(books(table.sim(), BLUE).entries.is_empty());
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

fn has_open_event(table: &Table) -> bool {
    !table.sim().view(RED).open_events().is_empty()
}

fn red_sees_the_comet() -> Table {
    let mut table = Table::of(with_a_comet(), Network::new(1, internet()), |it| it.wait_for = 1);
    table.claim(RED, 1).unwrap();
    table.run_until(has_open_event);
    table
}

#[test]
fn an_open_event_waits_while_its_player_tries_another_seat_in_a_loaded_match() {
    let sim = with_a_comet().load(&red_sees_the_comet().sim().save().unwrap()).unwrap();
    let mut table = Table::hosting(sim, Network::new(2, internet()), |it| {
        (it.wait_for, it.open_seats) = (usize::MAX, true);
    });
    let guest = table.claim(RED, 1).unwrap();
    assert_eq!(table.guests[guest].view().unwrap().open_events().len(), 1);
    [BLUE, RED].into_iter().for_each(|seat| hop(&mut table, guest, seat));
    table.server().start();
    assert!(table.run(2.0) > 10);
    assert_eq!(table.guests[guest].view().unwrap().open_events().len(), 1);
}

#[test]
fn nothing_is_decided_for_an_absent_player_while_the_clock_stands() {
    let mut table = red_sees_the_comet();
    table.server().set_paused(true);
    table.guests.clear();
    let hash = table.sim().hash();
    table.run(60.0);
    assert!(table.events.contains(&ServerEvent::Left(RED)));
    assert_eq!((has_open_event(&table), table.sim().hash()), (true, hash));
    table.server().set_paused(false);
    table.run(1.0);
    assert!(!has_open_event(&table), "the AI answers once the clock runs");
}
