//! Tickets, lobbies and friends, on the fake Steam.

use std::time::Duration;

use fogline::net::Delivery::Ordered;
use fogline::net::DisconnectReason::*;
use fogline::net::steam::LobbyStatus::{Entering, Inside, Lost, Refused};
use fogline::net::steam::{LobbyAccess, LobbyId, Steam, SteamError, SteamLink, SteamLobby};
use fogline::net::{Address, Invitation, Link, ServerKey};
use fogline::testing::{AccountStatus, Conditions, FakeSteam, Network, SteamUsage};

use super::pair::{STEP, Side, internet, ms};

/// Ada hosts, and Ben is her friend.
struct Scene {
    network: Network,
    fake: FakeSteam,
    ada: Steam,
    ben: Steam,
    server: Side<SteamLink>,
}

fn listen(user: &Steam) -> Side<SteamLink> {
    Side::new(SteamLink::listen(user, &ServerKey::generate().unwrap()).unwrap())
}

fn connect(user: &Steam, server: Invitation) -> Side<SteamLink> {
    Side::new(SteamLink::connect(user, server).unwrap())
}

fn id(lobby: &SteamLobby) -> LobbyId {
    let Inside(id) = lobby.status() else { panic!("{:?}", lobby.status()) };
    id
}

impl Scene {
    fn new() -> Self {
        Self::on(1, internet())
    }

    fn on(seed: u64, conditions: Conditions) -> Self {
        let network = Network::new(seed, conditions);
        let fake = FakeSteam::new(&network);
        let (ada, ben) = (fake.sign_in("Ada"), fake.sign_in("Ben"));
        fake.befriend(&ada, &ben);
        Self { network, fake, server: listen(&ada), ada, ben }
    }

    fn invitation(&self) -> Invitation {
        self.server.link.invitation().unwrap()
    }

    fn run(&mut self, time: Duration, others: &mut [&mut Side<SteamLink>]) {
        for _ in 0..time.as_millis() / STEP.as_millis() {
            self.server.poll(self.network.now());
            others.iter_mut().for_each(|side| side.poll(self.network.now()));
            self.network.advance(STEP);
        }
    }

    /// Ben's link, after dialling for that long.
    fn dial(&mut self, time: Duration) -> Side<SteamLink> {
        let mut client = connect(&self.ben, self.invitation());
        self.run(time, &mut [&mut client]);
        client
    }

    fn create(&self, access: LobbyAccess, max_members: u32) -> SteamLobby {
        let lobby = SteamLobby::create(&self.ada, access, max_members).unwrap();
        self.fake.run_callbacks();
        lobby
    }

    fn join(&self, user: &Steam, id: LobbyId) -> SteamLobby {
        let lobby = SteamLobby::join(user, id);
        self.fake.run_callbacks();
        lobby
    }

    #[track_caller]
    fn assert_nothing_is_held(&self) {
        let usage = [&self.ada, &self.ben].map(|user| self.fake.usage(user));
        assert_eq!(usage, [SteamUsage::default(); 2]);
    }
}

#[test]
fn a_bad_or_unchecked_ticket_never_connects() {
    use AccountStatus::*;
    for (status, time) in [(Forger, 4), (Banned, 4), (Cancelled, 14), (Unanswered, 14)] {
        for seed in 0..5 {
            let mut scene = Scene::on(seed, internet().loss(0.2));
            scene.fake.set_account_status(&scene.ben, status);
            let mut client = scene.dial(ms(1000 * time));
            assert_eq!(client.ended, [Unauthenticated], "{status:?}, seed {seed}");
            scene.run(ms(2100), &mut [&mut client]);
            scene.assert_nothing_is_held();
            assert_eq!([scene.server.connected, client.connected], [[], []]);
            assert_eq!(scene.server.ended, []);
        }
    }
}

#[test]
fn nobody_connects_before_the_verdict() {
    let mut scene = Scene::new();
    scene.fake.set_account_status(&scene.ben, AccountStatus::Unanswered);
    let mut client = scene.dial(ms(8000));
    assert_eq!((scene.server.connected.len(), scene.fake.usage(&scene.ada).sessions), (0, 1));
    scene.fake.set_account_status(&scene.ben, AccountStatus::Good);
    scene.run(ms(1000), &mut [&mut client]);
    assert_eq!((scene.server.connected.len(), client.connected.len()), (1, 1));
}

#[test]
fn a_ticket_that_is_revoked_in_play_stops_the_player() {
    for (status, reason) in
        [(AccountStatus::Banned, Unauthenticated), (AccountStatus::Cancelled, TimedOut)]
    {
        let mut scene = Scene::new();
        let mut client = scene.dial(ms(30_000));
        scene.fake.set_account_status(&scene.ben, status);
        client.send(Ordered, b"unheard");
        scene.server.send(Ordered, b"unsent");
        scene.run(ms(100), &mut [&mut client]);
        assert_eq!(client.ended, [Unauthenticated]);
        scene.run(ms(17_000), &mut [&mut client]);
        assert_eq!(scene.server.ended, [reason]);
        assert!(scene.server.messages.is_empty() && client.messages.is_empty());
        scene.assert_nothing_is_held();
    }
}

#[test]
fn a_refused_client_can_return_with_a_good_ticket() {
    let mut scene = Scene::new();
    scene.fake.set_account_status(&scene.ben, AccountStatus::Forger);
    let mut client = scene.dial(ms(600));
    assert_eq!(client.ended, [Unauthenticated]);
    scene.fake.set_account_status(&scene.ben, AccountStatus::Good);
    assert!(client.link.dial(scene.invitation()));
    scene.run(ms(2000), &mut [&mut client]);
    assert_eq!((client.connected.len(), client.ended.len()), (1, 1));
}

#[test]
fn a_connection_with_no_real_ticket_is_dropped() {
    let hello = [&[0, 1, 1][..], &[0; 48]].concat();
    let inputs: [&[&[u8]]; 4] = [&[], &[&hello[..]; 5000], &[&[1]], &[&[], &[2], &[1; 5000]]];
    for messages in inputs {
        let mut scene = Scene::new();
        scene.fake.connect_raw(&scene.ben, &scene.ada, messages);
        scene.run(ms(100), &mut []);
        assert_eq!(scene.fake.usage(&scene.ada).sockets, 1);
        scene.run(ms(12_000), &mut []);
        assert_eq!(scene.fake.usage(&scene.ada), SteamUsage::default());
        assert_eq!((scene.server.connected, scene.server.ended), (vec![], vec![]));
    }
}

#[test]
fn silent_strangers_are_bounded_and_cannot_keep_their_places() {
    let mut scene = Scene::new();
    let mut player = scene.dial(ms(2000));
    let persistent = scene.fake.sign_in("persistent");
    (0..10).for_each(|_| scene.fake.connect_raw(&persistent, &scene.ada, &[]));
    scene.run(STEP, &mut [&mut player]);
    assert_eq!(scene.fake.usage(&scene.ada).sockets, 2);

    (0..2600).for_each(|_| scene.fake.connect_raw(&scene.fake.sign_in(""), &scene.ada, &[]));
    let mut latecomer = connect(&scene.fake.sign_in("Cy"), scene.invitation());
    player.send(Ordered, b"still here");
    scene.run(ms(1000), &mut [&mut player, &mut latecomer]);
    assert_eq!(scene.fake.usage(&scene.ada).sockets, 2560);
    assert!(scene.server.messages == [b"still here"] && latecomer.connected.is_empty());
    scene.run(ms(14_000), &mut [&mut player, &mut latecomer]);
    assert_eq!((scene.fake.usage(&scene.ada).sockets, latecomer.connected.len()), (2, 1));
}

#[test]
fn tickets_and_sessions_last_as_long_as_the_connection() {
    let endings: [fn(&mut Scene, &mut Side<SteamLink>); 4] = [
        |_, client| client.close(),
        |scene, _| scene.server.close(),
        |scene, _| scene.network.partition([scene.fake.machine(&scene.ben)]),
        |scene, client| {
            (scene.server, *client) = (listen(&scene.ben), listen(&scene.fake.sign_in("")))
        },
    ];
    for end in endings {
        let mut scene = Scene::new();
        let mut client = scene.dial(ms(2000));
        assert!(client.link.dial(scene.invitation()));
        scene.run(ms(30_000), &mut [&mut client]);
        let (ada, ben) = (scene.fake.usage(&scene.ada), scene.fake.usage(&scene.ben));
        assert_eq!([ada.sockets, ada.sessions, ben.sockets, ben.tickets], [1; 4]);
        end(&mut scene, &mut client);
        scene.run(ms(19_000), &mut [&mut client]);
        scene.assert_nothing_is_held();
    }
}

#[test]
fn an_account_listens_once_and_dials_only_steam() {
    let (scene, key) = (Scene::new(), ServerKey::from_bytes([1; 32]));
    assert!(matches!(SteamLink::listen(&scene.ada, &key), Err(SteamError::CannotListen)));
    let elsewhere = SteamLink::connect(&scene.ben, Invitation::new(Address::Local, None));
    assert!(matches!(elsewhere, Err(SteamError::NotSteam(Address::Local))));
    drop(scene.server);
    assert!(SteamLink::listen(&scene.ada, &key).is_ok());
}

#[test]
fn a_host_that_starts_late_is_reached_and_keeps_its_own_connection() {
    let mut scene = Scene::new();
    let mut ben_dials = scene.dial(ms(2000));
    let at_ben = Invitation::new(Address::Steam(scene.ben.account()), None);
    let mut cy = connect(&scene.fake.sign_in("Cy"), at_ben);
    scene.run(ms(5000), &mut [&mut ben_dials, &mut cy]);
    let mut ben_listens = listen(&scene.ben);
    scene.run(ms(3000), &mut [&mut ben_dials, &mut ben_listens, &mut cy]);
    cy.send(Ordered, b"to Ben");
    ben_dials.send(Ordered, b"to Ada");
    scene.run(ms(100), &mut [&mut ben_dials, &mut ben_listens, &mut cy]);
    assert_eq!([ben_listens.messages, scene.server.messages], [[b"to Ben"], [b"to Ada"]]);
}

#[test]
fn a_lobby_holds_from_1_to_250() {
    let scene = Scene::new();
    for size in [0, 251, u32::MAX] {
        let error = SteamLobby::create(&scene.ada, LobbyAccess::Public, size).unwrap_err();
        assert_eq!(error.to_string(), format!("a lobby holds from 1 to 250 members, not {size}"));
    }
    let lobby = scene.create(LobbyAccess::Public, 250);
    let mut guests: Vec<_> =
        (0..249).map(|_| scene.join(&scene.fake.sign_in(""), id(&lobby))).collect();
    assert_eq!(scene.join(&scene.ben, id(&lobby)).status(), Refused);
    guests.pop();
    assert_eq!(scene.join(&scene.ben, id(&lobby)).members().len(), 250);
}

#[test]
fn a_friend_is_found_and_followed_into_the_match() {
    let mut scene = Scene::new();
    assert_eq!(scene.ben.friend_lobbies(), []);
    let hosted = scene.create(LobbyAccess::Friends, 8);
    let stranger = scene.fake.sign_in("Cy");
    assert_eq!(stranger.friend_lobbies(), []);
    assert_eq!(scene.join(&stranger, id(&hosted)).status(), Refused);

    let [friend] = &scene.ben.friend_lobbies()[..] else { panic!("Ada alone is in a lobby") };
    assert_eq!((friend.account, &friend.name[..]), (scene.ada.account(), "Ada"));
    let joined = scene.join(&scene.ben, friend.lobby);
    assert_eq!(joined.host(), None);
    assert!(!hosted.set_host(Invitation::new(Address::Local, None)));
    assert!(hosted.set_host(scene.invitation()));
    assert_eq!(joined.host(), Some(scene.invitation()));
    let mut client = connect(&scene.ben, joined.host().unwrap());
    scene.run(ms(2000), &mut [&mut client]);
    let seen = scene.server.link.address(scene.server.peer());
    assert_eq!(seen, Some(Address::Steam(scene.ben.account())));
}

#[test]
fn an_invite_opens_a_private_lobby() {
    let scene = Scene::new();
    let hosted = scene.create(LobbyAccess::Invited, 8);
    assert_eq!(scene.join(&scene.ben, id(&hosted)).status(), Refused);
    assert!(!scene.fake.accept_invite(&scene.ada, &scene.ben));
    hosted.invite_friends();
    assert!(scene.fake.accept_invite(&scene.ada, &scene.ben));
    let requested = scene.ben.take_join_request().unwrap();
    assert_eq!(scene.ben.take_join_request(), None);
    assert_eq!(scene.join(&scene.ben, requested).status(), Inside(id(&hosted)));
}

#[test]
fn a_game_that_steam_starts_finds_its_lobby() {
    let read = |line: &str| LobbyId::from_arguments(line.split(' '));
    assert_eq!(read("game -x +connect_lobby 109775241 -y"), Some(LobbyId(109_775_241)));
    assert_eq!(["game 7", "game +connect_lobby", "game +connect_lobby x"].map(read), [None; 3]);
}

#[test]
fn a_lobby_is_left_when_its_last_value_is_dropped() {
    let scene = Scene::new();
    let hosted = scene.create(LobbyAccess::Friends, 8);
    let first = scene.join(&scene.ben, id(&hosted));
    let second = SteamLobby::join(&scene.ben, id(&hosted));
    drop(first);
    scene.fake.run_callbacks();
    assert_eq!(hosted.members(), [scene.ada.account(), scene.ben.account()]);
    drop(second);
    assert_eq!(hosted.members(), [scene.ada.account()]);
    let gone = id(&hosted);
    drop(hosted);
    assert_eq!(scene.join(&scene.ben, gone).status(), Refused);
}

#[test]
fn a_lobby_that_is_dropped_before_steam_answers_is_left() {
    let scene = Scene::new();
    let hosted = scene.create(LobbyAccess::Friends, 8);
    assert_eq!(SteamLobby::join(&scene.ben, id(&hosted)).status(), Entering);
    assert_eq!(SteamLobby::create(&scene.ben, LobbyAccess::Public, 8).unwrap().status(), Entering);
    scene.fake.run_callbacks();
    assert_eq!(scene.ada.friend_lobbies(), []);
}

#[test]
fn the_lobby_follows_a_new_host_who_does_not_own_it() {
    let mut scene = Scene::new();
    let [cy, di] = ["Cy", "Di"].map(|name| scene.fake.sign_in(name));
    let hosted = scene.create(LobbyAccess::Public, 8);
    let (lobby, former) = (id(&hosted), scene.invitation());
    hosted.set_host(former);
    let [bens, cys] = [&scene.ben, &cy].map(|user| scene.join(user, lobby));
    let mut ben = scene.dial(ms(2000));

    scene.server = listen(&cy);
    assert!(!cys.set_host(scene.invitation()) && cys.host() == Some(former));
    scene.fake.drop_from_lobbies(&scene.ada);
    assert_eq!(hosted.status(), Lost(lobby));
    assert!(ben.link.dial(scene.invitation()));
    assert!(!cys.set_host(scene.invitation()));
    assert!(bens.set_host(ben.link.invitation().unwrap()));

    let mut newcomer = connect(&di, scene.join(&di, lobby).host().unwrap());
    scene.run(ms(2000), &mut [&mut ben, &mut newcomer]);
    assert_eq!(scene.server.connected.len(), 2);
}

#[test]
fn a_connection_that_dies_before_it_is_made_is_closed() {
    let mut scene = Scene::new();
    let held = |scene: &Scene| scene.fake.usage(&scene.ada).sockets;
    scene.fake.abandon_connection(&scene.ada);
    assert_eq!(held(&scene), 1);
    scene.run(STEP, &mut []);
    assert_eq!(held(&scene), 0);

    // A few are not worth a player's connection. Thousands are.
    let mut client = scene.dial(ms(2_000));
    (0..4095).for_each(|_| scene.fake.abandon_connection(&scene.ada));
    scene.run(ms(100), &mut [&mut client]);
    assert_eq!(held(&scene), 4096);
    scene.fake.abandon_connection(&scene.ada);
    scene.run(STEP, &mut [&mut client]);
    assert_eq!(held(&scene), 0);
    drop(client);
    let again = scene.dial(ms(2_000));
    assert_eq!(held(&scene), 1);
    drop(again);
}
