//! Commands, the lobby and the connection, as a session begins and ends.

use bevy::prelude::*;
use bevy_fogline::*;
use fogline::SubmitError;
use fogline::net::{ClientError, ClientEvent, ClientStatus, Role, ServerEvent};

use crate::rig::*;
use crate::rules::Sail;

fn messages<M: Message>(rig: &mut Rig) -> Vec<M> {
    rig.0.world_mut().resource_mut::<Messages<M>>().drain().collect()
}

/// Runs both apps, and collects the first one's messages.
fn listen<M: Message>(rig: &mut Rig, other: &mut Rig) -> Vec<M> {
    let frame = |_| {
        other.run(1);
        rig.run(1);
        messages(rig)
    };
    (0..50).flat_map(frame).collect()
}

fn connection(rig: &Rig) -> &Connection {
    rig.0.world().resource()
}

#[test]
fn commands_are_answered_and_those_that_cannot_be_sent_are_reported() {
    let mut host = Rig::hosting(game());
    let mut guest = host.guest("Kish");
    guest.submit(Launch(1));
    assert!(matches!(messages(&mut guest)[..], [NotSubmitted(SubmitError::NotPlaying)]));

    let ship = host.ships()[0].1;
    [2, 20].into_iter().for_each(|to| host.submit(Sail { ship, to }));
    let answers: Vec<Answered> = listen(&mut host, &mut guest);
    assert_eq!(Vec::from_iter(answers.iter().map(|it| it.0.refusal.is_some())), [false, true]);
    assert_eq!(host.ships()[0].2, 2);
}

#[test]
fn the_lobby_and_the_connection_change_only_when_they_do() {
    let mut host = Rig::hosting(game());
    let note =
        |lobby: Res<MatchLobby>, connection: Res<Connection>, mut noticed: ResMut<Noticed>| {
            noticed.0.extend(
                (lobby.is_changed() || connection.is_changed())
                    .then(|| lobby.members().len().to_string()),
            );
        };
    host.0.add_systems(Update, note);
    host.run(100);
    assert_eq!(host.noticed(), ["1"]);

    let mut guest = host.guest("Kish");
    assert!(
        listen(&mut host, &mut guest)
            .iter()
            .any(|it: &ServerMessage| it.0 == ServerEvent::Joined(KISH))
    );
    assert_eq!(connection(&guest), &Connection::Active(ClientStatus::Playing));
    guest.session().client_mut().say("ahoy");
    let heard: Vec<ClientMessage> = listen(&mut host, &mut guest);
    assert!(matches!(&heard[..], [ClientMessage(ClientEvent::Chat(chat))] if chat.text == "ahoy"));

    guest.0.world_mut().remove_resource::<Session>();
    listen::<Answered>(&mut host, &mut guest);
    assert_eq!(host.noticed(), ["2", "1"]);
    assert_eq!((guest.ships().len(), connection(&guest)), (0, &Connection::Idle));
}

#[test]
fn a_host_that_quits_tells_its_guest_whose_entities_stay() {
    let mut host = Rig::hosting(game());
    let mut guest = host.guest("Kish");
    listen::<Answered>(&mut host, &mut guest);
    drop(host);
    guest.run(5);
    assert!(
        matches!(connection(&guest), Connection::Failed(ClientError::Dismissed(_))),
        "{:?}",
        connection(&guest)
    );
    assert_eq!(guest.ships().len(), 1);
}

#[test]
fn another_seat_or_session_has_entities_of_its_own() {
    let mut rig = Rig::hosting(game());
    let first = rig.ships()[0];
    assert!(rig.session().client_mut().ask_for_role(Role::Player(KISH), ""));
    rig.run(50);
    let second = rig.ships()[0];
    assert!(second.0 != first.0 && second.2 == 10);

    rig.0.insert_resource(Session::host(server(game()), "Kish"));
    rig.run(50);
    assert_ne!(rig.ships()[0].0, second.0);
    assert_eq!(rig.session().view().map(|it| it.faction() == UR), Some(false));
}

#[test]
fn a_turn_ends_after_its_commands() {
    let mut rig = Rig::hosting(game().turn_based());
    let ship = rig.ships()[0].1;
    let before = rig.0.world().resource::<MatchLobby>().turn().unwrap().tick;
    rig.0.world_mut().commands().submit(Sail { ship, to: 1 });
    rig.0.world_mut().commands().end_turn();
    rig.run(50);
    assert_eq!(
        (rig.0.world().resource::<MatchLobby>().turn().unwrap().tick, rig.ships()[0].2),
        (before + 1, 1)
    );
}
