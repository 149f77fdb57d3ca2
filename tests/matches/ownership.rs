//! Seats belong to people: to an installation's key, or to whoever knows a password.

use fogline::net::*;
use fogline::testing::Tap;
use fogline::*;

use super::harness::*;
use super::ledger_game::*;

/// Red is installation 1's, and Blue has a password.
fn played() -> Harness {
    let mut harness = Harness::new(|it| it.wait_for = 2);
    harness.claim(RED, 1).unwrap();
    harness.seat(BLUE, "blue's");
    harness.play(2.0);
    harness.settle();
    harness
}

#[test]
fn an_installation_gets_its_seat_back_unaided_and_no_other_does() {
    let mut harness = Harness::new(|it| it.open_seats = true);
    harness.claim(RED, 1).unwrap();
    harness.guests.clear();
    assert_eq!(harness.claim(RED, 2), Err(JoinRefusal::SeatTaken));
    assert!(harness.claim(RED, 1).is_ok(), "before its killed process has timed out");
    harness.guests.clear();
    harness.run(30.0);
    harness.server().open_seat(RED);
    assert_eq!(harness.claim(RED, 2), Err(JoinRefusal::Owned));
    assert!(harness.claim(RED, 1).is_ok());
}

#[test]
fn a_saved_seat_opens_only_for_its_own_player() {
    for open_seats in [false, true] {
        let save = played().sim().save().unwrap();
        let mut harness =
            Harness::loaded(&save, |it| (it.wait_for, it.open_seats) = (2, open_seats));
        assert_eq!(harness.claim(RED, 2), Err(JoinRefusal::Owned));
        assert_eq!(harness.refusal(RED, "blue's"), JoinRefusal::Owned);
        assert_eq!(harness.claim(BLUE, 1), Err(JoinRefusal::WrongPassword));
        assert_eq!(harness.refusal(BLUE, "red's"), JoinRefusal::WrongPassword);
        assert_eq!(harness.secrets_sent(), []);

        let red = harness.claim(RED, 1).unwrap();
        harness.guests[red].ask_for_role(Role::Player(BLUE), "red's");
        harness.run(2.0);
        assert_eq!(
            (harness.secrets_sent(), harness.server().clock().has_started),
            (vec![RED], false)
        );
        harness.seat(BLUE, "blue's");
        assert!(harness.run(2.0) > 10);
    }
}

#[test]
fn a_loaded_seat_with_no_owner_needs_consent_or_open_seats() {
    let mut unplayed = game().build().unwrap();
    unplayed.run_days(5);
    for save in [played().sim().save().unwrap(), unplayed.save().unwrap()] {
        let mut harness = Harness::loaded(&save, |it| it.wait_for = 3);
        assert_eq!(harness.claim(GREEN, 3), Err(JoinRefusal::Started));
        harness.server().open_seat(GREEN);
        assert!(harness.claim(GREEN, 3).is_ok());
        let mut harness = Harness::loaded(&save, |it| (it.wait_for, it.open_seats) = (3, true));
        assert!(harness.claim(GREEN, 3).is_ok());
        harness.run(2.0);
        assert_eq!(harness.secrets_sent(), [], "it is not the owner until the start");
    }
}

#[test]
fn consent_passes_a_seat_on_and_the_hosting_player_needs_it_too() {
    let mut harness = Harness::loaded(&played().sim().save().unwrap(), |it| it.wait_for = 1);
    let host = Client::new(game().ruleset().unwrap(), harness.server().local_link(), "red");
    harness.add(host.with_key(key(9)), harness.address);
    harness.run(1.0);
    assert_eq!(harness.guests.pop().unwrap().error, Some(JoinRefusal::Owned.into()));

    harness.ask(Role::Player(RED), |it| it.with_key(key(2)).waiting_for_consent());
    harness.admit_all();
    harness.run(6.0);
    harness.guests[0].leave();
    harness.run(1.0);
    assert_eq!(harness.claim(RED, 1), Err(JoinRefusal::Owned));
    assert!(harness.claim(RED, 2).is_ok());
}

#[test]
fn a_password_moves_a_seat_to_another_machine() {
    let mut harness = Harness::new(|it| it.open_seats = true);
    harness.claim(RED, 1).unwrap();
    for installation in [1, 2] {
        let guest = harness
            .ask(Role::Player(RED), |it| it.with_key(key(installation)).with_password("own"));
        assert!(harness.guests[guest].is_playing());
    }
    // Whoever shares that machine still lacks the password.
    assert_eq!(
        [1, 2].map(|it| harness.claim(RED, it)),
        [const { Err(JoinRefusal::WrongPassword) }; 2]
    );
}

#[test]
fn a_host_cannot_pose_as_its_guest_elsewhere() {
    let mut first = Harness::new(|it| it.open_seats = true);
    let (link, sent) = Tap::new(first.network.connect_to(first.address));
    first.add(Client::new(game().ruleset().unwrap(), link, "red").with_key(key(1)), first.address);
    first.run(1.0);
    let hello = sent.take().remove(0).1;
    for harness in [&mut played(), &mut first] {
        harness.sent.take();
        assert!(harness.hangs_up_on(&[&hello]));
        assert!(harness.guests[0].is_playing());
        assert!(harness.sent.take().iter().any(|it| holds(&it.1, b"WrongProof")));
    }
}

#[test]
fn owners_are_outside_the_hashed_state_and_no_record_or_rival_has_a_password_s_hash() {
    let (mut harness, folder) = (played(), tempfile::tempdir().unwrap());
    let (path, hash) = (folder.path().join("record"), harness.sim().hash());
    let recorder = Recorder::start(harness.server().sim_mut(), &path).unwrap();
    recorder.finish(harness.sim()).unwrap();
    let mut from_record =
        Harness::loaded(Record::read(&path).unwrap().start(), |it| it.open_seats = true);
    assert_eq!(from_record.sim().hash(), hash);
    from_record.seat(BLUE, "any");

    let mut harness = Harness::new(|it| (it.lockstep, it.open_seats) = (true, true));
    harness.seat(BLUE, "blue's");
    let rival = harness.ask(Role::Player(RED), |it| it.with_key(key(1)).replicating(game));
    harness.run(1.0);
    assert!(harness.sent.take().iter().all(|it| !holds(&it.1, b"argon2")));
    let save = harness.guests[rival].sim().unwrap().save().unwrap();
    assert_eq!(
        Harness::loaded(&save, |it| it.open_seats = true).claim(RED, 2),
        Err(JoinRefusal::Owned)
    );
}

#[test]
fn owners_outlast_a_restart_and_a_change_of_host() {
    let (mut harness, folder) = (Harness::new(|_| ()), tempfile::tempdir().unwrap());
    harness.restart(folder.path(), |it| it.open_seats = true);
    harness.claim(RED, 1).unwrap();
    harness.guests.clear();
    harness.restart(folder.path(), |it| it.open_seats = true);
    assert_eq!(harness.claim(RED, 2), Err(JoinRefusal::Owned));

    let standby = harness.replica(Role::Standby);
    harness.run(2.0);
    harness.server = None;
    harness.run_until(|it| it.guests[standby].server().is_some());
    harness.address = (harness.guests[standby].address.ip(), 2).into();
    assert_eq!(harness.claim(RED, 2), Err(JoinRefusal::Owned));
    assert!(harness.claim(RED, 1).is_ok());
}

#[test]
fn a_kicked_member_is_kept_out_in_any_role_and_under_any_key_until_it_is_admitted() {
    let mut harness = Harness::new(|it| it.open_seats = true);
    harness.dial_from(([192, 0, 2, 1], 1).into(), Role::Player(RED), |it| it.with_key(key(1)));
    harness.run(1.0);
    let id = harness.guests[0].id().unwrap();
    assert!(harness.server().kick(id));
    assert_eq!(harness.claim(BLUE, 1), Err(JoinRefusal::Barred));
    harness.ask(Role::Visitor, |it| it.with_key(key(1)));
    harness.dial_from(([192, 0, 2, 1], 2).into(), Role::Visitor, |it| it.with_key(key(2)));
    harness.run(1.0);
    assert!(harness.guests[1..].iter().all(|it| it.error == Some(JoinRefusal::Barred.into())));
    assert_eq!(harness.server().lobby().members().len(), 0);

    let again = harness.ask(Role::Visitor, |it| it.with_key(key(1)).waiting_for_consent());
    harness.admit_all();
    harness.run(1.0);
    assert!(harness.guests[again].is_playing());
}
