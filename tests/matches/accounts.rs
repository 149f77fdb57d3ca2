//! Passwords, consent, and the server's key.

use fogline::net::*;
use fogline::*;

use super::harness::*;
use super::ledger_game::*;

#[test]
fn the_first_claim_sets_the_password_which_then_needs_no_consent() {
    let mut harness = Harness::new(|it| it.wait_for = 1);
    harness.seat(RED, "sesame");
    harness.guests[0].leave();
    harness.run(1.0);
    assert_eq!(
        [harness.refusal(RED, "Sesame"), harness.refusal(RED, "")],
        [const { JoinRefusal::WrongPassword }; 2]
    );
    assert_eq!(harness.refusal(BLUE, "sesame"), JoinRefusal::Started);
    let second = harness.seat(RED, "sesame");
    harness.seat(RED, "sesame");
    assert_eq!(harness.guests[second].error, Some(Dismissal::Displaced.into()));
}

#[test]
fn of_two_first_claims_at_once_only_one_stands() {
    let mut harness = Harness::new(|it| it.open_seats = true);
    ["one", "two"]
        .into_iter()
        .for_each(|word| _ = harness.dial(Role::Player(RED), |it| it.with_password(word)));
    harness.run(3.0);
    assert!(harness.guests[0].is_playing());
    assert_eq!(harness.guests[1].error, Some(JoinRefusal::WrongPassword.into()));
}

#[test]
fn a_server_s_own_password_guards_even_its_lobby() {
    let mut harness = Harness::new(|it| (it.open_seats, it.password) = (true, "door".into()));
    assert_eq!(harness.refusal(RED, "door"), JoinRefusal::WrongServerPassword);
    let stranger = harness.ask(Role::Visitor, |it| it.with_server_password("window"));
    assert_eq!(harness.guests[stranger].error, Some(JoinRefusal::WrongServerPassword.into()));
    assert_eq!(harness.guests[stranger].lobby().members().len(), 0);
    let friend =
        harness.ask(Role::Player(RED), |it| it.with_server_password("door").with_password("own"));
    assert!(harness.guests[friend].is_playing());
}

#[test]
fn guessing_slows_down_and_does_not_keep_the_owner_out() {
    let mut harness = Harness::new(|it| it.open_seats = true);
    harness.seat(RED, "sesame");
    harness.guests.clear();
    let guesser = harness.ask(Role::Visitor, |it| it);
    let end = harness.network.now() + seconds(120.0);
    while harness.network.now() < end {
        harness.guests[guesser].ask_for_role(Role::Player(RED), "a guess");
        harness.run(1.0);
    }
    let answer = ClientEvent::RoleRefused(JoinRefusal::WrongPassword);
    assert!((8..=11).contains(&harness.guests[guesser].count(|it| *it == answer)));
    let start = harness.network.now();
    harness.seat(RED, "sesame");
    assert!(harness.network.now() < start + seconds(2.0));
}

#[test]
fn a_password_is_hashed_while_the_match_goes_on_and_is_stored_only_so() {
    let (mut harness, folder) = (Harness::new(|_| ()), tempfile::tempdir().unwrap());
    harness.restart(folder.path(), |it| (it.open_seats, it.quick_passwords) = (true, false));
    harness.dial(Role::Player(RED), |it| it.with_password("sesame"));
    while !harness.guests[0].is_playing() {
        assert_eq!(harness.guests[0].error, None);
        harness.poll();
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
    let (mut harness, folder) = (Harness::new(|_| ()), tempfile::tempdir().unwrap());
    harness.restart(folder.path(), |it| it.wait_for = 1);
    harness.seat(RED, "sesame");
    harness.run(1.0);
    harness.guests.clear();
    let path = folder.path().join("accounts.json");
    let text = std::fs::read_to_string(&path).unwrap();
    std::fs::write(&path, format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    harness.restart(folder.path(), |it| it.wait_for = 1);
    assert_eq!(harness.refusal(RED, "other"), JoinRefusal::WrongPassword);
    assert_eq!(harness.refusal(BLUE, "other"), JoinRefusal::Started);
    harness.seat(RED, "sesame");

    for (bad, cause) in [
        (text[..40].into(), "at line"),
        (text.replace("\"format\": 2", "\"format\": 3"), "newer"),
        (r#"{"format":1,"has_started":true,"is_paused":false,"seats":{"red":{"access":"shut"}}}"#.into(), "`shut`"),
(" ".repeat(17 << 20), "16 MiB"),
    ] {
        harness = Harness::new(|_| ());
        std::fs::write::<_, String>(&path, bad).unwrap();
        let error =
            harness.server().keep_in(StateFolder::open(&folder).unwrap()).unwrap_err().to_string();
        assert!(error.contains("accounts.json") && error.contains(cause), "{error}");
    }
}

#[test]
fn a_vacant_seat_in_a_started_match_waits_for_the_operator() {
    let mut harness = Harness::new(|_| ());
    let [first, second] =
        [RED, BLUE].map(|it| harness.ask(Role::Player(it), Client::waiting_for_consent));
    harness.run(20.0);
    assert!(
        harness.guests.iter().all(|it| it.status() == ClientStatus::Waiting && it.view().is_none())
    );
    let [ServerEvent::Started, ServerEvent::Applied(red), ServerEvent::Applied(blue)] =
        &harness.events.clone()[..]
    else {
        panic!("{:?}", harness.events)
    };
    assert!(
        harness.server().admit(red.id)
            && harness.server().kick(blue.id)
            && !harness.server().admit(blue.id)
    );
    harness.run(1.0);
    assert!(harness.guests[first].is_playing());
    assert_eq!(harness.guests[second].error, Some(JoinRefusal::NotAdmitted.into()));

    harness.server().open_seat(GREEN);
    let third = harness.seat(GREEN, "");
    harness.guests[third].leave();
    harness.run(1.0);
    assert_eq!(harness.refusal(GREEN, ""), JoinRefusal::Started, "consent is for one claim");
}

#[test]
fn a_kicked_player_stays_out_and_a_reset_seat_takes_a_new_password() {
    let mut harness = Harness::new(|it| it.open_seats = true);
    harness.seat(RED, "old");
    let id = harness.guests[0].id().unwrap();
    assert!(harness.server().kick(id));
    harness.run(1.0);
    assert_eq!(harness.guests[0].error, Some(Dismissal::Kicked.into()));
    assert_eq!(harness.refusal(RED, "old"), JoinRefusal::Barred);
    harness.server().reset_seat(RED);
    let second = harness.seat(RED, "new");
    assert_eq!(harness.refusal(RED, "old"), JoinRefusal::WrongPassword);

    // It does not hear that, and comes back without a password.
    harness.network.partition([harness.guests[second].address.ip()]);
    harness.server().reset_seat(RED);
    harness.run(9.0);
    harness.network.partition([]);
    harness.run(5.0);
    assert_eq!(harness.guests[second].error, Some(JoinRefusal::Forgotten.into()));
}

#[test]
fn a_client_refuses_a_server_whose_key_is_not_the_invitation_s() {
    let mut harness = Harness::new(|it| it.open_seats = true);
    let (mut link, other) =
        (harness.network.connect_to(harness.address), ServerKey::generate().unwrap());
    assert!(Link::dial(
        &mut link,
        Invitation::new(Address::Udp(harness.address), Some(other.public()))
    ));
    harness.add(
        Client::new(game().ruleset().unwrap(), link, "red").with_password("sesame"),
        harness.address,
    );
    harness.run(2.0);
    assert!(matches!(
        harness.guests[0].error,
        Some(ClientError::Disconnected(DisconnectReason::KeyChanged { .. }))
    ));
    assert_eq!(harness.server().lobby().members().len(), 0);
}

#[test]
fn a_stranger_without_the_server_s_password_learns_nothing_of_its_files() {
    let mut harness = Harness::new(|it| it.password = "door".into());
    for (password, refusal) in
        [("", JoinRefusal::WrongServerPassword), ("door", JoinRefusal::Content(vec!["mod".into()]))]
    {
        let (modded, link) = (
            game().content_hash("mod", b"").ruleset().unwrap(),
            harness.network.connect_to(harness.address),
        );
        let guest = harness
            .add(Client::new(modded, link, "red").with_server_password(password), harness.address);
        harness.run(1.0);
        assert_eq!(harness.guests[guest].error, Some(refusal.into()));
    }
}

#[test]
fn a_started_match_resumes_for_its_first_player_to_come_back() {
    let (mut harness, folder) = (Harness::new(|_| ()), tempfile::tempdir().unwrap());
    harness.restart(folder.path(), |it| it.wait_for = 2);
    [RED, BLUE].into_iter().for_each(|seat| _ = harness.seat(seat, "own"));
    harness.guests.iter_mut().for_each(|guest| guest.leave());
    harness.run(1.0);
    harness.restart(folder.path(), |it| it.wait_for = 2);
    harness.server().bar_seat(BLUE);
    assert_eq!((harness.refusal(BLUE, "own"), harness.run(5.0)), (JoinRefusal::Barred, 0));
    harness.seat(RED, "own");
    assert!(harness.run(2.0) > 10);
}

#[test]
fn of_two_who_wait_for_one_seat_only_the_first_is_admitted() {
    let mut harness = Harness::new(|_| ());
    (0..2).for_each(|_| _ = harness.ask(Role::Player(RED), Client::waiting_for_consent));
    let ids = Vec::from_iter(harness.server().applicants().map(|it| it.0.id));
    assert_eq!([0, 1].map(|it| harness.server().admit(ids[it])), [true, false]);
}
