//! What a state folder keeps beside the match itself.

use std::fs;
use std::path::Path;

use fogline::net::*;

use crate::table::*;
use crate::tally::*;

#[test]
fn the_speed_and_a_player_s_pause_outlast_a_restart() {
    let (mut table, folder) = (Table::new(|_| ()), tempfile::tempdir().unwrap());
    table.restart(folder.path(), |it| it.wait_for = 1);
    table.claim(RED, 1).unwrap();
    table.server().set_speed(0.1);
    table.guests[0].ask_for_pause(true);
    table.run(1.0);
    let clock = table.server().clock();
    assert!(clock.is_paused && clock.days_per_second == 0.1);
    table.restart(folder.path(), |it| it.wait_for = 1);
    assert_eq!((table.run(30.0), table.server().clock()), (0, clock));

    table.restart(folder.path(), |it| it.days_per_second = 3.0);
    assert_eq!(table.server().clock().days_per_second, 3.0, "a new flag is the operator's word");
}

#[test]
fn the_server_s_password_holds_until_the_operator_removes_it() {
    let (mut table, folder) = (Table::new(|_| ()), tempfile::tempdir().unwrap());
    table.restart(folder.path(), |it| (it.open_seats, it.password) = (true, "door".into()));
    table.run(0.1);
    table.restart(folder.path(), |it| it.open_seats = true);
    assert_eq!(table.claim(RED, 1), Err(JoinRefusal::WrongServerPassword));
    let friend = table.ask(Role::Visitor, |it| it.with_server_password("door"));
    assert!(table.guests[friend].is_playing());
    table.server().set_password("");
    table.restart(folder.path(), |it| it.open_seats = true);
    assert!(table.claim(RED, 1).is_ok());
}

#[test]
fn clients_wait_for_a_host_whose_writes_fail_and_rejoin_it() {
    let (mut table, folder) = (Table::new(|_| ()), tempfile::tempdir().unwrap());
    table.restart(folder.path(), |it| it.wait_for = 1);
    table.claim(RED, 1).unwrap();
    table.play(2.0);
    let (accounts, aside) = (folder.path().join("accounts.json"), folder.path().join("aside"));
    fs::rename(&accounts, &aside).and_then(|()| fs::create_dir(&accounts)).unwrap();
    table.server().set_speed(20.0);
    table.play(3.0);
    let now = table.network.now();
    assert!(table.server().close(now).unwrap_err().to_string().contains("accounts.json"));
    assert_eq!(table.guests[0].status(), ClientStatus::Reconnecting);

    fs::remove_dir(&accounts).and_then(|()| fs::rename(&aside, &accounts)).unwrap();
    table.restart(folder.path(), |it| it.wait_for = 1);
    table.settle();
    table.guests[0].assert_exactly_once(table.sim());
}

/// Red has a password, Blue is barred, Green is open, and the match has started and is paused.
fn write_sample(path: &Path) {
    let (mut table, folder) = (Table::new(|_| ()), tempfile::tempdir().unwrap());
    table.restart(folder.path(), |it| it.wait_for = 1);
    table.seat(RED, "sesame");
    table.run(1.0);
    table.server().bar_seat(BLUE);
    table.server().open_seat(GREEN);
    table.server().set_paused(true);
    table.run(1.0);
    fs::copy(folder.path().join("accounts.json"), path.join("accounts.json")).unwrap();
}

/// A new format's sample is written by `FOGLINE_WRITE_SAMPLES=DIR cargo test --test matches samples`.
#[test]
fn samples_of_every_format_of_the_accounts_open_whole() {
    std::env::var_os("FOGLINE_WRITE_SAMPLES").iter().for_each(|path| write_sample(path.as_ref()));
    for format in ["format-1", "format-2"] {
        let (mut table, folder) = (Table::new(|_| ()), tempfile::tempdir().unwrap());
        let sample = Path::new("tests/saves/samples").join(format).join("accounts.json");
        fs::copy(sample, folder.path().join("accounts.json")).unwrap();
        // The second start reads what the first has made of it.
        table.restart(folder.path(), |_| ());
        table.run(0.1);
        table.restart(folder.path(), |_| ());
        assert!(table.server().clock().is_paused);
        assert_eq!(table.refusal(RED, "other"), JoinRefusal::WrongPassword);
        assert_eq!(table.claim(BLUE, 1), Err(JoinRefusal::Barred));
        assert_eq!(table.claim(GOLD, 1), Err(JoinRefusal::Started));
        assert!(table.claim(GREEN, 1).is_ok());
        table.seat(RED, "sesame");
    }
}
