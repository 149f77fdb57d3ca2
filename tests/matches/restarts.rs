//! What a state folder keeps beside the match itself.

use std::fs;
use std::path::Path;

use fogline::net::*;

use super::harness::*;
use super::ledger_game::*;

#[test]
fn the_speed_and_a_player_s_pause_outlast_a_restart() {
    let (mut harness, folder) = (Harness::new(|_| ()), tempfile::tempdir().unwrap());
    harness.restart(folder.path(), |it| it.wait_for = 1);
    harness.claim(RED, 1).unwrap();
    harness.server().set_speed(0.1);
    harness.guests[0].ask_for_pause(true);
    harness.run(1.0);
    let clock = harness.server().clock();
    assert!(clock.is_paused && clock.days_per_second == 0.1);
    harness.restart(folder.path(), |it| it.wait_for = 1);
    assert_eq!((harness.run(30.0), harness.server().clock()), (0, clock));

    harness.restart(folder.path(), |it| it.days_per_second = 3.0);
    assert_eq!(harness.server().clock().days_per_second, 3.0, "a new flag is the operator's word");
}

#[test]
fn the_server_s_password_holds_until_the_operator_removes_it() {
    let (mut harness, folder) = (Harness::new(|_| ()), tempfile::tempdir().unwrap());
    harness.restart(folder.path(), |it| (it.open_seats, it.password) = (true, "door".into()));
    harness.run(0.1);
    harness.restart(folder.path(), |it| it.open_seats = true);
    assert_eq!(harness.claim(RED, 1), Err(JoinRefusal::WrongServerPassword));
    let friend = harness.ask(Role::Visitor, |it| it.with_server_password("door"));
    assert!(harness.guests[friend].is_playing());
    harness.server().set_password("");
    harness.restart(folder.path(), |it| it.open_seats = true);
    assert!(harness.claim(RED, 1).is_ok());
}

#[test]
fn clients_wait_for_a_host_whose_writes_fail_and_rejoin_it() {
    let (mut harness, folder) = (Harness::new(|_| ()), tempfile::tempdir().unwrap());
    harness.restart(folder.path(), |it| it.wait_for = 1);
    harness.claim(RED, 1).unwrap();
    harness.play(2.0);
    let (accounts, aside) = (folder.path().join("accounts.json"), folder.path().join("aside"));
    fs::rename(&accounts, &aside).and_then(|()| fs::create_dir(&accounts)).unwrap();
    harness.server().set_speed(20.0);
    harness.play(3.0);
    let now = harness.network.now();
    assert!(harness.server().close(now).unwrap_err().to_string().contains("accounts.json"));
    assert_eq!(harness.guests[0].status(), ClientStatus::Reconnecting);

    fs::remove_dir(&accounts).and_then(|()| fs::rename(&aside, &accounts)).unwrap();
    harness.restart(folder.path(), |it| it.wait_for = 1);
    harness.settle();
    harness.guests[0].assert_exactly_once(harness.sim());
}

/// Red has a password, Blue is barred, Green is open, and the match has started and is paused.
fn write_sample(path: &Path) {
    let (mut harness, folder) = (Harness::new(|_| ()), tempfile::tempdir().unwrap());
    harness.restart(folder.path(), |it| it.wait_for = 1);
    harness.seat(RED, "sesame");
    harness.run(1.0);
    harness.server().bar_seat(BLUE);
    harness.server().open_seat(GREEN);
    harness.server().set_paused(true);
    harness.run(1.0);
    fs::copy(folder.path().join("accounts.json"), path.join("accounts.json")).unwrap();
}

/// A new format's sample is written by `FOGLINE_WRITE_SAMPLES=DIR cargo test --test engine samples`.
#[test]
fn samples_of_every_format_of_the_accounts_open_whole() {
    std::env::var_os("FOGLINE_WRITE_SAMPLES").iter().for_each(|path| write_sample(path.as_ref()));
    for format in ["format-1", "format-2"] {
        let (mut harness, folder) = (Harness::new(|_| ()), tempfile::tempdir().unwrap());
        let sample = Path::new("saves/samples").join(format).join("accounts.json");
        fs::copy(sample, folder.path().join("accounts.json")).unwrap();
        // The second start reads what the first has made of it.
        harness.restart(folder.path(), |_| ());
        harness.run(0.1);
        harness.restart(folder.path(), |_| ());
        assert!(harness.server().clock().is_paused);
        assert_eq!(harness.refusal(RED, "other"), JoinRefusal::WrongPassword);
        assert_eq!(harness.claim(BLUE, 1), Err(JoinRefusal::Barred));
        assert_eq!(harness.claim(GOLD, 1), Err(JoinRefusal::Started));
        assert!(harness.claim(GREEN, 1).is_ok());
        harness.seat(RED, "sesame");
    }
}

#[test]
fn a_game_without_scripts_waits_for_its_players_after_a_restart() {
    let (mut harness, folder) = (Harness::new(|_| ()), tempfile::tempdir().unwrap());
    harness.restart(folder.path(), |it| it.open_seats = true);
    harness.claim(RED, 1).unwrap();
    harness.guests.clear();
    harness.restart(folder.path(), |it| it.open_seats = true);
    assert_eq!(harness.run(2.5), 0);
    assert!(harness.run(2.5) > 10);
}
