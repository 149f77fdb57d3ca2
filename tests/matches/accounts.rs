//! Passwords, consent, and the server's key.

use fogline::net::*;
use fogline::*;

use crate::table::*;
use crate::tally::*;

#[test]
fn the_first_claim_sets_the_password_which_then_needs_no_consent() {
    let mut table = Table::new(|it| it.wait_for = 1);
    table.seat(RED, "sesame");
    table.guests[0].leave();
    table.run(1.0);
    assert_eq!(
        [table.refusal(RED, "Sesame"), table.refusal(RED, "")],
        [const { JoinRefusal::WrongPassword }; 2]
    );
    assert_eq!(table.refusal(BLUE, "sesame"), JoinRefusal::Started);
    let second = table.seat(RED, "sesame");
    table.seat(RED, "sesame");
    assert_eq!(table.guests[second].error, Some(Dismissal::Displaced.into()));
}

#[test]
fn of_two_first_claims_at_once_only_one_stands() {
    let mut table = Table::new(|it| it.open_seats = true);
    ["one", "two"]
        .into_iter()
        .for_each(|word| _ = table.dial(Role::Player(RED), |it| it.with_password(word)));
    table.run(3.0);
    assert!(table.guests[0].is_playing());
    assert_eq!(table.guests[1].error, Some(JoinRefusal::WrongPassword.into()));
}

#[test]
fn a_server_s_own_password_guards_even_its_lobby() {
    let mut table = Table::new(|it| (it.open_seats, it.password) = (true, "door".into()));
    assert_eq!(table.refusal(RED, "door"), JoinRefusal::WrongServerPassword);
    let stranger = table.ask(Role::Visitor, |it| it.with_server_password("window"));
    assert_eq!(table.guests[stranger].error, Some(JoinRefusal::WrongServerPassword.into()));
    assert_eq!(table.guests[stranger].lobby().members().len(), 0);
    let friend =
        table.ask(Role::Player(RED), |it| it.with_server_password("door").with_password("own"));
    assert!(table.guests[friend].is_playing());
}

#[test]
fn guessing_slows_down_and_does_not_keep_the_owner_out() {
    let mut table = Table::new(|it| it.open_seats = true);
    table.seat(RED, "sesame");
    table.guests.clear();
    let guesser = table.ask(Role::Visitor, |it| it);
    let end = table.network.now() + seconds(120.0);
    while table.network.now() < end {
        table.guests[guesser].ask_for_role(Role::Player(RED), "a guess");
        table.run(1.0);
    }
    let answer = ClientEvent::RoleRefused(JoinRefusal::WrongPassword);
    assert!((8..=11).contains(&table.guests[guesser].count(|it| *it == answer)));
    let start = table.network.now();
    table.seat(RED, "sesame");
    assert!(table.network.now() < start + seconds(2.0));
}

#[test]
fn a_password_is_hashed_while_the_match_goes_on_and_is_stored_only_so() {
    let (mut table, folder) = (Table::new(|_| ()), tempfile::tempdir().unwrap());
    table.restart(folder.path(), |it| (it.open_seats, it.quick_passwords) = (true, false));
    table.dial(Role::Player(RED), |it| it.with_password("sesame"));
    while !table.guests[0].is_playing() {
        assert_eq!(table.guests[0].error, None);
        table.poll();
        std::thread::sleep(POLL);
    }
    let accounts = std::fs::read_to_string(folder.path().join("accounts.json")).unwrap();
    assert!(
        accounts.contains("$argon2id$v=19$m=19456,t=2,p=1$") && !accounts.contains("sesame"),
        "{accounts}"
    );
    assert_eq!(format!("{:?}", Password::from("sesame")), "Password(..)");
}

#[test]
fn accounts_outlive_the_server_and_damaged_ones_are_an_error() {
    let (mut table, folder) = (Table::new(|_| ()), tempfile::tempdir().unwrap());
    table.restart(folder.path(), |it| it.wait_for = 1);
    table.seat(RED, "sesame");
    table.run(1.0);
    table.guests.clear();
    let path = folder.path().join("accounts.json");
    let text = std::fs::read_to_string(&path).unwrap();
    std::fs::write(&path, format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    table.restart(folder.path(), |it| it.wait_for = 1);
    assert_eq!(table.refusal(RED, "other"), JoinRefusal::WrongPassword);
    assert_eq!(table.refusal(BLUE, "other"), JoinRefusal::Started);
    table.seat(RED, "sesame");

    for (bad, cause) in [
        (text[..40].into(), "at line"),
        (text.replace("\"format\": 2", "\"format\": 3"), "newer"),
        (r#"{"format":1,"has_started":true,"is_paused":false,"seats":{"red":{"access":"shut"}}}"#.into(), "`shut`"),
(" ".repeat(17 << 20), "16 MiB"),
    ] {
        table = Table::new(|_| ());
        std::fs::write::<_, String>(&path, bad).unwrap();
        let error =
            table.server().keep_in(StateFolder::open(&folder).unwrap()).unwrap_err().to_string();
        assert!(error.contains("accounts.json") && error.contains(cause), "{error}");
    }
}

#[test]
fn a_vacant_seat_in_a_started_match_waits_for_the_operator() {
    let mut table = Table::new(|_| ());
    let [first, second] =
        [RED, BLUE].map(|it| table.ask(Role::Player(it), Client::waiting_for_consent));
    table.run(20.0);
    assert!(
        table.guests.iter().all(|it| it.status() == ClientStatus::Waiting && it.view().is_none())
    );
    let [ServerEvent::Started, ServerEvent::Applied(red), ServerEvent::Applied(blue)] =
        &table.events.clone()[..]
    else {
        panic!("{:?}", table.events)
    };
    assert!(
        table.server().admit(red.id)
            && table.server().kick(blue.id)
            && !table.server().admit(blue.id)
    );
    table.run(1.0);
    assert!(table.guests[first].is_playing());
    assert_eq!(table.guests[second].error, Some(JoinRefusal::NotAdmitted.into()));

    table.server().open_seat(GREEN);
    let third = table.seat(GREEN, "");
    table.guests[third].leave();
    table.run(1.0);
    assert_eq!(table.refusal(GREEN, ""), JoinRefusal::Started, "consent is for one claim");
}

#[test]
fn a_kicked_player_stays_out_and_a_reset_seat_takes_a_new_password() {
    let mut table = Table::new(|it| it.open_seats = true);
    table.seat(RED, "old");
    let id = table.guests[0].id().unwrap();
    assert!(table.server().kick(id));
    table.run(1.0);
    assert_eq!(table.guests[0].error, Some(Dismissal::Kicked.into()));
    assert_eq!(table.refusal(RED, "old"), JoinRefusal::Barred);
    table.server().reset_seat(RED);
    let second = table.seat(RED, "new");
    assert_eq!(table.refusal(RED, "old"), JoinRefusal::WrongPassword);

    // It does not hear that, and comes back without a password.
    table.network.partition([table.guests[second].address.ip()]);
    table.server().reset_seat(RED);
    table.run(9.0);
    table.network.partition([]);
    table.run(5.0);
    assert_eq!(table.guests[second].error, Some(JoinRefusal::Forgotten.into()));
}

#[test]
fn a_client_refuses_a_server_whose_key_is_not_the_invitation_s() {
    let mut table = Table::new(|it| it.open_seats = true);
    let (mut link, other) =
        (table.network.connect_to(table.address), ServerKey::generate().unwrap());
    assert!(Link::dial(
        &mut link,
        Invitation::new(Address::Udp(table.address), Some(other.public()))
    ));
    table.add(
        Client::new(game().ruleset().unwrap(), link, "red").with_password("sesame"),
        table.address,
    );
    table.run(2.0);
    assert!(matches!(
        table.guests[0].error,
        Some(ClientError::Disconnected(DisconnectReason::KeyChanged { .. }))
    ));
    assert_eq!(table.server().lobby().members().len(), 0);
}

#[test]
fn a_stranger_without_the_server_s_password_learns_nothing_of_its_files() {
    let mut table = Table::new(|it| it.password = "door".into());
    for (password, refusal) in
        [("", JoinRefusal::WrongServerPassword), ("door", JoinRefusal::Content(vec!["mod".into()]))]
    {
        let (modded, link) = (
            game().content_hash("mod", b"").ruleset().unwrap(),
            table.network.connect_to(table.address),
        );
        let guest = table
            .add(Client::new(modded, link, "red").with_server_password(password), table.address);
        table.run(1.0);
        assert_eq!(table.guests[guest].error, Some(refusal.into()));
    }
}

#[test]
fn a_started_match_resumes_for_its_first_player_to_come_back() {
    let (mut table, folder) = (Table::new(|_| ()), tempfile::tempdir().unwrap());
    table.restart(folder.path(), |it| it.wait_for = 2);
    [RED, BLUE].into_iter().for_each(|seat| _ = table.seat(seat, "own"));
    table.guests.iter_mut().for_each(|guest| guest.leave());
    table.run(1.0);
    table.restart(folder.path(), |it| it.wait_for = 2);
    table.server().bar_seat(BLUE);
    assert_eq!((table.refusal(BLUE, "own"), table.run(5.0)), (JoinRefusal::Barred, 0));
    table.seat(RED, "own");
    assert!(table.run(2.0) > 10);
}

#[test]
fn of_two_who_wait_for_one_seat_only_the_first_is_admitted() {
    let mut table = Table::new(|_| ());
    (0..2).for_each(|_| _ = table.ask(Role::Player(RED), Client::waiting_for_consent));
    let ids = Vec::from_iter(table.server().applicants().map(|it| it.0.id));
    assert_eq!([0, 1].map(|it| table.server().admit(ids[it])), [true, false]);
}
