//! Seats that a matchmaker assigns, and those that it may offer.

use fogline::net::*;
use fogline::*;

use super::harness::*;
use super::ledger_game::*;

fn free(harness: &mut Harness) -> Vec<Faction> {
    harness.server().free_seats().collect()
}

#[test]
fn assigned_seats_open_only_for_their_keys_and_the_clock_waits_for_all() {
    let mut harness = Harness::new(|it| it.open_seats = true);
    assert!(harness.server().assign_seats(&[(RED, key(1).public()), (BLUE, key(2).public())]));
    assert_eq!(free(&mut harness), []);
    assert_eq!(harness.claim(RED, 2), Err(JoinRefusal::Owned));
    assert_eq!(harness.claim(GREEN, 1), Err(JoinRefusal::Barred));
    harness.claim(RED, 1).unwrap();
    assert!(!harness.server().assign_seats(&[(RED, key(3).public())]));
    assert_eq!(harness.run(3.0), 0);
    let blue = harness.claim(BLUE, 2).unwrap();
    assert!(harness.run(3.0) > 0);
    harness.finish();
    assert_eq!(harness.guests[blue].view().unwrap().hash(), harness.sim().view(BLUE).hash());
}

#[test]
fn a_seat_is_listed_as_free_exactly_while_a_stranger_could_take_it() {
    let mut harness = Harness::new(|it| it.wait_for = 2);
    harness.claim(RED, 1).unwrap();
    assert_eq!(free(&mut harness), [BLUE, GREEN, GOLD]);
    harness.claim(BLUE, 2).unwrap();
    harness.run(1.0);
    assert_eq!((free(&mut harness), harness.claim(GREEN, 3)), (vec![], Err(JoinRefusal::Started)));
    [RED, GREEN].into_iter().for_each(|it| harness.server().open_seat(it));
    assert_eq!(free(&mut harness), [GREEN]);
    harness.claim(GREEN, 3).unwrap();
}
