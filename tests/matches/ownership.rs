//! Seats belong to people: to an installation's key, or to whoever knows a password.

use fogline::net::*;
use fogline::testing::Tap;
use fogline::*;

use crate::table::*;
use crate::tally::*;

/// Red is installation 1's, and Blue has a password.
fn played() -> Table {
    let mut table = Table::new(|it| it.wait_for = 2);
    table.claim(RED, 1).unwrap();
    table.seat(BLUE, "blue's");
    table.play(2.0);
    table.settle();
    table
}

#[test]
fn an_installation_gets_its_seat_back_unaided_and_no_other_does() {
    let mut table = Table::new(|it| it.open_seats = true);
    table.claim(RED, 1).unwrap();
    table.guests.clear();
    assert_eq!(table.claim(RED, 2), Err(JoinRefusal::SeatTaken));
    assert!(table.claim(RED, 1).is_ok(), "before its killed process has timed out");
    table.guests.clear();
    table.run(30.0);
    assert_eq!(table.claim(RED, 2), Err(JoinRefusal::Owned));
    assert!(table.claim(RED, 1).is_ok());
}

#[test]
fn a_saved_seat_opens_only_for_its_own_player() {
    for open_seats in [false, true] {
        let save = played().sim().save().unwrap();
        let mut table = Table::loaded(&save, |it| (it.wait_for, it.open_seats) = (2, open_seats));
        assert_eq!(table.claim(RED, 2), Err(JoinRefusal::Owned));
        assert_eq!(table.refusal(RED, "blue's"), JoinRefusal::Owned);
        assert_eq!(table.claim(BLUE, 1), Err(JoinRefusal::WrongPassword));
        assert_eq!(table.refusal(BLUE, "red's"), JoinRefusal::WrongPassword);
        assert_eq!(table.secrets_sent(), []);

        let red = table.claim(RED, 1).unwrap();
        table.guests[red].ask_for_role(Role::Player(BLUE), "red's");
        table.run(2.0);
        assert_eq!((table.secrets_sent(), table.server().clock().has_started), (vec![RED], false));
        table.seat(BLUE, "blue's");
        assert!(table.run(2.0) > 10);
    }
}

#[test]
fn a_loaded_seat_with_no_owner_needs_consent_or_open_seats() {
    let mut unplayed = game().build().unwrap();
    unplayed.run_days(5);
    for save in [played().sim().save().unwrap(), unplayed.save().unwrap()] {
        let mut table = Table::loaded(&save, |it| it.wait_for = 3);
        assert_eq!(table.claim(GREEN, 3), Err(JoinRefusal::Started));
        table.server().open_seat(GREEN);
        assert!(table.claim(GREEN, 3).is_ok());
        let mut table = Table::loaded(&save, |it| (it.wait_for, it.open_seats) = (3, true));
        assert!(table.claim(GREEN, 3).is_ok());
        table.run(2.0);
        assert_eq!(table.secrets_sent(), [], "it is not the owner until the start");
    }
}

#[test]
fn consent_passes_a_seat_on_and_the_hosting_player_needs_it_too() {
    let mut table = Table::loaded(&played().sim().save().unwrap(), |it| it.wait_for = 1);
    let host = Client::new(game().ruleset().unwrap(), table.server().local_link(), "red");
    table.add(host.with_key(key(9)), table.address);
    table.run(1.0);
    assert_eq!(table.guests.pop().unwrap().error, Some(JoinRefusal::Owned.into()));

    table.ask(Role::Player(RED), |it| it.with_key(key(2)).waiting_for_consent());
    table.admit_all();
    table.run(6.0);
    table.guests[0].leave();
    table.run(1.0);
    assert_eq!(table.claim(RED, 1), Err(JoinRefusal::Owned));
    assert!(table.claim(RED, 2).is_ok());
}

#[test]
fn a_password_moves_a_seat_to_another_machine() {
    let mut table = Table::new(|it| it.open_seats = true);
    table.claim(RED, 1).unwrap();
    for installation in [1, 2] {
        let guest =
            table.ask(Role::Player(RED), |it| it.with_key(key(installation)).with_password("own"));
        assert!(table.guests[guest].is_playing());
    }
    assert_eq!(table.claim(RED, 1), Err(JoinRefusal::WrongPassword));
    assert!(table.claim(RED, 2).is_ok());
}

#[test]
fn a_host_cannot_pose_as_its_guest_elsewhere() {
    let mut first = Table::new(|it| it.open_seats = true);
    let (link, sent) = Tap::new(first.network.connect_to(first.address));
    first.add(Client::new(game().ruleset().unwrap(), link, "red").with_key(key(1)), first.address);
    first.run(1.0);
    let hello = sent.take().remove(0).1;
    for table in [&mut played(), &mut first] {
        table.sent.take();
        assert!(table.hangs_up_on(&[&hello]));
        assert!(table.guests[0].is_playing());
        assert!(table.sent.take().iter().any(|it| holds(&it.1, b"WrongProof")));
    }
}

#[test]
fn owners_are_outside_the_hashed_state_and_no_record_or_rival_has_a_password_s_hash() {
    let (mut table, folder) = (played(), tempfile::tempdir().unwrap());
    let (path, hash) = (folder.path().join("record"), table.sim().hash());
    let recorder = Recorder::start(table.server().sim_mut(), &path).unwrap();
    recorder.finish(table.sim()).unwrap();
    let mut from_record =
        Table::loaded(Record::read(&path).unwrap().start(), |it| it.open_seats = true);
    assert_eq!(from_record.sim().hash(), hash);
    from_record.seat(BLUE, "any");

    let mut table = Table::new(|it| (it.lockstep, it.open_seats) = (true, true));
    table.seat(BLUE, "blue's");
    let rival = table.ask(Role::Player(RED), |it| it.with_key(key(1)).replicating(game));
    table.run(1.0);
    assert!(table.sent.take().iter().all(|it| !holds(&it.1, b"argon2")));
    let save = table.guests[rival].sim().unwrap().save().unwrap();
    assert_eq!(
        Table::loaded(&save, |it| it.open_seats = true).claim(RED, 2),
        Err(JoinRefusal::Owned)
    );
}

#[test]
fn owners_outlast_a_restart_and_a_change_of_host() {
    let (mut table, folder) = (Table::new(|_| ()), tempfile::tempdir().unwrap());
    table.restart(folder.path(), |it| it.open_seats = true);
    table.claim(RED, 1).unwrap();
    table.guests.clear();
    table.restart(folder.path(), |it| it.open_seats = true);
    assert_eq!(table.claim(RED, 2), Err(JoinRefusal::Owned));

    let standby = table.replica(Role::Standby);
    table.run(2.0);
    table.server = None;
    table.run_until(|it| it.guests[standby].server().is_some());
    table.address = (table.guests[standby].address.ip(), 2).into();
    assert_eq!(table.claim(RED, 2), Err(JoinRefusal::Owned));
    assert!(table.claim(RED, 1).is_ok());
}

#[test]
fn a_kicked_member_is_kept_out_in_any_role_and_under_any_key_until_it_is_admitted() {
    let mut table = Table::new(|it| it.open_seats = true);
    table.dial_from(([192, 0, 2, 1], 1).into(), Role::Player(RED), |it| it.with_key(key(1)));
    table.run(1.0);
    let id = table.guests[0].id().unwrap();
    assert!(table.server().kick(id));
    assert_eq!(table.claim(BLUE, 1), Err(JoinRefusal::Barred));
    table.ask(Role::Visitor, |it| it.with_key(key(1)));
    table.dial_from(([192, 0, 2, 1], 2).into(), Role::Visitor, |it| it.with_key(key(2)));
    table.run(1.0);
    assert!(table.guests[1..].iter().all(|it| it.error == Some(JoinRefusal::Barred.into())));
    assert_eq!(table.server().lobby().members().len(), 0);

    let again = table.ask(Role::Visitor, |it| it.with_key(key(1)).waiting_for_consent());
    table.admit_all();
    table.run(1.0);
    assert!(table.guests[again].is_playing());
}
